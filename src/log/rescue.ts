import { decodeUnverified } from '../frames/restore.ts'
import type { ByteRange, ByteSource } from '../frames/source.ts'
import { type Dict, isCount } from '../json.ts'
import { dataOf, type LogEvent } from './events.ts'
import { parseLine, wholeLines } from './lines.ts'
import { isPacked, packedMembers } from './packed.ts'
import { Shapes } from './shape/index.ts'
import { knownTypes } from './vocabulary.ts'

export interface Rescued {
  text: string
  first: number
  last: number
}

const ENVELOPE = new Set(['type', 'seq', 'time', 'seq0', 'time0', 'data', 'surfaceOp', 'sourceEventSeqs', 'ignorable'])

/** No checksum vouches for the line, so it has to look exactly like something that the host writes. */
function plausible(text: string, format: number): Rescued | undefined {
  const event = text.includes('\ufffd') ? undefined : parseLine(text)
  if (!event || !Object.keys(event).every((key) => ENVELOPE.has(key))) return undefined
  const packed = isPacked(event, format)
  const first = packed ? event.seq0 : event.seq
  const count = packed ? packedMembers(event.type, dataOf(event)).length : 1
  if (!isCount(first) || count === 0 || !Number.isSafeInteger(packed ? event.time0 : event.time)) return undefined
  return packed || isWellFormed(event, format) ? { text, first, last: first + count - 1 } : undefined
}

function isWellFormed(event: LogEvent, format: number): boolean {
  return knownTypes(format).has(event.type) ? Shapes.of(format).issues(event).length === 0 : event.ignorable === true
}

/** The whole, valid lines of a broken frame, with seqs that rise from `from` and stay below `end`. */
export function* rescueLines(
  source: ByteSource,
  range: ByteRange,
  format: number,
  from: number,
  end: number,
): Generator<Rescued> {
  let due = from
  /** A line whose seq jumps is believed once the next line follows on from it. */
  let doubtful: Rescued | undefined
  for (const text of wholeLines(decodeUnverified(source, range))) {
    const line = plausible(text, format)
    if (!line || line.first < due || line.last >= end) continue
    const confirms = doubtful !== undefined && line.first === doubtful.last + 1
    if (confirms) yield doubtful as Rescued
    doubtful = undefined
    if (confirms || line.first === due || line.last === end - 1) {
      due = line.last + 1
      yield line
    } else doubtful = line
  }
}

export function rescueHeader(source: ByteSource, range: ByteRange): Dict | undefined {
  for (const text of wholeLines(decodeUnverified(source, range))) {
    const line = parseLine(text)
    return line?.type === 'session' ? line : undefined
  }
  return undefined
}
