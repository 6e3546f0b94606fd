import fs from 'node:fs'
import type { Context } from '../../context/context.ts'
import { backupOf, isUndone, type Operation, sessionsOf } from '../../home/journal.ts'
import { digestOf } from '../../inventory/attached.ts'
import { phrase } from '../../text/phrase.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Change } from '../commit/commit.ts'
import { attachmentUseAfter } from '../gate/attachments.ts'
import type { Part } from '../write.ts'

const attachmentsStay = phrase<{ count: number }>('undo/attachments-stay', ({ count }) => ({
  en: `This leaves ${plural(count, 'attachment')} that another session or a backup may use. \`clean\` frees those that nothing names.`,
  zh: `有 ${grouped(count)} 个附件可能被其他会话或备份使用，因此予以保留。\`clean\` 会清除无人引用的附件。`,
}))

/** The backed-up logs that another undo could bring back into a home which no longer has the sessions of `operation`. */
function logsInBackups(vault: string, operation: Operation, all: readonly Operation[]): string[] {
  const leaving = new Set(sessionsOf(operation))
  return all.flatMap((other) => {
    const mayComeBack = ({ session, after }: Operation['files'][number]): boolean =>
      !leaving.has(session) || (after === undefined && !other.undoes && !isUndone(other, all))
    return other.files
      .filter((file) => file.before && file.path.includes('.jsonl') && mayComeBack(file))
      .map((file) => backupOf(vault, other, file))
      .filter((backup) => fs.existsSync(backup))
  })
}

/** An attachment that an operation brought is shared by the whole home, so its undo removes only those that nothing else names. */
export async function keepSharedAttachments(
  context: Context,
  parts: readonly Part[],
  operation: Operation,
  all: readonly Operation[],
): Promise<Part[]> {
  const isRemoval = ({ path, staged }: Change): boolean => staged === undefined && digestOf(path) !== undefined
  const changes = parts.flatMap((part) => part.changes)
  if (!changes.some(isRemoval)) return [...parts]
  const { namedBy, unseen } = await attachmentUseAfter(
    context,
    changes,
    logsInBackups(context.home.vault, operation, all),
  )
  const stays = (change: Change): boolean =>
    isRemoval(change) && (unseen.length > 0 || namedBy.has(digestOf(change.path) as string))
  const count = new Set(changes.filter(stays).map((change) => digestOf(change.path))).size
  return [
    ...parts.map((part) => ({ ...part, changes: part.changes.filter((change) => !stays(change)) })),
    { changes: [], storeEdits: [], notes: count > 0 ? [attachmentsStay({ count })] : [] },
  ]
}
