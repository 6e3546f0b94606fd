import fs from 'node:fs'
import { workerData } from 'node:worker_threads'
import { Inflater, loadInflater } from './inflate.ts'
import type { PrefetchJob } from './prefetch.ts'
import { aligned, Ring, SLOT_BYTES } from './ring.ts'
import { ByteSource, MAX_SLICE } from './source.ts'
import { walkFrame } from './walk.ts'

/** The stored size and the text of each frame, up to the first that needs the main thread's care. */
function* soundFrames({ fd, start, end }: PrefetchJob): Generator<[size: number, text: Buffer]> {
  const inflater = Inflater.borrow()
  const window = Buffer.allocUnsafe(MAX_SLICE)
  for (let offset = start; offset < end; ) {
    // One plain read, with no retry: a bad block is the main thread's to find.
    const source = ByteSource.of(
      window.subarray(0, fs.readSync(fd, window, 0, Math.min(window.length, end - offset), offset)),
    )
    let at = 0
    for (let walk = walkFrame(source, at); walk.checksummed; walk = walkFrame(source, at)) {
      inflater.begin(source, at, walk.end)
      const text = inflater.peek()
      if (inflater.state !== 'done' || text.length + 8 > SLOT_BYTES) return
      yield [walk.end - at, text]
      at = walk.end
    }
    if (at === 0) return
    offset += at
  }
}

/** Each record is the two lengths, then the text. */
function fill(ring: Ring, job: PrefetchJob): void {
  let slot = ring.vacant()
  let used = 0
  for (const [size, text] of soundFrames(job)) {
    if (used + 8 + text.length > SLOT_BYTES) {
      ring.publish(used)
      slot = ring.vacant()
      used = 0
    }
    if (!slot) return
    slot.writeUInt32LE(size, used)
    slot.writeUInt32LE(text.length, used + 4)
    used = aligned(used + 8 + text.copy(slot, used + 8))
  }
  ring.publish(used)
}

const job: PrefetchJob = workerData
const ring = new Ring(job.memory)
loadInflater()
  .then(() => fill(ring, job))
  .finally(() => ring.vacant() && ring.publish(0))
