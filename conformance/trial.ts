// Puts many sessions before the real host at once, before and after `repair`, and compares its verdicts with ours.
import fs from 'node:fs'
import path from 'node:path'
import { doctor, type Finding, repair, type SessionReport } from '../src/index.ts'
import { copyOf, emptyHome } from './host.ts'
import { judgeHome, type Verdict } from './real-host.ts'
import { folderOf } from './real-logs.ts'

export interface Case {
  id: string
  /** How to make it again, and what was done to it. */
  label: string
  /** Writes the session, and any relatives, into the home. */
  write(home: string): void
}

export interface Trial {
  label: string
  before: Verdict
  ours: SessionReport
  errors: Finding[]
  /** The host's verdict after `repair`. The same as before if nothing was written. */
  after: Verdict
  /** What `doctor` still finds then. */
  left: Finding[]
}

/** One start of the host judges this many. */
const BATCH = 150
const errorsOf = (session?: SessionReport) => session?.findings.filter(({ severity }) => severity === 'error') ?? []

async function verdicts(home: string, ids: string[]): Promise<Map<string, Verdict>> {
  const { sessions } = ids.length > 0 ? await judgeHome(home, { ids }) : { sessions: [] }
  return new Map(sessions.map((verdict) => [verdict.id, verdict]))
}

async function tryBatch(cases: Case[]): Promise<Trial[]> {
  const home = emptyHome()
  for (const store of ['recorded/v4/attachments', 'corpus/host-v4/attachments'].map(folderOf))
    if (fs.existsSync(store)) copyOf(store, path.join(home, 'attachments'))
  for (const { write } of cases) write(home)
  const ids = cases.map(({ id }) => id)
  const options = { home, host: 'v4' }
  const reports = async () => new Map((await doctor([], options)).sessions.map((session) => [session.id, session]))
  const before = await verdicts(home, ids)
  const ours = await reports()
  const outcomes = (await repair([], options)).sessions
  const changed = new Set(outcomes.filter(({ status }) => status === 'changed').map(({ id }) => id))
  // A parent's migration reads its children, so a repair of one may change the verdict of another.
  const after = await verdicts(
    home,
    ids.filter((id) => changed.has(id) || !before.get(id)?.continues),
  )
  const left = await reports()
  return cases.map(({ id, label }) => ({
    label,
    before: before.get(id) as Verdict,
    ours: ours.get(id) as SessionReport,
    errors: errorsOf(ours.get(id)),
    after: (after.get(id) ?? before.get(id)) as Verdict,
    left: errorsOf(left.get(id)),
  }))
}

export async function tryCases<T>(seeds: T[], caseFor: (seed: T) => Case): Promise<Trial[]> {
  const trials: Trial[] = []
  for (let at = 0; at < seeds.length; at += BATCH)
    trials.push(...(await tryBatch(seeds.slice(at, at + BATCH).map((seed) => caseFor(seed)))))
  return trials
}

export function describeTrial({ label, before, errors, after, left }: Trial): string {
  const words = ({ error, replayed }: Verdict) =>
    error?.replace(/.*(failed validation|corrupt|Session): /, '').slice(0, 170) ?? `continues, ${replayed} replayed`
  const codes = (findings: Finding[]) => findings.map(({ code, rule }) => `${code} ${rule}`).join(', ') || 'no error'
  const afterwards = after === before ? '' : ` | then host: ${words(after)} | we: ${codes(left)}`
  return `${label} | host: ${words(before)} | we: ${codes(errors)}${afterwards}`
}

/** The host's own numbers and names differ after a migration, so only the words between them are compared. */
function wordsOf(error: string): string[] {
  return error
    .replace(/"[^"]*"|\S*\d\S*/g, '\n')
    .split('\n')
    .map((part) => part.trim())
    .filter(Boolean)
}

/** Whether one of the errors that we quote is the one that the host gave. It names only its first. */
export function quotesHost({ before, errors }: Trial): boolean {
  return errors.some(({ hostError }) => hostError && wordsOf(hostError).every((words) => before.error?.includes(words)))
}
