import { command, wholeNumber } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const compact = command<{ keepTurns: number; split?: boolean }>({
  usage: 'compact <session>',
  summary: {
    en: 'Hide the earlier turns from the model, with no model call',
    zh: '对模型隐藏较早的各轮，无需调用模型',
  },
  details: {
    en: "For a session too large for the host's own compaction. The model gets excerpts of the hidden turns, and the history stays readable. With --split the hidden turns move to archived sessions of their own, for a log that is too large for the host.",
    zh: '适用于大到宿主自己无法压缩的会话。模型会收到被隐藏各轮的摘录，历史记录仍可阅读。如果日志大到宿主难以打开，加上 --split 可把被隐藏的各轮移入单独的归档会话。',
  },
  examples: ['compact 7d1c --keep-turns 5', 'compact 7d1c --keep-turns 20 --split'],
  writes: true,
  flags: (parsed, say) =>
    parsed
      .requiredOption(
        '--keep-turns <n>',
        say({
          en: 'how many of the last turns the model still gets in full (required)',
          zh: '最后多少轮仍完整发送给模型（必需）',
        }),
        wholeNumber,
      )
      .option(
        '--split',
        say({
          en: 'move the hidden turns to archived sessions, so that the log shrinks',
          zh: '把被隐藏的各轮移入归档会话，使日志变小',
        }),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    // A split is for machines that are short of memory, and V8 would let its heap grow to three times what is in use.
    // This comes after the import, because a changed flag makes V8 reject our precompiled code.
    if (call.flags.split) (await import('node:v8')).setFlagsFromString('--heap-growing-percent=30')
    return showWrite(call, await operations.compact(call.args[0] as string, call.flags.keepTurns, call.options))
  },
})
