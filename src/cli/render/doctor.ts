import type { DamageMap, Finding, SessionReport } from '../../index.ts'
import type { DoctorReport } from '../../operations/doctor.ts'
import { plural, printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { byteSize, findingLines, hostName, sessionHeading } from './findings.ts'

const MAP_CELLS = 40

function mapLines({ size, ranges, turnsSalvaged, turnsTruncated }: DamageMap, { colour }: Terminal): string[] {
  const cells = Array.from({ length: MAP_CELLS }, () => '=')
  const cellOf = (offset: number): number =>
    Math.min(MAP_CELLS - 1, Math.floor((offset / Math.max(size, 1)) * MAP_CELLS))
  for (const { start, end } of ranges)
    cells.fill(colour.red(start === end ? '|' : 'X'), cellOf(start), cellOf(Math.max(start, end - 1)) + 1)
  const legend = [
    ranges.some(({ start, end }) => end > start) && 'X damaged',
    ranges.some(({ start, end }) => end === start) && '| events missing',
  ]
  return [
    `  [${cells.join('')}] ${byteSize(size)}, ${legend.filter(Boolean).join(', ')}`,
    `  repair keeps ${plural(turnsSalvaged, 'turn')}; repair --truncate-frames keeps ${turnsTruncated}`,
  ]
}

function verdict({ opens, findings }: SessionReport): string {
  if (findings.some(({ blocks }) => blocks)) return 'does not open'
  if (!opens) return 'does not open while the file named at the top is there'
  if (findings.some(({ dropsRest }) => dropsRest))
    return 'opens, but the host would throw readable events away: do not resume it yet'
  if (findings.some(({ severity }) => severity === 'error')) return 'opens, but cannot be used as it is'
  return findings.some(({ upgrade }) => upgrade) ? 'opens today, but would not survive an upgrade' : 'opens'
}

function sessionLines(session: SessionReport, shown: Finding[], terminal: Terminal): string[] {
  const { format, events, turns, damage } = session
  return [
    sessionHeading(session, terminal),
    `  v${format}, ${plural(events, 'event')}, ${plural(turns, 'turn')}: ${verdict(session)}`,
    ...shown.flatMap((finding) => findingLines(finding, terminal, false)),
    ...(damage ? mapLines(damage, terminal) : []),
    ...[...new Set(shown.flatMap(({ fix }) => fix ?? []))].map((fix) => `  fix: ${terminal.colour.cyan(fix)}`),
    '',
  ]
}

function upgradeLines({ upgrade, hostOrigin }: DoctorReport, { colour }: Terminal): string[] {
  if (!upgrade) return []
  const when =
    hostOrigin === 'guess' ? 'If you have upgraded, or are about to' : 'When you upgrade, with the host stopped'
  return [
    colour.yellow(`${plural(upgrade.sessions, 'session')} would not survive an upgrade of the host.`),
    `${when}: ${colour.cyan(upgrade.fix)}`,
  ]
}

/** A whole home that was copied from another machine has this on every session, so it is told once. */
function isMovedProject({ code, rule }: Finding): boolean {
  return code === 'missing-cwd' && rule === 'moved'
}

export function doctorLines(report: DoctorReport, terminal: Terminal): string[] {
  const { colour } = terminal
  const { sessions, findings } = report
  const own = ({ findings: all }: SessionReport): Finding[] =>
    all.filter((finding) => sessions.length === 1 || !isMovedProject(finding))
  const troubled = sessions.filter((session) => own(session).length > 0)
  const broken = troubled.filter((session) => own(session).some(({ severity }) => severity === 'error')).length
  const moved = new Set(
    sessions.length === 1
      ? []
      : sessions.flatMap((session) => session.findings.filter(isMovedProject).map(({ message }) => message)),
  )
  const aside =
    moved.size > 0
      ? ` ${printable([...moved][0] as string)}${moved.size > 1 ? `. The same holds for ${moved.size - 1} more` : ''}: see relocate.`
      : ''
  const scope = `${plural(sessions.length, 'session')} (${hostName(report)})`
  if (sessions.length === 0 && findings.length === 0)
    return [`No sessions in ${printable(report.home)} (${hostName(report)}).`]
  if (troubled.length === 0 && findings.length === 0)
    return [
      `${colour.green('Healthy')}: ${scope}.${aside}${sessions.length === 1 ? ['', ...(sessions[0]?.remarks ?? [])].join(' ') : ''}`,
    ]

  const upgrade = upgradeLines(report, terminal)
  const leads = report.hostOrigin === 'guess' && upgrade.length > 0
  return [
    ...(findings.length > 0
      ? [colour.bold(printable(report.home)), ...findings.flatMap((finding) => findingLines(finding, terminal)), '']
      : []),
    ...(leads ? [...upgrade, ''] : []),
    ...troubled.flatMap((session) => sessionLines(session, own(session), terminal)),
    `${scope}: ${broken} with errors, ${troubled.length - broken} with warnings only.${aside}`,
    ...(report.fix ? [`To mend them all: ${colour.cyan(report.fix)}`] : []),
    ...(leads && troubled.length < 3 ? [] : upgrade),
  ]
}
