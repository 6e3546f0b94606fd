// Records real logs into the cache, once. A home is recorded again when the code that makes it has changed.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { CACHE, RELEASES } from '../host.ts'
import { readRows } from '../packages.ts'
import { newestLogs } from '../session-folders.ts'
import { deriveEarlyV0, deriveV1, deriveV2 } from './derive.ts'
import { perform } from './perform.ts'

/** A recording that lacks one of these has gone wrong, and would let the checks pass on too little. */
const IN_EVERY_HOME = [
  'tool/result',
  'todo/write',
  'subagent/descriptor',
  'session/end-seed',
  'compaction/summary',
  'llm/retry',
  'goal/change',
  'permission/preset',
]
const ONLY_IN_V4 = ['model/selection', 'team/member', 'team/task', 'job/settled', 'working-directory/change']

const sourceOf = (...files: string[]): string =>
  files.map((file) => fs.readFileSync(new URL(file, import.meta.url), 'utf8')).join()

function requireTypes(home: string, types: string[]): void {
  const rows = [...newestLogs(path.join(home, 'sessions')).values()].flatMap(readRows)
  const missing = types.filter((wanted) => !rows.some(({ type }) => type === wanted))
  if (missing.length > 0) throw new Error(`The recording ${path.basename(home)} has no ${missing.join(', ')}.`)
}

/** `recipe` is all that decides what `make` writes. */
async function keepFresh(name: string, recipe: string, make: (target: string) => Promise<void>): Promise<string> {
  const home = path.join(CACHE, 'recorded', name)
  const stamp = `${home}.stamp`
  const digest = createHash('sha256').update(recipe).digest('hex')
  if (fs.existsSync(home) && fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === digest) return home
  console.log(`Recording ${name} into ${path.relative(process.cwd(), home)}`)
  for (const stale of [stamp, home]) fs.rmSync(stale, { recursive: true, force: true })
  fs.mkdirSync(home, { recursive: true })
  await make(home)
  requireTypes(home, [...IN_EVERY_HOME, ...(name === 'v4' ? ONLY_IN_V4 : [])])
  fs.writeFileSync(stamp, digest)
  return home
}

function recordHost(name: keyof typeof RELEASES): Promise<string> {
  const recipe = RELEASES[name] + sourceOf('scenes.ts', 'perform.ts', 'recorder-plugin.mjs')
  return keepFresh(name, recipe, (target) => perform(RELEASES[name], Number(name.slice(1)), target))
}

async function recordOlderFormats(): Promise<void> {
  const v0 = await recordHost('v0')
  // This file holds the random id of a fork, so it differs with each recording.
  const recipe = fs.readFileSync(path.join(v0, 'ids.json'), 'utf8') + sourceOf('derive.ts')
  for (const [name, derive] of Object.entries({ 'v0-early': deriveEarlyV0, v1: deriveV1, v2: deriveV2 }))
    await keepFresh(name, recipe, (target) => derive(v0, target))
}

export async function record(): Promise<void> {
  // A failure waits for the other hosts, so that none is left running.
  const outcomes = await Promise.allSettled([recordHost('v4'), recordHost('v3'), recordOlderFormats()])
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
}
