// From 0.2.3 a host can keep its sessions in SQLite, in the same root as the logs. It imports a log the first time that it
// opens the session, and leaves the file behind. We never open the database: a marker beside it names each of its sessions.

import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { errno, ifPresent, orNothing } from '../errors.ts'
import { decodeId } from './names.ts'
import type { Discovery, SessionEntry } from './sessions.ts'

const FOLDER = '.segments'
const DATABASE = 'sessions.sqlite'
const MARKER = /^[0-9a-f]{64}\.json$/

/** A session that the database holds, or may hold. */
export interface Takeover {
  /** Where the database and its markers are. */
  folder: string
  /** Why the marker could not be looked for, such as `EACCES`. Such a session is treated like one that has a marker. */
  doubt?: string
}

export function databaseFolder(root: string): string {
  return path.join(root, FOLDER)
}

/** The files whose times show when the database was last written. */
export function databaseFiles(root: string): string[] {
  return ['', DATABASE, `${DATABASE}-wal`].map((name) => path.join(databaseFolder(root), name))
}

/** Whether a relative path leads to a database or to what belongs to it, also one that was moved or set aside. */
export function isOfDatabase(relative: string): boolean {
  return relative.split(/[\\/]/).some((name) => name === FOLDER || name.startsWith(DATABASE))
}

function markerName(id: string): string {
  return `${createHash('sha256').update(id).digest('hex')}.json`
}

/** Only the marker's name counts, since the host does not fall back to the log when it cannot read the marker. */
export function takeoverOf(root: string, id: string): Takeover | undefined {
  const folder = databaseFolder(root)
  const isThere = (file: string): boolean => Boolean(ifPresent(() => fs.lstatSync(file, { throwIfNoEntry: false })))
  if (!orNothing(() => isThere(folder))) return undefined
  try {
    // This fails for a link to a disk that is not mounted.
    fs.statSync(folder)
    return isThere(path.join(folder, markerName(id))) ? { folder } : undefined
  } catch (error) {
    return { folder, doubt: errno(error) ?? 'unknown' }
  }
}

/** The same for the session whose folder is `dir`, in whichever root that lies. */
export function takeoverAt(dir: string): Takeover | undefined {
  return takeoverOf(path.resolve(dir, '../..'), decodeId(path.basename(dir)))
}

/** Set if this log is stale. A log in a root that no profile names comes as a stray, and is stale all the same. */
export function takeoverOfLog({ kind, dir, log }: SessionEntry): Takeover | undefined {
  return kind === 'flat' || log.format === undefined ? undefined : takeoverAt(dir)
}

/** How many sessions of a root have a marker and no log. */
export function countWithoutLog({ root, sessions }: Pick<Discovery, 'sessions'> & { root: string }): number {
  const markers = new Set(orNothing(() => fs.readdirSync(databaseFolder(root)))?.filter((name) => MARKER.test(name)))
  for (const { id } of markers.size > 0 ? sessions : []) markers.delete(markerName(id))
  return markers.size
}
