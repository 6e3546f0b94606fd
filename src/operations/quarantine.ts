import { SurgeonError } from '../errors.ts'
import { listing } from '../home/stores.ts'
import { plural } from '../text/words.ts'
import { filesOf, removal } from '../write/session-files.ts'
import { outcomeFor, type WriteOptions, type WriteReport, write } from '../write/write.ts'

/** Moves a session out of the root and into the backups, so that the others load. */
export function quarantine(session: string, options: WriteOptions = {}): Promise<WriteReport> {
  return write({ command: 'quarantine', sessions: [session] }, options, async ({ context, entry }) => {
    if (entry.kind === 'stray')
      throw new SurgeonError('not-allowed', `${entry.log.path} is in no home, so it keeps no session from loading.`)
    const hasNamesake = context.home.sessions.some((other) => other !== entry && other.id === entry.id)
    // The host would prune the id by itself, and then an undo could not put it back.
    const workspace = hasNamesake ? undefined : context.home.stores.workspaceListing(entry.id)
    const children = context.childrenOf(entry.id).length
    const notes = ['Its files are now only in the backup of this operation.']
    const header = context.headerOf(entry)
    if (header?.isChild) notes.push(`It is a child of ${header.parentId}, which can no longer resume it.`)
    if (children > 0) notes.push(`Its ${plural(children, 'child session')} stayed.`)
    const outcome = outcomeFor(entry.id, { status: 'changed', applied: ['quarantine'], notes })
    const storeEdits = workspace ? [listing('unlist', workspace.id, entry.id)] : []
    return { parts: [{ outcome, changes: filesOf(entry).map((file) => removal(entry, file)), storeEdits }] }
  })
}
