// The gate's verdict on attachments. The host finds one by the hash of its bytes, and any session may name any of them.

import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { contentOf } from '../../home/file-state.ts'
import { digestOf } from '../../inventory/attached.ts'
import { type AttachmentUse, attachmentUse } from '../../inventory/attachment-use.ts'
import { unseenPhrase } from '../../inventory/unseen.ts'
import { wordingOf } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import type { Change } from '../commit/commit.ts'
import type { Harm } from './harm.ts'
import type { Outlook } from './outlook.ts'

/** Which attachments the logs would name once `changes` were made. `alsoIn` are other files whose mentions count. */
export function attachmentUseAfter(
  context: Context,
  changes: readonly Change[],
  alsoIn: readonly string[] = [],
): Promise<AttachmentUse> {
  const toLogs = changes.filter(
    (change) => change.path.includes('.jsonl') && !change.path.startsWith(context.home.vault),
  )
  return attachmentUse(context, {
    without: toLogs.map((change) => change.path),
    extra: [...toLogs.flatMap(({ staged }) => staged ?? []), ...alsoIn],
  })
}

function objectionTo(file: string, { namedBy, unseen: [unseen] }: AttachmentUse): Text | undefined {
  if (namedBy.has(digestOf(file) as string))
    return {
      en: `A session uses the attachment ${file}, so it was not removed.`,
      zh: `有会话正在使用附件 ${file}，因此没有删除它。`,
    }
  if (!unseen) return undefined
  const { en, zh } = wordingOf(unseenPhrase(unseen))
  return {
    en: `A session that could not be read may use the attachment ${file}, so it was not removed. ${en}`,
    zh: `某个无法读取的会话可能在使用附件 ${file}，因此没有删除它。${zh}`,
  }
}

export async function attachmentHarms(context: Context, outlook: Outlook): Promise<Harm[]> {
  const changes = outlook.changes.filter((change) => digestOf(change.path))
  const misnamed = changes.filter(({ path, staged }) => staged && contentOf(staged).sha256 !== digestOf(path))
  const harms = misnamed.map((change) => ({
    change,
    error: failure('verification-failed', {
      en: `The attachment ${change.path} would not have the hash that it is stored under, so it was not written.`,
      zh: `附件 ${change.path} 的内容会与其文件名中的哈希不符，因此没有写入。`,
    }),
  }))
  const removals = changes.filter(({ staged }) => staged === undefined)
  if (removals.length === 0) return harms
  const use = await attachmentUseAfter(context, outlook.changes)
  for (const change of removals) {
    const objection = objectionTo(change.path, use)
    if (objection) harms.push({ change, error: failure('not-allowed', objection) })
  }
  return harms
}
