import { isBeyondTable, releasesAfter } from '../../home/host.ts'
import { brief, dict } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import type { Access } from '../../log/replay/facts.ts'
import type { Row } from '../../log/rows.ts'
import { HOST_TYPES, inHostNamespace, LATE_V0_TYPES, namespaceOf } from '../../log/vocabulary.ts'
import { drop, type Edit, insert, patch } from '../../plan/edits.ts'
import { accessEvents, safeAccess, width } from '../../plan/permissions.ts'
import { listedIn, USUAL_RELEASE } from '../../releases.ts'
import { type Check, COSTS, onEach, problem } from '../problem.ts'
import type { Report } from '../rule.ts'
import {
  maybeDowngraded,
  maybeNewer,
  newerThanHost,
  oldSpelling,
  pluginType,
  retiredType,
  sandboxNarrowed,
} from '../support/unknown-type-rules.ts'
import { givesUp, isGivenUp } from '../support/way-back.ts'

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
  if (format === 4 && !retired && isBeyondTable(host)) {
    report(maybeNewer, { type })
    return
  }
  // Migration from v0 to v2 refuses an unknown type even when it is marked, and the v0 host refuses two old ones always.
  const mustGo =
    format <= 2 && (ignorable || host.format > format || type === 'mode/set' || type === 'request/header-delta')
  const isHard = type.startsWith('tool/code-dispatch')
  const hostError =
    isHard && format === 4
      ? `format v4 rejects retired event type ${type}`
      : host.format > format || ignorable
        ? migrationRefusal(type, seq, format)
        : refusal(type, seq, check)
  const narrowed = accessWithout(event, check)
  const mend = (): Edit[] => [
    mustGo ? drop(row) : patch(row, ['ignorable'], true),
    ...(narrowed ? [insert(row + 1, ...accessEvents(narrowed))] : []),
  ]
  const turn = check.replay.turns.turn.label
  const note = narrowed && sandboxNarrowed({ type, seq, turn, sandbox: String(narrowed.sandbox) })
  const isSkipped = ignorable && !/^(mode\/set|request\/header-delta)$/.test(type)
  const refused = { type, isSkipped, isHard, hostError }
  if (retired) report(retiredType, { ...refused, format }, { plugin, mend, note })
  else report(pluginType, { ...refused, plugin }, { plugin, mend, note })
}

export const unknownEvent = problem({
  code: 'unknown-event',
  title: { en: 'An event type that the host does not know', zh: '日志中有宿主不认识的事件' },
  cause: {
    en: 'A plugin wrote an event of its own without marking it `ignorable`, or a newer host wrote it before a downgrade.',
    zh: '插件写入了自己的事件却没有标记为 `ignorable`，或者该事件是降级之前由较新的宿主写入的。',
  },
  cost: COSTS.refused,
  remedy: {
    en: '`repair` marks the event `ignorable`. Where migration refuses even that, it drops the event.',
    zh: '`repair` 会把该事件标记为 `ignorable`。如果这样迁移仍会拒绝，则删除该事件。',
  },
  forAuthor: {
    en: "Do not pass a type of your own to `session.append`, which cannot mark an event `ignorable`. Keep that data in the plugin's own storage.",
    zh: '不要把自定义类型传给 `session.append`，它无法把事件标记为 `ignorable`。请把这些数据保存在插件自己的存储中。',
  },
  hostErrors: [
    /unknown to this harness|contains unknown (historical |required )?event type|cannot safely transform unclassified event/,
    /unsupported legacy \S+ event|rejects retired event type/,
  ],
  stage: 'types',
  watch(check, report) {
    const { host, format, replay } = check
    const inDoubt = format === 0 && host.format === 0 && host.origin === 'guess'
    const newer = format === host.format ? releasesAfter(host).filter((release) => release.format === format) : []
    const tooNew = listedIn('eventTypes', newer)
    return {
      reads: true,
      event(event, row) {
        if (!replay.isKnown) unknown(event, row, check, report)
        else if (row.event.type.startsWith('compact/') && event.ignorable !== true) {
          const mend = (): Edit[] => [patch(row.row, ['type'], event.type)]
          report(oldSpelling, { type: row.event.type, hostError: refusal(row.event.type, row.seq, check) }, { mend })
        }
      },
      on: onEach(inDoubt ? LATE_V0_TYPES : tooNew, ({ type, ignorable }, { row, seq }) => {
        if (ignorable === true) return
        if (inDoubt) {
          report(maybeDowngraded, { type })
          return
        }
        const older = newer.map(({ olderTypes }) => olderTypes?.[type]).find(Boolean)
        report(
          newerThanHost,
          { type, release: host.release ?? USUAL_RELEASE, hostError: refusal(type, seq, check) },
          {
            mend: () => [older ? patch(row, ['type'], older) : patch(row, ['ignorable'], true)],
            note: isGivenUp(type) ? givesUp({ what: type }) : undefined,
          },
        )
      }),
    }
  },
})
