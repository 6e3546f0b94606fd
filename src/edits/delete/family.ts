// Works out which sessions a `delete` takes, and which related ones stay.

import { type Context, unlessLocalFailure } from '../../context/context.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { withDescendants } from '../../inventory/descendants.ts'
import { name } from '../../json.ts'
import { parseArchiveId } from '../../log/archives.ts'
import { originalId } from '../copies/names.ts'
import { hasNamesake } from './removal.ts'

/** A session that is deleted. */
export interface DeletedSession {
  id: string
  title?: string | undefined
  /** For a child. */
  parent?: string | undefined
  /** Both count what could be read. They are absent for a session that had left the home already. */
  turns?: number | undefined
  events?: number | undefined
  /** Another folder holds a session with the same id, and stays. */
  hasNamesake?: true
}

export interface Family {
  /** The sessions that have files in the home, each before its children. */
  present: { entry: SessionEntry; session: DeletedSession }[]
  /** The ids that no session has afterwards. */
  ids: Set<string>
}

/** A child whose header is damaged no longer names its parent, so the parent's own records are read too. */
async function readSession(
  context: Context,
  entry: SessionEntry,
): Promise<{ session: DeletedSession; headless: SessionEntry[] }> {
  const { id } = entry
  const header = context.headerOf(entry)
  const { replay, layout } = (await context.replay(entry).catch(unlessLocalFailure)) ?? {}
  const recorded = new Set([
    ...(replay?.facts.catalog.map(({ data }) => name(data.childId)) ?? []),
    ...(replay?.team.members.keys() ?? []),
  ])
  return {
    session: {
      id,
      title: replay?.facts.title ?? context.home.stores.cachedTitle(id),
      parent: header?.isChild ? header.parentId : undefined,
      turns: replay?.turnsSeen ?? 0,
      events: layout?.events ?? 0,
    },
    headless: context.home.sessions.filter((other) => recorded.has(other.id) && !context.headerOf(other)),
  }
}

/** What goes with a session: its children, and the archives into which `compact --split` has moved its earlier turns. */
function dependants(context: Context, id: string, named: readonly SessionEntry[]): SessionEntry[] {
  const { sessions } = context.home
  const isBranch = (other: string | undefined): boolean => other !== undefined && originalId(other) === originalId(id)
  // The branches that an import makes of one session share its archives.
  const isShared = sessions.some((other) => other.id !== id && isBranch(other.id) && !named.includes(other))
  const archives = isShared ? [] : sessions.filter((entry) => isBranch(parseArchiveId(entry.id)?.owner))
  return [...context.childrenOf(id), ...archives]
}

/** The named sessions with all their children. `absent` are the ids of named sessions that have no log here. */
export async function familyOf(
  context: Context,
  named: readonly SessionEntry[],
  absent: readonly string[],
): Promise<Family> {
  const family: Family = { present: [], ids: new Set(absent) }
  const going = new Set([...named, ...absent.flatMap((id) => dependants(context, id, named))])
  for (const entry of going) {
    const { session, headless } = await readSession(context, entry)
    const idStays = named.includes(entry) && hasNamesake(context, entry, named)
    family.present.push({ entry, session: { ...session, ...(idStays && { hasNamesake: true }) } })
    // The children, and every entry under this id, now belong to the other folder.
    if (idStays) continue
    family.ids.add(entry.id)
    for (const child of [...dependants(context, entry.id, named), ...headless]) going.add(child)
  }
  return family
}

/** The sessions that stay and began as a copy of one that goes: forks, their own forks, and branches from an import. */
export function forksOf(context: Context, ids: ReadonlySet<string>): SessionEntry[] {
  const deleted = Array.from(ids, (id) => ({ id }))
  const forked = withDescendants([context], deleted, ({ isChild, isSeeded }) => !isChild || isSeeded)
  const originals = new Set(Array.from(ids, originalId))
  return context.home.sessions.filter(({ id }) => !ids.has(id) && (forked.has(id) || originals.has(originalId(id))))
}

/** The sessions above the deleted ones that stay: parents, their parents, and so on up to the lead. */
export function ancestorsOf(context: Context, parents: readonly string[], ids: ReadonlySet<string>): SessionEntry[] {
  const above = new Set(parents)
  const found: SessionEntry[] = []
  for (const id of above) {
    const entry = context.session(id)
    const header = entry && context.headerOf(entry)
    if (entry && !ids.has(id)) found.push(entry)
    if (header?.isChild && header.parentId !== undefined) above.add(header.parentId)
  }
  return found
}
