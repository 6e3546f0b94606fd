import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import type { TextPiece } from './pieces.ts'
import { aligned, Ring } from './ring.ts'
import type { ByteRange, ByteSource } from './source.ts'

/** Below this, starting a thread costs more than it saves. */
const MIN_BYTES = 4 * 1024 * 1024
/** A thread that falls silent for this long is given up on. Nothing depends on it. */
const PATIENCE_MS = 2000

export interface PrefetchJob extends ByteRange {
  fd: number
  memory: SharedArrayBuffer
}

/**
 * Decodes ahead on a second thread, for as long as the frames are small, checksummed and sound. At anything else
 * it simply ends, and the caller reads on from the last frame that it got.
 */
export function* prefetched({ fd }: ByteSource, { start, end }: ByteRange): Generator<TextPiece> {
  if (fd === undefined || end - start < MIN_BYTES || availableParallelism() < 2) return
  const ring = new Ring()
  const job: PrefetchJob = { fd, start, end, memory: ring.memory }
  const script = new URL(
    import.meta.url.endsWith('.ts') ? './prefetch-worker.ts' : './prefetch-worker.cjs',
    import.meta.url,
  )
  // Loading the module takes longer than a small log does.
  const { Worker } = createRequire(import.meta.url)('node:worker_threads') as typeof import('node:worker_threads')
  new Worker(script, { workerData: job, trackUnmanagedFds: false }).on('error', () => {}).unref()
  try {
    let offset = start
    for (let slot = ring.take(PATIENCE_MS); slot?.length; slot = ring.take(PATIENCE_MS)) {
      for (let at = 0; at < slot.length; ) {
        const frameEnd = offset + slot.readUInt32LE(at)
        const textEnd = at + 8 + slot.readUInt32LE(at + 4)
        yield { kind: 'text', bytes: slot.subarray(at + 8, textEnd), offset, frameEnd }
        offset = frameEnd
        at = aligned(textEnd)
      }
    }
  } finally {
    ring.close()
  }
}
