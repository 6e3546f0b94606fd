import fs from 'node:fs'
import path from 'node:path'
import { errno, ifPresent, orNothing } from '../errors.ts'
import type { Encoding } from '../frames/read.ts'
import { decodeId, encodingByName, isProjectKey, parseLogName } from './names.ts'

export interface Generation {
  path: string
  encoding: Encoding
  /** What the file name says, if it is a name that the host uses. */
  format: number | undefined
}

export interface SessionEntry {
  /** What the folder name says; the header may disagree. */
  id: string
  /** `flat` is a log directly in a project folder; `stray` is one outside any home. */
  kind: 'folder' | 'flat' | 'stray'
  dir: string
  /** The generation that the host reads: the highest, in the root's encoding if there are twins. */
  log: Generation
  /** Other canonical logs in the folder, newest first. */
  others: Generation[]
  /** Files beside the log that look like copies of one, such as `.bak` files. */
  copies: string[]
  /** Its folder, or its project's, where that is a symbolic link. */
  link?: string
}

function isFolder(entry: fs.Dirent, parent: string): boolean {
  if (!entry.isSymbolicLink()) return entry.isDirectory()
  return fs.statSync(path.join(parent, entry.name), { throwIfNoEntry: false })?.isDirectory() ?? false
}

/** Whether `other` names the existing folder `dir`, through a link or in another case. */
export function isSameFolder(dir: string, other: string): boolean {
  return dir === other || (fs.existsSync(other) && fs.realpathSync.native(dir) === fs.realpathSync.native(other))
}

/** The path with its links resolved, or the path as it is if that fails. */
export function realPathOf(place: string): string {
  return orNothing(() => fs.realpathSync.native(place)) ?? place
}

export function holdsProjects(dir: string): boolean {
  return ifPresent(() => fs.readdirSync(dir))?.some(isProjectKey) ?? false
}

export interface Discovery {
  sessions: SessionEntry[]
  /** Folders that could not be listed, which fails the host's whole list. */
  unlistable: { path: string; code: string }[]
}

/** Every session under a root, found by file names alone. */
export function discoverSessions(root: string): Discovery {
  const found: Discovery = { sessions: [], unlistable: [] }
  const attempt = (dir: string, read: () => void): void => {
    try {
      ifPresent(read)
    } catch (error) {
      found.unlistable.push({ path: dir, code: errno(error) ?? 'unknown' })
    }
  }
  const visitProject = (project: string, isLink: boolean): void => {
    for (const entry of fs.readdirSync(project, { withFileTypes: true })) {
      const place = project + path.sep + entry.name
      attempt(place, () => {
        const session = isFolder(entry, project) ? folderEntry(place, entry.name) : flatEntry(place)
        const link = isLink ? project : entry.isSymbolicLink() && session?.kind === 'folder' && place
        if (session) found.sessions.push(link ? { ...session, link } : session)
      })
    }
  }
  for (const entry of ifPresent(() => fs.readdirSync(root, { withFileTypes: true })) ?? []) {
    const project = path.join(root, entry.name)
    attempt(project, () => isFolder(entry, root) && visitProject(project, entry.isSymbolicLink()))
  }
  return found
}

/** `names` are those of the files in the folder. */
export function folderEntry(
  dir: string,
  folder = path.basename(dir),
  names = fs.readdirSync(dir),
): SessionEntry | undefined {
  const generations: Generation[] = []
  const copies: string[] = []
  for (const name of names) {
    const parsed = parseLogName(name)
    if (parsed) generations.push({ path: dir + path.sep + name, ...parsed })
    else if (name.includes('.jsonl') && !name.endsWith('.surgeon')) copies.push(path.join(dir, name))
  }
  const [log, ...others] = generations.sort(byPreference('zstd'))
  return log && { id: decodeId(folder), kind: 'folder', dir, log, others, copies }
}

function byPreference(encoding: Encoding): (a: Generation, b: Generation) => number {
  return (a, b) =>
    (b.format ?? 0) - (a.format ?? 0) || Number(b.encoding === encoding) - Number(a.encoding === encoding)
}

export function preferEncoding(entry: SessionEntry, encoding: Encoding): SessionEntry {
  if (entry.others.length === 0) return entry
  const [log = entry.log, ...others] = [entry.log, ...entry.others].sort(byPreference(encoding))
  return { ...entry, log, others }
}

function flatEntry(file: string): SessionEntry | undefined {
  return /\.jsonl(\.zstd)?$/.test(file) ? { ...strayEntry(file, []), kind: 'flat' } : undefined
}

export function strayEntry(file: string, copies = copiesBeside(file)): SessionEntry {
  const name = path.basename(file)
  const log = { path: file, encoding: encodingByName(name), format: parseLogName(name)?.format }
  const id = decodeId(name.replace(/\.jsonl.*$/, ''))
  return { id, kind: 'stray', dir: path.dirname(file), log, others: [], copies }
}

function copiesBeside(file: string): string[] {
  const [dir, prefix] = [path.dirname(file), `${path.basename(file)}.bak`]
  return fs.readdirSync(dir).flatMap((name) => (name.startsWith(prefix) ? [path.join(dir, name)] : []))
}
