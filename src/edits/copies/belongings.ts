// What comes with the logs: attachments, titles and places in the sidebar.

import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { projectName, projectPath } from '../../home/project-path.ts'
import type { StoreEdit } from '../../home/store-edits.ts'
import { setEntry } from '../../home/store-edits.ts'
import { listing, WORKSPACE_STORE } from '../../home/stores.ts'
import { attachmentFiles } from '../../inventory/attached.ts'
import { list, name, valueAt } from '../../json.ts'
import type { Change } from '../../write/commit/commit.ts'
import { stageCopy } from '../../write/stage.ts'
import { titleUnder } from './names.ts'
import type { Arrival, Importing } from './session.ts'
import { planCacheRecord } from './titles.ts'

/** Copies what this home lacks. `missing` counts the attachments that neither home has. */
export async function planAttachments(
  { context, vault, source }: Importing,
  arrivals: readonly Arrival[],
): Promise<{ changes: Change[]; missing: number }> {
  const [here, there] = [context.home.base, source.context.home.dir]
  const changes: Change[] = []
  let missing = 0
  for (const digest of new Set(arrivals.flatMap(({ attachments }) => [...attachments]))) {
    const files = there === undefined ? [] : attachmentFiles(there, digest)
    const present = attachmentFiles(here, digest)
    let isFound = present.length > 0
    for (const file of files.filter((one) => !present.includes(one))) {
      const { staged, sha256 } = await stageCopy(vault, path.join(there as string, file))
      // The name is the hash, so anything else under it is damage.
      if (sha256 !== digest) continue
      changes.push({ path: path.join(here, file), expected: undefined, staged })
      isFound = true
    }
    if (!isFound) missing++
  }
  return { changes, missing }
}

export async function planTitle(
  { context, vault, source }: Importing,
  { imported: { id }, entry, after, part }: Arrival,
): Promise<void> {
  if (!after) return
  const cached = source.context.home.stores.cachedTitle(entry.id)
  const fallback = cached && (id === entry.id ? cached : titleUnder(id, cached))
  const { changes, storeEdits } = await planCacheRecord(context, vault, id, after, fallback)
  part.changes.push(...changes)
  part.storeEdits.push(...storeEdits)
}

/** Lists each new session in the workspace of its project, and returns the edits that make the missing workspaces. */
export function planWorkspaces({ context, source }: Importing, arrivals: readonly Arrival[]): StoreEdit[] {
  const [ours, theirs] = [context.home.stores, source.context.home.stores]
  const document = ours.read(WORKSPACE_STORE)
  // With no store yet, the host's first start makes the workspaces from the sessions.
  if (!ours.hasWorkspaceStore) return []
  const made = new Map<string, string>()
  const edits: StoreEdit[] = []
  const inGlobal = (key: string, item: string): StoreEdit => ({
    kind: 'list',
    file: WORKSPACE_STORE,
    path: ['global', key],
    item,
  })
  const marks = ['archivedSessionIds', 'pinnedSessionIds'].map((key) => ({
    key,
    ids: new Set(list(valueAt(theirs.read(WORKSPACE_STORE), ['global', key]))),
  }))
  for (const { imported, after, part } of arrivals) {
    const { id, source: own, cwd } = imported
    if (!after || cwd === null || after.summary.header?.isChild || ours.workspaceListing(id)) continue
    const folder = projectPath(cwd)
    let workspace = ours.workspaceFor(cwd)?.id ?? made.get(folder)
    if (workspace === undefined) {
      workspace = randomUUID()
      made.set(folder, workspace)
      const known = theirs.workspaceListing(own)
      const title = known && known.record.title !== projectName(known.path) ? name(known.record.title) : undefined
      const now = new Date().toISOString()
      const times = { createdAt: now, updatedAt: now }
      const record = { path: folder, title: title ?? projectName(folder), sessionIds: [], ...times }
      edits.push(
        ...setEntry(WORKSPACE_STORE, document, ['tables', 'workspaces', workspace], record),
        inGlobal('workspaceIds', workspace),
      )
    }
    part.storeEdits.push(
      listing('list', workspace, id),
      ...marks.filter(({ ids }) => ids.has(own)).map(({ key }) => inGlobal(key, id)),
    )
  }
  return edits
}
