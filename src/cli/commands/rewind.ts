import { command, wholeNumber } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const rewind = command<{ toTurn: number }>({
  usage: 'rewind <session>',
  summary: { en: 'Drop the turns after a given one', zh: '丢弃指定轮之后的各轮' },
  details: {
    en: 'For a turn that a provider keeps rejecting. No queued message is left to replay it, and no permission gets wider.',
    zh: '适用于某一轮总被模型提供方拒绝的情况。不会留下会重放该轮的排队消息，也不会放宽任何权限。',
  },
  examples: ['rewind 7d1c --to-turn 4'],
  writes: true,
  flags: (parsed, say) =>
    parsed.requiredOption(
      '--to-turn <n>',
      say({ en: 'the last turn to keep (required)', zh: '要保留的最后一轮（必需）' }),
      wholeNumber,
    ),
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.rewind(call.args[0] as string, call.flags.toTurn, call.options))
  },
})
