import { sameJson } from '../../json.ts'
import { citedRanges, dataOf, extendRanges, type LogEvent, type SeqRange } from '../events.ts'
import type { Row } from '../rows.ts'
import { Stream } from '../stream.ts'

/** The chunks of one model call in a v0 or v1 log. */
export interface Attempt {
  turn: unknown
  step: unknown
  seqs: SeqRange[]
  stream: Stream
}

/** Groups chunk rows into attempts, the way migration to v2 does. */
export class Attempts {
  pending: Attempt | undefined
  /** For the latest assistant message: the attempt in its step, and whether it cites that as migration demands. */
  offered: Attempt | undefined
  citation: 'exact' | 'none' | 'absent' | 'wrong' = 'none'
  /** Attempts that no message cited. Migration makes an event of each. */
  uncited = 0

  chunk(row: Row): void {
    const { turn, step } = dataOf(row.event)
    let { pending } = this
    if (!pending || pending.stream.finish || pending.turn !== turn || pending.step !== step) {
      this.close()
      pending = this.pending = { turn, step, seqs: [], stream: new Stream() }
    }
    extendRanges(pending.seqs, row.seq, row.seq + row.count - 1)
    pending.stream.addRow(row.event, row.row)
  }

  /** The stream that the message takes as its own. */
  message(event: LogEvent): Stream {
    const { turn, step } = dataOf(event)
    const cited = event.sourceEventSeqs
    const { pending } = this
    const elsewhere = pending !== undefined && (pending.turn !== turn || pending.step !== step)
    this.offered = elsewhere ? undefined : pending
    if (elsewhere || (Array.isArray(cited) ? cited.length === 0 : !pending)) this.citation = 'none'
    else if (!Array.isArray(cited)) this.citation = 'absent'
    else this.citation = sameJson(citedRanges(cited), pending?.seqs) ? 'exact' : 'wrong'

    if (this.citation === 'none') this.close()
    this.pending = undefined
    return this.citation !== 'none' && pending ? pending.stream : new Stream()
  }

  close(): void {
    if (this.pending) this.uncited++
    this.pending = undefined
  }
}
