import { command, wholeNumber } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const rewind = command<{ toTurn: number }>({
  usage: 'rewind <session>',
  summary: 'Drop the turns after a given one',
  details:
    'For a turn that a provider keeps rejecting. No queued message is left to replay it, and no permission gets wider.',
  examples: ['rewind 7d1c --to-turn 4'],
  writes: true,
  flags: (parsed) => parsed.requiredOption('--to-turn <n>', 'the last turn to keep (required)', wholeNumber),
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.rewind(call.args[0] as string, call.flags.toTurn, call.options))
  },
})
