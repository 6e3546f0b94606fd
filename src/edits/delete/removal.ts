// What `quarantine` and `delete` have in common: a session's files leave the home, and its workspace stops listing it.

import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { listing } from '../../home/stores.ts'
import type { Account } from '../../write/outcome.ts'
import { filesOf, removal } from '../../write/session-files.ts'
import type { Vault } from '../../write/vault.ts'
import type { Part } from '../../write/write.ts'
import { recordRemoval } from '../copies/removals.ts'

export function requireInHome({ kind, log }: SessionEntry): void {
  if (kind !== 'stray') return
  throw failure('not-allowed', {
    en: `${log.path} is in no home, so no host lists it. Move or delete it like any other file.`,
    zh: `${log.path} 不在任何主目录中，宿主不会列出它。请像处理普通文件一样移动或删除它。`,
  })
}

/** Whether another folder holds a session with the same id, and is not among those that go. */
export function hasNamesake({ home }: Context, { id }: SessionEntry, going: readonly SessionEntry[]): boolean {
  return home.sessions.some((other) => other.id === id && !going.includes(other))
}

/** `idStays` is for one of two folders with the same id. The workspace goes on listing the other. */
export async function planRemoval(
  context: Context,
  vault: Vault,
  entry: SessionEntry,
  { outcome, idStays }: { outcome: Account; idStays: boolean },
): Promise<Part> {
  // A locked session is found out before anything is staged for it.
  if (entry.kind === 'folder') await vault.probeSession(entry.dir)
  // The host would prune the id by itself, and then an undo could not put it back.
  const workspace = idStays ? undefined : context.home.stores.workspaceListing(entry.id)
  const changes = [
    ...filesOf(entry).map((file) => removal(entry, file)),
    ...(await recordRemoval(context, vault, entry)),
  ]
  const header = context.headerOf(entry)
  return {
    outcome: { ...outcome, parent: header?.isChild ? header.parentId : undefined },
    changes,
    storeEdits: workspace ? [listing('unlist', workspace.id, entry.id)] : [],
    removes: true,
  }
}
