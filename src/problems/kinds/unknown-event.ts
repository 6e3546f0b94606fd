import { type Host, isBefore } from '../../home/host.ts'
import { brief } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import type { Row } from '../../log/rows.ts'
import { HOST_TYPES, inHostNamespace, LATE_V0_TYPES, LATE_V4_TYPES, namespaceOf } from '../../log/vocabulary.ts'
import { drop, type Edit, patch } from '../../plan/edits.ts'
import { type Check, onEach, problem, type Report } from '../problem.ts'

/** The newest release whose event types we know. */
const LAST_KNOWN_RELEASE = '0.2.2'

function mayBeNewerThanUs(host: Host): boolean {
  return host.format === 4 && !isBefore(host, LAST_KNOWN_RELEASE)
}

function refusal(type: string, seq: number, { replay }: Check): string {
  return `session "${replay.header.id}" contains event type "${type}" (seq ${seq}) unknown to this harness and not marked ignorable; refusing to interpret the log — it was likely written by a newer harness`
}

function migrationRefusal(type: string, seq: number, format: number): string {
  if (format === 2) return `format v2 to v3 cannot safely transform unclassified event ${type}`
  const kind = format === 0 ? 'unknown historical event' : 'unknown event'
  return `format v${format} contains ${kind} type "${type}" at seq ${seq}`
}

function unknown(event: LogEvent, { row, seq }: Row, check: Check, report: Report): void {
  const { host, format } = check
  const type = brief(event.type)
  const ignorable = event.ignorable === true
  if (ignorable && format >= 3) return
  const retired = HOST_TYPES.has(event.type)
  const plugin = retired ? undefined : brief(namespaceOf(event.type))
  const message = retired
    ? `${type} is not an event type of format v${format}`
    : `The host does not know the event type ${type}, which a plugin wrote`
  if (format === 4 && !retired && inHostNamespace(event.type) && mayBeNewerThanUs(host)) {
    const doubt = `The event type ${type} may come from a host newer than this tool. Name your release with --host to be sure`
    report({ rule: 'maybe-newer', effect: 'warning', message: doubt })
    return
  }
  // Migration from v0 to v2 refuses an unknown type even when it is marked, and the v0 host refuses two old ones always.
  const mustGo =
    format <= 2 && (ignorable || host.format > format || type === 'mode/set' || type === 'request/header-delta')
  const fault = { message, plugin, reader: type.startsWith('tool/code-dispatch') ? ('hard' as const) : undefined }
  const hostError = host.format > format || ignorable ? migrationRefusal(type, seq, format) : refusal(type, seq, check)
  const mend = (): Edit[] => [mustGo ? drop(row) : patch(row, ['ignorable'], true)]
  const since = ignorable && !/^(mode\/set|request\/header-delta)$/.test(type) ? check.strict : 0
  report({ ...fault, rule: retired ? 'retired' : 'plugin', hostError, since, mend })
}

export const unknownEvent = problem({
  code: 'unknown-event',
  title: 'An event type that the host does not know',
  cause:
    'A plugin wrote an event of its own without marking it `ignorable`, or a newer host wrote it before a downgrade.',
  cost: 'The host refuses the session.',
  remedy: '`repair` marks the event `ignorable`. Where migration refuses even that, it drops the event.',
  hostErrors: [
    /unknown to this harness|contains unknown (historical |required )?event type|cannot safely transform unclassified event/,
    /unsupported legacy \S+ event|rejects retired event type/,
  ],
  phase: 'types',
  watch(check, report) {
    const { host, format, replay } = check
    const inDoubt = format === 0 && host.format === 0 && host.origin === 'guess'
    const tooNew =
      format !== host.format
        ? []
        : format === 0 && isBefore(host, '0.1.2')
          ? LATE_V0_TYPES
          : format === 4 && isBefore(host, '0.2.1')
            ? LATE_V4_TYPES
            : []
    return {
      reads: true,
      event(event, row) {
        if (!replay.isKnown) unknown(event, row, check, report)
        else if (row.event.type.startsWith('compact/') && event.ignorable !== true) {
          const mend = (): Edit[] => [patch(row.row, ['type'], event.type)]
          report({
            rule: 'old-spelling',
            message: `${row.event.type} is an old spelling`,
            hostError: refusal(row.event.type, row.seq, check),
            until: 0,
            mend,
          })
        }
      },
      on: onEach(inDoubt ? LATE_V0_TYPES : tooNew, ({ type, ignorable }, { row, seq }) => {
        if (ignorable === true) return
        if (inDoubt) {
          const doubt = `Releases up to 0.1.1 refuse ${type}. If you have gone back to one, name it with --host`
          report({ rule: 'maybe-downgraded', effect: 'warning', message: doubt })
          return
        }
        const message = `${type} was written by a newer release than ${host.release}`
        report({
          rule: 'newer',
          message,
          hostError: refusal(type, seq, check),
          mend: () => [patch(row, ['ignorable'], true)],
        })
      }),
    }
  },
})
