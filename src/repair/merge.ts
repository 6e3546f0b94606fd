// The stage that takes from copies what salvage could not: events under other seqs, and those that an earlier repair lost.

import type { SeqRange } from '../log/events.ts'
import { seenBeyond } from '../rules/problems/stale-cache.ts'
import * as told from './copy-notes.ts'
import { findCopies } from './donors.ts'
import { type Graft, planGraft, readOwnEntries } from './graft.ts'
import { wantedBy } from './mends.ts'
import { pastOf } from './past.ts'
import { isInSequence } from './sequence.ts'
import { diagnoseNewLog, type MendOptions, type RepairState, withNotes } from './state.ts'
import { endsInDamage } from './truncate.ts'

async function applyGraft(
  start: RepairState,
  { edits, exchanges }: Graft,
  { only }: MendOptions,
): Promise<RepairState> {
  const { bench, round, bounds, first } = start
  const { ledger } = round.log
  const closed = new Set(
    exchanges
      .filter(({ isComplete }) => isComplete)
      .flatMap(({ dropped }) => dropped.map(({ seq }) => ledger.holeAt(seq))),
  )
  const isOpen = (hole: SeqRange): boolean => !closed.has(hole)
  const log = await round.log.apply(round.layout, { edits })
  // What the copy brings with it is ours to mend.
  const wanted = wantedBy(only, (liveHit) => start.wanted(liveHit) === false && round.hitKinds.has(liveHit))
  const state = await diagnoseNewLog(withNotes({ ...start, wanted }, [], ['from-copy']), log)
  const { summary } = state.round
  const isContinued = exchanges.some(({ isTail }) => isTail)
  const isEndBack = !endsInDamage(first.layout) && !seenBeyond(bench.context.home.stores, bench.entry.id, summary)
  let { lostFrom } = ledger
  if (isContinued && lostFrom !== undefined) lostFrom = isEndBack ? undefined : summary.nextSeq
  const { access } = round.replay.facts
  return {
    ...state,
    round: { ...state.round, log: log.withLosses(ledger.lost.filter(isOpen), lostFrom) },
    bounds: {
      ...bounds,
      holes: bounds.holes.filter(isOpen),
      // A copy may hold a change of access that the user has undone since.
      ceiling: bounds.ceiling ?? (access.sandbox ? { ...access } : undefined),
      wasCut: bounds.wasCut || isContinued,
    },
  }
}

/** `isScarred` says that the log holds the note of an earlier repair on a hole. */
export async function mergeCopies(start: RepairState, options: MendOptions, isScarred: boolean): Promise<RepairState> {
  const { bench, round } = start
  const { lost, lostFrom } = round.log.ledger
  if (!round.layout.header || !isInSequence(round.layout)) return start
  const past = pastOf(bench)
  const hasLost = isScarred || lost.length > 0 || lostFrom !== undefined || (bench.copies.length > 0 && past.hasLost)
  const donors = await findCopies(bench, round.layout, hasLost)
  if (donors.length === 0) return start
  await past.load()
  let state = start
  let ours = await readOwnEntries(state)
  for (const donor of donors) {
    const graft = await planGraft(state, ours, donor, {
      hasLost,
      isOlder: donor.layout.format < round.layout.format,
      mayEndInGap: donor.mayEndInGap,
      mayContinue: donor.vouchesForTail && (donor.isElsewhere || lostFrom !== undefined),
      lostEnds: past.lostEnds,
    })
    if (graft.diverged && donor.isNamed) state = withNotes(state, [told.wentAnotherWay({ copy: donor.name })])
    if (graft.edits.length === 0) continue
    state = await applyGraft(state, graft, options)
    ours = await readOwnEntries(state)
  }
  return state
}
