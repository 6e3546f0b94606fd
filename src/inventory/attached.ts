import fs from 'node:fs'
import path from 'node:path'
import { ifPresent } from '../errors.ts'
import { readPieces } from '../frames/read.ts'
import { ByteSource } from '../frames/source.ts'
import { storedEncoding } from '../log/file.ts'
import type { Pace } from '../pace.ts'

const DIGEST = /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/g
const DIGEST_LENGTH = 64

/** The digest by which the host names a file of its attachment store. */
export function digestOf(file: string): string | undefined {
  return /[\\/]v1[\\/](?:objects|file-objects|files)[\\/][0-9a-f]{2}[\\/]([0-9a-f]{64})([\\/][^\\/]+)?$/.exec(file)?.[1]
}

/** The files that a home keeps for one attachment, relative to the home. */
export function attachmentFiles(home: string, digest: string): string[] {
  const place = (area: string): string => path.join('attachments', 'v1', area, digest.slice(0, 2), digest)
  const named = (ifPresent(() => fs.readdirSync(path.join(home, place('files')))) ?? []).map((name) =>
    path.join(place('files'), name),
  )
  return [place('objects'), place('file-objects'), ...named].filter((file) =>
    ifPresent(() => fs.lstatSync(path.join(home, file)).isFile()),
  )
}

/** Adds each digest that a log or a store mentions. False if a part of it could not be read. */
export async function collectDigests(file: string, digests: Set<string>, pace: Pace): Promise<boolean> {
  const source = ByteSource.open(file)
  try {
    let [carried, isWhole] = ['', true]
    for (const piece of readPieces(source, storedEncoding(source, file), { start: 0, end: source.size }, true)) {
      if (piece.kind === 'bad') {
        isWhole = false
        continue
      }
      const text = carried + piece.bytes.toString('latin1')
      for (const [digest] of text.matchAll(DIGEST)) digests.add(Buffer.from(digest).toString())
      carried = text.slice(-DIGEST_LENGTH)
      if (pace.due()) await pace.breathe(piece.offset / source.size)
    }
    return isWhole && source.unreadable.length === 0
  } finally {
    source.close()
  }
}
