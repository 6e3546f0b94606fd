import { problem } from '../problem.ts'
import { plainly, REFUSED, rule } from '../rule.ts'

const downgrade = rule<{ id: string; format: number; hostFormat: number }>({
  id: 'newer-format/downgrade',
  effect: REFUSED,
  hostError: ({ id, format, hostFormat }) =>
    `session "${id}" uses log format v${format}, but this harness reads only v${hostFormat}: the log was written by a newer harness — upgrade the harness to open it`,
  message: ({ format, hostFormat }) =>
    plainly({
      en: `The log is in format v${format}, which a v${hostFormat} host does not read`,
      zh: `该日志的格式是 v${format}，v${hostFormat} 宿主无法读取`,
    }),
})

export const newerFormat = problem({
  code: 'newer-format',
  title: { en: 'The log is newer than its reader', zh: '日志格式太新，当前程序无法读取' },
  cause: {
    en: 'A newer host wrote or migrated the session, and the host was then downgraded; or the format is newer than this tool.',
    zh: '较新的宿主写入或迁移了该会话，之后宿主被降级；或者该格式比本工具更新。',
  },
  cost: {
    en: 'The older host does not list the session, or shows it as it was before the upgrade.',
    zh: '旧版宿主不会列出该会话，或只显示它升级前的样子。',
  },
  remedy: {
    en: 'Upgrade the host, or name the one you use with `--host`. Nothing is written to such a log.',
    zh: '请升级宿主，或用 `--host` 指明你使用的宿主。本工具不会写入这样的日志。',
  },
  hostErrors: [/uses log format v\d+, but this harness reads only/],
  inspect({ host, format, header }, report) {
    if (format <= host.format) return
    report(downgrade, { id: String(header?.id), format, hostFormat: host.format })
  },
})
