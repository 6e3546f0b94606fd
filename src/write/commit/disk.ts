import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { errno, failure, ifPresent, orNothing, type SurgeonError } from '../../errors.ts'
import {
  type Attributes,
  attributesOf,
  type Content,
  contentOf,
  currentRevision,
  digest,
} from '../../home/file-state.ts'
import { handToOwnerOf, SESSION_LOCK } from '../../home/lock.ts'
import { isHeld, onceLetGo } from './held-file.ts'

export function readsBackWrong(file: string): SurgeonError {
  return failure('verification-failed', {
    en: `${file} does not read back as it was written.`,
    zh: `${file} 读回的内容与写入的不一致。`,
  })
}

export function changedUnderUs(file: string): SurgeonError {
  return failure('changed', {
    en: `${file} changed while this command ran, so it was left alone. Run this again.`,
    zh: `${file} 在命令运行期间发生了变化，因此没有改动它。请重新运行。`,
  })
}

/** Renames a file of our own, which a virus scanner may be reading just because it is new. */
export function move(from: string, to: string): void {
  onceLetGo(from, () => fs.renameSync(from, to))
}

/** Puts `source` in the place of a file of the home, or without one removes it. What is written during a wait stays. */
export function replace(target: string, source: string | undefined): void {
  const revision = currentRevision(target)
  let isRetry = false
  onceLetGo(target, () => {
    if (isRetry && currentRevision(target) !== revision) throw changedUnderUs(target)
    isRetry = true
    if (source === undefined) fs.unlinkSync(target)
    else fs.renameSync(source, target)
  })
}

/** Removes a file or a folder of our own, if it is there. */
export function discard(file: string): void {
  onceLetGo(file, () => fs.rmSync(file, { recursive: true, force: true }))
}

/** Removes backups that no journal needs. A link to a file that is held open is held too, and is left for a later run. */
export function discardSpare(folder: string): void {
  try {
    fs.rmSync(folder, { recursive: true, force: true })
  } catch (error) {
    if (!isHeld(error)) throw error
  }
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
    fs.linkSync(fs.realpathSync.native(from), to)
  } catch (error) {
    if (!NO_LINKS.has(errno(error) ?? '')) throw error
    copyVerified(from, to)
    takeAttributes(to, attributesOf(from))
  }
}

/** Gives a finished file its mode and owner. The caller syncs and closes what it returns. */
export function openWithAttributes(file: string, attributes: Attributes | undefined): number {
  const fd = fs.openSync(file, 'r+')
  try {
    const now = fs.fstatSync(fd)
    if (!attributes) handToOwnerOf(path.dirname(file), file)
    else if (process.getuid?.() === 0) fs.fchownSync(fd, attributes.uid, attributes.gid)
    else if (now.gid !== attributes.gid && process.getgroups?.().includes(attributes.gid)) {
      fs.fchownSync(fd, now.uid, attributes.gid)
    }
    if (attributes) fs.fchmodSync(fd, attributes.mode)
    return fd
  } catch (error) {
    fs.closeSync(fd)
    throw error
  }
}

function syncAndClose(fd: number): void {
  try {
    fs.fsyncSync(fd)
  } finally {
    fs.closeSync(fd)
  }
}

/** Gives a finished file its mode and owner, and makes it durable. */
export function takeAttributes(file: string, attributes: Attributes | undefined): void {
  syncAndClose(openWithAttributes(file, attributes))
}

const SYNCS_AT_ONCE = 32

/** A disk commits the syncs that wait together in one go. This ends only when all have, even if one fails. */
export async function syncEach<Item>(items: Iterable<Item>, open: (item: Item) => number): Promise<void> {
  const waiting = Array.from(items).values()
  const failures: unknown[] = []
  const syncSome = async (): Promise<void> => {
    for (const item of waiting) {
      if (failures.length > 0) return
      const fd = open(item)
      await promisify(fs.fsync)(fd).finally(() => fs.closeSync(fd))
    }
  }
  await Promise.all(Array.from({ length: SYNCS_AT_ONCE }, () => syncSome().catch((error) => failures.push(error))))
  if (failures.length > 0) throw failures[0]
}

/** Windows cannot open a folder for flushing. NTFS journals renames by itself. */
const flushesFolders = (): boolean => process.platform !== 'win32'

export function syncFoldersOf(files: readonly string[]): Promise<void> {
  const dirs = new Set(flushesFolders() ? files.map((file) => path.dirname(file)) : [])
  return syncEach(dirs, (dir) => fs.openSync(dir, 'r'))
}

export function syncFolder(dir: string): void {
  if (flushesFolders()) syncAndClose(fs.openSync(dir, 'r'))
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
  move(temporary, file)
  syncFolder(path.dirname(file))
}

/** Removes the folder if it is empty. An empty folder does no harm, so one that cannot be removed is no failure. */
function removeIfEmpty(dir: string): void {
  orNothing(() => fs.rmdirSync(dir))
}

/** Removes the folders at and below `dir` that hold no file. It follows no link. */
export function removeEmptyTree(dir: string): void {
  if (!orNothing(() => fs.lstatSync(dir, { throwIfNoEntry: false }))?.isDirectory()) return
  for (const entry of orNothing(() => fs.readdirSync(dir, { withFileTypes: true })) ?? [])
    if (entry.isDirectory()) removeEmptyTree(path.join(dir, entry.name))
  removeIfEmpty(dir)
}

/**
 * Removes what hosts generate in a profile at each start, and then the folder unless the user has something in it.
 * `cordis.yml` always holds the same empty list, and gets no backup: one that an undo put back would pass for a new start.
 */
export function clearRetiredProfile(dir: string): void {
  orNothing(() => fs.unlinkSync(path.join(dir, 'cordis.yml')))
  for (const folder of ['node_modules', '.dsh-module-fallback']) removeEmptyTree(path.join(dir, folder))
  removeIfEmpty(dir)
}

/** Removes the folders below `root` that a move has left with nothing but a lock file. */
export function pruneEmptied(dir: string, root: string): void {
  for (let folder = dir; folder.startsWith(root + path.sep); folder = path.dirname(folder)) {
    const names = ifPresent(() => fs.readdirSync(folder))
    if (names?.some((name) => name !== SESSION_LOCK) || (names && fs.lstatSync(folder).isSymbolicLink())) return
    discard(folder)
  }
}
