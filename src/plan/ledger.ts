import { firstIndex, mergedRanges, type SeqRange } from '../log/events.ts'

/** Consecutive events of the new log that have the same story. */
export interface Stretch {
  start: number
  length: number
  /** The first one's seq in the original log; `undefined` if we wrote them. */
  origin: number | undefined
  changed: boolean
  /** For events that we wrote to bridge a hole: the seqs that were lost there. */
  hole: SeqRange | undefined
  /** For events that have no seq in the original log and that we did not write: the copy that they came from. */
  copy?: string | undefined
}

/** Events that a copy gave. */
export interface Donation {
  copy: string
  range: SeqRange
}

export type Story = Omit<Stretch, 'start' | 'length'>

/** Where every event of a staged log came from, across all rounds of a repair. */
export class Ledger {
  /** In the original numbering. */
  lost: SeqRange[] = []
  /** The seq from which the end of the log was lost. Nobody can say how much that was. */
  lostFrom: number | undefined
  dropped: SeqRange[] = []
  unverified: SeqRange[] = []
  donated: Donation[] = []
  readonly stretches: Stretch[] = []
  size = 0

  /** A ledger with no stretches stands for the original log itself. */
  static after(previous: Ledger): Ledger {
    const next = new Ledger()
    return Object.assign(next, {
      lost: [...previous.lost],
      lostFrom: previous.lostFrom,
      dropped: [...previous.dropped],
      unverified: [...previous.unverified],
      donated: [...previous.donated],
    })
  }

  static copyOf(ledger: Ledger): Ledger {
    return Object.assign(Ledger.after(ledger), { stretches: ledger.stretches, size: ledger.size })
  }

  /** The stories of `length` events from `seq` on, in order. */
  storiesOf(seq: number, length: number): (Story & { length: number })[] {
    if (this.stretches.length === 0) return [{ origin: seq, changed: false, hole: undefined, length }]
    const stories: (Story & { length: number })[] = []
    const end = seq + length
    for (let index = firstIndex(this.stretches, (s) => s.start + s.length > seq), at = seq; at < end; index++) {
      const stretch = this.stretches[index]
      if (!stretch) break
      const taken = Math.min(end, stretch.start + stretch.length) - at
      const origin = stretch.origin === undefined ? undefined : stretch.origin + at - stretch.start
      stories.push({ origin, changed: stretch.changed, hole: stretch.hole, copy: stretch.copy, length: taken })
      at += taken
    }
    return stories
  }

  holeAt(seq: number): SeqRange | undefined {
    return this.storiesOf(seq, 1)[0]?.hole
  }

  add({ origin, changed, hole, copy }: Story, length: number): void {
    const last = this.stretches.at(-1)
    const follows = last?.origin === undefined ? origin === undefined : origin === last.origin + last.length
    if (last && follows && last.changed === changed && last.hole === hole && last.copy === copy) last.length += length
    else this.stretches.push({ start: this.size, length, origin, changed, hole, ...(copy !== undefined && { copy }) })
    this.size += length
  }

  /** Where the holes are now, each with what was lost there. */
  get bridges(): { at: SeqRange; lost: SeqRange }[] {
    return this.stretches.flatMap(({ start, length, hole }) =>
      hole ? [{ at: [start, start + length - 1], lost: hole }] : [],
    )
  }

  get invented(): SeqRange[] {
    return this.rangesWhere((stretch) => stretch.origin === undefined && stretch.copy === undefined)
  }

  /** All that copies gave, in the new numbering. */
  get fromCopies(): Donation[] {
    if (this.stretches.length === 0) return this.donated
    return [
      ...this.donated.flatMap(({ copy, range }) => this.whereNow([range]).map((now) => ({ copy, range: now }))),
      ...this.stretches.flatMap(({ start, length, copy }): Donation[] =>
        copy === undefined ? [] : [{ copy, range: [start, start + length - 1] }],
      ),
    ]
  }

  /** Stored events whose content we edited. Renumbering alone does not count. */
  get changed(): SeqRange[] {
    return this.rangesWhere((stretch) => stretch.changed && stretch.origin !== undefined)
  }

  /** The first event whose seq is no longer its original one. */
  get renumberedFrom(): number | undefined {
    return this.stretches.find(({ start, origin }) => origin !== undefined && origin !== start)?.start
  }

  /** The seq after the last event that could be read, in the original numbering. `undefined` for an unedited log. */
  get readUpTo(): number | undefined {
    if (this.stretches.length === 0 && this.dropped.length === 0) return undefined
    const kept = this.stretches.map(({ origin, start, length, copy }) =>
      origin === undefined && copy === undefined ? 0 : (origin ?? start) + length,
    )
    return [...kept, ...this.dropped.map(([, last]) => last + 1)].reduce((most, end) => Math.max(most, end), 0)
  }

  /** Original seqs in the new numbering. */
  whereNow(original: readonly SeqRange[]): SeqRange[] {
    return mergedRanges(
      this.stretches.flatMap(({ start, length, origin }) =>
        original.flatMap(([first, last]): SeqRange[] => {
          if (origin === undefined || last < origin || first >= origin + length) return []
          return [[start + Math.max(first - origin, 0), start + Math.min(last - origin, length - 1)]]
        }),
      ),
    )
  }

  private rangesWhere(holds: (stretch: Stretch) => boolean): SeqRange[] {
    return mergedRanges(this.stretches.filter(holds).map(({ start, length }) => [start, start + length - 1]))
  }
}
