// Scratch homes, and the host's published packages as their judge.
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { unpacked } from '../fixtures/builder/files.ts'
import type { Log } from '../fixtures/builder/story.ts'
import * as judge from './tools/packages.ts'
import { newestLogs } from './tools/session-folders.ts'

/** `run` says where it is. It need not exist: see real-logs.ts. */
export const CORPUS = path.resolve(process.env.CORPUS ?? '../shared/corpus')
export const WITH_FAULTS = fileURLToPath(new URL('tools/with-faults', import.meta.url))
export { judge }

/** How many cases a seeded check runs, and which. `CASES=5 FIRST=812` runs five from a failing one. */
export function caseNumbers(usual: number): number[] {
  return Array.from(
    { length: Number(process.env.CASES ?? usual) },
    (_, index) => index + Number(process.env.FIRST ?? 0),
  )
}

const scratch = fs.mkdtempSync(path.join(tmpdir(), 'dsh-conformance-'))
// With KEEP=1 the files of the last case stay, to be looked at.
if (!process.env.KEEP) process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }))

export function emptyHome(name = 'home'): string {
  const home = path.join(scratch, name)
  fs.rmSync(home, { recursive: true, force: true })
  fs.mkdirSync(home)
  return home
}

/** A writable copy of a folder. */
export function copyOf(source: string, home = emptyHome()): string {
  for (const entry of fs.readdirSync(source, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue
    const file = path.join(entry.parentPath, entry.name)
    const copy = path.join(home, path.relative(source, file))
    fs.mkdirSync(path.dirname(copy), { recursive: true })
    fs.writeFileSync(copy, fs.readFileSync(file))
  }
  return home
}

/** The newest generation of each session. */
export const logsIn = (home: string): Map<string, string> => newestLogs(path.join(home, 'sessions'))

export function readWithHost(file: string): Log {
  const [header, ...rows] = judge.readRows(file)
  return { header, events: unpacked(rows) }
}

/** `undefined` if the work succeeds, else the host's error. */
export async function refusal(work: () => Promise<unknown>): Promise<string | undefined> {
  try {
    await work()
    return undefined
  } catch (error: any) {
    return error.message
  }
}

/** The v0 host lists the root and loads the session. Loading may rewrite a log, so it gets a copy. */
export function loadOnV0(home: string, id: string, compression = 'zstd'): Promise<string | undefined> {
  const root = copyOf(path.join(home, 'sessions'), emptyHome('v0-host'))
  return refusal(() => judge.withHost(root, (host) => host.list().then(() => host.load(id)), { compression }))
}

/** Every published rule on the way to the newest host, with no row dropped in silence. */
export function restoreOnNewest(file: string): Promise<string | undefined> {
  return refusal(() => judge.restoreAny(judge.readRows(file)))
}

/** Both judges, for each session. Returns the refusals. */
export async function refusalsIn(home: string, { migrate = true } = {}): Promise<string[]> {
  const refusals: (string | undefined)[] = []
  for (const [id, file] of logsIn(home)) {
    if (migrate) refusals.push(await restoreOnNewest(file))
    if (path.basename(file).startsWith('session.jsonl'))
      refusals.push(await loadOnV0(home, id, file.endsWith('.zstd') ? 'zstd' : 'none'))
  }
  return refusals.flatMap((error) => error ?? [])
}

export const PRESETS = ['read-only', 'workspace-write', 'danger-full-access', 'auto']
