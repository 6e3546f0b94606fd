import { extendRanges, firstIndex, type SeqRange } from '../log/events.ts'
import type { SeqMap } from '../log/references.ts'

interface Shift {
  from: number
  to: number
  length: number
}

/** Old seqs to new ones, built as rows are written. References point backward, so it is always complete enough. */
export class Renumbering implements SeqMap {
  /** No seq has moved or gone so far. */
  isIdentity = true
  private readonly shifts: Shift[] = []
  private droppedEnd = 0

  /** `pinned` seqs keep their number whatever happens around them. */
  constructor(private readonly pinned: (seq: number) => boolean) {}

  add(from: number, to: number, length: number): void {
    const last = this.shifts.at(-1)
    if (from !== to || from !== (last ? last.from + last.length : 0)) this.isIdentity = false
    if (last && from === last.from + last.length && to === last.to + last.length) last.length += length
    else
      this.shifts.splice(
        firstIndex(this.shifts, (shift) => shift.from > from),
        0,
        { from, to, length },
      )
  }

  /** Events were dropped up to, but without, `end`. Until a later one is added, only this tells them from events to come. */
  droppedBefore(end: number): void {
    this.isIdentity = false
    this.droppedEnd = end
  }

  ranges(first: number, last: number): SeqRange[] {
    if (first === last && this.pinned(first)) return [[first, first]]
    const ranges: SeqRange[] = []
    const take = ({ from, to }: Shift, start: number, end: number): void => {
      if (start <= end) extendRanges(ranges, to + start - from, to + end - from)
    }
    for (let index = this.indexAt(first); index < this.shifts.length; index++) {
      const shift = this.shifts[index] as Shift
      if (shift.from > last) break
      take(shift, Math.max(first, shift.from), Math.min(last, shift.from + shift.length - 1))
    }
    // A reference to a later event is a fault of its own, which must not be hidden by vanishing here.
    const latest = this.shifts.at(-1)
    if (latest) take(latest, Math.max(first, latest.from + latest.length, this.droppedEnd), last)
    return ranges
  }

  nearest(seq: number, side: 'before' | 'after'): number {
    const exact = this.ranges(seq, seq)[0]
    if (exact) return exact[0]
    const index = this.indexAt(seq)
    const [before, after] = [this.shifts[index - 1], this.shifts[index]]
    if (!before) return after?.to ?? seq
    const next = before.to + before.length
    return side === 'before' ? next - 1 : (after?.to ?? next)
  }

  /** The shift that holds `seq`, or else the first one behind it. */
  private indexAt(seq: number): number {
    return firstIndex(this.shifts, ({ from, length }) => from + length > seq)
  }
}
