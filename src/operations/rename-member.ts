import type { MemberWriteReport } from '../edits/members/new-member.ts'
import { renameChild } from '../edits/members/rename-child.ts'
import { type CopyChoice, renameByCopy, renameInPlace } from '../edits/members/rename-member.ts'
import { failure } from '../errors.ts'
import { hostHas } from '../home/host.ts'
import { LIVE_RENAME } from '../write/undo/reversal.ts'
import { Workbench } from '../write/workbench.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface RenameMemberOptions extends WriteOptions, CopyChoice {
  /** Rewrite the name in the lead's log, and leave no second member. */
  inPlace?: boolean | undefined
}

export interface RenameReport extends MemberWriteReport {
  /** How many events of the copy were compared with their source. */
  verified: number
  /** With `live`, the lead's log is left to its host, which has to append these. */
  leadEvents?: { type: string; data?: unknown }[]
}

/** Renames a member. Where the host has a roster, by default this makes a new member with the old one's conversation. */
export async function renameMember(
  lead: string,
  from: string,
  to: string,
  options: RenameMemberOptions = {},
): Promise<RenameReport> {
  if (options.inPlace && (options.label ?? options.model) !== undefined) {
    throw failure('usage', {
      en: '--in-place changes only the name. Use `set-model` for the model.',
      zh: '--in-place 只更改名称。要更改模型，请使用 `set-model`。',
    })
  }
  if (options.label?.trim() === '') throw failure('usage', { en: 'The label is empty.', zh: '标签不能为空。' })
  return write(
    { command: options.live ? LIVE_RENAME : 'rename-member', sessions: [lead], args: [from, to] },
    options,
    async ({ context, entry }, vault) => {
      const { parts, id, ...more } = await Workbench.use({ context, vault, entry }, (bench) => {
        if (hostHas(context.host, 'named-children')) return renameChild(bench, vault, from, to, options)
        return options.inPlace ? renameInPlace(bench, from, to) : renameByCopy(bench, vault, from, to, options)
      })
      return { parts, extra: { member: { id, name: to }, ...more } }
    },
  )
}
