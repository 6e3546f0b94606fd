import type { Host } from '../../home/host.ts'
import type { Generation, SessionEntry } from '../../home/sessions.ts'
import type { Text } from '../../text/text.ts'
import { problem, type Summary, type Surroundings } from '../problem.ts'
import { plainly, REFUSED, type Report, rule } from '../rule.ts'

export const GO_BACK = ['repair', '--older-generation']

interface TooNew {
  id: string
  format: number
  hostFormat: number
  /** The home shows that this host is really in use, and was not just named with `--host`. */
  isInUse?: boolean
}

/** The same for every session, so that a home's report says it once. */
function wordsFor({ format, hostFormat, isInUse }: TooNew): Text {
  return isInUse
    ? {
        en: `The host was downgraded to v${hostFormat}, and does not read what a newer one wrote. Upgrade again to keep everything. Only a session from before the upgrade can go back to its older log, without the turns since`,
        zh: `宿主已降级为 v${hostFormat}，无法读取较新宿主写入的内容。再次升级可保留全部内容。只有升级前就存在的会话才能退回旧日志，且不含此后的轮次`,
      }
    : {
        en: `The log is in format v${format}, which a v${hostFormat} host does not read`,
        zh: `该日志的格式是 v${format}，v${hostFormat} 宿主无法读取`,
      }
}

const downgrade = rule<TooNew>({
  id: 'newer-format/downgrade',
  effect: REFUSED,
  hostError: ({ id, format, hostFormat }) =>
    `session "${id}" uses log format v${format}, but this harness reads only v${hostFormat}: the log was written by a newer harness — upgrade the harness to open it`,
  message: (args) => plainly(wordsFor(args)),
})

/** The newest of a session's earlier logs that this host reads. */
export function generationFor(host: Host, { others }: SessionEntry): Generation | undefined {
  return others.find(({ format = 0 }) => format <= host.format)
}

export function reportTooNew(
  { host, entry, format, header }: Surroundings & Pick<Summary, 'format'> & Partial<Summary>,
  report: Report,
): void {
  if (format <= host.format) return
  const hasOlder = generationFor(host, entry) !== undefined
  const isInUse = host.origin !== 'flag' && host.origin !== 'guess'
  const args = { id: header?.id ?? entry.id, format, hostFormat: host.format, isInUse }
  report(downgrade, args, { fix: hasOlder ? GO_BACK : undefined })
}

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
    en: 'Upgrade the host again, or name the one you use with `--host`. To stay on the older host, `repair --older-generation` takes every migrated session back to its log from before the upgrade; the later turns go to the backup.',
    zh: '请再次升级宿主，或用 `--host` 指明你使用的宿主。如果要继续使用旧版宿主，`repair --older-generation` 会把所有已迁移的会话退回升级前的日志，此后的轮次移入备份。',
  },
  needsDiagnosis: true,
  pageAdvice: {
    en: 'A newer release of the host wrote this session. Update the host to open it.',
    zh: '此会话由更新版本的宿主写入。请升级宿主后再打开。',
  },
  isSoundForNewerHost: true,
  hostErrors: [/uses log format v\d+, but this harness reads only/],
  needsChoice: true,
  inspect: reportTooNew,
})
