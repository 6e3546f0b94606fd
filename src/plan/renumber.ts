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

  ranges(first: number, last: number): SeqRange[] {
    if (first === last && this.pinned(first)) return [[first, first]]
    const ranges: SeqRange[] = []
    for (let index = this.indexAt(first); index < this.shifts.length; index++) {
      const { from, to, length } = this.shifts[index] as Shift
      if (from > last) break
      // A reference to a later event is a fault of its own, which must not be hidden by vanishing here.
      const reach = index === this.shifts.length - 1 ? last : Math.min(last, from + length - 1)
      if (reach >= first) extendRanges(ranges, to + Math.max(first - from, 0), to + reach - from)
    }
    return ranges
  }

  nearest(seq: number, side: 'before' | 'after'): number {
    const exact = this.ranges(seq, seq)[0]
    if (exact) return exact[0]
    const index = this.indexAt(seq)
    const [before, after] = [this.shifts[index - 1], this.shifts[index]]
    return side === 'before' && before ? before.to + before.length - 1 : (after?.to ?? seq)
  }

  private indexAt(seq: number): number {
    return Math.max(
      0,
      Math.min(
        firstIndex(this.shifts, ({ from, length }) => from + length > seq),
        this.shifts.length - 1,
      ),
    )
  }
}
