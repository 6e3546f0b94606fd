import zlib from 'node:zlib'
import { linesOf, rowsOf } from '../fixtures/builder/files.ts'
import type { Random } from '../fixtures/builder/random.ts'
import type { Log } from '../fixtures/builder/story.ts'

/** A frame as the host writes one: a checksum, and no content size. */
export function hostFrame(text: string | Buffer): Buffer {
  const { ZSTD_c_checksumFlag, ZSTD_c_contentSizeFlag } = zlib.constants as any
  return (zlib as any).zstdCompressSync(text, { params: { [ZSTD_c_checksumFlag]: 1, [ZSTD_c_contentSizeFlag]: 0 } })
}

/** The log in batches of a few rows, or now and then in one frame, as after a migration. */
export function hostFrames(log: Log, random: Random): { bytes: Buffer; rows: any[]; start: number; end: number }[] {
  const rows = [...rowsOf(log)]
  const migrated = log.header.version > 0 && random.chance(0.1)
  const batches = [[log.header]]
  while (rows.length > 0) batches.push(rows.splice(0, migrated ? rows.length : random.int(1, 8)))
  let end = 0
  return batches.map((batch, index) => {
    const bytes = hostFrame(linesOf(batch))
    end += bytes.length
    return { bytes, rows: index === 0 ? [] : batch, start: end - bytes.length, end }
  })
}
