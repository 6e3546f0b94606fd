import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import type { Collector, Observation, Wanted } from '../check/collector.ts'
import { inspectSession } from '../check/diagnose.ts'
import { logPathFor } from '../home/home.ts'
import { logFileName, parseLogName } from '../home/names.ts'
import type { Header } from '../log/header.ts'
import type { Settlement } from '../rules/problem.ts'
import type { Change } from '../surgery/commit.ts'
import { filesOf, moving, removal, retiringCache } from '../write/session-files.ts'
import type { Workbench } from '../write/staged-log.ts'
import { outcomeFor, type Part } from '../write/write.ts'
import { type MendedLog, Mender, wantedBy } from './mend-log.ts'
import { diagnoseRound, type Round } from './rounds.ts'

/** Runs the settlements of some collectors. Returns what they decided, their codes, and the observations left. */
export function settle(...collectors: Collector[]): { settlement: Settlement; codes: string[]; left: Observation[] } {
  const settlement: Settlement = { remove: [], storeEdits: [], notes: [] }
  // The folder is decided first, so that a new name for the file can be applied to it.
  const all = collectors.flatMap((collector) => collector.settlements)
  const ordered = all.toSorted(
    (a, b) => Number(b.code === 'misplaced-session') - Number(a.code === 'misplaced-session'),
  )
  for (const { settle: apply } of ordered) apply(settlement)
  const keys = new Set(all.map(({ key }) => key))
  const left = collectors
    .flatMap(({ observations }) => [...observations.values()])
    .filter(({ code, rule }) => !keys.has(`${code} ${rule}`))
  return { settlement, codes: all.map(({ code }) => code), left }
}

async function saveFork(
  bench: Workbench,
  { log, layout, edits }: MendedLog['forks'][number],
  main: Round,
  part: Part,
): Promise<void> {
  const { context, entry } = bench
  const { origin: _child, ...stored } = (layout.header as Header).stored
  const id = `session-${randomUUID()}`
  const header = { ...stored, id, parentSession: stored.id, delegationDepth: 0 }
  const staged = await log.apply(layout, { edits: [...edits, { kind: 'header', header }] })
  const mender = new Mender(bench, await diagnoseRound(staged, wantedBy({}, main.collector.keys)), {})
  mender.cutting(main.replay.facts.access, false)
  await mender.finish()
  if (!mender.round.collector.opens) {
    part.outcome?.notes.push(
      'A second branch held conversation, but the host would not open it as a fork. It is only in the backup.',
    )
    return
  }
  const cwd = layout.header?.cwd
  const name = `${id}.${logFileName(layout.format, bench.encoding).slice('session.'.length)}`
  const file = entry.kind === 'stray' ? path.join(entry.dir, name) : logPathFor(context.home, id, cwd, layout.format)
  part.changes.unshift({
    path: file,
    session: entry.id,
    lock: entry.kind === 'stray' ? undefined : path.dirname(file),
    expected: undefined,
    staged: mender.round.log.file.path,
  })
  part.storeEdits.push(...context.home.stores.relisting(id, cwd))
  if (part.outcome) part.outcome.forks = [...(part.outcome.forks ?? []), id]
  part.outcome?.notes.push(`Two branches held conversation. The one that did not go on is now the session ${id}.`)
}

/** Whether another session has this place, on disk or earlier in this operation. */
function isTaken({ entry }: Workbench, target: string, claimed: ReadonlySet<string>): boolean {
  const dir = path.dirname(target)
  if (dir === entry.dir) return fs.existsSync(target)
  return claimed.has(dir) || (fs.existsSync(dir) && fs.readdirSync(dir).some(parseLogName))
}

async function fileChanges(
  bench: Workbench,
  { log }: Round,
  settlement: Settlement,
  claimed: Set<string>,
): Promise<Change[]> {
  const { entry } = bench
  const { moveTo, remove } = settlement
  if (settlement.setAside || (moveTo && moveTo !== entry.log.path && isTaken(bench, moveTo, claimed))) {
    settlement.setAside = true
    return filesOf(entry).map((file) => removal(entry, file))
  }
  if (moveTo && moveTo !== entry.log.path) {
    claimed.add(path.dirname(moveTo))
    settlement.notes.push(`The log moves to ${moveTo}.`)
    return moving(bench, log, moveTo, new Map(remove.map((file) => [file, undefined])))
  }
  return [...(log.isOriginal ? [] : [bench.replacement(log)]), ...remove.map((file) => removal(entry, file))]
}

/** Turns a mended log into the changes to files and stores that go with it. */
export async function partFor(
  bench: Workbench,
  mended: MendedLog,
  wanted: Wanted,
  claimed = new Set<string>(),
): Promise<Part> {
  const { context, entry, around } = bench
  let { round } = mended
  const { summary } = round
  const relists: Wanted = (candidate) =>
    wanted(candidate) || (candidate.code === 'unlisted-session' && !round.log.isOriginal)
  const { settlement, codes, left } = settle(round.collector, inspectSession(around, summary, relists))
  if (settlement.moveTo && round.log.file.encoding !== bench.encoding) {
    round = { ...round, log: await round.log.apply(round.layout, { edits: [{ kind: 'rewrite' }] }) }
  }
  const changes = await fileChanges(bench, round, settlement, claimed)
  const applied = [...new Set([...mended.applied, ...codes])]
  if (settlement.setAside) {
    const note = `Its place is taken, so this copy (${summary.events} events) goes to the backup. Repairing the session in that place, or the whole home, takes over what only the copy has.`
    return {
      outcome: outcomeFor(entry.id, { status: 'changed', applied: ['misplaced-session'], notes: [note] }),
      changes,
      storeEdits: [],
    }
  }
  const id = summary.header?.id ?? entry.id
  const retires = settlement.retireCache || !round.log.appendOnly
  const storeEdits = [...settlement.storeEdits, ...(retires ? retiringCache(context, id, summary) : [])]
  const outcome = outcomeFor(entry.id, {
    title: summary.title,
    status: changes.length > 0 || storeEdits.length > 0 ? 'changed' : 'unchanged',
    applied,
    ...round.log.account(),
    notes: [...mended.notes, ...settlement.notes],
    findings: context.findings(
      left.filter(({ code }) => !retires || code !== 'stale-cache'),
      entry,
    ),
  })
  const part = { outcome, changes, storeEdits }
  for (const fork of mended.forks) await saveFork(bench, fork, round, part)
  return part
}
