import type { Context } from '../../context/context.ts'
import { countWithoutLog, databaseFolder } from '../../home/database.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { CACHE_STORE } from '../../home/stores.ts'
import type { Part } from '../../write/write.ts'
import { attachmentsOf, everyAttachment, planAttachments } from './attachments.ts'
import type { Job } from './job.ts'
import { type Bar, type Copied, isUnchanged, planSession } from './session.ts'
import { planStores, planTitle, readTitle } from './stores.ts'
import { staysInBackup } from './words.ts'

export interface Scope {
  /** The home, once for each of its roots. */
  roots: readonly Context[]
  /** Only these sessions, and their children. */
  named: readonly SessionEntry[] | undefined
  /** What the gate has said against a session, by its id. */
  refusals: ReadonlyMap<string, string>
}

export interface BackupPlan {
  parts: Part[]
  copied: Copied[]
  attachments: number
  /** The ids of the sessions that only the backup has. */
  absent: string[]
}

/** Only a session that has changed is opened to see whose child it is. */
function withChildren(job: Job, all: readonly SessionEntry[], named: readonly SessionEntry[]): SessionEntry[] {
  const { source } = job
  const ids = new Set(named.map(({ id }) => id))
  const isBelow = (entry: SessionEntry | undefined, seen: Set<SessionEntry>): boolean => {
    const header = entry && !seen.has(entry) ? source.headerOf(entry) : undefined
    if (!entry || !header?.isChild || !header.parentId) return false
    return ids.has(header.parentId) || isBelow(source.session(header.parentId), seen.add(entry))
  }
  return all.filter((entry) => ids.has(entry.id) || (!isUnchanged(job, entry) && isBelow(entry, new Set())))
}

function noteUnseen({ skips }: Job, roots: readonly Context[]): void {
  for (const { home } of roots) {
    for (const { path, code } of home.unlistable) skips.push({ path, reason: 'unreadable', detail: code })
    if (countWithoutLog(home) > 0) skips.push({ path: databaseFolder(home.root), reason: 'database' })
  }
}

export async function planBackup(job: Job, { roots, named, refusals }: Scope): Promise<BackupPlan> {
  const { source, backup } = job
  const all = roots.flatMap(({ home }) => home.sessions)
  // Of two sessions with one id, the one whose folder the host expects goes into the root.
  const holders = new Map<string, SessionEntry>()
  for (const entry of all.filter(({ kind }) => kind === 'folder')) {
    const holder = holders.get(entry.id)
    if (!holder || (!source.around(holder).isInPlace(holder) && source.around(entry).isInPlace(entry)))
      holders.set(entry.id, entry)
  }
  const ids = new Set(all.map(({ id }) => id))
  const absent = backup.home.sessions.map(({ id }) => id).filter((id) => !ids.has(id))
  // The backup has no settings, so its logs are all that says which encoding its root has.
  if (backup.home.sessions.length === 0 || (absent.length === 0 && !named)) backup.home.encoding = source.home.encoding
  const barOf = (entry: SessionEntry): Bar | undefined => {
    if ([entry.log, ...entry.others].some(({ path }) => job.withheld.has(path))) return { reason: 'scrubbed' }
    if (holders.get(entry.id) !== entry || entry.log.encoding !== backup.home.encoding) return { reason: 'misfit' }
    return refusals.has(entry.id) ? { reason: 'refused', detail: refusals.get(entry.id) } : undefined
  }

  // Read now, so that it is not ahead of the logs.
  source.home.stores.read(CACHE_STORE)
  const copied: Copied[] = []
  for (const entry of named ? withChildren(job, all, named) : all) {
    const title = readTitle(job, entry.id)
    const one = await planSession(job, entry, barOf(entry))
    if (title && one.result !== 'skipped') one.part.changes.push(...(await planTitle(job, entry.id, title)))
    copied.push(one)
  }
  const changes = copied.flatMap(({ part }) => part.changes)
  const attachments = await planAttachments(job, named ? await attachmentsOf(job, changes) : everyAttachment(job))
  const inStep = new Set(copied.filter(({ result }) => result !== 'skipped').map(({ entry }) => entry.id))
  const stores = await planStores(job, inStep, new Set(absent))
  if (!named) noteUnseen(job, roots)
  const notes = absent.length > 0 && !named ? [staysInBackup({ count: absent.length })] : []
  const parts = [
    { changes: attachments, storeEdits: [] },
    ...copied.map(({ part }) => part),
    { changes: stores, storeEdits: [], notes },
  ]
  return { parts, copied, attachments: attachments.length, absent }
}
