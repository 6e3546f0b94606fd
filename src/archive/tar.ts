import fs from 'node:fs'
import type { Parser } from 'tar/parse'
import type { ReadEntry } from 'tar/read-entry'
import { SurgeonError } from '../errors.ts'
import { Inflater } from '../frames/inflate.ts'
import { loadCodecs } from '../frames/load.ts'
import { ByteSource } from '../frames/source.ts'
import { skippableEnd, walkFrame } from '../frames/walk.ts'
import type { ArchiveReader, Ending, Member, Receiver, Sink } from './member.ts'
import { piecesOf } from './pieces.ts'

/** Yields the bytes of the tar, and throws where they are corrupt. A file that is only cut short just ends. */
type Unwrapper = (file: string, onRead: (bytes: number) => void) => AsyncIterable<Buffer> | Iterable<Buffer>

export const TAR_BLOCK = 512

const KINDS: Record<string, Member['kind']> = {
  File: 'file',
  OldFile: 'file',
  ContiguousFile: 'file',
  Directory: 'folder',
  GNUDumpDir: 'folder',
  Link: 'hard-link',
}

async function* gzip(file: string, onRead: (bytes: number) => void): AsyncIterable<Buffer> {
  const [{ pipeline }, { constants, createGunzip }] = await Promise.all([import('node:stream'), import('node:zlib')])
  // An error on either side reaches the reader of the last stream.
  yield* pipeline(piecesOf(file, onRead), createGunzip({ finishFlush: constants.Z_SYNC_FLUSH }), () => {})
}

/** Unlike the reader of logs, this hands out the start of a frame that is cut, since the whole tar is usually one frame. */
async function* zstd(file: string, onRead: (bytes: number) => void): AsyncIterable<Buffer> {
  await loadCodecs()
  const [source, inflater] = [ByteSource.open(file), Inflater.borrow()]
  try {
    for (let offset = 0; offset < source.size; ) {
      const skipped = skippableEnd(source, offset)
      const walk = skipped === undefined ? walkFrame(source, offset) : undefined
      const end = skipped ?? (walk?.fault === undefined ? walk?.end : undefined) ?? source.size
      if (walk) inflater.begin(source, offset, end)
      while (walk && inflater.state === 'more') yield Buffer.from(inflater.next())
      if (walk && inflater.state === 'failed') throw new Error('The zstd frame is corrupt.')
      offset = end
      onRead(offset)
    }
  } finally {
    inflater.giveBack()
    source.close()
  }
}

const UNWRAPPERS = { plain: piecesOf, gzip, zstd } satisfies Record<string, Unwrapper>

/**
 * Reads on past zeros, as `tar --ignore-zeros` does. Zeros mark the end of a tar, but a bad disk may also have left
 * them in the middle.
 */
class Members {
  private parser: Parser | undefined
  private entry: ReadEntry | undefined
  private sink: Sink | undefined
  private position = 0
  private hasZeros = false
  private hasFault = false
  private hasEnd = false

  constructor(
    private readonly newParser: () => Parser,
    private readonly receive: Receiver,
  ) {}

  /** A parser stops at the zeros and hoards what follows, so between members it gets one block at a time. */
  write(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      const piece = chunk.subarray(at, at + (this.entry?.remain || TAR_BLOCK - (this.position % TAR_BLOCK)))
      this.parser ??= this.listenTo(this.newParser())
      this.parser.write(piece)
      at += piece.length
      this.position += piece.length
    }
  }

  /** A bad header costs only its own member, so by itself it makes nothing `corrupt`. */
  end(isCorrupt: boolean): Ending {
    const ending = isCorrupt ? 'corrupt' : this.hasEnd && !this.hasFault ? 'whole' : 'cut'
    this.sink?.end(ending)
    return ending
  }

  private listenTo(parser: Parser): Parser {
    for (const event of ['warn', 'error']) parser.on(event, () => (this.hasFault = true))
    parser.on('nullBlock', () => (this.hasZeros = true))
    parser.on('eof', () => {
      this.hasEnd = true
      this.parser = undefined
    })
    parser.on('ignoredEntry', ({ path: name }: ReadEntry) => this.receive({ name, kind: 'other' }))
    parser.on('entry', (entry: ReadEntry) => this.begin(entry))
    return parser
  }

  private begin(entry: ReadEntry): void {
    const { path: name, type, size, linkpath: target } = entry
    const sink = this.receive({ name, kind: KINDS[type] ?? 'other', size, target })
    this.hasFault ||= this.hasZeros
    this.hasEnd = false
    this.entry = entry
    this.sink = sink
    entry.on('end', () => {
      this.sink = undefined
      sink?.end('whole')
    })
    entry.on('data', (bytes) => sink?.write(bytes))
  }
}

export function tarReader(wrapping: keyof typeof UNWRAPPERS): ArchiveReader {
  return async (file, receive, pace) => {
    const tar = await import('tar/parse')
    const members = new Members(() => new tar.Parser({ brotli: false, zstd: false }), receive)
    const { size } = fs.statSync(file)
    let [read, isUnwrapping] = [0, true]
    try {
      for await (const chunk of UNWRAPPERS[wrapping](file, (bytes) => (read = bytes))) {
        isUnwrapping = false
        members.write(chunk)
        if (pace.due()) await pace.breathe(read / size)
        isUnwrapping = true
      }
    } catch (error) {
      if (!isUnwrapping || error instanceof SurgeonError) throw error
      return members.end(true)
    }
    return members.end(false)
  }
}
