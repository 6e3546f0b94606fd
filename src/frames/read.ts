import { LIMITS, mebibytes, pastLimit } from '../limits.ts'
import { checkExpansion, Inflater } from './inflate.ts'
import type { BadPiece, TextPiece } from './pieces.ts'
import { prefetched } from './prefetch.ts'
import { type ByteRange, type ByteSource, MAX_SLICE } from './source.ts'
import { frameCandidates, skippableEnd, walkFrame, windowBytes } from './walk.ts'

export type Encoding = 'zstd' | 'plain'

/** Never throws on damage: yields good text and bad ranges in file order. `readsAhead` is for a reader that wants it all. */
export function readPieces(
  source: ByteSource,
  encoding: Encoding,
  range: ByteRange,
  readsAhead = false,
): Generator<TextPiece | BadPiece> {
  return encoding === 'zstd' ? readFrames(source, range, readsAhead) : readPlain(source, range)
}

function* readPlain(source: ByteSource, { start, end }: ByteRange): Generator<TextPiece> {
  for (let offset = start; offset < end; ) {
    const chunk = source.slice(offset, Math.min(offset + MAX_SLICE, end))
    const bytes = chunk.subarray(0, chunk.lastIndexOf(0x0a) + 1 || chunk.length)
    yield { kind: 'text', bytes, offset, frameEnd: undefined }
    offset += bytes.length
  }
}

function* readFrames(
  source: ByteSource,
  { start, end }: ByteRange,
  readsAhead: boolean,
): Generator<TextPiece | BadPiece> {
  const inflater = Inflater.borrow()
  const search = { wasted: 0 }
  let decoded = 0
  let uncheckedFrom: number | undefined
  try {
    let offset = start
    for (const piece of readsAhead ? prefetched(source, { start, end }) : []) {
      offset = piece.frameEnd as number
      decoded += piece.bytes.length
      checkExpansion(decoded, offset - start)
      yield piece
    }
    while (offset < end) {
      const walk = walkFrame(source, offset)
      let bytes = walk.fault ? undefined : firstVerifiedPiece(inflater, source, offset, walk.end)
      if (bytes === undefined) {
        const skipped = skippableEnd(source, offset)
        const next = skipped ?? resynchronise(inflater, source, { start: offset + 1, end }, search)
        const fault = skipped ? 'skippable' : (walk.fault ?? 'checksum')
        if (fault === 'checksum') refuseWideWindow(source, offset, walk.end)
        const faultAt = fault === 'checksum' || fault === 'torn' ? offset : walk.end
        yield { kind: 'bad', start: offset, end: next, fault, faultAt, uncheckedFrom }
        offset = next
        continue
      }
      for (; inflater.state === 'more'; bytes = inflater.next()) {
        decoded += bytes.length
        yield { kind: 'text', bytes, offset, frameEnd: undefined }
      }
      decoded += bytes.length
      checkExpansion(decoded, walk.end - start)
      yield { kind: 'text', bytes, offset, frameEnd: walk.end }
      uncheckedFrom = walk.checksummed ? undefined : offset
      offset = walk.end
    }
  } finally {
    inflater.giveBack()
  }
}

/** A frame too large for one piece is decoded twice, so that no text is handed out before its checksum is known. */
function firstVerifiedPiece(inflater: Inflater, source: ByteSource, start: number, end: number): Buffer | undefined {
  inflater.begin(source, start, end)
  const bytes = inflater.next()
  if (inflater.state === 'done') return bytes
  if (!inflater.verify()) return undefined
  inflater.begin(source, start, end)
  return inflater.next()
}

/** `zstd --long=31` writes such a frame. A small one can only be damage, which salvage can mend. */
function refuseWideWindow(source: ByteSource, start: number, end: number): void {
  if (start === 0 && end === source.size && windowBytes(source, start) > LIMITS.windowBytes) {
    const window = mebibytes(LIMITS.windowBytes)
    throw pastLimit({
      en: `The file needs a zstd window of more than ${window} (unpack it with zstd -d --long=31)`,
      zh: `文件需要大于 ${window} 的 zstd 窗口（请用 zstd -d --long=31 解压）`,
    })
  }
}

/** The start of the next frame that decodes and checks, or the end of the range. */
function resynchronise(inflater: Inflater, source: ByteSource, range: ByteRange, search: { wasted: number }): number {
  for (const start of frameCandidates(source, range.start, range.end)) {
    const walk = walkFrame(source, start)
    if (!walk.fault) {
      inflater.begin(source, start, walk.end)
      const opensRow = inflater.next()[0] === 0x7b
      if ((walk.checksummed || opensRow) && inflater.verify()) return start
    }
    // False starts that each lead far into the file would make this search quadratic.
    search.wasted += Math.min(walk.end, source.size) - start
    if (search.wasted > 16 * source.size + 64 * MAX_SLICE)
      throw pastLimit({ en: 'The file is full of false frame starts', zh: '文件中有大量虚假的帧起始标记' })
  }
  return range.end
}
