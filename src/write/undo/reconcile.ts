// An undo reverts single entries of `workspace.json`, and the host may have added others since that clash with them.

import { applyStoreEdits, editsBetween, type StoreEdit } from '../../home/store-edits.ts'
import { type Stores, WORKSPACE_STORE } from '../../home/stores.ts'
import { mendWorkspaces } from '../../home/workspace-mend.ts'
import { workspaceRefusal } from '../../home/workspace-rules.ts'
import { name, valueAt } from '../../json.ts'
import type { Phrase } from '../../text/phrase.ts'

/** The further edits without which the host would refuse the store, such as merging two workspaces of one folder. */
export function reconcileWorkspaces(
  stores: Stores,
  edits: readonly StoreEdit[],
): { edits: StoreEdit[]; notes: Phrase[] } {
  const own = edits.filter(({ file }) => file === WORKSPACE_STORE)
  const reverted = applyStoreEdits(stores.read(WORKSPACE_STORE), own)
  // The headers are not back yet, so only the edits show where a session is going.
  const folderOf = (session: string): string | undefined => {
    const back = own.findLast((edit) => edit.kind === 'list' && edit.item === session)
    return back && name(valueAt(reverted, [...back.path.slice(0, -1), 'path']))
  }
  const clashes = own.length > 0 && !stores.refusal(WORKSPACE_STORE) && workspaceRefusal(reverted)
  const mended = clashes ? mendWorkspaces(reverted, folderOf) : undefined
  return { edits: mended ? editsBetween(WORKSPACE_STORE, reverted, mended.document) : [], notes: mended?.notes ?? [] }
}
