import { printable } from '../../text/words.ts'
import { command, wholeNumber } from '../command.ts'

export const recall = command({
  usage: 'recall <session>',
  summary: { en: 'Print the last rounds, sized for a prompt', zh: '输出最近几轮对话，长度适合放入提示词' },
  details: {
    en: "A round is what a person sent in one turn, with that turn's final reply. The oldest rounds are left out first.",
    zh: '每一轮包括用户发送的内容和该轮的最终回复。超出长度时先省略最早的几轮。',
  },
  examples: ['recall 7d1c', 'recall 7d1c --rounds 10 --max-chars 12000'],
  flags: (parsed, say) =>
    parsed
      .option('--rounds <n>', say({ en: 'the most rounds (default: 3)', zh: '最多几轮（默认：3）' }), wholeNumber)
      .option(
        '--max-chars <n>',
        say({ en: 'the most characters in all (default: 4000)', zh: '总字符数上限（默认：4000）' }),
        wholeNumber,
      )
      .option(
        '--max-item-chars <n>',
        say({
          en: 'the most characters of one message or reply (default: 800)',
          zh: '单条消息或回复的字符数上限（默认：800）',
        }),
        wholeNumber,
      ),
  async run({ args, flags, options, terminal }) {
    const operations = await import('../../index.ts')
    const report = await operations.recall(args[0] as string, options)
    await (flags.json ? terminal.json(report) : terminal.write(report.text))
    if (report.stale && !flags.json) terminal.warn(printable(report.stale))
    if (report.text === '' && !flags.json)
      terminal.warn(
        terminal.say({ en: 'The session has no message from a person.', zh: '该会话中没有用户发送的消息。' }),
      )
    if (report.holes > 0 && !flags.json)
      terminal.warn(
        terminal.say({
          en: 'Part of the log could not be read, so rounds may be missing.',
          zh: '日志有一部分无法读取，因此可能缺少某几轮。',
        }),
      )
    if (report.text.includes('\ufffd') && !flags.json)
      terminal.warn(
        terminal.say({
          en: 'Some text is garbled. If the log is not UTF-8, `doctor` says so.',
          zh: '有些文本是乱码。如果日志不是 UTF-8，`doctor` 会指出来。',
        }),
      )
    return 0
  },
})
