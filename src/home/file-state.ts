// What a file holds and who owns it, for comparing it with what a plan or a journal expects.

import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { ifPresent } from '../errors.ts'
import { ByteSource, revisionOf } from '../frames/source.ts'

/** What a file holds. A file with a bad block has no hash. */
export interface Content {
  size: number
  sha256: string | null
}

export function currentRevision(file: string): string | undefined {
  return ifPresent(() => revisionOf(fs.statSync(file, { bigint: true })))
}

export function digest(file: string, limit: number, each?: (chunk: Buffer) => void): Content {
  const source = ByteSource.open(file)
  try {
    const hash = createHash('sha256')
    for (const chunk of source.chunks(0, Math.min(limit, source.size))) {
      hash.update(chunk)
      each?.(chunk)
    }
    return { size: source.size, sha256: source.unreadable.length > 0 ? null : hash.digest('hex') }
  } finally {
    source.close()
  }
}

export function contentOf(file: string): Content {
  return digest(file, Number.POSITIVE_INFINITY)
}

/** `grown` is the content with more bytes behind it, as the host leaves a log that it has appended to. */
export function compare(file: string, content: Content | undefined): 'same' | 'grown' | 'other' {
  const found = ifPresent(() => digest(file, content?.size ?? 0))
  if (!found || !content) return found === content ? 'same' : 'other'
  if (found.sha256 !== content.sha256 || found.size < content.size) return 'other'
  return found.size === content.size ? 'same' : 'grown'
}

export interface Attributes {
  mode: number
  uid: number
  gid: number
}

export function attributesOf(file: string): Attributes {
  const { mode, uid, gid } = fs.statSync(file)
  return { mode: mode & 0o7777, uid, gid }
}
