import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { errno, failure, ifPresent } from '../errors.ts'
import { ByteSource, revisionOf } from '../frames/source.ts'
import { handToOwnerOf, SESSION_LOCK } from '../home/lock.ts'

/** What a file holds. A file with a bad block has no hash. */
export interface Content {
  size: number
  sha256: string | null
}

export function currentRevision(file: string): string | undefined {
  return ifPresent(() => revisionOf(fs.statSync(file, { bigint: true })))
}

function digest(file: string, limit: number, each?: (chunk: Buffer) => void): Content {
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

/** `fs.copyFile` reports success after a bad sector, so this reads through our own reader and reads the copy back. */
export function copyVerified(from: string, to: string, limit = Number.POSITIVE_INFINITY): Content {
  const fd = fs.openSync(to, 'wx', 0o600)
  try {
    const { sha256 } = digest(from, limit, (chunk) => fs.writeFileSync(fd, chunk))
    const copy = contentOf(to)
    if (sha256 !== null && copy.sha256 === sha256) return copy
    throw failure('verification-failed', { en: `${from} could not be copied exactly.`, zh: `无法原样复制 ${from}。` })
  } finally {
    fs.closeSync(fd)
  }
}

const NO_LINKS = new Set(['EXDEV', 'EPERM', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS', 'EMLINK', 'EISDIR'])

/** A link needs no space and keeps a file with a bad block whole. Where there are none, a verified copy does. */
export function linkOrCopy(from: string, to: string): void {
  try {
    fs.linkSync(fs.realpathSync(from), to)
  } catch (error) {
    if (!NO_LINKS.has(errno(error) ?? '')) throw error
    copyVerified(from, to)
    takeAttributes(to, attributesOf(from))
  }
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

/** Gives a finished file its mode and owner, and makes it durable. */
export function takeAttributes(file: string, attributes: Attributes | undefined): void {
  const fd = fs.openSync(file, 'r+')
  try {
    const now = fs.fstatSync(fd)
    if (!attributes) handToOwnerOf(path.dirname(file), file)
    else if (process.getuid?.() === 0) fs.fchownSync(fd, attributes.uid, attributes.gid)
    else if (now.gid !== attributes.gid && process.getgroups?.().includes(attributes.gid)) {
      fs.fchownSync(fd, now.uid, attributes.gid)
    }
    if (attributes) fs.fchmodSync(fd, attributes.mode)
    fs.fsyncSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}

export function syncFolder(dir: string): void {
  // Windows cannot open a folder for flushing. NTFS journals renames by itself.
  if (process.platform === 'win32') return
  const fd = fs.openSync(dir, 'r')
  try {
    fs.fsyncSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}

export function makeFolder(dir: string): void {
  if (fs.existsSync(dir)) return
  const parent = path.dirname(dir)
  makeFolder(parent)
  fs.mkdirSync(dir, { mode: 0o700, recursive: true })
  handToOwnerOf(parent, dir)
  syncFolder(parent)
}

export function writeDurably(file: string, text: string): void {
  const temporary = `${file}.tmp`
  fs.writeFileSync(temporary, text, { mode: 0o600 })
  takeAttributes(temporary, undefined)
  fs.renameSync(temporary, file)
  syncFolder(path.dirname(file))
}

/** Removes the folders below `root` that a move has left with nothing but a lock file. */
export function pruneEmptied(dir: string, root: string): void {
  for (let folder = dir; folder.startsWith(root + path.sep); folder = path.dirname(folder)) {
    const names = ifPresent(() => fs.readdirSync(folder))
    if (names?.some((name) => name !== SESSION_LOCK) || (names && fs.lstatSync(folder).isSymbolicLink())) return
    fs.rmSync(folder, { recursive: true, force: true })
  }
}
