import type { BackupOptions, BackupReport } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { grouped, printable } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { fixLine } from '../render/findings.ts'
import { exitCodeOf, outcomeLines } from '../render/outcomes.ts'
import type { Terminal } from '../terminal.ts'

const COUNTS = {
  added: { en: 'new sessions', zh: '新增的会话' },
  extended: { en: 'sessions that have grown', zh: '有新内容的会话' },
  followed: { en: 'sessions that were rewritten or moved', zh: '被改写或移动过的会话' },
  healed: { en: 'damaged copies, replaced from the home', zh: '从主目录恢复的损坏副本' },
  unchanged: { en: 'unchanged sessions', zh: '未变化的会话' },
  attachments: { en: 'attachments', zh: '附件' },
} satisfies Record<string, Text>

function forgetLine({ backup, dryRun }: BackupReport): Text {
  if (backup === null) return { en: 'No backup is remembered.', zh: '没有记住任何备份。' }
  return {
    en: `The backup in ${backup} ${dryRun ? 'would be' : 'is'} forgotten. Its files stay, and \`scrub\` does not reach them.`,
    zh: `${dryRun ? '将' : '已'}忘记位于 ${backup} 的备份。其中的文件会保留，\`scrub\` 不会再处理它们。`,
  }
}

function skipLines({ skipped, dryRun }: BackupReport, terminal: Terminal): string[] {
  const { say, colour } = terminal
  const asideText = (aside: string): Text => ({
    en: `The home's log ${dryRun ? 'would be' : 'is'} kept apart, as ${aside}`,
    zh: `主目录中的日志${dryRun ? '将' : '已'}另存为 ${aside}`,
  })
  const each = skipped.flatMap(({ session, path, message, aside, fix }) => [
    `  ${printable(session ?? path)}`,
    ...[message, ...(aside ? [say(asideText(aside))] : [])].map((line) => `    ${printable(line)}`),
    ...(fix ? [`    ${fixLine(fix, terminal)}`] : []),
  ])
  return each.length > 0 ? ['', colour.red(say({ en: 'Skipped:', zh: '已跳过：' })), ...each, ''] : []
}

function lines(report: BackupReport, terminal: Terminal, verbose: boolean): string[] {
  const { say, colour } = terminal
  const { backup, copied, dryRun, prune } = report
  if (report.forgotten !== undefined) return [printable(say(forgetLine(report)))]
  const counts = Object.entries(COUNTS).flatMap(([key, { en, zh }]) => {
    const ids = copied.filter(({ result }) => result === key).map(({ id }) => `    ${printable(id)}`)
    const count = key === 'unchanged' || key === 'attachments' ? report[key] : ids.length
    const line = say({ en: `  ${en}: ${grouped(count)}`, zh: `  ${zh}：${grouped(count)}` })
    return count > 0 ? [line, ...(verbose ? ids : [])] : []
  })
  const news = report.sessions.filter(({ status, notes }) => status === 'locked' || notes.length > 0)
  const kept = { en: 'Replaced copies are kept. To free old ones: ', zh: '被替换的副本会保留。如需释放较旧的：' }
  return [
    printable(
      say(
        dryRun
          ? { en: `The plan for the backup in ${backup}`, zh: `对备份 ${backup} 的计划如下` }
          : { en: `Backup in ${backup}`, zh: `备份位于 ${backup}` },
      ),
    ),
    ...counts,
    ...news.flatMap((outcome) => outcomeLines(outcome, { planned: dryRun, verbose }, terminal)),
    ...skipLines(report, terminal),
    ...report.notes.map(printable),
    ...(prune ? [say(kept) + colour.cyan(prune)] : []),
    ...(dryRun ? [say({ en: 'Dry run: nothing was written.', zh: '试运行：未写入任何内容。' })] : []),
  ]
}

export const backup = command<BackupOptions & { session?: string[] }>({
  usage: 'backup [dir]',
  summary: { en: 'Keep a second home up to date with this one', zh: '让另一个主目录与当前主目录保持同步' },
  details: {
    en: 'It copies logs, attachments, titles and workspaces, and no settings or credentials. [dir] is remembered. Damage in the home never replaces a good copy, and a session that vanishes stays in the backup. The host may be running.',
    zh: '复制日志、附件、标题和工作区，不复制配置和凭据。[dir] 会被记住。主目录中的损坏绝不会覆盖完好的副本，消失的会话也会留在备份中。宿主可以保持运行。',
  },
  examples: ['backup /mnt/disk/dsh', 'backup', 'backup --verify'],
  writes: true,
  fails: { en: 'a session or a file was skipped', zh: '有会话或文件被跳过' },
  flags: (parsed, say) =>
    parsed
      .option(
        '--verify',
        say({
          en: 'read every file on both sides, and heal the backup from the home',
          zh: '读取两边的每个文件，并用主目录修复备份',
        }),
      )
      .option(
        '--session <session>',
        say({ en: 'only this session and its children; can be repeated', zh: '只备份这个会话及其子会话，可多次指定' }),
        (text: string, earlier: string[] = []) => [...earlier, text],
      )
      .option(
        '--force',
        say({
          en: 'replace a copy even if it has events that the undamaged log in the home lacks',
          zh: '即使未损坏的日志缺少其副本中的事件，也以日志为准',
        }),
      )
      .option(
        '--forget',
        say({ en: 'stop remembering the backup; its files stay', zh: '不再记住备份，其中的文件会保留' }),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.backup(call.args[0], { ...call.options, sessions: call.flags.session })
    await show(call, report, () => lines(report, call.terminal, call.flags.verbose === true))
    return exitCodeOf(report, false) || Number(report.skipped.length > 0 || report.sessions.some(({ error }) => error))
  },
})
