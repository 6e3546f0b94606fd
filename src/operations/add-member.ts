import { randomUUID } from 'node:crypto'
import { type NewMemberChoice, planMember } from '../edits/members/add-member.ts'
import type { MemberWriteReport } from '../edits/members/new-member.ts'
import { MAX_DESCRIPTION } from '../edits/members/roster.ts'
import { failure } from '../errors.ts'
import { Workbench } from '../write/workbench.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface AddMemberOptions extends WriteOptions, NewMemberChoice {}

/** Creates a member whose first turn runs on the chosen model. */
export async function addMember(lead: string, name: string, options: AddMemberOptions): Promise<MemberWriteReport> {
  const description = options.description.trim()
  if (description === '' || description.length > MAX_DESCRIPTION) {
    throw failure('usage', {
      en: `The description must have 1 to ${MAX_DESCRIPTION} characters.`,
      zh: `描述的长度必须在 1 到 ${MAX_DESCRIPTION} 个字符之间。`,
    })
  }
  const id = randomUUID()
  return write(
    { command: 'add-member', sessions: [lead], args: [name] },
    options,
    async ({ context, entry }, vault) => ({
      parts: await Workbench.use({ context, vault, entry }, (bench) =>
        planMember(bench, id, name, { ...options, description }),
      ),
      extra: { member: { id, name } },
    }),
  )
}
