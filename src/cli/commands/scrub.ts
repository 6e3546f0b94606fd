import { failure } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import type { ScrubOptions, ScrubReport, WriteReport } from '../../index.ts'
import { grouped, plural, printable } from '../../text/words.ts'
import { Asker } from '../asker.ts'
import { type Call, command, show } from '../command.ts'
import { shortId, some } from '../render/findings.ts'
import { FILE_KINDS } from '../render/kinds.ts'
import { otherHomeLines } from '../render/other-homes.ts'
import type { View } from '../render/outcomes.ts'
import { endingLines, exitCodeOf } from '../render/outcomes.ts'
import { readSecret } from '../secret-prompt.ts'
import type { Terminal } from '../terminal.ts'
import { choose, findLines, headingOf } from './scrub-find.ts'

const NOT_SCRUBBED = {
  en: 'Your other homes were not read, and may still hold the secret. Scrub each:',
  zh: '你的其他主目录本次没有读取，其中可能仍含有密钥。请逐一清理尚未清理的：',
}

const NOT_SEARCHED = { en: 'Your other homes were not searched:', zh: '你的其他主目录本次没有查找：' }
const NONE_CHOSEN = { en: 'You chose none, so nothing was changed.', zh: '你没有选择任何一项，因此未做任何更改。' }
const ONLY_LISTED = {
  en: 'Nothing was changed. Run this in a terminal to choose which to remove.',
  zh: '未做任何更改。请在终端中运行此命令，以选择要删除哪些。',
}

/** A desktop app keeps its home whatever `DSH_HOME` says, so only `--home` shows that the user means this one alone. */
function leavesAppHome({ otherHomes = [] }: Pick<ScrubReport, 'otherHomes'>, { home }: ScrubOptions): boolean {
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
    const line = say({
      en: `  ${FILE_KINDS[kind].en}: ${plural(times, 'place')} in ${plural(files.length, 'file')}${whose ? ` (${whose.en})` : ''}`,
      zh: `  ${FILE_KINDS[kind].zh}：${grouped(files.length)} 个文件中的 ${grouped(times)} 处${whose ? `（${whose.zh}）` : ''}`,
    })
    return [printable(line), ...(verbose ? files.map((file) => printable(`    ${file.path}`)) : [])]
  })
  const stays = Array.from(groupBy(left, ({ message }) => message)).flatMap(([message, files]) => [
    printable(`  ${message}`),
    ...files.map((file) => printable(`    ${file.path}`)),
  ])
  return [
    ...(cleaned.length > 0 ? [say({ en: `${done.en}:`, zh: `${done.zh}：` }), ...found] : [say(nowhere)]),
    ...(left.length > 0 ? ['', colour.red(say({ en: 'Not cleaned:', zh: '未能清理：' })), ...stays] : []),
    '',
    ...report.notes.map(printable),
    ...(cleaned.length > 0 ? endingLines(report, planned, terminal) : []),
    ...otherHomeLines(report, NOT_SCRUBBED, terminal),
  ]
}

type Flags = ScrubOptions & { stdin?: boolean; find?: boolean }

/** `heading` stands above the plan. */
async function remove(call: Call<Flags>, secrets: string | string[], heading: string[] = []): Promise<number> {
  const { terminal, flags } = call
  const render: typeof lines = (report, _, view) => [...(view.planned ? heading : []), ...lines(report, terminal, view)]
  const operations = await import('../../index.ts')
  const report = await operations.scrub(secrets, call.args, {
    ...call.options,
    confirm: new Asker(call, render).confirm,
  })
  await show(call, report, () => render(report, terminal, { planned: report.dryRun, verbose: flags.verbose === true }))
  return exitCodeOf(report, false) || Number(report.left.length > 0 || leavesAppHome(report, call.options))
}

/** Only a person can tell a secret from a false alarm, so `--yes` answers the last question but chooses nothing. */
async function findAndRemove(call: Call<Flags>): Promise<number> {
  const { terminal, flags } = call
  const { say } = terminal
  const operations = await import('../../index.ts')
  const report = await operations.findSecrets(call.args, call.options)
  const { finds } = report
  await show(call, report, () => findLines(report, flags.verbose === true, terminal))
  const canAsk = terminal.isInteractive && terminal.io.stdout.isTTY && !terminal.outputFailure && !flags.json
  const chosen = canAsk && finds.length > 0 ? await choose(report, terminal) : []
  const isLeft = chosen.length < finds.length || report.hasMore || report.unread.length > 0
  if (chosen.length > 0) {
    const heading = ['', say({ en: 'You chose:', zh: '你选择了：' }), ...chosen.map((find) => headingOf(find, report))]
    const secrets = chosen.map((find) => find.reveal())
    return (await remove(call, secrets, heading)) || Number(isLeft)
  }
  if (!flags.json)
    await terminal.lines([
      ...(finds.length > 0 ? [say(canAsk ? NONE_CHOSEN : ONLY_LISTED)] : []),
      ...otherHomeLines(report, NOT_SEARCHED, terminal),
    ])
  return Number(isLeft || leavesAppHome(report, call.options))
}

export const scrub = command<Flags>({
  usage: 'scrub [session...]',
  summary: {
    en: 'Remove a secret from every copy in the home and its backup. No undo',
    zh: '从主目录及其备份的所有副本中删除一个密钥，无法撤销',
  },
  details: {
    en: 'It asks for the secret without showing it, and puts asterisks in its place: in logs, older generations, caches, saved tool output and backups. Revoke the key all the same. With --find it lists likely secrets, masked, and on a terminal you choose which to remove.',
    zh: '会提示输入密钥（不显示），并在日志、较旧的日志版本、缓存、转存的工具输出和备份中把它换成星号。即便如此，也请吊销该密钥。加上 --find 会列出疑似密钥（已遮盖），在终端中可以选择删除哪些。',
  },
  examples: ['scrub', 'scrub --find', 'scrub --stdin --yes < key.txt'],
  writes: true,
  asks: true,
  fails: {
    en: 'something could not be read or cleaned, a likely secret is left, or with no --home a desktop app has another home',
    zh: '有内容无法读取或清理，仍有疑似密钥未删除，或未指定 --home 而桌面应用另有主目录',
  },
  flags: (parsed, say) =>
    parsed
      .option('--find', say({ en: 'look for likely secrets, and offer each', zh: '查找疑似密钥，供你选择删除' }))
      .option('--stdin', say({ en: 'read the secret from standard input', zh: '从标准输入读取密钥' }))
      .option(
        '--wipe-unreadable',
        say({ en: 'zero the damaged parts of backups and other copies', zh: '把备份和其他副本中损坏的部分清零' }),
      ),
  async run(call) {
    const { terminal, flags } = call
    if (!flags.find) return remove(call, await readSecret(terminal, flags.stdin === true))
    if (flags.stdin)
      throw failure('usage', {
        en: '--find looks for the secrets itself, so it takes no --stdin.',
        zh: '--find 会自行查找密钥，不能与 --stdin 同时使用。',
      })
    return findAndRemove(call)
  },
})
