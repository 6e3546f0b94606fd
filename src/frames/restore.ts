import { Inflater } from './inflate.ts'
import { type ByteRange, ByteSource, MAX_SLICE } from './source.ts'
import { CHECKSUM_FLAG, frameCandidates, MAGIC, walkFrame } from './walk.ts'

/**
 * The work that one range may take, in compressed bytes decoded. It is not a time, so that a log is repaired the same
 * way on every machine. It lasts about 2 s, and covers every bit of a 2 KB frame even if that holds 1 MiB of text.
 */
const SEARCH_BYTES = 256 * 1024 * 1024
/** What else a guess costs, in the same unit. libzstd does not tell how much it decoded before it failed, so a block counts as full. */
const COST = { walk: 8, walkedBlock: 4, decode: 400, decodedBlock: 1500 } as const
/** Compressed data has no such run, so a range that holds one lost more than a bit. */
const ZERO_RUN = Buffer.alloc(32)
/** Header and checksum bytes are tried first: in a large frame they are all that the budget allows. */
const EDGE_BYTES = 12
const MAX_PARTS = 64

/** One frame's worth of a damaged range. `restored` is the frame as it was written. */
export interface FrameSpan extends ByteRange {
  restored?: Buffer | undefined
}

interface Budget {
  bytes: number
}

/** Splits a damaged range at frame starts, and undoes a single flipped bit wherever a checksum confirms the guess. */
export function restoreRange(source: ByteSource, range: ByteRange): FrameSpan[] {
  const budget: Budget = { bytes: SEARCH_BYTES }
  const restore = (start: number, end: number): Buffer | undefined =>
    end - start > MAX_SLICE ? undefined : undoBitFlip(Buffer.from(source.slice(start, end)), budget)

  const ends: number[] = []
  for (const start of frameCandidates(source, range.start + 1, range.end)) {
    if (ends.push(start) === MAX_PARTS) break
  }
  const whole = ends.length > 0 ? restore(range.start, range.end) : undefined
  if (whole) return [{ start: range.start, end: range.end, restored: whole }]
  const parts = [...ends, range.end].map((end, index): FrameSpan => ({ start: ends[index - 1] ?? range.start, end }))
  // Smallest first, so that a large part cannot use up what a small one needs.
  for (const part of parts.toSorted((a, b) => a.end - a.start - (b.end - b.start)))
    part.restored = restore(part.start, part.end)
  return parts
}

function undoBitFlip(frame: Buffer, budget: Budget): Buffer | undefined {
  if (frame.includes(ZERO_RUN)) return undefined
  const source = ByteSource.of(frame)
  const inflater = Inflater.borrow()
  const checks = (): boolean => {
    const { end, checksummed, blocks = 0 } = walkFrame(source, 0)
    budget.bytes -= COST.walk + blocks * COST.walkedBlock
    if (!checksummed || end !== frame.length) return false
    budget.bytes -= COST.decode + frame.length + blocks * COST.decodedBlock
    inflater.begin(source, 0, frame.length)
    return inflater.verify()
  }
  try {
    for (let step = 0; step < frame.length && budget.bytes > 0; step++) {
      const at = (step + frame.length * EDGE_BYTES - EDGE_BYTES) % frame.length
      const stored = frame[at] as number
      for (let bit = 0; bit < 8; bit++) {
        frame[at] = stored ^ (1 << bit)
        if (checks()) return frame
      }
      frame[at] = stored
    }
    return undefined
  } finally {
    inflater.giveBack()
  }
}

/** The header that the host writes: no content size, a 2 MiB window. Without the checksum flag here. */
const PLAIN_HEADER = Buffer.from([...MAGIC, 0, 0x58])
/** Small feeds, because libzstd withholds the output of the call that fails. */
const FEED_BYTES = 512

/** Whatever text a broken frame still decodes to. No checksum vouches for it. */
export function* decodeUnverified(source: ByteSource, { start, end }: ByteRange): Generator<Buffer> {
  const stored = Buffer.from(source.slice(start, Math.min(start + PLAIN_HEADER.length, end)))
  if (stored.length < PLAIN_HEADER.length) return
  stored[4] = (stored[4] as number) & ~CHECKSUM_FLAG
  const inflater = Inflater.borrow()
  try {
    for (const header of [stored, PLAIN_HEADER]) {
      inflater.begin(source, start + header.length, end, header, FEED_BYTES)
      let decoded = 0
      while (inflater.state === 'more') {
        const bytes = inflater.next()
        decoded += bytes.length
        yield bytes
      }
      if (decoded > 0) return
    }
  } finally {
    inflater.giveBack()
  }
}
