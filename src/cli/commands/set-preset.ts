import { command, memberFlags } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const setPreset = command({
  usage: 'set-preset <session> <preset>',
  summary: "Change a session's permission preset",
  details: 'Appends the preset with its sandbox mode and approval policy. No existing byte changes.',
  examples: ['set-preset 7d1c read-only', 'set-preset 31aa workspace-write --member reviewer'],
  writes: true,
  flags: (parsed) => memberFlags(parsed),
  async run(call) {
    const operations = await import('../../index.ts')
    const [session, preset] = call.args as [string, string]
    return showWrite(call, await operations.setPreset(session, preset, call.options))
  },
})
