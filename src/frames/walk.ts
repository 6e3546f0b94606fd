import { type ByteSource, MAX_SLICE } from './source.ts'

export const MAGIC: Buffer = Buffer.from([0x28, 0xb5, 0x2f, 0xfd])
export const CHECKSUM_FLAG = 0x04
const MAGIC_WORD = MAGIC.readUInt32LE()
const SINGLE_SEGMENT_FLAG = 0x20
const RESERVED_FLAGS = 0x18
const RLE_BLOCK = 1
const RESERVED_BLOCK = 3

export type WalkFault = 'torn' | 'magic' | 'reserved-bit' | 'reserved-block'

/** `end` is where the frame ends, or where the walk met its fault. */
export interface Walk {
  end: number
  fault?: WalkFault
  checksummed?: boolean
  /** How many block headers were read, if the walk came that far. */
  blocks?: number
}

/** Finds the end of a frame from its block headers alone, and gives up exactly where the host does. */
export function walkFrame(source: ByteSource, start: number): Walk {
  const { size, window } = source
  if (size - start < 4) return { end: start, fault: 'torn' }
  const head = source.locate(start, MAX_SLICE)
  if (window.readUInt32LE(head) !== MAGIC_WORD) return { end: start, fault: 'magic' }
  if (size - start < 5) return { end: start, fault: 'torn' }
  const flags = window[head + 4] as number
  if (flags & RESERVED_FLAGS) return { end: start + 4, fault: 'reserved-bit' }

  let at = start + headerBytes(flags)
  let blocks = 0
  for (let last = false; !last; blocks++) {
    if (size - at < 3) return { end: at, fault: 'torn', blocks }
    const block = window.readUIntLE(source.locate(at, 3), 3)
    const type = (block >> 1) & 3
    if (type === RESERVED_BLOCK) return { end: at, fault: 'reserved-block', blocks }
    last = (block & 1) === 1
    at += 3 + (type === RLE_BLOCK ? 1 : block >> 3)
  }
  const checksummed = (flags & CHECKSUM_FLAG) !== 0
  const end = checksummed ? at + 4 : at
  return end > size ? { end: size, fault: 'torn', blocks } : { end, checksummed, blocks }
}

function headerBytes(flags: number): number {
  const singleSegment = flags & SINGLE_SEGMENT_FLAG ? 1 : 0
  const dictionaryId = (1 << (flags & 3)) >> 1
  const contentSize = flags >> 6 === 0 ? singleSegment : 1 << (flags >> 6)
  return 5 + (1 - singleSegment) + dictionaryId + contentSize
}

/** The history, in bytes, that the frame at `start` asks a decoder to keep; 0 if it names none. */
export function windowBytes(source: ByteSource, start: number): number {
  const [flags = 0, descriptor = 0] = source.slice(start + 4, start + 6)
  return flags & SINGLE_SEGMENT_FLAG ? 0 : 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8)
}

/** The end of a skippable frame at `start`, as pzstd writes them. */
export function skippableEnd(source: ByteSource, start: number): number | undefined {
  const head = source.slice(start, start + 8)
  if (head.length < 8 || head.readUInt32LE(0) >>> 4 !== 0x184d2a5) return undefined
  const end = start + 8 + head.readUInt32LE(4)
  return end === source.size || (end < source.size && source.slice(end, end + 4).equals(MAGIC)) ? end : undefined
}

/**
 * Every place in the range that could start a frame. Some are false, since zstd's magic number also occurs inside
 * compressed data.
 */
export function* frameCandidates(source: ByteSource, start: number, end: number): Generator<number> {
  for (let from = start; from < end; from += MAX_SLICE - 4) {
    const bytes = source.slice(from, Math.min(from + MAX_SLICE, end))
    const found: number[] = []
    for (let at = 0; at + 4 < bytes.length; at++) {
      if (bytes[at] !== 0x28 || bytes.readUInt32LE(at) !== MAGIC_WORD) continue
      if (((bytes[at + 4] as number) & RESERVED_FLAGS) === 0) found.push(from + at)
    }
    yield* found
  }
}
