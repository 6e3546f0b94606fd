import { tmpdir } from 'node:os'
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { dismissalFile, dismissalText } from '../../home/dismissed.ts'
import { currentRevision } from '../../home/file-state.ts'
import { readOperations } from '../../home/journal.ts'
import { brief } from '../../json.ts'
import type { Phrase } from '../../text/phrase.ts'
import type { Change } from '../../write/commit/commit.ts'
import { type Account, outcomeFor } from '../../write/outcome.ts'
import { removalsOf } from '../../write/session-files.ts'
import { stageText } from '../../write/stage.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import { type Part, type Proposal, writes } from '../../write/write.ts'
import { spillFiles } from '../scrub/spills.ts'
import { findOrphanedAttachments } from './attachments.ts'
import { unreadableStores, withoutEntries } from './entries.ts'
import { ancestorsOf, type DeletedSession, type Family, familyOf, forksOf } from './family.ts'
import { planMemberRemoval } from './lead.ts'
import { planRemoval } from './removal.ts'
import type { Named } from './targets.ts'
import { isDeletionForever, traceRemovals } from './traces.ts'
import * as words from './words.ts'

/** What `delete` adds to the common report. */
export interface Deletion {
  /** The named sessions come first, and a parent before its children. */
  deleted: DeletedSession[]
  /** The sessions that stay, and hold a copy of turns that are deleted. */
  forks: string[]
  /** With `forever`: how many other files go. `copies` are backups, saved tool output and caches. */
  purged?: { copies: number; attachments: number }
  /** The places that could not be read or reached, and may still hold something of these sessions. */
  left: { path: string; message: string }[]
}

export interface DeleteChoice {
  forever: boolean
  /** The remembered backup only follows its home, so there a lead keeps its log until the next `backup`. */
  isBackup?: boolean
}

async function sessionParts(context: Context, vault: Vault, { present }: Family, { absent }: Named): Promise<Part[]> {
  const outcomeOf = ({ id, title }: DeletedSession): Account =>
    outcomeFor(id, { title, status: 'changed', applied: ['delete'] })
  const parts = absent.map((session) =>
    withoutEntries(context, session.id, { outcome: outcomeOf(session), changes: [], storeEdits: [] }),
  )
  // Children go first, so that none is ever without its parent.
  for (const { entry, session } of present.toReversed()) {
    const idStays = session.hasNamesake ?? false
    const outcome = { ...outcomeOf(session), notes: idStays ? [words.namesakeStays()] : [] }
    const part = await planRemoval(context, vault, entry, { outcome, idStays })
    parts.push(idStays ? part : withoutEntries(context, entry.id, part))
  }
  return parts
}

async function leadParts(context: Context, vault: Vault, parents: string[], ids: Set<string>): Promise<Part[]> {
  const parts: Part[] = []
  for (const entry of ancestorsOf(context, parents, ids)) {
    const part = await Workbench.use({ context, vault, entry }, (bench) => planMemberRemoval(bench, ids))
    if (part) parts.push(part)
  }
  return parts
}

/**
 * Dismisses the sessions that were gone already. This operation removes no log of theirs, so `doctor` would otherwise
 * report them as vanished.
 */
async function dismissals(vault: Vault, absent: readonly DeletedSession[]): Promise<Change[]> {
  const changes: Change[] = []
  const onRecord = readOperations(vault.home.vault)
    .filter(isDeletionForever)
    .flatMap(({ sessions }) => sessions)
  for (const { id } of absent) {
    const file = dismissalFile(vault.home.vault, id)
    if (currentRevision(file) === undefined && !onRecord.some((session) => session.id === id))
      changes.push({ path: file, session: id, expected: undefined, staged: await stageText(vault, dismissalText()) })
  }
  return changes
}

/** Everything else that `--forever` removes, given the changes that are planned so far. */
async function purge(
  context: Context,
  vault: Vault,
  ids: ReadonlySet<string>,
  planned: readonly Change[],
): Promise<{ changes: Change[]; purged: NonNullable<Deletion['purged']>; unseen: string[] }> {
  const spills = spillFiles(context.options.env?.TMPDIR ?? tmpdir(), context.home.base, ids)
  const copies = [
    ...(await traceRemovals(vault, ids)),
    ...removalsOf(spills.filter(({ session }) => session !== undefined).map((file) => file.path)),
  ]
  const { files, count, unseen } = await findOrphanedAttachments(context, [...planned, ...copies])
  const purged = { copies: copies.filter(({ staged }) => staged === undefined).length, attachments: count }
  return { changes: [...copies, ...removalsOf(files)], purged, unseen }
}

export async function planDelete(
  context: Context,
  vault: Vault,
  named: Named,
  { forever, isBackup }: DeleteChoice,
): Promise<Proposal<Deletion> & { extra: Deletion }> {
  const { home } = context
  const absentIds = named.absent.map(({ id }) => id)
  const family = await familyOf(context, named.entries, absentIds)
  const { ids } = family
  const deleted = [...named.absent, ...family.present.map(({ session }) => session)]
  const parents = [named.parent, ...deleted.map(({ parent }) => parent)].filter((id) => id !== undefined)
  // A lead goes first, so that it never lists a member whose log is gone.
  const parts = [
    ...(isBackup ? [] : await leadParts(context, vault, parents, ids)),
    ...(await sessionParts(context, vault, family, named)),
  ]
  const forks = forksOf(context, ids).map(({ id }) => id)
  const notes = forks.map((id) => {
    const title = home.stores.cachedTitle(id)
    return words.forkStays({ id: brief(id), title: title && brief(title) })
  })
  const leftBehind = (file: string, reason: Phrase): Deletion['left'][number] => ({
    path: path.resolve(home.base, file),
    message: context.tell(reason),
  })
  const extra: Deletion = {
    deleted,
    forks,
    left: [
      ...unreadableStores(context).map((file) => leftBehind(file, words.storeUnread())),
      ...home.unlistable.map((folder) => leftBehind(folder.path, words.folderUnread())),
    ],
  }
  const rest: Part = { changes: [], storeEdits: [], notes }
  if (forever) {
    const planned = parts.flatMap(({ changes }) => changes)
    const { changes, purged, unseen } = await purge(context, vault, ids, planned)
    rest.changes = [...changes, ...(isBackup ? [] : await dismissals(vault, named.absent))]
    extra.purged = purged
    extra.left.push(...unseen.map((file) => leftBehind(file, words.mayUseAttachments())))
  }
  const hasWork = [...parts, rest].some(writes)
  for (const { outcome } of hasWork ? [] : parts) Object.assign(outcome ?? {}, { status: 'unchanged', applied: [] })
  return { parts: [...parts, rest], asks: forever, ...(forever && { irreversible: true }), extra }
}
