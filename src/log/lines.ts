import { isDict, parseJson } from '../json.ts'
import { LIMITS, mebibytes, pastLimit } from '../limits.ts'
import { grouped } from '../text/words.ts'
import type { LogEvent } from './events.ts'

/** Cuts a stream of bytes into lines. The stream arrives in pieces, and a line may run across several of them. */
export class LineSplitter {
  /** The line that `advance` found last is `buffer` from `start` to `end`, without its line break. */
  buffer: Buffer = Buffer.alloc(0)
  start = 0
  end = 0
  /** How much of the current piece has been read. */
  cursor = 0
  /** The size of the line that has begun, and whose end is in a later piece. */
  unfinishedBytes = 0
  private unfinished: Buffer[] = []
  private piece = this.buffer

  feed(piece: Buffer): void {
    this.piece = piece
    this.cursor = 0
  }

  /**
   * Moves to the next line, or returns false at the end of the piece. A line inside one piece is not copied.
   * With `inBulk`, all the whole lines that are left in the piece count as one.
   */
  advance(inBulk = false): boolean {
    const { piece, cursor } = this
    if (cursor === piece.length) return false
    const isContinued = this.unfinishedBytes > 0
    const end = inBulk && !isContinued ? piece.lastIndexOf(0x0a) : piece.indexOf(0x0a, cursor)
    if (end < cursor) {
      this.cursor = piece.length
      this.keep(piece.subarray(cursor))
      return false
    }
    this.cursor = end + 1
    if (isContinued) this.keep(piece.subarray(cursor, end))
    this.buffer = isContinued ? this.takeUnfinished() : piece
    this.start = isContinued ? 0 : cursor
    this.end = isContinued ? this.buffer.length : end
    return true
  }

  /** The lines that end in this piece. Each is valid only as long as the piece is. */
  *linesIn(piece: Buffer, inBulk = false): Generator<Buffer> {
    this.feed(piece)
    while (this.advance(inBulk)) yield this.buffer.subarray(this.start, this.end)
  }

  takeUnfinished(): Buffer {
    const line = Buffer.concat(this.unfinished)
    this.unfinished = []
    this.unfinishedBytes = 0
    return line
  }

  private keep(bytes: Buffer): void {
    this.unfinishedBytes += bytes.length
    if (this.unfinishedBytes > LIMITS.lineBytes)
      throw pastLimit({
        en: `A line is longer than ${mebibytes(LIMITS.lineBytes)}`,
        zh: `有一行的长度超过 ${mebibytes(LIMITS.lineBytes)}`,
      })
    this.unfinished.push(Buffer.from(bytes))
  }
}

/** The event on a line, or `undefined` if the line holds anything else. */
export function parseLine(text: string): LogEvent | undefined {
  // A failed parse costs microseconds, which a file of junk lines would multiply.
  if (text.charCodeAt(0) !== 0x7b && !/^\s+\{/.test(text)) return undefined
  if (text.length > 2 * LIMITS.lineValues || (text.length > 2 * LIMITS.nesting && opensMany(text))) refuseExcess(text)
  const value = parseJson(text)
  return isDict(value) && typeof value.type === 'string' ? (value as LogEvent) : undefined
}

function opensMany(text: string): boolean {
  let count = 0
  for (const bracket of ['{', '[']) {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1)) {
      if (++count > LIMITS.nesting) return true
    }
  }
  return false
}

function refuseExcess(text: string): void {
  let depth = 0
  let values = 0
  let inString = false
  for (let at = 0; at < text.length; at++) {
    const character = text[at]
    if (character === '"') inString = !inString
    else if (inString) at += character === '\\' ? 1 : 0
    else if (',{['.includes(character as string) && ++values > LIMITS.lineValues)
      throw pastLimit({
        en: `A line holds more than ${grouped(LIMITS.lineValues)} values`,
        zh: `有一行包含的值超过 ${grouped(LIMITS.lineValues)} 个`,
      })
    else if (character === '}' || character === ']') depth--
    else if ((character === '{' || character === '[') && ++depth > LIMITS.nesting) {
      throw pastLimit({
        en: `A line nests deeper than ${LIMITS.nesting} levels`,
        zh: `有一行的嵌套超过 ${LIMITS.nesting} 层`,
      })
    }
  }
}

const ROW_START = /\{"type":"[\w/:.@-]{1,200}","seq0?":\d/g

/** Whole rows inside a line that does not parse, as when the damage took a line break. */
export function embeddedRows(line: string): string[] {
  const starts = Array.from(line.matchAll(ROW_START), (match) => match.index)
  return starts
    .map((start, index) => line.slice(start, starts[index + 1]).split(/\p{Cc}(?<![\x7f-\x9f])/u, 1)[0] as string)
    .filter((text) => parseLine(text) !== undefined)
}

/** The whole lines in a run of text pieces. */
export function* wholeLines(pieces: Iterable<Buffer>): Generator<string> {
  const splitter = new LineSplitter()
  for (const piece of pieces) for (const line of splitter.linesIn(piece)) yield line.toString()
}
