import type { FileKind, UsageReport } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { clipped, grouped, plural, printable } from '../../text/words.ts'
import { command, show } from '../command.ts'
import { byteSize, shortId } from '../render/findings.ts'
import { FILE_KINDS } from '../render/kinds.ts'
import { table } from '../render/table.ts'
import type { Terminal } from '../terminal.ts'

const MOST_SESSIONS = 10
const SIZE = { en: 'SIZE', zh: '大小' }

function lines({ bytes, kinds, sessions, unlistable }: UsageReport, verbose: boolean, terminal: Terminal): string[] {
  const { say } = terminal
  const shown = verbose ? sessions : sessions.slice(0, MOST_SESSIONS)
  const has = (...wanted: FileKind[]): boolean => kinds.some(({ kind }) => wanted.includes(kind))
  const byKind = table(
    [
      { en: 'KIND', zh: '类别', shortensTo: 30 },
      SIZE,
      { en: 'SHARE', zh: '占比' },
      { en: 'FILES', zh: '文件数', dropOrder: 1 },
    ],
    kinds.map((own) => [
      say(FILE_KINDS[own.kind]),
      byteSize(own.bytes),
      `${Math.round((100 * own.bytes) / (bytes || 1))}%`,
      grouped(own.files),
    ]),
    terminal,
  )
  const bySession = table(
    [
      { en: 'SESSION', zh: '会话' },
      { en: 'TITLE', zh: '标题', shortensTo: 20 },
      SIZE,
      { en: 'LOG', zh: '日志', dropOrder: 2 },
      { en: 'OLDER', zh: '旧版本', dropOrder: 1 },
      { en: 'BACKUPS', zh: '备份', dropOrder: 3 },
    ],
    shown.map(({ id, title, bytes: all, kinds: own }) => {
      const sizeOf = (...wanted: FileKind[]): string => {
        const size = own.reduce((sum, one) => sum + (wanted.includes(one.kind) ? one.bytes : 0), 0)
        return size > 0 ? byteSize(size) : '-'
      }
      return [
        clipped(shortId(id), 48),
        clipped(title ?? '-', 32),
        byteSize(all),
        sizeOf('logs'),
        sizeOf('older-generations'),
        sizeOf('backups', 'quarantine'),
      ]
    }),
    terminal,
  )
  const more = sessions.length - shown.length
  const remarks: (Text | false)[] = [
    more > 0 && {
      en: `--verbose shows the other ${plural(more, 'session')}.`,
      zh: `用 --verbose 可查看其余 ${grouped(more)} 个会话。`,
    },
    ...unlistable.map((folder) => ({ en: `${folder} could not be listed.`, zh: `无法列出 ${folder}。` })),
    { en: `${byteSize(bytes)} in all.`, zh: `共 ${byteSize(bytes)}。` },
    has('older-generations', 'leftovers', 'attachments') && {
      en: '`clean --dry-run` shows what can be freed.',
      zh: '`clean --dry-run` 会显示可以释放多少。',
    },
    has('backups', 'quarantine') && {
      en: '`history --prune <age>` frees backups.',
      zh: '`history --prune <时长>` 可以释放备份。',
    },
  ]
  return [
    ...(kinds.length > 0 ? [...byKind, ''] : []),
    ...(shown.length > 0 ? [...bySession, ''] : []),
    ...remarks.flatMap((remark) => (remark ? printable(say(remark)) : [])),
  ]
}

export const usage = command({
  usage: 'usage',
  summary: { en: 'Show what takes the disk, by kind and by session', zh: '按类别和会话显示磁盘占用' },
  examples: ['usage', 'usage --verbose'],
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.usage(call.options)
    await show(call, report, () => lines(report, call.flags.verbose === true, call.terminal))
    return 0
  },
})
