import type { FrameSink } from '../frames/sink.ts'
import { patched } from '../json.ts'
import { type Draft, filler } from '../log/drafts.ts'
import { type LogEvent, messageOf, type SeqRange } from '../log/events.ts'
import { isPacked, unpack } from '../log/packed.ts'
import { renumbering } from '../log/references.ts'
import type { Row } from '../log/rows.ts'
import type { DropReason } from './edits.ts'
import { Ledger } from './ledger.ts'
import { Renumbering } from './renumber.ts'
import type { RowPlan } from './schedule.ts'

/** Gives events their new seqs, keeps references true and the ledger up to date. */
export class EventWriter {
  readonly ledger: Ledger
  readonly map: Renumbering
  /** The time of the last stored event, which an event of ours takes. */
  time: unknown
  /** The hole that the latest rows bridge, while no stored event has followed. */
  private bridging: SeqRange | undefined

  constructor(
    private readonly sink: FrameSink,
    private readonly format: number,
    private readonly previous: Ledger,
  ) {
    this.ledger = Ledger.after(previous)
    // Our own events move inside a bridge between rounds. References do not follow them, so later frames keep their bytes.
    const bridged = previous.stretches.some((stretch) => stretch.hole)
    this.map = new Renumbering((seq) => {
      const hole = bridged ? previous.holeAt(seq) : undefined
      return hole !== undefined && this.ledger.holeAt(seq) === hole
    })
  }

  get nextSeq(): number {
    return this.ledger.size
  }

  /** Accounts for events that are copied unread. */
  pass(seq: number, count: number): void {
    if (count > 0) this.account(seq, count, false)
  }

  /** Writes a stored row, and says whether its bytes are as they were. */
  row(row: Row, edited: LogEvent, plan: RowPlan | undefined): boolean {
    if (plan?.trim) {
      const { first, end, why } = plan.trim
      this.drop(row.seq, first, why)
      const members = unpack(edited, this.format).slice(first, end)
      for (const [index, event] of members.entries()) this.write(event, row.seq + first + index, 1, false)
      this.drop(row.seq + end, row.count - end, why)
      return false
    }
    const changed = edited !== row.event
    const seq = this.nextSeq
    const moves = seq !== row.seq || !row.numbered
    const references = this.map.isIdentity && !moves ? [] : renumbering(edited, this.format, this.map)
    if (changed || moves || references.length > 0) {
      this.sink.line(this.lineOf(patched(edited, references), seq))
    } else this.sink.line(row.buffer.subarray(row.start, row.end))
    this.account(plan?.reseat ?? row.seq, row.count, changed || !row.numbered || plan?.reseat !== undefined)
    this.time = edited.time ?? edited.time0
    return !changed && !moves && references.length === 0
  }

  draft({ event, movedFrom, stampId, copy, isRenumbered }: Draft, nextTime: unknown): void {
    const time = [event.time, this.time, nextTime].find(Number.isSafeInteger) ?? Date.now()
    const { type, data, ...envelope } = event
    let full: LogEvent = { type, seq: 0, time, data, ...envelope }
    if (stampId)
      full = patched(full, [{ path: ['data', 'message', 'id'], value: `${messageOf(event).id}${this.nextSeq}` }])
    if (!isRenumbered) {
      this.write({ ...full, time }, movedFrom, 1, true)
      return
    }
    this.sink.line(this.lineOf({ ...full, time }, this.nextSeq))
    if (movedFrom === undefined) this.ledger.add({ origin: undefined, changed: false, hole: undefined, copy }, 1)
    else this.account(movedFrom, 1, true)
  }

  fill(lost: SeqRange, nextTime: unknown): void {
    this.ledger.lost.push(lost)
    this.bridging = lost
    this.map.add(lost[0], this.nextSeq, lost[1] - lost[0] + 1)
    for (let seq = lost[0]; seq <= lost[1]; seq++) this.draft(filler(), nextTime)
  }

  drop(seq: number, count: number, why: DropReason): void {
    if (count <= 0 || why === 'repeat') return
    if (why === 'unwanted') this.map.droppedBefore(seq + count)
    if (why === 'moved') this.map.isIdentity = false
    for (const { origin, length, hole } of why === 'moved' ? [] : this.previous.storiesOf(seq, count)) {
      this.bridging = hole ?? this.bridging
      if (origin === undefined) continue
      const last = this.ledger.dropped.at(-1)
      if (last?.[1] === origin - 1) this.ledger.dropped[this.ledger.dropped.length - 1] = [last[0], origin + length - 1]
      else this.ledger.dropped.push([origin, origin + length - 1])
    }
  }

  private write(event: LogEvent, storedSeq: number | undefined, count: number, changed: boolean): void {
    this.sink.line(this.lineOf(patched(event, renumbering(event, this.format, this.map)), this.nextSeq))
    if (storedSeq === undefined) this.ledger.add({ origin: undefined, changed: false, hole: this.bridging }, count)
    else this.account(storedSeq, count, changed)
  }

  private account(storedSeq: number, count: number, changed: boolean): void {
    this.map.add(storedSeq, this.nextSeq, count)
    for (const story of this.previous.storiesOf(storedSeq, count)) {
      this.ledger.add({ ...story, changed: changed || story.changed }, story.length)
      this.bridging = story.hole
    }
  }

  private lineOf(event: LogEvent, seq: number): string {
    return JSON.stringify(isPacked(event, this.format) ? { ...event, seq0: seq } : { ...event, seq })
  }
}
