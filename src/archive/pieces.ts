import { ByteSource } from '../frames/source.ts'

/** Deflate expands a thousandfold at most, so one piece is safe to expand in one go. */
const PIECE_BYTES = 16_384

/** The bytes of a file. It reads past bad sectors, and throws at the end if there were any. */
export function* piecesOf(file: string, onRead: (bytes: number) => void): Generator<Buffer> {
  const source = ByteSource.open(file)
  try {
    for (let offset = 0; offset < source.size; offset += PIECE_BYTES) {
      onRead(offset)
      yield Buffer.from(source.slice(offset, Math.min(offset + PIECE_BYTES, source.size)))
    }
    if (source.unreadable.length > 0) throw new BadSector()
  } finally {
    source.close()
  }
}

export class BadSector extends Error {}
