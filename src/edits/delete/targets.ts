// Finds the sessions that the arguments of `delete` name. Unlike other commands, it can work on one that has no log.

import { matchingSessions } from '../../context/by-name.ts'
import type { Context } from '../../context/context.ts'
import { refuseIfTakenOver } from '../../context/taken-over.ts'
import { findInOneHome, findSession, looksLikePath } from '../../context/targets.ts'
import { failure, SurgeonError } from '../../errors.ts'
import { openHome } from '../../home/home.ts'
import { hostHas } from '../../home/host.ts'
import { readOperations } from '../../home/journal.ts'
import { rememberedBackup } from '../../home/remembered-backup.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { brief } from '../../json.ts'
import { parseArchiveId } from '../../log/archives.ts'
import { admitNamed } from '../../write/gate/database.ts'
import type { Account } from '../../write/outcome.ts'
import { holdsBackupOf } from '../backup/place.ts'
import { childNamed, descendantsOf } from '../members/children.ts'
import { memberNamed } from '../members/roster.ts'
import type { DeletedSession } from './family.ts'
import { requireInHome } from './removal.ts'

export interface Named {
  entries: SessionEntry[]
  /** Those that have no log in the home. */
  absent: DeletedSession[]
  /** For a member: the session whose log names it. A member with a damaged header does not say. */
  parent?: string
}

function isNotFound(error: unknown): error is SurgeonError {
  return error instanceof SurgeonError && error.code === 'not-found'
}

/** The sessions that have left the home and that our history knows, each with those that were deleted as its children. */
function inHistory(context: Context): DeletedSession[] {
  const known = new Map<string, DeletedSession>()
  for (const { sessions } of readOperations(context.home.vault)) {
    for (const { id, title, parent } of sessions as Account[]) {
      const earlier = known.get(id)
      if (!context.session(id)) known.set(id, { id, title: title ?? earlier?.title, parent: parent ?? earlier?.parent })
    }
  }
  return [...known.values()]
}

async function onlyInBackup(context: Context, text: string): Promise<DeletedSession | undefined> {
  const dir = rememberedBackup(context.home)
  if (dir === undefined || !holdsBackupOf(context.home, dir)) return undefined
  const backup = context.lookingAt(await openHome(dir, context.options.presets))
  const entry = await findSession(backup, text).catch((error) =>
    isNotFound(error) ? undefined : Promise.reject(error),
  )
  // A session that the home still has, under another title, is not the one that was meant.
  return entry && !context.session(entry.id)
    ? { id: entry.id, title: backup.home.stores.cachedTitle(entry.id) }
    : undefined
}

/** A session that was deleted or quarantined before, or has vanished, and after it the children that left with it. */
async function findGone(context: Context, known: readonly DeletedSession[], text: string): Promise<DeletedSession[]> {
  const all = matchingSessions(known, text)
  // An archive repeats the title of the session that it was split from.
  const matches = all.filter(({ id }) => !all.some((other) => other.id === parseArchiveId(id)?.owner))
  if (matches.length > 1) {
    const lines = matches
      .map(({ id, title }) => `\n  ${brief(id)}  ${brief(title ?? '').replace(/\s+/g, ' ')}`)
      .join('')
    throw failure('ambiguous', {
      en: `"${brief(text)}" matches ${matches.length} sessions that have left the home:${lines}`,
      zh: `“${brief(text)}”匹配到 ${matches.length} 个已不在主目录中的会话：${lines}`,
    })
  }
  const first = matches[0] ?? (await onlyInBackup(context, text))
  const gone = new Set(first ? [first] : [])
  for (const { id } of gone)
    for (const child of known) if ((child.parent ?? parseArchiveId(child.id)?.owner) === id) gone.add(child)
  return [...gone]
}

/** With `alsoGone`, a name that matches no session in the home may stand for one that was deleted or has vanished. */
export async function findNamed(context: Context, texts: readonly string[], alsoGone: boolean): Promise<Named> {
  const absent = new Map<string, DeletedSession>()
  const inHome: string[] = []
  for (const text of texts) {
    const gone = alsoGone && !looksLikePath(text) ? await goneIfNotHere(context, text) : []
    for (const session of gone) absent.set(session.id, session)
    if (gone.length === 0) inHome.push(text)
  }
  const { entries } = inHome.length > 0 ? await findInOneHome(inHome, context.options, context) : { entries: [] }
  admitNamed('delete', entries)
  entries.forEach(requireInHome)
  return { entries, absent: [...absent.values()] }
}

async function goneIfNotHere(context: Context, text: string): Promise<DeletedSession[]> {
  const known = inHistory(context)
  // The whole id of a session that has left must not be taken for the start of another id, or for a part of a title.
  if (known.some(({ id }) => id === text)) return findGone(context, known, text)
  return findSession(context, text).then(
    () => [],
    (error) => (isNotFound(error) ? findGone(context, known, text) : Promise.reject(error)),
  )
}

/** A member of `lead`, by the name that this host knows it by. Its log may be gone. */
export async function findMember(context: Context, lead: SessionEntry, name: string): Promise<Named> {
  const { replay } = await context.replay(lead)
  const child = hostHas(context.host, 'named-children')
    ? childNamed(context, replay, await descendantsOf(context, lead, replay), name)
    : { id: memberNamed(replay.team, name).id, parent: lead }
  const entries = context.home.sessions.filter(({ id }) => id === child.id)
  admitNamed('delete', entries)
  refuseIfTakenOver(context.home.root, child.id)
  const session = { id: child.id, parent: child.parent.id }
  return { entries, absent: entries.length > 0 ? [] : [session], parent: session.parent }
}
