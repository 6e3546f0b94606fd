import type { Context } from '../context/context.ts'
import { hasNamesake, planRemoval, requireInHome } from '../edits/delete/removal.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { brief } from '../json.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import { grouped, plural } from '../text/words.ts'
import { outcomeFor, type WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

const onlyInBackup = phrase('quarantine/only-in-backup', () => ({
  en: 'Its files move into the backup of this operation, and `undo` brings them back.',
  zh: '它的文件移入本次操作的备份，可用 `undo` 恢复。',
}))

const lostToParent = phrase<{ parent: string }>('quarantine/lost-to-parent', ({ parent }) => ({
  en: `It is a child of ${parent}, which can no longer resume it.`,
  zh: `它是 ${parent} 的子智能体，该父会话将无法再恢复它。`,
}))

const childrenStayed = phrase<{ children: number }>('quarantine/children-stayed', ({ children }) => ({
  en: `The home keeps its ${plural(children, 'child session')}.`,
  zh: `它的 ${grouped(children)} 个子智能体会话仍留在原处。`,
}))

function notesOn(context: Context, entry: SessionEntry): Phrase[] {
  const children = context.childrenOf(entry.id).length
  const notes = [onlyInBackup()]
  const header = context.headerOf(entry)
  if (header?.isChild) notes.push(lostToParent({ parent: brief(header.parentId) }))
  if (children > 0) notes.push(childrenStayed({ children }))
  return notes
}

/** Moves a session out of the root and into the backups, so that the others load. */
export function quarantine(session: string, options: WriteOptions = {}): Promise<WriteReport> {
  return write({ command: 'quarantine', sessions: [session] }, options, async ({ context, entry }, vault) => {
    requireInHome(entry)
    const outcome = outcomeFor(entry.id, { status: 'changed', applied: ['quarantine'], notes: notesOn(context, entry) })
    const idStays = hasNamesake(context, entry, [entry])
    return { parts: [await planRemoval(context, vault, entry, { outcome, idStays })] }
  })
}
