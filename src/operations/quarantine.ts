import type { Context } from '../context/context.ts'
import { recordRemoval } from '../edits/copies/removals.ts'
import { failure } from '../errors.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { listing } from '../home/stores.ts'
import { withDescendants } from '../inventory/descendants.ts'
import { brief } from '../json.ts'
import { phrase } from '../text/phrase.ts'
import { grouped, plural } from '../text/words.ts'
import { outcomeFor, type WriteReport } from '../write/outcome.ts'
import { filesOf, removal } from '../write/session-files.ts'
import type { Vault } from '../write/vault.ts'
import { type Part, type WriteOptions, write } from '../write/write.ts'

const onlyInBackup = phrase('quarantine/only-in-backup', () => ({
  en: 'Its files are now only in the backup of this operation.',
  zh: '它的文件现在只存在于本次操作的备份中。',
}))

const lostToParent = phrase<{ parent: string }>('quarantine/lost-to-parent', ({ parent }) => ({
  en: `It is a child of ${parent}, which can no longer resume it.`,
  zh: `它是 ${parent} 的子智能体，该父会话将无法再恢复它。`,
}))

const childrenStayed = phrase<{ children: number }>('quarantine/children-stayed', ({ children }) => ({
  en: `Its ${plural(children, 'child session')} stayed.`,
  zh: `它的 ${grouped(children)} 个子智能体会话仍留在原处。`,
}))

export interface QuarantineOptions extends WriteOptions {
  /** Its children, and theirs, go in the same operation. Forks stay. */
  withChildren?: boolean | undefined
}

async function planRemoval(
  context: Context,
  vault: Vault,
  entry: SessionEntry,
  going: ReadonlySet<string | undefined>,
): Promise<Part> {
  const hasNamesake = context.home.sessions.some((other) => other !== entry && other.id === entry.id)
  // The host would prune the id by itself, and then an undo could not put it back.
  const workspace = hasNamesake ? undefined : context.home.stores.workspaceListing(entry.id)
  const children = context.childrenOf(entry.id).filter(({ id }) => !going.has(id)).length
  const notes = [onlyInBackup()]
  const header = context.headerOf(entry)
  if (header?.isChild && !going.has(header.parentId)) notes.push(lostToParent({ parent: brief(header.parentId) }))
  if (children > 0) notes.push(childrenStayed({ children }))
  const outcome = outcomeFor(entry.id, { status: 'changed', applied: ['quarantine'], notes })
  const storeEdits = workspace ? [listing('unlist', workspace.id, entry.id)] : []
  const changes = [
    ...filesOf(entry).map((file) => removal(entry, file)),
    ...(await recordRemoval(context, vault, entry)),
  ]
  return { outcome, changes, storeEdits, removes: true }
}

/** Moves a session out of the root and into the backups, so that the others load. */
export function quarantine(session: string, options: QuarantineOptions = {}): Promise<WriteReport> {
  return write({ command: 'quarantine', sessions: [session] }, options, async ({ context, entry }, vault) => {
    if (entry.kind === 'stray')
      throw failure('not-allowed', {
        en: `${entry.log.path} is in no home, so it keeps no session from loading.`,
        zh: `${entry.log.path} 不在任何主目录中，不会妨碍其他会话加载。`,
      })
    const going = options.withChildren
      ? withDescendants([context], [entry], ({ isChild }) => isChild)
      : new Set([entry.id])
    const children = context.home.sessions.filter(({ id }) => id !== entry.id && going.has(id))
    const parts: Part[] = []
    for (const one of [entry, ...children]) parts.push(await planRemoval(context, vault, one, going))
    return { parts }
  })
}
