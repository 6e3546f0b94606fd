import fs from 'node:fs'
import path from 'node:path'
import type { Hit } from '../check/hit.ts'
import { inspectSession } from '../check/inspect.ts'
import { KindSet } from '../check/kinds.ts'
import type { LiveHit } from '../check/live-hit.ts'
import { parseLogName } from '../home/names.ts'
import type { Summary } from '../rules/problem.ts'
import { misplacedSession } from '../rules/problems/misplaced-session.ts'
import { seenBeyond, staleCache } from '../rules/problems/stale-cache.ts'
import { unlistedSession } from '../rules/problems/unlisted-session.ts'
import type { Settlement } from '../rules/rule.ts'
import type { Loss } from '../text/losses.ts'
import { phrase } from '../text/phrase.ts'
import { cachedMemory, lossesIn } from '../transcript/losses.ts'
import { turnsHolding } from '../transcript/turns-holding.ts'
import { outcomeFor } from '../write/outcome.ts'
import { filesOf, moving, removal, retiringCache } from '../write/session-files.ts'
import type { StagedLog } from '../write/staged-log.ts'
import type { Workbench } from '../write/workbench.ts'
import type { Part } from '../write/write.ts'
import { type SavedFork, saveFork } from './forks.ts'
import { MendPicker, type Wanted } from './mends.ts'
import { requireWhole } from './spoilt.ts'
import type { RepairState } from './state.ts'

const moves = phrase<{ to: string }>('settle/moves', ({ to }) => ({
  en: `The log moves to ${to}.`,
  zh: `日志将移到 ${to}。`,
}))

const placeTaken = phrase<{ events: number }>('settle/place-taken', ({ events }) => ({
  en: `Its place is taken, so this copy (${events} events) goes to the backup. Repairing the session in that place, or the whole home, takes over what only the copy has.`,
  zh: `它的位置已被占用，因此这份副本（${events} 个事件）将移入备份。修复该位置上的会话或整个主目录时，会并入只有副本才有的内容。`,
}))

/** What is to be done besides editing rows. */
export interface Settled {
  settlement: Settlement
  codes: string[]
  /** The hits that it leaves. */
  left: Hit[]
}

export function settle(settlements: readonly LiveHit[], hits: readonly Hit[]): Settled {
  const settlement: Settlement = { remove: [], storeEdits: [], notes: [] }
  // The folder is decided first, so that a new name for the file can be applied to it.
  const isFirst = ({ code }: LiveHit): number => Number(code === misplacedSession.code)
  for (const liveHit of settlements.toSorted((a, b) => isFirst(b) - isFirst(a))) liveHit.settle?.(settlement)
  const settled = new KindSet(settlements)
  return { settlement, codes: settlements.map(({ code }) => code), left: hits.filter((hit) => !settled.has(hit)) }
}

/** Whether the host's cache has seen events that we could not read. Those that the repair itself dropped are not lost. */
function isCacheAhead({ bench: { context, entry }, round: { log, summary } }: RepairState): boolean {
  const nextSeq = log.ledger.readUpTo ?? summary.nextSeq
  return seenBeyond(context.home.stores, entry.id, { ...summary, nextSeq }) !== undefined
}

function settleSession(state: RepairState, wanted: Wanted): Settled {
  const { bench, round } = state
  const picker = new MendPicker((liveHit) => {
    // A log that the repair has shortened has its cache retired in any case.
    if (liveHit.code === staleCache.code && !round.log.appendOnly && !isCacheAhead(state)) return false
    return wanted(liveHit) || (liveHit.code === unlistedSession.code && !round.log.isOriginal)
  })
  const { hits } = inspectSession(bench.around, round.summary, picker.listener)
  return settle([...round.settlements, ...picker.settlements], [...round.verdict.hits, ...hits])
}

/** The folders that other sessions of this operation move to. */
export interface Claims {
  has(dir: string): boolean
  add(dir: string): void
}

/** Whether another session has this place, on disk or earlier in this operation. */
function isTaken({ entry }: Workbench, target: string, claimed: Claims): boolean {
  const dir = path.dirname(target)
  if (dir === entry.dir) return fs.existsSync(target)
  return claimed.has(dir) || (fs.existsSync(dir) && fs.readdirSync(dir).some(parseLogName))
}

function setAside({ entry }: Workbench, { events }: Summary): Part {
  return {
    outcome: outcomeFor(entry.id, {
      status: 'changed',
      applied: [misplacedSession.code],
      notes: [placeTaken({ events })],
    }),
    changes: filesOf(entry).map((file) => removal(entry, file)),
    storeEdits: [],
  }
}

/** The repair is about to clear the cache, so its previews of the lost turns go into the report. */
async function lossesOf(
  { context, entry }: Workbench,
  { file, ledger }: StagedLog,
  { header }: Summary,
  hasCacheSeenMore: boolean,
): Promise<Loss[]> {
  const isEndLost = ledger.lostFrom !== undefined || hasCacheSeenMore
  const bridges = ledger.bridges.map(({ at }) => at)
  return isEndLost || bridges.length > 0
    ? lossesIn(file, cachedMemory(context, entry, header).previews, bridges, isEndLost)
    : []
}

export interface Settling {
  /** Which faults of the session's files and store entries to mend. */
  wanted: Wanted
  claimed?: Claims
}

/** Turns a mended log into the changes to files and stores that go with it. */
export async function partFor(state: RepairState, { wanted, claimed = new Set<string>() }: Settling): Promise<Part> {
  const { bench, first, round } = state
  const { context, entry } = bench
  const { summary } = round
  if (!round.log.isOriginal) requireWhole(first, round)
  const { settlement, codes, left } = settleSession(state, wanted)
  const { moveTo, remove } = settlement
  const target = moveTo === entry.log.path ? undefined : moveTo
  if (settlement.setAside || (target && isTaken(bench, target, claimed))) return setAside(bench, summary)
  if (target) claimed.add(path.dirname(target))
  // A log that stays under its name keeps the encoding which that name says, even if the root wants the other.
  const encoding = moveTo ? bench.encoding : entry.log.encoding
  const converts = round.log.file.encoding !== encoding && (moveTo || !round.log.isOriginal)
  const log = converts ? await round.log.apply(round.layout, { edits: [{ kind: 'rewrite' }] }, encoding) : round.log
  const changes = target
    ? await moving(bench, log, target, new Map(remove.map((file) => [file, undefined])))
    : [...(log.isOriginal ? [] : [bench.replacement(log)]), ...remove.map((file) => removal(entry, file))]
  const retires = settlement.retireCache || !log.appendOnly
  const storeEdits = [
    ...settlement.storeEdits,
    ...(retires ? retiringCache(context, summary.header?.id ?? entry.id, summary) : []),
  ]
  const forks: SavedFork[] = []
  for (const fork of state.forks) forks.push(await saveFork(state, fork))
  const losses = await lossesOf(bench, log, summary, retires && isCacheAhead(state))
  const inventedTurns = await turnsHolding(log.file, log.ledger.invented)
  const forkIds = forks.flatMap(({ id }) => id ?? [])
  const outcome = outcomeFor(entry.id, {
    title: summary.title,
    status: changes.length > 0 || storeEdits.length > 0 ? 'changed' : 'unchanged',
    applied: [...new Set([...state.applied, ...codes])],
    ...log.account(),
    ...(losses.length > 0 && { losses }),
    ...(inventedTurns.length > 0 && { inventedTurns }),
    ...(forkIds.length > 0 && { forks: forkIds }),
    notes: [
      ...state.notes,
      ...settlement.notes,
      ...(target ? [moves({ to: target })] : []),
      ...forks.map(({ note }) => note),
    ],
    findings: context.addressed(
      left.filter(({ code }) => !retires || code !== staleCache.code),
      entry,
    ),
  })
  return {
    outcome,
    changes: [...forks.toReversed().flatMap((fork) => fork.changes), ...changes],
    storeEdits: [...storeEdits, ...forks.flatMap((fork) => fork.storeEdits)],
  }
}
