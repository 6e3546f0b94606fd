import { Option } from 'commander'
import type { ListedSession, ListOptions, ListReport } from '../../index.ts'
import { clipped } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { byteSize, counted, hostName, onlyInDatabaseLines, shortId, unlistableLines } from '../render/findings.ts'
import { type Column, table } from '../render/table.ts'
import type { Terminal } from '../terminal.ts'

function localTime(time: number | null): string {
  const date = new Date(time ?? Number.NaN)
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
  return Number.isNaN(shifted.getTime()) ? '-' : shifted.toISOString().slice(0, 16).replace('T', ' ')
}

/** The column by which the list is sorted is the last to be dropped. */
function columns(sort: ListOptions['sort']): Column[] {
  return [
    { en: 'SESSION', zh: '会话' },
    { en: 'TITLE', zh: '标题', shortensTo: 20 },
    { en: 'PROJECT', zh: '项目', shortensTo: 10, dropOrder: sort === 'project' ? 5 : 3 },
    { en: 'FORMAT', zh: '格式', dropOrder: 1 },
    { en: 'SIZE', zh: '大小', dropOrder: sort === 'size' ? 5 : 2 },
    { en: 'LAST ACTIVE', zh: '最近活动', dropOrder: 4 },
    { en: 'HEALTH', zh: '状况', shortensTo: 20 },
  ]
}

function row(
  { id, name, depth, title, cwd, format, bytes, lastActivity, health, codes }: ListedSession,
  { say }: Terminal,
): string[] {
  const branch = depth > 0 ? `${'  '.repeat(Math.min(depth, 8) - 1)}- ` : ''
  const project = cwd?.split(/[\\/]/).findLast(Boolean) ?? cwd ?? '-'
  const state = say({ en: health, zh: { ok: '正常', warning: '警告', error: '错误' }[health] })
  const cause = health === 'ok' ? '' : `: ${codes[0]}${codes.length > 1 ? ` +${codes.length - 1}` : ''}`
  return [
    branch + clipped(shortId(id), 48),
    clipped(name === undefined ? (title ?? '-') : `@${name} ${title ?? ''}`.trim(), 32),
    clipped(project, 20),
    `v${format}`,
    byteSize(bytes),
    localTime(lastActivity),
    state + cause,
  ]
}

function lines(report: ListReport, sort: ListOptions['sort'], terminal: Terminal): string[] {
  const { sessions } = report
  const { en, zh } = counted(sessions.length, 'session')
  const host = hostName(report, terminal)
  return [
    ...(sessions.length > 0
      ? table(
          columns(sort),
          sessions.map((session) => row(session, terminal)),
          terminal,
        )
      : []),
    ...onlyInDatabaseLines(report.onlyInDatabase, terminal),
    ...unlistableLines(report.unlistable, terminal),
    terminal.say({ en: `${en} (${host}).`, zh: `${zh}（${host}）。` }),
  ]
}

export const list = command<ListOptions>({
  usage: 'list',
  summary: {
    en: 'List the sessions with their health, children under their parents',
    zh: '列出各会话及其状况，子会话排在其父会话之下',
  },
  examples: ['list', 'list --project shop --health error', 'list --sort size'],
  flags: (parsed, say) =>
    parsed
      .option(
        '--project <text>',
        say({
          en: "only sessions whose project's path has this in it; . is the current folder",
          zh: '只列出项目路径包含此文本的会话；. 表示当前文件夹',
        }),
      )
      .addOption(
        new Option(
          '--health <state>',
          say({ en: 'only sessions in this state', zh: '只列出处于此状况的会话' }),
        ).choices(['ok', 'warning', 'error']),
      )
      .addOption(
        new Option('--sort <key>', say({ en: 'the order', zh: '排序方式' }))
          .choices(['activity', 'size', 'title', 'project', 'health'])
          .default('activity'),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.list(call.options)
    await show(call, report, () => lines(report, call.flags.sort, call.terminal))
    return 0
  },
})
