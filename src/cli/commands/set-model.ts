import { command, memberFlags } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const setModel = command({
  usage: 'set-model <session> [provider/model]',
  summary: "Switch a session's model for good",
  details: 'A child may be given only a route that its parent has authorised: see routes.',
  examples: [
    'set-model 7d1c deepseek-official/deepseek-v4-pro --effort high',
    'set-model 31aa --members --follow-lead',
  ],
  writes: true,
  flags: (parsed) =>
    memberFlags(parsed)
      .option('--effort <level>', 'the reasoning effort')
      .option('--follow-lead', "copy the lead's route as it is now"),
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.setModel(call.args[0] as string, call.args[1], call.options))
  },
})
