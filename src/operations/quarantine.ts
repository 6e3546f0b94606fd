import { recordRemoval } from '../edits/copies/removals.ts'
import { failure } from '../errors.ts'
import { listing } from '../home/stores.ts'
import { brief } from '../json.ts'
import { phrase } from '../text/phrase.ts'
import { grouped, plural } from '../text/words.ts'
import { outcomeFor, type WriteReport } from '../write/outcome.ts'
import { filesOf, removal } from '../write/session-files.ts'
import { type WriteOptions, write } from '../write/write.ts'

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

/** Moves a session out of the root and into the backups, so that the others load. */
export function quarantine(session: string, options: WriteOptions = {}): Promise<WriteReport> {
  return write({ command: 'quarantine', sessions: [session] }, options, async ({ context, entry }, vault) => {
    if (entry.kind === 'stray')
      throw failure('not-allowed', {
        en: `${entry.log.path} is in no home, so it keeps no session from loading.`,
        zh: `${entry.log.path} 不在任何主目录中，不会妨碍其他会话加载。`,
      })
    const hasNamesake = context.home.sessions.some((other) => other !== entry && other.id === entry.id)
    // The host would prune the id by itself, and then an undo could not put it back.
    const workspace = hasNamesake ? undefined : context.home.stores.workspaceListing(entry.id)
    const children = context.childrenOf(entry.id).length
    const notes = [onlyInBackup()]
    const header = context.headerOf(entry)
    if (header?.isChild) notes.push(lostToParent({ parent: brief(header.parentId) }))
    if (children > 0) notes.push(childrenStayed({ children }))
    const outcome = outcomeFor(entry.id, { status: 'changed', applied: ['quarantine'], notes })
    const storeEdits = workspace ? [listing('unlist', workspace.id, entry.id)] : []
    const changes = [
      ...filesOf(entry).map((file) => removal(entry, file)),
      ...(await recordRemoval(context, vault, entry)),
    ]
    return { parts: [{ outcome, changes, storeEdits, removes: true }] }
  })
}
