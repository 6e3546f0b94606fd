import { createHash } from 'node:crypto'
import { afterEach, expect, test, vi } from 'vitest'
import { loadEncoder } from '../src/frames/encode.ts'
import { restoreRange } from '../src/frames/restore.ts'
import { ByteSource } from '../src/frames/source.ts'

/** The search starts 12 bytes before the end and wraps around, so this byte is its last. */
const LAST_TRIED = -13

/** Text that compresses to about half its length. */
function noise(length: number): Buffer {
  return Buffer.from(
    createHash('shake256', { outputLength: length / 2 })
      .update('noise')
      .digest('hex'),
  )
}

function flipped(frame: Buffer, ...offsets: number[]): Buffer {
  const copy = Buffer.from(frame)
  for (const offset of offsets) copy[copy.length + offset] = (copy.at(offset) as number) ^ 0x80
  return copy
}

function search(bytes: Buffer): (Buffer | undefined)[] {
  return restoreRange(ByteSource.of(bytes), { start: 0, end: bytes.length }).map(({ restored }) => restored)
}

afterEach(() => {
  vi.restoreAllMocks()
})

test('the last bit of a 2 KB frame is found, also under a clock that jumps', async () => {
  const frame = (await loadEncoder())(noise(3900))
  const damaged = flipped(frame, LAST_TRIED)
  expect(frame.length).toBeGreaterThan(1900)
  expect(search(damaged)).toEqual([frame])

  let now = 0
  const anHourLater = (): number => (now += 3_600_000)
  vi.spyOn(Date, 'now').mockImplementation(anHourLater)
  vi.spyOn(performance, 'now').mockImplementation(anHourLater)
  const found = search(damaged)
  vi.restoreAllMocks()
  expect(found).toEqual([frame])
})

test('a hopeless frame ends the search under a clock that stands still, and costs a small one nothing', async () => {
  const encode = await loadEncoder()
  const [large, small] = [encode(noise(100_000)), encode(noise(3900))]
  vi.spyOn(Date, 'now').mockReturnValue(0)
  const range = Buffer.concat([flipped(large, -100, -200), flipped(small, LAST_TRIED)])
  expect(search(range)).toEqual([undefined, small])
}, 60_000)
