import type { Cause, Finding, Outcome, WriteReport } from '../../index.ts'
import { grouped, plural, printable, seqRange } from '../../text/words.ts'
import { type Call, show } from '../command.ts'
import type { Terminal } from '../terminal.ts'
import { byIdOf, causeLines, titlesOf } from './causes.ts'
import { counted, findingLines, fixLine, hostName, plainFindingLines, sessionHeading, some } from './findings.ts'
import { lossLines } from './losses.ts'

/** `--json` and the journal have them all. */
const MAX_RANGES = 12

/** More sessions than this are told in groups. */
const MOST_SINGLY = 8

const RANGES = [
  ['lost', { en: 'lost (unreadable)', zh: '已丢失（无法读取）' }],
  ['dropped', { en: 'dropped (kept in the backup)', zh: '已移除（保留在备份中）' }],
  ['invented', { en: 'written by us', zh: '由本工具写入' }],
  ['changed', { en: 'edited', zh: '已修改' }],
  ['unverified', { en: 'unverified (no checksum)', zh: '未经校验（没有校验和）' }],
] as const

export interface View {
  /** It has not been done yet. */
  planned: boolean
  verbose: boolean
}

function rangeLines(outcome: Outcome, { say }: Terminal): string[] {
  const lines = RANGES.flatMap(([key, label]) => {
    const seqs = some(outcome[key].map(seqRange), MAX_RANGES)
    return outcome[key].length > 0 ? say({ en: `${label.en}: seq ${seqs.en}`, zh: `${label.zh}：序号 ${seqs.zh}` }) : []
  })
  const from = outcome.renumberedFrom
  return from === undefined
    ? lines
    : [...lines, say({ en: `the first event with a new seq is ${from}`, zh: `第一个序号有变化的事件是 ${from}` })]
}

/** How many events were lost, dropped, invented and so on. Nothing is lost or made up in silence. */
function countLines(outcomes: readonly Outcome[], { say }: Terminal): string[] {
  const parts = RANGES.flatMap(([key, label]) => {
    const ranges: [number, number | null][] = outcomes.flatMap((outcome) => outcome[key])
    const count = grouped(ranges.reduce((sum, [first, last]) => sum + (last ?? first) - first + 1, 0))
    const isOpen = ranges.some(([, last]) => last === null)
    return ranges.length > 0
      ? say({
          en: `${count}${isOpen ? ' or more' : ''} ${label.en}`,
          zh: `${isOpen ? '至少 ' : ''}${count} 个${label.zh}`,
        })
      : []
  })
  return parts.length > 0 ? [say({ en: `Events: ${parts.join(', ')}.`, zh: `事件：${parts.join('，')}。` })] : []
}

function isWorthTelling({ severity, upgrade, code }: Finding | Cause): boolean {
  return severity === 'error' || (!upgrade && code !== 'missing-cwd')
}

function stateOf({ status, applied, error }: Outcome, planned: boolean, { colour, say }: Terminal): string {
  const colon = say({ en: ': ', zh: '：' })
  const why = colon + printable(error?.message ?? '')
  if (status === 'changed')
    return (
      colour.green(say(planned ? { en: 'will apply', zh: '将执行' } : { en: 'applied', zh: '已执行' })) +
      colon +
      applied.join(', ')
    )
  if (status === 'unchanged') return say({ en: 'unchanged', zh: '未更改' })
  return status === 'locked'
    ? colour.yellow(say({ en: 'left alone', zh: '未处理' })) + why
    : colour.red(say({ en: 'failed', zh: '失败' })) + why
}

export function outcomeLines(outcome: Outcome, { planned, verbose }: View, terminal: Terminal): string[] {
  const { losses = [], notes } = outcome
  const left = outcome.findings.filter(isWorthTelling)
  const told = [
    stateOf(outcome, planned, terminal),
    ...lossLines(losses, terminal, verbose ? losses.length : undefined),
    ...notes.map(printable),
    ...(verbose ? rangeLines(outcome, terminal) : countLines([outcome], terminal)),
  ]
  return [
    sessionHeading(outcome, terminal),
    ...told.map((line) => `  ${line}`),
    ...remainingLines(left, verbose, terminal),
    '',
  ]
}

function remainingLines(findings: readonly Finding[], verbose: boolean, terminal: Terminal): string[] {
  if (verbose) return findings.flatMap((finding) => findingLines(finding, terminal))
  return [
    ...plainFindingLines(findings, terminal),
    ...[...new Set(findings.flatMap(({ fix }) => fix ?? []))].map((fix) => `  ${fixLine(fix, terminal)}`),
  ]
}

/** Groups the sessions by each thing that `keysOf` gives, the largest group first. */
function groupsOf(outcomes: readonly Outcome[], keysOf: (outcome: Outcome) => readonly string[]): [string, string[]][] {
  const groups = new Map<string, string[]>()
  for (const outcome of outcomes)
    for (const key of new Set(keysOf(outcome))) (groups.get(key) ?? groups.set(key, []).get(key))?.push(outcome.id)
  return [...groups].sort(([, a], [, b]) => b.length - a.length)
}

/** What was mended goes by cause. What a session lost, and a change to what it may do, is told for each. */
function byCause(report: WriteReport, planned: boolean, terminal: Terminal): string[] {
  const { colour, say } = terminal
  const { sessions, mended, causes } = report
  const byId = byIdOf(sessions)
  const whom = (ids: readonly string[]): string =>
    `        ${say(counted(ids.length, 'session'))}${say({ en: ': ', zh: '：' })}${titlesOf(ids, byId, terminal)}`
  const done = colour.green(say(planned ? { en: 'to mend', zh: '将修复 ' } : { en: 'mended ', zh: '已修复 ' }))
  const notes = groupsOf(sessions, (outcome) => outcome.notes).map(([note, ids]) =>
    say({
      en: `${titlesOf(ids, byId, terminal)}: ${printable(note)}`,
      zh: `${titlesOf(ids, byId, terminal)}：${printable(note)}`,
    }),
  )
  const blocks = [
    mended.flatMap(({ code, title, sessions: ids }) => [
      `${done} ${colour.bold(title)} ${colour.dim(`[${code}]`)}`,
      whom(ids),
    ]),
    sessions.flatMap(({ losses, ...session }) =>
      losses ? [sessionHeading(session, terminal), ...lossLines(losses, terminal).map((line) => `  ${line}`)] : [],
    ),
    [...notes, ...countLines(sessions, terminal)],
    groupsOf(sessions, (outcome) => (outcome.error ? [stateOf(outcome, planned, terminal)] : [])).flatMap(
      ([state, ids]) => [state, whom(ids)],
    ),
    causes.filter(isWorthTelling).flatMap((cause) => causeLines(cause, byId, terminal)),
  ]
  return blocks.flatMap((lines) => (lines.length > 0 ? [...lines, ''] : []))
}

function isNews({ status, notes, findings }: Outcome): boolean {
  const needsTelling = ({ severity, code }: Finding): boolean => severity === 'error' || code === 'stale-log'
  return status !== 'unchanged' || notes.length > 0 || findings.some(needsTelling)
}

function tallyLines(report: WriteReport, planned: boolean, terminal: Terminal): string[] {
  const { colour, say } = terminal
  const { sessions } = report
  const count = (status: Outcome['status']): number => sessions.filter((outcome) => outcome.status === status).length
  const [changed, locked, failed] = [counted(count('changed'), 'session'), count('locked'), count('failed')]
  const host = hostName(report, terminal)
  const tally = {
    en: `${changed.en} ${planned ? 'to change' : 'changed'}${locked ? `, ${locked} locked` : ''}${failed ? `, ${failed} failed` : ''} (${host}).`,
    zh: `${planned ? '将更改' : '已更改'} ${changed.zh}${locked ? `，${locked} 个被占用` : ''}${failed ? `，${failed} 个失败` : ''}（${host}）。`,
  }
  const waiting = sessions.filter((outcome) => outcome.findings.some(({ upgrade }) => upgrade)).length
  const warning = {
    en: `${plural(waiting, 'session')} would still not survive an upgrade. When you upgrade, repair with --host v4.`,
    zh: `升级宿主后，仍有 ${grouped(waiting)} 个会话将无法使用。升级时请加上 --host v4 再运行 repair。`,
  }
  return [...(sessions.length > 0 ? [say(tally)] : []), ...(waiting > 0 ? [colour.yellow(say(warning))] : [])]
}

const NO_UNDO = { en: 'This cannot be undone: no backup is kept.', zh: '此操作无法撤销：不会保留备份。' }

export function endingLines(
  { operation, undo, dryRun, irreversible }: WriteReport,
  planned: boolean,
  { colour, say }: Terminal,
): string[] {
  if (operation && irreversible) return [say({ en: `Done, as ${operation}.`, zh: `已完成，记录为 ${operation}。` })]
  if (operation)
    return [
      say({ en: `Backed up as ${operation}. To revert: `, zh: `已备份为 ${operation}。如需撤销：` }) +
        colour.cyan(undo),
    ]
  if (dryRun)
    return [
      ...(irreversible ? [say(NO_UNDO)] : []),
      say({ en: 'Dry run: nothing was written.', zh: '试运行：未写入任何内容。' }),
    ]
  if (planned && irreversible) return [colour.yellow(say(NO_UNDO))]
  return planned ? [] : [say({ en: 'Nothing was written.', zh: '未写入任何内容。' })]
}

export function reportLines(report: WriteReport, terminal: Terminal, view: View): string[] {
  const news = report.sessions.filter(isNews)
  const isByCause =
    !view.verbose &&
    news.length > 1 &&
    (report.mended.length > 0 || news.length > MOST_SINGLY || news.every(({ status }) => status !== 'changed'))
  return [
    ...(isByCause
      ? byCause(report, view.planned, terminal)
      : [
          ...news.flatMap((outcome) => outcomeLines(outcome, view, terminal)),
          ...remainingLines(report.findings, view.verbose, terminal),
        ]),
    ...report.notes.map(printable),
    ...tallyLines(report, view.planned, terminal),
    ...endingLines(report, view.planned, terminal),
  ]
}

/** Over several sessions, 4 outranks 3, and 3 outranks 1. Only `repair` answers for the errors that are left. */
export function exitCodeOf({ sessions, findings, notWritten }: WriteReport, judgesErrors: boolean): number {
  const failed = [...sessions.map(({ error }) => error?.code), notWritten?.code]
  if (failed.includes('write-failed') || failed.includes('verification-failed')) return 4
  if (notWritten || sessions.some(({ status }) => status === 'locked')) return 3
  const left = [findings, ...sessions.map((outcome) => outcome.findings)].flat()
  return Number(judgesErrors && (failed.some(Boolean) || left.some(({ severity }) => severity === 'error')))
}

export async function showWrite(call: Call<unknown>, report: WriteReport, judgesErrors = false): Promise<number> {
  await show(call, report, () =>
    reportLines(report, call.terminal, { planned: report.dryRun, verbose: call.flags.verbose === true }),
  )
  return exitCodeOf(report, judgesErrors)
}
