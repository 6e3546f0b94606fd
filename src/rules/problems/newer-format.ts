import { problem } from '../problem.ts'

export const newerFormat = problem({
  code: 'newer-format',
  title: 'The log is newer than its reader',
  cause:
    'A newer host wrote or migrated the session, and the host was then downgraded; or the format is newer than this tool.',
  cost: 'The older host does not list the session, or shows it as it was before the upgrade.',
  remedy: 'Upgrade the host, or name the one you use with `--host`. Nothing is written to such a log.',
  hostErrors: [/uses log format v\d+, but this harness reads only/],
  inspect({ host, format, header }, report) {
    if (format <= host.format) return
    report({
      rule: 'downgrade',
      message: `The log is in format v${format}, which a v${host.format} host does not read`,
      hostError: `session "${header?.id}" uses log format v${format}, but this harness reads only v${host.format}: the log was written by a newer harness — upgrade the harness to open it`,
    })
  },
})
