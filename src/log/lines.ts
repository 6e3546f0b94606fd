import { isDict, parseJson } from '../json.ts'
import { LIMITS, mebibytes, pastLimit } from '../limits.ts'
import { grouped } from '../text/words.ts'
import type { LogEvent } from './events.ts'

/** Collects the start of a line whose end is in a later piece. */
export class PartialLine {
  size = 0
  private parts: Buffer[] = []

  add(bytes: Buffer): void {
    this.size += bytes.length
    if (this.size > LIMITS.lineBytes)
      throw pastLimit({
        en: `A line is longer than ${mebibytes(LIMITS.lineBytes)}`,
        zh: `有一行的长度超过 ${mebibytes(LIMITS.lineBytes)}`,
      })
    if (bytes.length > 0) this.parts.push(Buffer.from(bytes))
  }

  take(): Buffer {
    const line = Buffer.concat(this.parts)
    this.parts = []
    this.size = 0
    return line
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
  const partial = new PartialLine()
  for (const bytes of pieces) {
    let start = 0
    for (let end = bytes.indexOf(0x0a); end >= 0; end = bytes.indexOf(0x0a, start)) {
      partial.add(bytes.subarray(start, end))
      yield partial.take().toString()
      start = end + 1
    }
    partial.add(bytes.subarray(start))
  }
}
