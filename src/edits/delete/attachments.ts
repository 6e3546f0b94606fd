// The attachments that `delete --forever` takes along: those that the deleted files name, and nothing else does.

import path from 'node:path'
import { type Context, unlessLocalFailure } from '../../context/context.ts'
import { FINISHED } from '../../home/journal.ts'
import { collectDigests, digestOf } from '../../inventory/attached.ts'
import { attachmentUse } from '../../inventory/attachment-use.ts'
import { allRootsOf, type HomeFile, NAMING_KINDS, takeInventory } from '../../inventory/inventory.ts'
import type { Change } from '../../write/commit/commit.ts'

export interface OrphanedAttachments {
  files: string[]
  count: number
  /** What could not be read, and may name them. With any, all attachments stay. */
  unseen: string[]
}

const NONE: OrphanedAttachments = { files: [], count: 0, unseen: [] }

/** The digest of an attachment, or of our backup of one. */
function digestOfCopy({ path: file, kind }: HomeFile): string | undefined {
  return kind === 'backups' ? /^\d+-([0-9a-f]{64})$/.exec(path.basename(file))?.[1] : digestOf(file)
}

/** A journal names the attachments that its operation copied, which does not mean that a session uses them. */
function isJournal(file: string): boolean {
  return path.basename(file) === FINISHED
}

export async function findOrphanedAttachments(
  context: Context,
  changes: readonly Change[],
): Promise<OrphanedAttachments> {
  const without = new Set(changes.map((change) => change.path))
  const mentioned = new Set<string | undefined>()
  for (const file of [...without].filter((one) => one.includes('.jsonl'))) {
    // An attachment that only an unreadable log names is left for `clean`.
    await collectDigests(file, mentioned as Set<string>, context.pace).catch(unlessLocalFailure)
  }
  if (mentioned.size === 0) return NONE
  const homes = (await allRootsOf(context)).map(({ home }) => home)
  const inventory = await takeInventory(homes, context.pace, /^node_modules$/)
  const files = inventory.files.filter((file) => !without.has(file.path))
  const candidates = files.filter((file) => mentioned.has(digestOfCopy(file)))
  if (candidates.length === 0) return NONE
  const extra = [
    ...files.flatMap((file) => (NAMING_KINDS.has(file.kind) && !isJournal(file.path) ? file.path : [])),
    ...changes.flatMap((change) => (isJournal(change.path) ? [] : (change.staged ?? []))),
  ]
  const use = await attachmentUse(context, { without, extra })
  const orphans = candidates.filter((file) => !use.namedBy.has(digestOfCopy(file) as string))
  const unseen = [...new Set([...use.unseen, ...inventory.unlistable].map((place) => place.path))]
  if (orphans.length > 0 && unseen.length > 0) return { ...NONE, unseen }
  return { files: orphans.map((file) => file.path), count: new Set(orphans.map(digestOfCopy)).size, unseen: [] }
}
