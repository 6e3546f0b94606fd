import { isUtf8 } from 'node:buffer'
import type { BadPiece, TextPiece } from '../frames/pieces.ts'
import { readPieces } from '../frames/read.ts'
import type { ByteRange } from '../frames/source.ts'
import { type Dict, dict, isCount, parseJson } from '../json.ts'
import { LIMITS, pastLimit } from '../limits.ts'
import { dataOf, type LogEvent, NEWEST_FORMAT } from './events.ts'
import type { LogFile } from './file.ts'
import { embeddedRows, LineSplitter, parseLine } from './lines.ts'
import { isPacked, packedMembers } from './packed.ts'

/** Where a row is. `row` counts readable rows from 0; `offset` is its frame, or in a plain log its line. */
export interface Place {
  row: number
  seq: number
  offset: number
  frame: number
}

export interface Row extends Place {
  kind: 'row'
  event: LogEvent
  /** How many events the row stands for. */
  count: number
  /** False if the row has no usable seq; `seq` is then the one that was due. */
  numbered: boolean
  text: string
  /** The line is `buffer[start..end]`, until the next item is read. */
  buffer: Buffer
  start: number
  end: number
}

/** A point where both a frame and a line end, so that reading can start there. */
export interface Boundary extends Place {
  kind: 'boundary'
}

/** Bytes, or a line, that hold no event. `row` and `seq` are those that were due next. */
export interface Damage extends Place, ByteRange {
  kind: 'damage'
  fault: Exclude<BadPiece['fault'], 'skippable'> | 'line'
  faultAt: number
  uncheckedFrom?: number | undefined
  /** The line is a JSON object with the right seq, and lacks only a usable type. */
  untyped?: 'missing' | 'wrong' | undefined
}

/** Something that an editor or the zstd tool did, which costs no event. */
export interface Flaw extends Place {
  kind: 'flaw'
  flaw: 'byte-order-mark' | 'blank-line' | 'unterminated' | 'shared-first-frame' | 'skippable-frame' | 'not-utf8'
}

export interface HeaderLine {
  kind: 'header'
  stored: Dict
  text: string
}

export type Item = Row | Boundary | Damage | Flaw | HeaderLine

export const LOG_START: Readonly<Place> = { row: 0, seq: 0, offset: 0, frame: 0 }

/** Turns a log into items, one `next` at a time, and carries on past any damage. */
export class RowReader {
  format: number
  private readonly pieces: Generator<TextPiece | BadPiece>
  private readonly splitter = new LineSplitter()
  private readonly queue: Item[] = []
  private readonly plain: boolean
  private piece: TextPiece | undefined
  private row: number
  private seq: number
  private frame: number
  private offset: number
  private expectsHeader: boolean
  private junkLines = 0

  constructor(
    file: LogFile,
    from: Place = LOG_START,
    private readonly end = file.source.size,
    format = file.namedFormat ?? NEWEST_FORMAT,
    readsAhead = false,
  ) {
    this.pieces = readPieces(file.source, file.encoding, { start: from.offset, end }, readsAhead)
    this.plain = file.encoding === 'plain'
    this.format = format
    this.row = from.row
    this.seq = from.seq
    this.frame = from.frame
    this.offset = from.offset
    this.expectsHeader = from.offset === 0
  }

  /** For a pass from the start to the end, which a second thread can speed up. */
  static whole(file: LogFile): RowReader {
    return new RowReader(file, LOG_START, undefined, undefined, true)
  }

  *[Symbol.iterator](): Generator<Item> {
    try {
      for (let item = this.next(); item; item = this.next()) yield item
    } finally {
      this.pieces.return(undefined)
    }
  }

  private next(): Item | undefined {
    for (;;) {
      if (this.queue.length > 0) return this.queue.shift()
      if (!this.piece) {
        if (!this.nextPiece() && this.queue.length === 0) return undefined
        continue
      }
      const { bytes, offset, frameEnd } = this.piece
      const { splitter } = this
      if (splitter.advance()) {
        const { buffer, start, end, cursor } = splitter
        if (this.plain) this.offset = offset + cursor - (end - start + 1)
        const row = this.line(buffer, start, end)
        if (row) return row
        continue
      }
      this.piece = undefined
      if (frameEnd !== undefined) this.frame++
      const boundary = this.plain ? offset + bytes.length : frameEnd
      if (boundary !== undefined && this.splitter.unfinishedBytes === 0) return this.boundary(boundary)
    }
  }

  private place(): Place {
    return { row: this.row, seq: this.seq, offset: this.offset, frame: this.frame }
  }

  private boundary(offset: number): Boundary {
    return { kind: 'boundary', row: this.row, seq: this.seq, offset, frame: this.frame }
  }

  private flaw(flaw: Flaw['flaw']): void {
    this.queue.push({ kind: 'flaw', flaw, ...this.place() })
  }

  private nextPiece(): boolean {
    const { value: piece } = this.pieces.next()
    if (!piece) {
      if (this.splitter.unfinishedBytes > 0) this.lastLine()
      return false
    }
    if (piece.kind === 'text') {
      this.piece = piece
      this.splitter.feed(piece.bytes)
      if (!this.plain) this.offset = piece.offset
    } else if (piece.fault === 'skippable') {
      this.flaw('skippable-frame')
    } else {
      this.splitter.takeUnfinished()
      this.offset = piece.start
      this.queue.push({ ...piece, ...this.place(), kind: 'damage', fault: piece.fault })
      this.frame++
      this.queue.push(this.boundary(piece.end))
    }
    return true
  }

  private lastLine(): void {
    if (this.plain) this.offset = this.end - this.splitter.unfinishedBytes
    const bytes = this.splitter.takeUnfinished()
    const text = bytes.toString()
    if (parseLine(text.trim()) || text.trim() === '') {
      this.flaw('unterminated')
      const row = this.line(bytes, 0, bytes.length)
      if (row) this.queue.push(row)
    } else {
      this.badLine(text, bytes.length, this.plain ? 'torn' : 'line')
    }
    this.queue.push(this.boundary(this.end))
  }

  /** Returns an ordinary row; anything else goes on the queue. */
  private line(buffer: Buffer, start: number, end: number): Row | undefined {
    const text = buffer.toString('utf8', start, end)
    if (text.charCodeAt(0) === 0xfeff) {
      this.flaw('byte-order-mark')
      const row = this.line(buffer, end - Buffer.byteLength(text.replace(/^\ufeff+/, '')), end)
      if (row) this.queue.push(row)
      return undefined
    }
    const event = parseLine(text)
    if (event && text.includes('\ufffd') && !isUtf8(buffer.subarray(start, end))) this.flaw('not-utf8')
    if (event && event.type !== 'session') return this.rowOf(event, text, buffer, start, end)
    if (event && this.expectsHeader) this.header(event, text)
    else if (++this.junkLines > LIMITS.junkLines + this.row)
      throw pastLimit({ en: 'Most lines are not events', zh: '大多数行都不是事件' })
    else if (text.trim() === '') this.flaw('blank-line')
    else this.badLine(text, end - start + 1, 'line')
    return undefined
  }

  private header(stored: Dict, text: string): void {
    this.expectsHeader = false
    if (isCount(stored.version)) this.format = stored.version
    this.queue.push({ kind: 'header', stored, text })
    const { piece } = this
    if (!piece) return
    if (this.plain) this.queue.push(this.boundary(piece.offset + this.splitter.cursor))
    else if (this.splitter.cursor < piece.bytes.length || piece.frameEnd === undefined) this.flaw('shared-first-frame')
  }

  private badLine(text: string, length: number, fault: 'line' | 'torn'): void {
    const start = this.offset
    const end = this.plain ? start + length : start
    const { seq, type } = dict(text.startsWith('{') && parseJson(text))
    const untyped = seq === this.seq ? (type === undefined ? 'missing' : 'wrong') : undefined
    const addDamage = (): number =>
      this.queue.push({ kind: 'damage', fault, faultAt: start, start, end, untyped, ...this.place() })
    const rows = embeddedRows(text)
    const startsWithRow = rows[0] !== undefined && text.startsWith(rows[0])
    if (!startsWithRow) addDamage()
    for (const row of rows) {
      const bytes = Buffer.from(row)
      this.queue.push(this.rowOf(parseLine(row) as LogEvent, row, bytes, 0, bytes.length))
    }
    if (startsWithRow) addDamage()
  }

  private rowOf(event: LogEvent, text: string, buffer: Buffer, start: number, end: number): Row {
    const packed = isPacked(event, this.format)
    const stored = packed ? event.seq0 : event.seq
    const numbered = isCount(stored)
    const seq = numbered ? stored : this.seq
    const count = packed ? packedMembers(event.type, dataOf(event)).length || 1 : 1
    const { offset, frame } = this
    this.expectsHeader = false
    this.seq = seq + count
    return { kind: 'row', row: this.row++, seq, offset, frame, event, count, numbered, text, buffer, start, end }
  }
}

export function placeOf({ row, seq, offset, frame }: Place): Place {
  return { row, seq, offset, frame }
}

/** The header alone, without reading the rest. */
export function readHeaderLine(file: LogFile): Dict | undefined {
  for (const item of new RowReader(file)) {
    if (item.kind === 'header') return item.stored
    if (item.kind === 'row') break
  }
  return undefined
}
