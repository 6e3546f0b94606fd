// The host never removes a session's record from its projection cache, so those of deleted sessions pile up.
// A record is all that gives a session its title in the host's list, so it stays while the session could come back.
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { orNothing } from '../../errors.ts'
import { takeoverOf } from '../../home/database.ts'
import { type Home, openHome } from '../../home/home.ts'
import { operationFolder, readOperations } from '../../home/journal.ts'
import { decodeId } from '../../home/names.ts'
import { rememberedBackup } from '../../home/remembered-backup.ts'
import { strayEntry } from '../../home/sessions.ts'
import { entriesAt } from '../../home/store-edits.ts'
import { CACHE_RECORDS, CACHE_STORE } from '../../home/stores.ts'
import { findEveryLog } from '../../inventory/every-log.ts'
import type { Inventory } from '../../inventory/inventory.ts'
import { type Unseen, withUnlistable } from '../../inventory/unseen.ts'
import { showsTalk } from '../../inventory/vanished.ts'
import { holdsBackupOf } from '../backup/place.ts'

/** Where a v0 host keeps the records in the one file that they share. */
export const SHARED_RECORDS = ['tables', 'sessions']

export interface CachedSession {
  session: string
  /** The record's own file, or the shared one. */
  path: string
  isShared: boolean
  bytes: number
}

export interface Orphans {
  /** The records of sessions that no longer exist. */
  free: CachedSession[]
  /** How many more would be free, if it were not for what could not be seen. */
  heldBack: number
  /** Places in the home, and the remembered backup, that may have their sessions. */
  unseen: Unseen[]
}

function recordsOf({ base, stores }: Home, { files }: Inventory): CachedSession[] {
  const folder = path.join(base, CACHE_RECORDS)
  const own = files.flatMap(({ path: file, session, bytes }) =>
    session !== undefined && path.dirname(file) === folder ? { session, path: file, isShared: false, bytes } : [],
  )
  const shared = stores.refusal(CACHE_STORE) ? [] : entriesAt(stores.read(CACHE_STORE), SHARED_RECORDS)
  return [
    ...own,
    ...shared.map(([session, record]) => ({
      session,
      path: path.join(base, CACHE_STORE),
      isShared: true,
      bytes: Buffer.byteLength(JSON.stringify(record)),
    })),
  ]
}

/** A log may say whose it is by its folder, by its name or by its header, and any of them counts. */
function ownersOf(context: Context, log: string): (string | undefined)[] {
  const entry = strayEntry(log, [])
  return [decodeId(path.basename(entry.dir)), entry.id, context.headerOf(entry)?.id]
}

/** Only its record shows that nothing was said in it. Without that, `doctor` would report it as vanished. */
function isBlankAndListed({ stores }: Home, id: string): boolean {
  return stores.workspaceListing(id) !== undefined && !stores.cacheRecords(id).some(showsTalk)
}

async function lookInBackup(home: Home): Promise<{ ids: string[]; unseen: Unseen[] }> {
  const dir = rememberedBackup(home)
  if (dir === undefined) return { ids: [], unseen: [] }
  if (!holdsBackupOf(home, dir)) return { ids: [], unseen: [{ path: dir, reason: 'absent-backup' }] }
  const { sessions, unlistable } = await openHome(dir, undefined)
  return { ids: sessions.map(({ id }) => id), unseen: withUnlistable([], unlistable) }
}

/** `contexts` is one home, once for each of its roots. */
export async function findOrphans(contexts: readonly Context[], inventory: Inventory): Promise<Orphans> {
  const [context] = contexts as [Context]
  const { home } = context
  // Our own backups count too, since `undo` brings back a session that was quarantined or deleted.
  const present = new Set([
    ...contexts.flatMap((one) => one.home.sessions.map(({ id }) => id)),
    ...inventory.files.map(({ kind, session }) => (kind === 'caches' ? undefined : session)),
  ])
  const isInDatabase = (id: string): boolean => contexts.some((one) => takeoverOf(one.home.root, id))
  const absent = recordsOf(home, inventory).filter(
    ({ session }) => !present.has(session) && !isInDatabase(session) && !isBlankAndListed(home, session),
  )
  if (absent.length === 0) return { free: [], heldBack: 0, unseen: [] }

  const [{ logs, unseen: inHome }, backup] = [await findEveryLog(context), await lookInBackup(home)]
  const elsewhere = new Set([...logs.flatMap((log) => ownersOf(context, log)), ...backup.ids])
  const orphans = absent.filter(({ session }) => !elsewhere.has(session))
  const unseen = withUnlistable([...inHome, ...backup.unseen], inventory.unlistable)
  // Without the journals we cannot tell whose logs our backups are.
  if (!orNothing(() => readOperations(home.vault)))
    unseen.push({ path: operationFolder(home.vault), reason: 'damaged-journal' })
  return unseen.length > 0 && orphans.length > 0
    ? { free: [], heldBack: orphans.length, unseen }
    : { free: orphans, heldBack: 0, unseen: [] }
}
