import fs from 'node:fs'
import type { Encoder } from './encode.ts'
import type { ByteSource } from './source.ts'

/** Rewritten lines are framed in batches of about this size, so that later damage costs little. */
const BATCH_BYTES = 64 * 1024
/** Held lines are written early past this size, and taken back if their frame turns out unchanged. */
const HOLD_BYTES = 1024 * 1024
const NEWLINE = Buffer.from('\n')

/** Writes a new log from lines and from byte ranges of an old one. */
export class FrameSink {
  private readonly fd: number
  private size = 0
  private batch: Buffer[] = []
  private batchBytes = 0
  private held: Buffer[] = []
  private heldBytes = 0
  /** The file's size before the first held line was written early. */
  private spilledFrom: number | undefined
  private copying: { source: ByteSource; start: number; end: number } | undefined

  /** With no encoder the log is plain text. */
  constructor(
    path: string,
    private readonly encode: Encoder | undefined,
  ) {
    this.fd = fs.openSync(path, 'wx', 0o600)
  }

  /** Holds a line until `keepLines` or `keepBytes` decides how its frame is written. */
  line(content: Buffer | string, ended = true): void {
    const bytes = Buffer.from(content as Buffer)
    this.held.push(...(ended ? [bytes, NEWLINE] : [bytes]))
    this.heldBytes += bytes.length + 1
    if (this.heldBytes < HOLD_BYTES) return
    this.endFrame()
    this.spilledFrom ??= this.size
    this.batchHeld()
    this.endFrame()
  }

  keepLines(): void {
    this.spilledFrom = undefined
    this.batchHeld()
  }

  /** Writes the original bytes in place of the held lines. */
  keepBytes(source: ByteSource, start: number, end: number): void {
    this.size = this.spilledFrom ?? this.size
    this.spilledFrom = undefined
    this.held = []
    this.heldBytes = 0
    if (this.batchBytes === 0 && this.copying?.source === source && this.copying.end === start) {
      this.copying.end = end
      return
    }
    this.endFrame()
    this.copying = { source, start, end }
  }

  /** Writes out all that was kept, so that the next line starts a frame. Returns the file's size. */
  endFrame(): number {
    if (this.copying) {
      const { source, start, end } = this.copying
      this.copying = undefined
      for (const chunk of source.chunks(start, end)) this.write(chunk)
    }
    if (this.batchBytes === 0) return this.size
    const content = Buffer.concat(this.batch, this.batchBytes)
    this.batch = []
    this.batchBytes = 0
    this.write(this.encode ? this.encode(content) : content)
    return this.size
  }

  finish(): void {
    this.keepLines()
    this.endFrame()
    fs.ftruncateSync(this.fd, this.size)
  }

  close(): void {
    fs.closeSync(this.fd)
  }

  private batchHeld(): void {
    for (const bytes of this.held) {
      this.batch.push(bytes)
      this.batchBytes += bytes.length
      if (bytes === NEWLINE && this.batchBytes >= BATCH_BYTES) this.endFrame()
    }
    this.held = []
    this.heldBytes = 0
  }

  private write(bytes: Buffer): void {
    for (let done = 0; done < bytes.length; ) {
      done += fs.writeSync(this.fd, bytes, done, bytes.length - done, this.size + done)
    }
    this.size += bytes.length
  }
}
