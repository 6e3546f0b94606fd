// Fills one gap from several logs that have the same numbering, each of which may have gaps of its own.

import { sameJson } from '../json.ts'
import { isFiller, isLossNote } from '../log/drafts.ts'
import { extendRanges, rangesHold, type SeqRange } from '../log/events.ts'
import { type Donor, diverge, LAST, type MappedLog } from './donors.ts'
import type { Past } from './past.ts'

export interface Piece {
  donor: Donor
  range: SeqRange
}

/** The seq nearest to one end of `range` that both logs have. */
function nearestSharedSeq(
  a: MappedLog,
  b: MappedLog,
  [first, last]: SeqRange,
  end: 'first' | 'last',
): number | undefined {
  const within = (log: MappedLog, from: number, to: number): SeqRange[] =>
    log.layout.runs
      .map(({ seq, endSeq }): SeqRange => [Math.max(seq, from), Math.min(endSeq - 1, to)])
      .filter(([low, high]) => low <= high)
  const ours = within(a, first, last)
  for (const range of end === 'first' ? ours : ours.reverse()) {
    const both = within(b, ...range)
    if (both.length > 0) return end === 'first' ? both[0]?.[0] : both.at(-1)?.[1]
  }
  return undefined
}

/**
 * `proven` if the donor agrees with an event behind the gap, since it then has the same history up to there. One that
 * ends sooner is `likely` if it agrees before the gap and nothing that we know speaks against it.
 */
function trustIn(donor: Donor, own: MappedLog, gap: SeqRange, past: Past): 'proven' | 'likely' | undefined {
  const agreesAt = (seq: number | undefined): boolean | undefined =>
    seq === undefined ? undefined : sameJson(own.eventAt(seq), donor.eventAt(seq))
  const before = agreesAt(nearestSharedSeq(own, donor, [0, Math.min(gap[0] - 1, donor.lastSeq)], 'last'))
  const behind = agreesAt(nearestSharedSeq(own, donor, [gap[1] + 1, donor.lastSeq], 'first'))
  if (before === false || behind === false) return undefined
  if (behind) return 'proven'
  const isTail = gap[1] === LAST
  if (!(isTail ? donor.vouchesForTail : donor.mayEndInGap) || !(before || donor.layout.header)) return undefined
  const next = isTail ? undefined : own.eventAt(gap[1] + 1)
  const range: SeqRange = [gap[0], Math.min(gap[1], donor.lastSeq)]
  for (const { time } of next ? donor.events(range) : []) if (Number(time) > Number(next?.time)) return undefined
  return past.contradicts(donor.events(range)) ? undefined : 'likely'
}

/** The pieces that the donors have of the seqs from `first` up to `after`, in order. At the tail there is no `after`. */
export function patchwork(
  own: MappedLog,
  donors: readonly Donor[],
  { first, after }: { first: number; after: number | undefined },
  past: Past,
): Piece[] {
  const gap: SeqRange = [first, after === undefined ? LAST : after - 1]
  const trusted = donors.map((donor) => ({ donor, trust: trustIn(donor, own, gap, past) }))
  const ranked = ['proven', 'likely'].flatMap((rank) => trusted.filter(({ trust }) => trust === rank))
  const pieces: Piece[] = []
  for (const { donor } of ranked) {
    if ([...new Set(pieces.map((piece) => piece.donor))].some((other) => diverge(donor, other, gap))) continue
    const taken = pieces.map(({ range }) => range).sort((a, b) => a[0] - b[0])
    const ranges = offerOf(donor, [gap[0], Math.min(gap[1], donor.lastSeq)], taken, past)
    pieces.push(...ranges.map((range) => ({ donor, range })))
  }
  return pieces.sort((a, b) => a.range[0] - b.range[0])
}

/** What the donor has of `range` besides the sorted ranges that are `taken`. */
function offerOf(donor: Donor, range: SeqRange, taken: readonly SeqRange[], past: Past): SeqRange[] {
  const ranges: SeqRange[] = []
  let due = range[0]
  for (const event of donor.events(range)) {
    const seq = Number(event.seq)
    // A repair has filled this stretch in, or two writers have been at it, so its seqs cannot be taken at their word.
    if (isFiller(event) || isLossNote(event) || !(seq >= due)) return []
    due = seq + 1
    if (!rangesHold(taken, seq) && !past.withholds(event, donor.layout.format)) extendRanges(ranges, seq, seq)
  }
  return ranges
}
