// The host's published packages as the judge. `run` says where they and the corpus are.
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import zlib from 'node:zlib'
import { linesOf, rowsOf, unpacked } from '../fixtures/builder/files.ts'
import type { Random } from '../fixtures/builder/random.ts'
import type { Log } from '../fixtures/builder/story.ts'

export const CORPUS = path.resolve(process.env.CORPUS as string)
export const judge = await import(pathToFileURL(path.resolve(process.env.JUDGE as string, 'verdict.mjs')).href)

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

/** A writable copy. */
export function copyOf(source: string, home = emptyHome()): string {
  for (const entry of fs.readdirSync(path.resolve(CORPUS, source), { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue
    const file = path.join(entry.parentPath, entry.name)
    const copy = path.join(home, path.relative(path.resolve(CORPUS, source), file))
    fs.mkdirSync(path.dirname(copy), { recursive: true })
    fs.writeFileSync(copy, fs.readFileSync(file))
  }
  return home
}

/** The newest generation of each session. */
export function logsIn(home: string): Map<string, string> {
  const newest = (dir: string) =>
    fs
      .readdirSync(dir)
      .filter((name) => /\.jsonl(\.zstd)?$/.test(name))
      .sort()
      .at(-1) as string
  return new Map(
    Array.from(judge.findSessions(path.join(home, 'sessions')), ([id, dir]: any) => [id, path.join(dir, newest(dir))]),
  )
}

export function readWithHost(file: string): Log {
  const [header, ...rows] = judge.readRows(file)
  return { header, events: unpacked(rows) }
}

export function corpusLogs(...homes: string[]): Log[] {
  return homes.flatMap((home) => [...logsIn(path.join(CORPUS, home)).values()].map(readWithHost))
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
  return refusal(() => judge.withHost(root, async (host) => (await host.list(), host.load(id)), { compression }))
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

/** A frame as the host writes one: a checksum, and no content size. */
export function hostFrame(text: string): Buffer {
  const { ZSTD_c_checksumFlag, ZSTD_c_contentSizeFlag } = zlib.constants as any
  return (zlib as any).zstdCompressSync(text, { params: { [ZSTD_c_checksumFlag]: 1, [ZSTD_c_contentSizeFlag]: 0 } })
}

/** The log in batches of a few rows, or now and then in one frame, as after a migration. */
export function hostFrames(log: Log, random: Random): { bytes: Buffer; rows: any[]; start: number; end: number }[] {
  const rows = [...rowsOf(log)]
  const migrated = log.header.version > 0 && random.chance(0.1)
  const batches = [[log.header]]
  while (rows.length > 0) batches.push(rows.splice(0, migrated ? rows.length : random.int(1, 8)))
  let end = 0
  return batches.map((batch, index) => {
    const bytes = hostFrame(linesOf(batch))
    end += bytes.length
    return { bytes, rows: index === 0 ? [] : batch, start: end - bytes.length, end }
  })
}
