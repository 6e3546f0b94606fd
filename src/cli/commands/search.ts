import { groupBy } from '../../group-by.ts'
import type { Match, SearchOptions, SearchReport } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { grouped, plural, printable } from '../../text/words.ts'
import { command, show, wholeNumber } from '../command.ts'
import {
  counted,
  inTurns,
  onlyInDatabaseLines,
  sessionHeading,
  shortId,
  some,
  unlistableLines,
} from '../render/findings.ts'
import type { Terminal } from '../terminal.ts'

const MOST_SESSIONS = 20
const MOST_EACH = 3
const ROLES: Record<Match['role'], Text> = {
  user: { en: 'you', zh: '用户' },
  assistant: { en: 'assistant', zh: '助手' },
  queued: { en: 'queued prompt', zh: '排队中的提问' },
  title: { en: 'title', zh: '标题' },
  tool: { en: 'tool', zh: '工具' },
  context: { en: 'context', zh: '上下文' },
}

function matchLine(
  { turn, seq, role, excerpt }: Match,
  verbose: boolean,
  { say, colour, width, wrapper }: Terminal,
): string {
  const place = [
    ...(turn === null ? [] : [say(inTurns([turn]))]),
    ...(verbose ? [say({ en: `seq ${seq}`, zh: `序号 ${seq}` })] : []),
    say(ROLES[role]),
  ]
  const line = `  ${colour.dim(place.join(say({ en: ', ', zh: '，' })))}  ${printable(excerpt)}`
  return width === undefined ? line : wrapper.wrap(line, width, true)
}

function lines(
  { matches, total, searched, incomplete, unlistable, stale = [], onlyInDatabase }: SearchReport,
  verbose: boolean,
  terminal: Terminal,
): string[] {
  const { say } = terminal
  const bySession = [...groupBy(matches, ({ session }) => session)]
  const shown = verbose
    ? bySession
    : bySession.slice(0, MOST_SESSIONS).map(([id, own]): [string, Match[]] => [id, own.slice(0, MOST_EACH)])
  const left = total - shown.reduce((sum, [, own]) => sum + own.length, 0)
  const flag = [
    ...(left > total - matches.length ? ['--verbose'] : []),
    ...(total > matches.length ? ['--limit'] : []),
  ].join(' ')
  const among = counted(searched, 'session')
  const staleIds = some(stale.map(shortId), 5)
  const staleLogs = {
    en: `Only a stale log was searched for ${staleIds.en}: later turns are in the host's SQLite database.`,
    zh: `对于 ${staleIds.zh}，只搜索了过时的日志：此后的轮次在宿主的 SQLite 数据库中。`,
  }
  return [
    ...shown.flatMap(([id, own]) => [
      sessionHeading({ id, title: own[0]?.title ?? undefined }, terminal),
      ...own.map((match) => matchLine(match, verbose, terminal)),
      '',
    ]),
    ...(stale.length > 0 ? [printable(say(staleLogs))] : []),
    ...onlyInDatabaseLines(onlyInDatabase, terminal),
    ...unlistableLines(unlistable, terminal),
    ...incomplete.map(({ session, reason }) =>
      printable(
        reason === undefined
          ? say({ en: `Part of ${session} could not be read.`, zh: `${session} 有一部分无法读取。` })
          : say({ en: `${session} could not be searched: ${reason}`, zh: `无法搜索 ${session}：${reason}` }),
      ),
    ),
    say({
      en: `${plural(total, 'match', 'matches')} in the ${among.en} searched.${left > 0 ? ` ${flag} shows the other ${grouped(left)}.` : ''}`,
      zh: `已搜索 ${among.zh}，找到 ${grouped(total)} 处。${left > 0 ? `用 ${flag} 可查看其余 ${grouped(left)} 处。` : ''}`,
    }),
  ]
}

export const search = command<SearchOptions>({
  usage: 'search <text>',
  summary: {
    en: 'Find a phrase in every session, damaged ones too',
    zh: '在所有会话中查找一段文字，损坏的会话也包括在内',
  },
  details: {
    en: 'It looks in prompts, replies and titles, and ignores letter case. The latest sessions come first.',
    zh: '在提问、回复和标题中查找，不区分大小写。最近的会话排在前面。',
  },
  examples: ['search "cart total"', 'search ECONNRESET --tools', "search --regex 'INV-[0-9]+'"],
  flags: (parsed, say) =>
    parsed
      .option(
        '--regex',
        say({ en: 'the text is a JavaScript regular expression', zh: '把文本当作 JavaScript 正则表达式' }),
      )
      .option(
        '--tools',
        say({
          en: 'look in tool calls, their output and injected context too',
          zh: '同时查找工具调用、工具输出和注入的上下文',
        }),
      )
      .option(
        '--limit <n>',
        say({ en: 'the most matches (default: 10000)', zh: '最多返回多少处（默认：10000）' }),
        wholeNumber,
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.search(call.args[0] as string, call.options)
    await show(call, report, () => lines(report, call.flags.verbose === true, call.terminal))
    return 0
  },
})
