import { type MemberChoice, planEach } from '../edits/members/member-choice.ts'
import { type ModelChoice, planModel } from '../edits/members/set-model.ts'
import { failure } from '../errors.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface SetModelOptions extends WriteOptions, MemberChoice, ModelChoice {}

/** Switches a session's model for good. `route` is `provider/model`; leave it out to change only the effort, or to follow the lead. */
export async function setModel(
  session: string,
  route: string | undefined,
  options: SetModelOptions = {},
): Promise<WriteReport> {
  if (route !== undefined && options.followLead)
    throw failure('usage', {
      en: 'Give provider/model or --follow-lead, not both.',
      zh: 'provider/model 和 --follow-lead 只能指定一个。',
    })
  if (route === undefined && !options.followLead && options.effort === undefined)
    throw failure('usage', {
      en: 'Give provider/model, --follow-lead or --effort.',
      zh: '请指定 provider/model、--follow-lead 或 --effort。',
    })
  return write(
    { command: 'set-model', sessions: [session], args: [route] },
    options,
    async ({ context, entry }, vault) => ({
      parts: await planEach({ context, vault, entry }, options, (bench) => planModel(bench, route, options, entry)),
    }),
  )
}
