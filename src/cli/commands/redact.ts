import { grouped, plural, printable } from '../../text/words.ts'
import { command, show } from '../command.ts'

export const redact = command<{ out: string }>({
  usage: 'redact <session>',
  summary: {
    en: 'Make a home to attach to a bug report: the same faults, and none of the content',
    zh: '生成可附在问题报告中的主目录：故障相同，但不含任何内容',
  },
  details: {
    en: "It holds the session, its parent and its children. Event types, the host's own words and timestamps are kept.",
    zh: '其中包含该会话及其父会话和子智能体。事件类型、宿主自身的用语和时间戳会保留。',
  },
  examples: ['redact 7d1c --out report'],
  flags: (parsed, say) =>
    parsed
      .requiredOption('--out <dir>', say({ en: 'a new folder (required)', zh: '一个新文件夹（必需）' }))
      .option('--dry-run', say({ en: 'name the sessions and write nothing', zh: '只列出会话，不写入任何内容' })),
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.redact(call.args[0] as string, call.flags.out, call.options)
    await show(call, report, ({ out, sessions, notes, doctor }, { say }) => [
      printable(
        say({
          en: `${call.flags.dryRun ? 'Would write' : 'Wrote'} ${plural(sessions.length, 'session')} to ${out}:`,
          zh: `${call.flags.dryRun ? '将' : '已'}把 ${grouped(sessions.length)} 个会话写入 ${out}：`,
        }),
      ),
      ...sessions.map(({ id, redactedId }) =>
        printable(say({ en: `  ${id} is ${redactedId} there`, zh: `  ${id} 在其中名为 ${redactedId}` })),
      ),
      ...notes,
      say({ en: `To see its findings: ${doctor}`, zh: `查看其中的问题：${doctor}` }),
    ])
    return 0
  },
})
