import { groupBy } from '../../group-by.ts'
import type { CleanReport, WriteReport } from '../../index.ts'
import { grouped, plural, printable } from '../../text/words.ts'
import { Asker } from '../asker.ts'
import { command, show } from '../command.ts'
import { byteSize } from '../render/findings.ts'
import { FILE_KINDS } from '../render/kinds.ts'
import type { View } from '../render/outcomes.ts'
import { endingLines, exitCodeOf, outcomeLines } from '../render/outcomes.ts'
import type { Terminal } from '../terminal.ts'

const FREED_KINDS = {
  ...FILE_KINDS,
  attachments: { en: 'attachments that nothing refers to', zh: '未被任何内容引用的附件' },
  caches: { en: "the host's cache of sessions that no longer exist", zh: '宿主为已不存在的会话保留的缓存' },
}

function lines(written: WriteReport, terminal: Terminal, view: View): string[] {
  const report = written as CleanReport
  const { say } = terminal
  const sizeOf = (files: CleanReport['freed']): string => byteSize(files.reduce((sum, { bytes }) => sum + bytes, 0))
  const all = sizeOf(report.freed)
  const total = view.planned
    ? { en: `${all} to free.`, zh: `可释放 ${all}。` }
    : { en: `${all} freed.`, zh: `已释放 ${all}。` }
  return [
    ...Array.from(groupBy(report.freed, ({ kind }) => kind)).flatMap(([kind, files]) => [
      say({
        en: `${sizeOf(files)} in ${plural(files.length, kind === 'caches' ? 'record' : 'file')}: ${FREED_KINDS[kind].en}`,
        zh: `${grouped(files.length)} ${kind === 'caches' ? '条记录' : '个文件'}，${sizeOf(files)}：${FREED_KINDS[kind].zh}`,
      }),
      ...(view.verbose ? files.map(({ path, session }) => printable(`  ${kind === 'caches' ? session : path}`)) : []),
    ]),
    ...report.sessions.filter(({ error }) => error).flatMap((outcome) => outcomeLines(outcome, view, terminal)),
    ...report.notes.map(printable),
    ...(report.freed.length > 0
      ? [say(total), ...endingLines(report, view.planned, terminal)]
      : [say({ en: 'There is nothing to free.', zh: '没有可以释放的内容。' })]),
  ]
}

export const clean = command({
  usage: 'clean',
  summary: { en: 'Free the disk space that nothing reads. No undo', zh: '释放不再被读取的磁盘空间，无法撤销' },
  details: {
    en: "It deletes an older generation of a log if the newer one is healthy and holds all its turns; the host's cached records of sessions that no longer exist; and, once a day old, the host's leftover temporary files and the attachments that nothing refers to.",
    zh: '较新的日志完好且包含全部轮次时，删除其较旧的版本；删除宿主为已不存在的会话保留的缓存记录；宿主遗留的临时文件和未被引用的附件，满一天后也会删除。',
  },
  examples: ['clean --dry-run --verbose', 'clean'],
  writes: true,
  asks: true,
  fails: {
    en: 'something could not be seen, so attachments or cached records stayed',
    zh: '有内容无法查看，因此保留了附件或缓存记录',
  },
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.clean({ ...call.options, confirm: new Asker(call, lines).confirm })
    await show(call, report, () =>
      lines(report, call.terminal, { planned: report.dryRun, verbose: call.flags.verbose === true }),
    )
    return exitCodeOf(report, false) || Number(report.unseen.length > 0 || report.recordsHeldBack > 0)
  },
})
