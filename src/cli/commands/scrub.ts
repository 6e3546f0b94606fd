import { groupBy } from '../../group-by.ts'
import type { ScrubOptions, ScrubReport, WriteReport } from '../../index.ts'
import { grouped, plural, printable } from '../../text/words.ts'
import { Asker } from '../asker.ts'
import { command, show } from '../command.ts'
import { shortId, some } from '../render/findings.ts'
import { FILE_KINDS } from '../render/kinds.ts'
import { otherHomeLines } from '../render/other-homes.ts'
import type { View } from '../render/outcomes.ts'
import { endingLines, exitCodeOf } from '../render/outcomes.ts'
import { readSecret } from '../secret-prompt.ts'
import type { Terminal } from '../terminal.ts'

const NOT_SCRUBBED = {
  en: 'Your other homes were not read, and may still hold the secret. Scrub each that you have not yet:',
  zh: '你的其他主目录本次没有读取，其中可能仍含有密钥。请逐一清理尚未清理的：',
}

/** A desktop app keeps its home whatever `DSH_HOME` says, so only `--home` shows that the user means this one alone. */
function leavesAppHome({ otherHomes = [] }: ScrubReport, { home }: ScrubOptions): boolean {
  return home === undefined && otherHomes.some(({ app }) => app !== undefined)
}

function lines(written: WriteReport, terminal: Terminal, { planned, verbose }: View): string[] {
  const report = written as ScrubReport
  const { cleaned, left } = report
  const { say, colour } = terminal
  const done = planned
    ? { en: 'To remove from', zh: '将从以下位置删除' }
    : { en: 'Removed from', zh: '已从以下位置删除' }
  const nowhere = {
    en: 'The secret was not found in anything that could be cleaned.',
    zh: '在可以清理的内容中没有找到该密钥。',
  }
  const found = Array.from(groupBy(cleaned, ({ kind }) => kind)).flatMap(([kind, files]) => {
    const times = files.reduce((sum, { occurrences }) => sum + occurrences, 0)
    const ids = [...new Set(files.flatMap(({ session }) => (session ? shortId(session) : [])))]
    const whose = kind === 'logs' ? some(ids, 5) : undefined
    return [
      say({
        en: `  ${FILE_KINDS[kind].en}: ${plural(times, 'place')} in ${plural(files.length, 'file')}${whose ? ` (${whose.en})` : ''}`,
        zh: `  ${FILE_KINDS[kind].zh}：${grouped(files.length)} 个文件中的 ${grouped(times)} 处${whose ? `（${whose.zh}）` : ''}`,
      }),
      ...(verbose ? files.map((file) => `    ${file.path}`) : []),
    ].map(printable)
  })
  const stays = Array.from(groupBy(left, ({ message }) => message)).flatMap(([message, files]) =>
    [`  ${message}`, ...files.map((file) => `    ${file.path}`)].map(printable),
  )
  return [
    ...(cleaned.length > 0 ? [say({ en: `${done.en}:`, zh: `${done.zh}：` }), ...found] : [say(nowhere)]),
    ...(left.length > 0 ? ['', colour.red(say({ en: 'Not cleaned:', zh: '未能清理：' })), ...stays] : []),
    '',
    ...report.notes.map(printable),
    ...(cleaned.length > 0 ? endingLines(report, planned, terminal) : []),
    ...otherHomeLines(report, NOT_SCRUBBED, terminal),
  ]
}

export const scrub = command<ScrubOptions & { stdin?: boolean }>({
  usage: 'scrub [session...]',
  summary: {
    en: 'Remove a secret from every copy in the home and its backup. No undo',
    zh: '从主目录及其备份的所有副本中删除一个密钥，无法撤销',
  },
  details: {
    en: 'It asks for the secret without showing it, and puts asterisks in its place: in logs, older generations, caches, saved tool output and backups. Revoke the key all the same.',
    zh: '会提示输入密钥（不显示），并在日志、较旧的日志版本、缓存、转存的工具输出和备份中把它换成星号。即便如此，也请吊销该密钥。',
  },
  examples: ['scrub', 'scrub --stdin --yes < key.txt'],
  writes: true,
  asks: true,
  fails: {
    en: 'something could not be read or cleaned, or with no --home a desktop app has another home',
    zh: '有内容无法读取或清理，或未指定 --home 而桌面应用另有主目录',
  },
  flags: (parsed, say) =>
    parsed
      .option('--stdin', say({ en: 'read the secret from standard input', zh: '从标准输入读取密钥' }))
      .option(
        '--wipe-unreadable',
        say({ en: 'zero the damaged parts of backups and other copies', zh: '把备份和其他副本中损坏的部分清零' }),
      ),
  async run(call) {
    const { terminal, flags } = call
    const secret = await readSecret(terminal, flags.stdin === true)
    const operations = await import('../../index.ts')
    const report = await operations.scrub(secret, call.args, {
      ...call.options,
      confirm: new Asker(call, lines).confirm,
    })
    await show(call, report, () => lines(report, terminal, { planned: report.dryRun, verbose: flags.verbose === true }))
    return exitCodeOf(report, false) || Number(report.left.length > 0 || leavesAppHome(report, call.options))
  },
})
