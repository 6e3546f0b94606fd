// Sessions that the backup or the host's own lists know of, and that have no log in the home.

import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { orNothing } from '../errors.ts'
import { takeoverOf } from '../home/database.ts'
import { dismissedAt, isLogRecord, lastWords } from '../home/dismissed.ts'
import type { Home } from '../home/home.ts'
import { backupOf, isUndone, type Operation, readOperations, unfinishedOperations } from '../home/journal.ts'
import { decodeId, parseLogName } from '../home/names.ts'
import { defaultRoot } from '../home/persistence.ts'
import { rememberedBackup } from '../home/remembered-backup.ts'
import { folderEntry } from '../home/sessions.ts'
import { entriesAt } from '../home/store-edits.ts'
import { CACHE_RECORDS, CACHE_STORE, type CacheRecord } from '../home/stores.ts'
import { name, valueAt } from '../json.ts'
import { findEveryLog } from './every-log.ts'
import type { Unseen } from './unseen.ts'

export interface Vanished {
  id: string
  title: string | undefined
  /** The remembered backup, if that has it. */
  backup: string | undefined
  /** The latest of our operations that has a log of it among its backups. */
  operation: string | undefined
}

/** From this format on, the host stores a session, and its record in the cache, as soon as it is created. */
const STORES_BLANK_SINCE = 4

function namesIn(dir: string): string[] {
  return orNothing(() => fs.readdirSync(dir)) ?? []
}

/** It looks only into the folders of sessions that are not `present`, since the backup may be on a slow disk. */
function onlyInBackup(backup: string, present: ReadonlySet<string>): string[] {
  const root = defaultRoot(backup)
  return namesIn(root).flatMap((project) =>
    namesIn(path.join(root, project))
      .filter((folder) => !present.has(decodeId(folder)))
      .flatMap((folder) => orNothing(() => folderEntry(path.join(root, project, folder)))?.id ?? []),
  )
}

export function showsTalk({ rows }: CacheRecord): boolean {
  const blank = valueAt(rows, ['sessionListMetadata', 'val', 'blank'])
  if (typeof blank === 'boolean') return !blank
  return (
    Number(valueAt(rows, ['sessionStats', 'val', 'turns'])) > 0 || name(valueAt(rows, ['title', 'val'])) !== undefined
  )
}

/** A session in which nothing was said is no loss, and older hosts list one without ever storing it. */
function onlyInLists({ base, stores, sessions }: Home, present: ReadonlySet<string>): string[] {
  const records = namesIn(path.join(base, CACHE_RECORDS)).filter((file) => file.endsWith('.json'))
  const ids = new Set([
    ...stores.workspaces.flatMap(({ sessionIds }) => [...sessionIds].flatMap((id) => name(id) ?? [])),
    ...entriesAt(stores.read(CACHE_STORE), ['tables', 'sessions']).map(([id]) => id),
    ...records.map((file) => decodeId(path.basename(file, '.json'))),
  ])
  // A workspace still lists an older host's blank session after an upgrade. So its list is believed only if the cache
  // and all the logs come from a newer host.
  const formats = sessions.flatMap(({ log, others }) => [log, ...others].map(({ format = 0 }) => format))
  const storesEvery =
    records.length > 0 && formats.length > 0 && formats.every((format) => format >= STORES_BLANK_SINCE)
  return [...ids].filter((id) => {
    if (present.has(id)) return false
    const cached = stores.cacheRecords(id)
    if (cached.length > 0) return cached.some(showsTalk)
    return storesEvery && stores.workspaceListing(id) !== undefined
  })
}

/**
 * Whether a missing session could be in this unseen place. It cannot be in a default root that was deleted, and one in
 * an archive is missing all the same. The sessions in the database are known from their markers.
 */
function mayHide({ base }: Home, { path: place, reason }: Unseen): boolean {
  return !['archive', 'database'].includes(reason) && !(reason === 'absent-root' && place === defaultRoot(base))
}

function operationWithLog({ vault }: Home, all: readonly Operation[], id: string): string | undefined {
  const hasLog = (operation: Operation): boolean =>
    operation.files.some(
      (file) =>
        file.session === id && file.before && isLogRecord(file) && fs.existsSync(backupOf(vault, operation, file)),
    )
  return all.findLast((operation) => hasLog(operation) && !isUndone(operation, all))?.id
}

/**
 * If no session is missing, this costs only a few listings of folders. If some logs may be out of sight, as on a disk
 * that is not mounted, it reports none as vanished.
 */
export async function findVanished(context: Context): Promise<Vanished[]> {
  const { home } = context
  if (home.dir === undefined || home.unlistable.length > 0) return []
  const present = new Set(home.sessions.map(({ id }) => id))
  const backup = rememberedBackup(home)
  const backedUp = new Set(backup === undefined ? [] : onlyInBackup(backup, present))
  const absent = [...new Set([...backedUp, ...onlyInLists(home, present)])]
  if (absent.length === 0 || unfinishedOperations(home.vault).length > 0) return []

  const operations = readOperations(home.vault)
  const last = lastWords(operations)
  const roots = new Set([home.root, ...home.config.persistence.flatMap(({ root }) => root ?? [])])
  const unexplained = absent.filter((id) => {
    const { removed = false, time = '' } = last.get(id) ?? {}
    // A dismissal ends when one of our commands brings the session back.
    return !removed && (dismissedAt(home.vault, id) ?? '') <= time && ![...roots].some((root) => takeoverOf(root, id))
  })
  if (unexplained.length === 0) return []

  const { logs, unseen } = await findEveryLog(context)
  if (unseen.some((place) => mayHide(home, place))) return []
  const isOutsideBackup = (log: string): boolean => backup === undefined || !log.startsWith(backup + path.sep)
  const elsewhere = new Set([
    ...logs
      .filter((log) => parseLogName(path.basename(log)) && isOutsideBackup(log))
      .map((log) => decodeId(path.basename(path.dirname(log)))),
    // A folder that was renamed is a finding of its own.
    ...home.sessions.map((entry) => context.headerOf(entry)?.id),
  ])
  return unexplained
    .filter((id) => !elsewhere.has(id))
    .sort()
    .map((id) => ({
      id,
      title: home.stores.cachedTitle(id),
      backup: backedUp.has(id) ? backup : undefined,
      operation: operationWithLog(home, operations, id),
    }))
}
