import type { Hit } from '../check/hit.ts'
import type { KindSet } from '../check/kinds.ts'
import { rangeSize } from '../log/events.ts'
import type { Place } from '../log/rows.ts'
import type { Plan } from '../plan/apply.ts'
import type { ProblemCode } from '../rules/catalogue.ts'
import { dualFormat } from '../rules/problems/dual-format.ts'
import { misplacedSession } from '../rules/problems/misplaced-session.ts'
import { seenBeyond, staleCache } from '../rules/problems/stale-cache.ts'
import { phrase } from '../text/phrase.ts'
import { grouped, plural } from '../text/words.ts'
import type { Bounds } from './guard.ts'
import { rebuildHeader } from './header.ts'
import { wantedBy } from './mends.ts'
import { diagnoseRound } from './rounds.ts'
import { type Salvaged, type SalvageOptions, salvage } from './salvage.ts'
import { isInSequence, sequence } from './sequence.ts'
import {
  appendSafeguards,
  applyAndDiagnose,
  diagnoseNewLog,
  type MendOptions,
  type RepairState,
  withCutEnd,
  withNotes,
} from './state.ts'
import { firstBreak, truncate } from './truncate.ts'

// The first stages: get the bytes readable, and then the seqs in order.
const twinUnused = phrase<{ file: string }>('reassembly/twin-unused', ({ file }) => ({
  en: `${file} may hold events that the log lacks. A repair with no --only or --truncate-frames takes them.`,
  zh: `${file} 中可能有日志缺少的事件。不带 --only 或 --truncate-frames 的修复会把它们补回来。`,
}))

const cutCosts = phrase<{ events: number; turns: number }>('reassembly/cut-costs', ({ events, turns }) => ({
  en: `The cut costs ${plural(events, 'readable event')} and ${plural(turns, 'whole turn')}.`,
  zh: `这次截断会丢弃 ${grouped(events)} 个可读事件和 ${grouped(turns)} 个完整轮次。`,
}))

const branchesUnsaved = phrase<{ count: number }>('reassembly/branches-unsaved', ({ count }) => ({
  en: `Two processes wrote to this log at once. Further versions of the conversation (${count}) are kept only in the backup.`,
  zh: `曾有两个进程同时写入该日志。另有 ${count} 个版本的对话只保留在备份中。`,
}))

/** Faults of the bytes and of the numbering. No other row can be edited while one of them stands. */
export function isStructural({ stage }: Hit): boolean {
  return stage === 'reassembly'
}

function isEndLost({ bench: { context, entry }, round }: RepairState): boolean {
  return seenBeyond(context.home.stores, entry.id, round.summary) !== undefined
}

async function truncateAt(state: RepairState, cut: Place): Promise<RepairState> {
  const { layout, replay, summary } = state.round
  const log = await truncate(state.round.log, layout, cut)
  // A later event that sets the mode shows that nothing unreadable before it matters.
  const lastLost = log.ledger.lostFrom ?? log.ledger.lost.at(-1)?.[1] ?? -1
  const next = await diagnoseNewLog(
    withCutEnd(state, replay.facts.access, lastLost > (replay.facts.sandboxAt?.seq ?? -1)),
    log,
  )
  return withNotes(next, [
    cutCosts({ events: rangeSize(log.ledger.dropped), turns: summary.turns - next.round.summary.turns }),
  ])
}

async function restoreHeader(state: RepairState, salvaged: Salvaged, cwd: string | undefined): Promise<RepairState> {
  if (state.round.layout.header) return state
  const { header, note } = await rebuildHeader(state.bench, salvaged, cwd)
  const plan: Plan = { edits: [{ kind: 'header', header }], keepSeqs: true }
  return diagnoseNewLog(
    withNotes(state, [note]),
    await salvaged.log.apply(state.round.layout, plan, salvaged.log.file.encoding),
  )
}

async function salvageLog(
  start: RepairState,
  { only, cwd }: MendOptions,
  options: SalvageOptions,
): Promise<RepairState> {
  const result = await salvage(start.bench, start.round.layout, options)
  // Faults in the events that came back are not ours, so they wait for their own host like any other.
  const entered = await diagnoseNewLog({ ...withNotes(start, result.notes), wanted: wantedBy(only) }, result.log)
  const headed = await restoreHeader(entered, result, cwd)
  const { log, summary, replay } = headed.round
  const state = isEndLost(headed)
    ? { ...headed, round: { ...headed.round, log: log.withLostEnd(summary.nextSeq) } }
    : headed
  return state.round.log.ledger.lostFrom === undefined ? state : withCutEnd(state, replay.facts.access, true)
}

async function resequence(start: RepairState): Promise<RepairState> {
  const { log, layout, replay } = start.round
  const { edits, forks, unsaved, skipped } = await sequence(log.file, layout)
  const { round, ...state } = await applyAndDiagnose(
    withNotes(start, unsaved > 0 ? [branchesUnsaved({ count: unsaved })] : []),
    edits,
  )
  const accounted = round.log.withLedgerEntries({ lost: skipped })
  const bounds: Bounds = {
    ...state.bounds,
    ceiling: state.bounds.ceiling ?? { ...replay.facts.access },
    holes: accounted.ledger.lost.slice(log.ledger.lost.length),
    // A hole that is not filled has no place at which to look at the inbox.
    waitingAtHole: skipped.length > 0 ? new Set(replay.inbox.lists.keys()) : round.waitingAtHole,
  }
  const branches = forks.map((branch) => ({ log, layout, edits: branch }))
  return { ...state, round: { ...round, log: accounted }, bounds, forks: [...state.forks, ...branches] }
}

/** From here on, a fault that our own cut or salvage brought about is mended too, whatever `--only` says. */
async function rediagnoseAfterCut(
  state: RepairState,
  had: readonly KindSet[],
  only: MendOptions['only'],
): Promise<RepairState> {
  const { wasCut } = state.bounds
  const wanted = wantedBy(
    only,
    (liveHit) => !(wasCut && liveHit.definition.followsCut) && had.some((kinds) => kinds.has(liveHit)),
  )
  return { ...state, wanted, round: wasCut ? await diagnoseRound(state.round.log, wanted) : state.round }
}

/** `isWhole` is false if the user's `--only` leaves the bytes or the seqs broken. */
export async function reassemble(
  start: RepairState,
  options: MendOptions,
  rescues: boolean,
): Promise<{ state: RepairState; isWhole: boolean }> {
  const { bench, round } = start
  const structural = round.verdict.hits.filter(isStructural).map(({ code }) => code)
  const allowed = (code: ProblemCode): boolean => options.only?.includes(code) ?? true
  const twins = bench.context.twinsOf(bench.entry)
  const mayMerge = twins.length > 0 && (allowed(dualFormat.code) || allowed(misplacedSession.code))
  const cut = options.truncateFrames ? firstBreak(round.layout) : undefined
  const isWhole = structural.every(allowed)
  const unused = mayMerge && (cut || !isWhole) ? twins : []
  const told = withNotes(
    start,
    unused.map(({ path: file }) => twinUnused({ file })),
  )
  const endIsLost = allowed(staleCache.code) && isEndLost(start)
  if (!isWhole || (structural.length === 0 && !mayMerge && !endIsLost)) return { state: told, isWhole }
  const applied = withNotes(told, [], structural)
  const readable = cut ? await truncateAt(applied, cut) : await salvageLog(applied, options, { rescues, endIsLost })
  const state = await rediagnoseAfterCut(
    readable,
    cut ? [round.independent] : [round.independent, readable.round.independent],
    options.only,
  )
  if (!isInSequence(state.round.layout)) return { state: await resequence(state), isWhole }
  return { state: cut ? await appendSafeguards(state) : state, isWhole }
}
