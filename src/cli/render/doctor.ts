import type { DamageMap, DoctorReport, Finding, SessionReport } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { plural, printable } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { byIdOf, causeLines } from './causes.ts'
import {
  byteSize,
  counted,
  findingLines,
  fixLine,
  hostName,
  nameOf,
  plainFindingLines,
  sessionHeading,
} from './findings.ts'
import { lossLines } from './losses.ts'

const MAP_CELLS = 40
/** The problems that take events away. A session's losses are listed under the first of these that it has. */
const LOSING: readonly string[] = ['unreadable-file', 'frame-damage', 'bad-row', 'seq-gap', 'stale-cache']
const MOST_LOSERS = 3

function mapLine({ size, ranges }: DamageMap, { colour, say }: Terminal): string {
  const cells = Array.from({ length: MAP_CELLS }, () => '=')
  const cellOf = (offset: number): number =>
    Math.min(MAP_CELLS - 1, Math.floor((offset / Math.max(size, 1)) * MAP_CELLS))
  for (const { start, end } of ranges)
    cells.fill(colour.red(start === end ? '|' : 'X'), cellOf(start), cellOf(Math.max(start, end - 1)) + 1)
  const legend = [
    ...(ranges.some(({ start, end }) => end > start) ? [say({ en: 'X damaged', zh: 'X 已损坏' })] : []),
    ...(ranges.some(({ start, end }) => end === start) ? [say({ en: '| events missing', zh: '| 缺少事件' })] : []),
  ]
  return `  [${cells.join('')}] ${[byteSize(size), ...legend].join(say({ en: ', ', zh: '，' }))}`
}

function keptLine({ turnsSalvaged, turnsTruncated }: DamageMap, { say }: Terminal): string {
  return say({
    en: `  repair keeps ${plural(turnsSalvaged, 'turn')}; repair --truncate-frames keeps ${turnsTruncated}`,
    zh: `  repair 可保留 ${turnsSalvaged} 轮；repair --truncate-frames 可保留 ${turnsTruncated} 轮`,
  })
}

function verdict({ opens, findings, losses }: SessionReport): Text {
  if (findings.some(({ blocks }) => blocks)) return { en: 'does not open', zh: '无法打开' }
  if (findings.some(({ rule }) => rule === 'unexamined')) return { en: 'could not be examined', zh: '无法检查' }
  if (!opens)
    return { en: 'does not open while the file named at the top is there', zh: '只要上面提到的文件还在，就无法打开' }
  if (findings.some(({ dropsRest }) => dropsRest))
    return {
      en: 'opens, but the host would throw readable events away: do not resume it yet',
      zh: '能打开，但宿主会丢弃仍可读的内容：请先不要继续这个会话',
    }
  if (findings.some(({ severity }) => severity === 'error'))
    return { en: 'opens, but cannot be used as it is', zh: '能打开，但目前无法正常使用' }
  if (findings.some(({ upgrade }) => upgrade))
    return { en: 'opens today, but would not survive an upgrade', zh: '目前能打开，但升级宿主后将无法使用' }
  return losses ? { en: 'opens, without its end', zh: '能打开，但缺少结尾' } : { en: 'opens', zh: '能打开' }
}

function sessionLines(session: SessionReport, terminal: Terminal, verbose: boolean): string[] {
  const { say } = terminal
  const { format, events, turns, damage, findings, losses = [], remarks = [] } = session
  const sizes = [...(verbose ? [`v${format}`, say(counted(events, 'event'))] : []), say(counted(turns, 'turn'))]
  return [
    sessionHeading(session, terminal),
    ...(session.opens === null
      ? []
      : [
          say({
            en: `  ${sizes.join(', ')}: ${verdict(session).en}`,
            zh: `  ${sizes.join('，')}：${verdict(session).zh}`,
          }),
        ]),
    ...(verbose
      ? findings.flatMap((finding) => findingLines(finding, terminal, false))
      : plainFindingLines(findings, terminal)),
    ...lossLines(losses, terminal, verbose ? losses.length : undefined).map((line) => `  ${line}`),
    ...(damage && verbose ? [mapLine(damage, terminal)] : []),
    ...(damage && (verbose || damage.turnsSalvaged > damage.turnsTruncated) ? [keptLine(damage, terminal)] : []),
    ...remarks.map((remark) => `  ${printable(remark)}`),
    ...[...new Set(findings.flatMap(({ fix }) => fix ?? []))].map((fix) => `  ${fixLine(fix, terminal)}`),
    '',
  ]
}

function mayHaveUpgraded({ hostOrigin, hostMayBeStale }: DoctorReport): boolean {
  return hostOrigin === 'guess' || hostMayBeStale === true
}

function upgradeLines(report: DoctorReport, { colour, say }: Terminal): string[] {
  const { upgrade } = report
  if (!upgrade) return []
  const when = mayHaveUpgraded(report)
    ? { en: 'If you have upgraded, or are about to: ', zh: '如果你已经升级或即将升级：' }
    : { en: 'When you upgrade, with the host stopped: ', zh: '升级时，先停止宿主再运行：' }
  const { en, zh } = counted(upgrade.sessions, 'session')
  return [
    colour.yellow(
      say({ en: `${en} would not survive an upgrade of the host.`, zh: `升级宿主后，有 ${zh}将无法使用。` }),
    ),
    say(when) + colour.cyan(upgrade.fix),
  ]
}

function byCause({ causes, sessions }: DoctorReport, terminal: Terminal): string[] {
  const byId = byIdOf(sessions)
  const untold = new Set(sessions.filter(({ losses }) => losses))
  return causes.flatMap((cause) => {
    const losers = LOSING.includes(cause.code)
      ? cause.sessions.flatMap((id) => byId.get(id) ?? []).filter((session) => untold.delete(session))
      : []
    const details = losers.slice(0, MOST_LOSERS).flatMap((session) => {
      const name = cause.sessions.length > 1 ? nameOf(session, terminal) + terminal.say({ en: ': ', zh: '：' }) : ''
      return lossLines(session.losses ?? [], terminal, 2).map((line) => name + line)
    })
    return [...causeLines(cause, byId, terminal, details), '']
  })
}

function bySession(report: DoctorReport, terminal: Terminal, verbose: boolean): string[] {
  const { findings, home, sessions } = report
  const own = findings.flatMap((finding) =>
    verbose
      ? findingLines(finding, terminal)
      : [...plainFindingLines([finding], terminal), ...(finding.fix ? [`  ${fixLine(finding.fix, terminal)}`] : [])],
  )
  return [
    ...(own.length > 0 ? [terminal.colour.bold(printable(home)), ...own, ''] : []),
    ...sessions.flatMap((session) => sessionLines(session, terminal, verbose)),
  ]
}

/** A whole home that was copied from another machine has this on every session, so it is told once. */
function isMovedProject({ code, rule }: Finding): boolean {
  return code === 'missing-cwd' && rule === 'moved'
}

function healthyLine({ sessions }: DoctorReport, scope: string, { colour, say }: Terminal): string {
  const remarks = sessions.length === 1 ? (sessions[0]?.remarks ?? []).map(printable) : []
  return say({
    en: [`${colour.green('Healthy')}: ${scope}.`, ...remarks].join(' '),
    zh: `${colour.green('健康')}：${scope}。${remarks.join('')}`,
  })
}

/** For a home whose only fault is that project folders are gone. Its logs are sound, but it is not healthy. */
function movedProjectLines(report: DoctorReport, scope: string, verbose: boolean, terminal: Terminal): string[] {
  const { en, zh } = counted(report.sessions.filter(({ findings }) => findings.length > 0).length, 'session')
  return [
    ...(verbose ? [] : byCause(report, terminal)),
    terminal.say({
      en: `${scope}: no log is damaged, but ${en} cannot go on without the project folder.`,
      zh: `${scope}：日志都没有损坏，但有 ${zh}缺少项目文件夹，无法继续。`,
    }),
  ]
}

/** A whole home is reported by cause. With named sessions or `verbose`, each session is reported by itself. */
export function doctorLines(
  report: DoctorReport,
  terminal: Terminal,
  { named, verbose }: { named: boolean; verbose: boolean },
): string[] {
  const { colour, say } = terminal
  const { sessions, findings, causes } = report
  const host = hostName(report, terminal)
  if (sessions.length === 0 && findings.length === 0)
    return [
      say({
        en: `No ${report.onlyInDatabase ? 'logs' : 'sessions'} in ${printable(report.home)} (${host}).`,
        zh: `${printable(report.home)} 中没有${report.onlyInDatabase ? '日志' : '会话'}（${host}）。`,
      }),
    ]
  const troubled = sessions.filter((session) =>
    session.findings.some((finding) => sessions.length === 1 || !isMovedProject(finding)),
  )
  const broken = troubled.filter((session) => session.findings.some(({ severity }) => severity === 'error')).length
  const all = counted(sessions.length, 'session')
  const scope = say({ en: `${all.en} (${host})`, zh: `${all.zh}（${host}）` })
  if (troubled.length === 0 && findings.length === 0)
    return [
      ...(verbose ? bySession(report, terminal, true) : []),
      ...(causes.length > 0
        ? movedProjectLines(report, scope, verbose, terminal)
        : [healthyLine(report, scope, terminal)]),
    ]

  const isByCause = !verbose && !named && sessions.length > 1
  const warned = sessions.filter((session) => session.findings.length > 0).length - broken
  const isFixNews =
    report.fix && (!isByCause || causes.some(({ severity, fix }) => severity === 'error' && fix !== report.fix))
  const upgrade = upgradeLines(report, terminal)
  // If the host is a guess, the user may have upgraded already, and then this matters most, so it comes first.
  const leads = mayHaveUpgraded(report) && upgrade.length > 0
  return [
    ...(leads ? [...upgrade, ''] : []),
    ...(isByCause ? byCause(report, terminal) : bySession(report, terminal, verbose)),
    say({
      en: `${scope}: ${broken} with errors, ${warned} with warnings only.`,
      zh: `${scope}：${broken} 个有错误，${warned} 个只有警告。`,
    }),
    ...(isFixNews ? [say({ en: 'To mend them all: ', zh: '全部修复：' }) + colour.cyan(report.fix)] : []),
    ...(leads ? [] : upgrade),
  ]
}
