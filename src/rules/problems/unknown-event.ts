import { type Host, isBefore } from '../../home/host.ts'
import { brief, dict } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import type { Access } from '../../log/replay/facts.ts'
import type { Row } from '../../log/rows.ts'
import { HOST_TYPES, inHostNamespace, LATE_V0_TYPES, LATE_V4_TYPES, namespaceOf } from '../../log/vocabulary.ts'
import { drop, type Edit, insert, patch } from '../../plan/edits.ts'
import { accessEvents, safeAccess, width } from '../../plan/permissions.ts'
import { type Check, onEach, problem } from '../problem.ts'
import type { Report } from '../rule.ts'

/** The first release whose event types we do not know. */
const FIRST_UNKNOWN_RELEASE = '0.2.2'

function mayBeNewerThanUs(host: Host): boolean {
  return host.release !== undefined && !isBefore(host, FIRST_UNKNOWN_RELEASE)
}

function refusal(type: string, seq: number, { replay }: Check): string {
  return `session "${replay.header.id}" contains event type "${type}" (seq ${seq}) unknown to this harness and not marked ignorable; refusing to interpret the log — it was likely written by a newer harness`
}

function migrationRefusal(type: string, seq: number, format: number): string {
  if (format === 2) return `format v2 to v3 cannot safely transform unclassified event ${type}`
  const kind = format === 0 ? 'unknown historical event' : 'unknown event'
  return `format v${format} contains ${kind} type "${type}" at seq ${seq}`
}

/** An event about permissions that the host will skip may have taken access away. That must not come back. */
function accessWithout({ type, data }: LogEvent, { replay, home }: Check): Access | undefined {
  if (!/^(sandbox|permission)\//.test(type)) return undefined
  const { access } = replay.facts
  const safe = safeAccess(home.config.catalog, replay.header.isChild)
  const { mode, preset } = dict(data)
  const meant =
    mode === 'read-only' || preset === 'read-only' ? { ...safe, preset: 'read-only', sandbox: 'read-only' } : safe
  return meant.sandbox !== (access.sandbox ?? safe.sandbox) && width(meant) < width(access) ? meant : undefined
}

function unknown(event: LogEvent, { row, seq }: Row, check: Check, report: Report): void {
  const { host, format } = check
  const type = brief(event.type)
  const ignorable = event.ignorable === true
  if (ignorable && format >= 3) return
  const retired = HOST_TYPES.has(event.type)
  const isHosts = inHostNamespace(event.type)
  const plugin = isHosts ? undefined : brief(namespaceOf(event.type))
  const message = retired
    ? `${type} is not an event type of format v${format}`
    : `The host does not know the event type ${type}, which a plugin ${isHosts ? 'or a newer host ' : ''}wrote`
  if (format === 4 && !retired && isHosts && mayBeNewerThanUs(host)) {
    const doubt = `The event type ${type} is new to this tool, and release ${host.release} may know it`
    report({ rule: 'maybe-newer', effect: 'warning', message: doubt })
    return
  }
  // Migration from v0 to v2 refuses an unknown type even when it is marked, and the v0 host refuses two old ones always.
  const mustGo =
    format <= 2 && (ignorable || host.format > format || type === 'mode/set' || type === 'request/header-delta')
  const fault = { message, plugin, reader: type.startsWith('tool/code-dispatch') ? ('hard' as const) : undefined }
  const hostError =
    fault.reader && format === 4
      ? `format v4 rejects retired event type ${type}`
      : host.format > format || ignorable
        ? migrationRefusal(type, seq, format)
        : refusal(type, seq, check)
  const narrowed = accessWithout(event, check)
  const mend = (): Edit[] => [
    mustGo ? drop(row) : patch(row, ['ignorable'], true),
    ...(narrowed ? [insert(row + 1, ...accessEvents(narrowed))] : []),
  ]
  const note =
    narrowed && `${type} at seq ${seq} may have limited access, so from there the sandbox is ${narrowed.sandbox}.`
  const since = ignorable && !/^(mode\/set|request\/header-delta)$/.test(type) ? check.strict : 0
  report({ ...fault, rule: retired ? 'retired' : 'plugin', hostError, since, mend, note })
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
