import type { DeleteReport, WriteReport } from '../../index.ts'
import { grouped, plural, printable } from '../../text/words.ts'
import { Asker } from '../asker.ts'
import { command, show } from '../command.ts'
import { sessionHeading } from '../render/findings.ts'
import { endingLines, exitCodeOf, outcomeLines, type View } from '../render/outcomes.ts'
import type { Terminal } from '../terminal.ts'

function deletedLines({ deleted, sessions }: DeleteReport, { planned }: View, terminal: Terminal): string[] {
  const { say, colour } = terminal
  const ids = new Set<string | undefined>(deleted.map(({ id }) => id))
  const all = { en: plural(deleted.length, 'session'), zh: `${grouped(deleted.length)} 个会话` }
  const heading = planned
    ? { en: `This will delete ${all.en}:`, zh: `将删除 ${all.zh}：` }
    : { en: `Deleted ${all.en}:`, zh: `已删除 ${all.zh}：` }
  const lines = deleted.flatMap((session) => {
    const { id, parent, turns } = session
    const size =
      turns === undefined
        ? { en: 'no longer in the home', zh: '已不在主目录中' }
        : { en: plural(turns, 'turn'), zh: `${grouped(turns)} 轮` }
    const facts = ids.has(parent) ? { en: `a child, ${size.en}`, zh: `子智能体，${size.zh}` } : size
    const notes = sessions.find((outcome) => outcome.id === id)?.notes ?? []
    return [
      `  ${sessionHeading(session, terminal)}  ${colour.dim(`(${say(facts)})`)}`,
      ...notes.map((note) => `    ${printable(note)}`),
    ]
  })
  return [say(heading), ...lines, '']
}

function purgedLines({ purged, backup }: DeleteReport, { say }: Terminal): string[] {
  const { copies = 0, attachments = 0 } = purged ?? {}
  const dir = printable(backup?.dir ?? '')
  const inBackup = backup?.sessions.length ?? 0
  const items = [
    copies > 0 && {
      en: `${plural(copies, 'file')} of backups, caches and saved tool output`,
      zh: `${grouped(copies)} 个备份、缓存或工具输出文件`,
    },
    attachments > 0 && {
      en: `${plural(attachments, 'stored attachment')} that nothing else uses`,
      zh: `${grouped(attachments)} 份不再被其他内容使用的附件`,
    },
    inBackup > 0 && {
      en: `${plural(inBackup, 'session')} in the backup ${dir}`,
      zh: `备份 ${dir} 中的 ${grouped(inBackup)} 个会话`,
    },
  ].flatMap((item) => (item ? `  ${say(item)}` : []))
  return items.length > 0 ? [say({ en: 'This includes:', zh: '其中包括：' }), ...items, ''] : []
}

function lines(written: WriteReport, terminal: Terminal, view: View): string[] {
  const report = written as DeleteReport
  const leads = report.sessions.filter(({ id }) => !report.deleted.some((session) => session.id === id))
  if (!view.planned && report.operation === null && report.left.length === 0)
    return [terminal.say({ en: 'Nothing is left to delete.', zh: '没有可删除的内容了。' })]
  return [
    ...deletedLines(report, view, terminal),
    ...leads.flatMap((lead) =>
      view.verbose
        ? outcomeLines(lead, view, terminal)
        : [sessionHeading(lead, terminal), ...lead.notes.map((note) => `  ${printable(note)}`), ''],
    ),
    ...purgedLines(report, terminal),
    ...report.notes.map(printable),
    ...report.left.flatMap(({ path, message }) => [terminal.colour.yellow(printable(path)), `  ${printable(message)}`]),
    ...endingLines(report, view.planned, terminal),
  ]
}

export const deleteCommand = command<{ member?: string; forever?: boolean }>({
  usage: 'delete <session...>',
  summary: { en: 'Delete sessions, with their children', zh: '删除会话及其子智能体' },
  details: {
    en: "Their entries in workspaces, caches and schedules go too. A fork is a session of its own, and stays. A deleted member leaves its lead's Team, so its name is free and its open tasks have no owner. undo brings it all back, unless you gave --forever, which also works on a session that was deleted or quarantined before.",
    zh: '它们在工作区、缓存和定时任务中的条目也会一并删除。分叉是独立的会话，予以保留。被删除的成员会离开负责人的团队，其名称可以重新使用，未完成的任务不再有负责成员。可用 undo 全部找回，但加了 --forever 则不能；--forever 也适用于之前已删除或隔离的会话。',
  },
  examples: ['delete 7d1c', 'delete 7d1c --member reviewer', 'delete 7d1c --forever'],
  writes: true,
  asks: true,
  fails: {
    en: 'something could not be read or reached, and may still hold a part of the sessions',
    zh: '有内容无法读取或访问，其中可能仍留有这些会话的部分内容',
  },
  flags: (parsed, say) =>
    parsed
      .option(
        '--member <name>',
        say({ en: '<session> is a lead: delete only this member', zh: '<session> 是负责人：只删除这个成员' }),
      )
      .option(
        '--forever',
        say({
          en: 'also delete every backup of them, and attachments that nothing else uses. No undo',
          zh: '同时删除它们的所有备份，以及不再被其他内容使用的附件。无法撤销',
        }),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    const asker = new Asker(call, lines)
    const report = await operations.deleteSessions(call.args, { ...call.options, confirm: asker.confirm })
    const view = { planned: report.dryRun, verbose: call.flags.verbose === true }
    await show(call, report, () => lines(report, call.terminal, view))
    return exitCodeOf(report, false) || Number(report.left.length > 0)
  },
})
