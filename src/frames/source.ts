import fs from 'node:fs'
import { failure, isMediaError } from '../errors.ts'

/** From `start` up to, but without, `end`. */
export interface ByteRange {
  start: number
  end: number
}

const WINDOW_BYTES = 4 * 1024 * 1024
/** The most that one `locate` or `slice` may ask for. */
export const MAX_SLICE = WINDOW_BYTES / 4
/** The kernel fails buffered reads a page at a time, so finer probing only wears the disk. */
const PAGE = 4096
const TRIES = 3

/** Changes whenever the file does. */
export function revisionOf(stats: fs.BigIntStats): string {
  return [stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join(':')
}

/** Bytes that may fail to read. Unreadable ones come back as zeros, are listed, and are never asked for again. */
export class ByteSource {
  private windowStart = 0

  private constructor(
    readonly size: number,
    readonly revision: string,
    /** Holds the bytes that `locate` was last asked for. */
    readonly window: Buffer,
    private windowEnd: number,
    readonly fd?: number,
    readonly unreadable: ByteRange[] = [],
  ) {}

  static open(path: string): ByteSource {
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    // biome-ignore lint/plugin: these flags open the file for reading only.
    const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    const stats = fs.fstatSync(fd, { bigint: true })
    if (!stats.isFile()) {
      fs.closeSync(fd)
      throw failure('unreadable', { en: `${path} is not a regular file`, zh: `${path} 不是普通文件` })
    }
    const size = Number(stats.size)
    return new ByteSource(size, revisionOf(stats), Buffer.allocUnsafe(Math.min(size, WINDOW_BYTES)), 0, fd)
  }

  static of(bytes: Buffer): ByteSource {
    return new ByteSource(bytes.length, '', bytes, bytes.length)
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd)
  }

  /** Brings `length` bytes (fewer at the end of the file) into `window` and returns where they start. */
  locate(offset: number, length: number): number {
    if (offset < this.windowStart || Math.min(offset + length, this.size) > this.windowEnd) {
      this.slide(this.window.length === this.size ? 0 : offset)
    }
    return offset - this.windowStart
  }

  /** A view that is valid until the next read. */
  slice(start: number, end: number): Buffer {
    const length = Math.min(end, this.size) - start
    const at = this.locate(start, length)
    return this.window.subarray(at, at + length)
  }

  /** Reads a range in order. It leaves `window` alone, so it can run in the middle of another read. */
  *chunks(start = 0, end = this.size): Generator<Buffer> {
    let reader: ByteSource = this
    if (start < this.windowStart || end > this.windowEnd) {
      const window = Buffer.allocUnsafe(Math.min(end - start, MAX_SLICE))
      reader = new ByteSource(this.size, this.revision, window, 0, this.fd, this.unreadable)
    }
    for (let at = start; at < end; at += MAX_SLICE) yield reader.slice(at, Math.min(at + MAX_SLICE, end))
  }

  hasUnreadable(start: number, end: number): boolean {
    return this.unreadable.some((bad) => bad.start < end && bad.end > start)
  }

  private slide(offset: number): void {
    const kept = offset >= this.windowStart && offset < this.windowEnd ? this.windowEnd - offset : 0
    if (kept > 0) this.window.copyWithin(0, offset - this.windowStart, this.windowEnd - this.windowStart)
    this.windowStart = offset
    this.windowEnd = Math.min(offset + this.window.length, this.size)
    for (let at = offset + kept; at < this.windowEnd; ) at = this.fillFrom(at)
  }

  /** Fills some of the window from file offset `at`, and returns how far it got. */
  private fillFrom(at: number): number {
    const bad = this.unreadable.find((range) => range.end > at)
    if (bad && bad.start <= at) {
      const end = Math.min(bad.end, this.windowEnd)
      this.window.fill(0, at - this.windowStart, end - this.windowStart)
      return end
    }
    let length = Math.min(bad?.start ?? this.size, this.windowEnd) - at
    for (let attempt = 0; attempt < TRIES; attempt++) {
      const count = this.read(this.window, at - this.windowStart, length, at)
      if (count !== undefined) return at + count
      // Some file systems fail the whole request when any part of it is bad.
      length = Math.min(length, PAGE - (at % PAGE))
    }
    this.unreadable.push({ start: at, end: this.nextReadable(at) })
    this.unreadable.sort((a, b) => a.start - b.start)
    return at
  }

  private nextReadable(from: number): number {
    const probe = Buffer.alloc(1)
    const fails = (at: number): boolean => at < this.size && this.read(probe, 0, 1, at) === undefined
    let bad = from
    let good = from - (from % PAGE) + PAGE
    for (; fails(good); good += PAGE) bad = good
    good = Math.min(good, this.size)
    if (fails(good - 1)) return good
    while (good - bad > 1) {
      const middle = Math.floor((good + bad) / 2)
      if (fails(middle)) bad = middle
      else good = middle
    }
    return good
  }

  private read(target: Buffer, index: number, length: number, at: number): number | undefined {
    try {
      const count = fs.readSync(this.fd as number, target, index, length, at)
      if (count === 0)
        throw failure('changed', { en: 'The file shrank while it was being read.', zh: '文件在读取过程中变小了。' })
      return count
    } catch (error) {
      if (isMediaError(error)) return undefined
      throw error
    }
  }
}
