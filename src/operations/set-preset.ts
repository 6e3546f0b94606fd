import { type MemberChoice, planEach } from '../edits/members/member-choice.ts'
import { planPreset } from '../edits/members/set-preset.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface SetPresetOptions extends WriteOptions, MemberChoice {}

/** Appends a preset with its sandbox mode and approval policy. No existing byte changes. */
export function setPreset(session: string, preset: string, options: SetPresetOptions = {}): Promise<WriteReport> {
  return write(
    { command: 'set-preset', sessions: [session], args: [preset] },
    options,
    async ({ context, entry }, vault) => {
      return { parts: await planEach({ context, vault, entry }, options, (bench) => planPreset(bench, preset)) }
    },
  )
}
