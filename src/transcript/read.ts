import { restoreRange } from '../frames/restore.ts'
import { ByteSource } from '../frames/source.ts'
import { type Dict, isCount } from '../json.ts'
import { type LogEvent, messageOf, NEWEST_FORMAT } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { newerFormat } from '../log/layout.ts'
import { modernSpelling } from '../log/legacy.ts'
import { parseLine } from '../log/lines.ts'
import { printOf } from '../log/replay/print.ts'
import { rescueLines } from '../log/rescue.ts'
import { type Damage, RowReader } from '../log/rows.ts'

export interface StoredEvent {
  kind: 'event'
  /** In today's spelling; `text` is the line as stored. */
  event: LogEvent
  text: string
  seq: number
  count: number
  format: number
  /** It came from a broken frame, and no checksum vouches for it. */
  unverified: boolean
}

/** Events that cannot be read. `last` is `null` at the end of the log. */
export interface Hole {
  kind: 'hole'
  first: number
  last: number | null
}

/** The numbering steps back to `seq`: what follows was written by a second process, or twice. */
export interface Branch {
  kind: 'branch'
  seq: number
}

export type Passage = StoredEvent | Hole | Branch | { kind: 'header'; stored: Dict; text: string }

type Line = Pick<StoredEvent, 'event' | 'text' | 'seq' | 'count' | 'unverified'>

/**
 * The lines that can still be read in a damaged range. Returns true if all of it was restored, by undoing flipped bits.
 */
function* linesIn(file: LogFile, damage: Damage, format: number, due: () => number): Generator<Line, boolean> {
  if (file.encoding === 'plain' || damage.fault === 'line') return false
  const parts = restoreRange(file.source, damage)
  for (const part of parts) {
    if (part.restored) {
      for (const item of new RowReader({ ...file, source: ByteSource.of(part.restored), namedFormat: format })) {
        if (item.kind === 'row') yield { ...item, unverified: false }
      }
      continue
    }
    for (const { text, first, last } of rescueLines(file.source, part, format, due(), Number.MAX_SAFE_INTEGER)) {
      yield { event: parseLine(text) as LogEvent, text, seq: first, count: last - first + 1, unverified: true }
    }
  }
  return parts.every((part) => part.restored)
}

/** All that can be read of a log, healthy or not, in file order and in constant memory. */
function* passages(file: LogFile, reached: (offset: number) => void): Generator<Passage> {
  const reader = RowReader.whole(file)
  let due = 0
  /** The seq after the highest one so far. Holes are measured from it, since the numbering may step back. */
  let reach = 0
  let endsBroken = false
  function* passagesOf({ event, text, seq, count, unverified }: Line): Generator<Passage> {
    if (seq > reach) yield { kind: 'hole', first: reach, last: seq - 1 }
    else if (seq < due) yield { kind: 'branch', seq }
    due = seq + count
    reach = Math.max(reach, due)
    const { format } = reader
    const modern = format === 0 ? modernSpelling(event, '') : event
    yield { kind: 'event', event: modern, text, seq, count, format, unverified }
  }
  for (const item of reader) {
    if (item.kind === 'header') {
      if (isCount(item.stored.version) && item.stored.version > NEWEST_FORMAT) throw newerFormat(item.stored.version)
      yield item
    } else if (item.kind === 'row') {
      endsBroken = false
      reached(item.offset)
      yield* passagesOf({ event: item.event, text: item.text, seq: item.seq, count: item.count, unverified: false })
    } else if (item.kind === 'damage') {
      const lines = linesIn(file, item, reader.format, () => due)
      let next = lines.next()
      for (; !next.done; next = lines.next()) yield* passagesOf(next.value)
      endsBroken = !next.value
    }
  }
  if (endsBroken) yield { kind: 'hole', first: due, last: null }
}

/** Shows each passage to `visit`, and waits if that returns a promise. */
export async function readPassages(file: LogFile, visit: (passage: Passage) => unknown): Promise<void> {
  let offset = 0
  const reached = (at: number): void => {
    offset = at
  }
  for (const passage of passages(file, reached)) {
    const waiting = visit(passage)
    if (waiting) await waiting
    if (file.pace.due()) await file.pace.breathe(offset / file.source.size)
  }
}

/** A batch that was written twice is short, so a few recent messages are enough to tell one. */
const REMEMBERED = 256

/** Tells whether a message is the repeat of one just seen. */
export class Repeats {
  private readonly recent = new Set<string>()

  has({ event, seq }: StoredEvent): boolean {
    const key = `${seq} ${event.type} ${printOf(messageOf(event))}`
    if (this.recent.has(key)) return true
    this.recent.add(key)
    if (this.recent.size > REMEMBERED) this.recent.delete(this.recent.values().next().value as string)
    return false
  }
}
