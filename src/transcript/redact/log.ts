import type { Encoder } from '../../frames/encode.ts'
import type { BadPiece } from '../../frames/pieces.ts'
import { readPieces } from '../../frames/read.ts'
import { MAGIC } from '../../frames/walk.ts'
import { dict, parseJson } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import type { LogFile } from '../../log/file.ts'
import { embeddedRows, LineSplitter, parseLine } from '../../log/lines.ts'
import type { Redactor } from './values.ts'

/** Keeps a line's byte-order mark and carriage return, and whether it is blank or unreadable. */
function redactLine(line: string, redactor: Redactor): string {
  const body = line.replace(/^\ufeff+|\r$/g, '')
  const row = (text: string): string => JSON.stringify(redactor.row(parseLine(text) as LogEvent))
  const event = parseLine(body)
  const { seq } = dict(event || !body.startsWith('{') ? undefined : parseJson(body))
  const junk = (): string =>
    Number.isSafeInteger(seq) ? `{"seq":${seq}}` : ['x', ...embeddedRows(body).map(row)].join('')
  const redacted = event ? JSON.stringify(redactor.row(event)) : body.trim() === '' ? '' : junk()
  return `${line.startsWith('\ufeff') ? '\ufeff' : ''}${redacted}${line.endsWith('\r') ? '\r' : ''}`
}

/** Bytes that the host trips over in the same way, and that owe nothing to the original ones. */
function neutralDamage({ fault, start, end }: BadPiece, encode: Encoder): Buffer {
  const frame = encode(Buffer.from('x\n'))
  const header = (flags: number, ...rest: number[]): Buffer => Buffer.from([...MAGIC, flags, 0x58, ...rest])
  if (fault === 'skippable') return Buffer.from([0x50, 0x2a, 0x4d, 0x18, 0, 0, 0, 0])
  if (fault === 'reserved-bit') return header(0x1c)
  if (fault === 'reserved-block') return header(0x04, 0x07, 0, 0)
  if (fault === 'torn') return header(0x04, 0xf9, 0xff, 0xff)
  return fault === 'magic' ? Buffer.alloc(Math.min(Math.max(end - start, 4), 4096)) : frame.fill(0, frame.length - 4)
}

/** Writes the log again frame for frame, with its faults and without its content. */
export async function redactLog(
  file: LogFile,
  redactor: Redactor,
  encode: Encoder,
  write: (bytes: Buffer) => void,
): Promise<void> {
  const splitter = new LineSplitter()
  const put = (text: string): void => write(file.encoding === 'zstd' ? encode(Buffer.from(text)) : Buffer.from(text))
  for (const piece of readPieces(file.source, file.encoding, { start: 0, end: file.source.size })) {
    if (piece.kind === 'bad') {
      splitter.takeUnfinished()
      write(neutralDamage(piece, encode))
      continue
    }
    let text = ''
    for (const line of splitter.linesIn(piece.bytes)) text += `${redactLine(line.toString(), redactor)}\n`
    put(text)
    if (file.pace.due()) await file.pace.breathe(piece.offset / file.source.size)
  }
  if (splitter.unfinishedBytes > 0) put(redactLine(splitter.takeUnfinished().toString(), redactor))
}
