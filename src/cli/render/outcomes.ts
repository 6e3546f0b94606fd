import type { Cause, Finding, Outcome, WriteReport } from '../../index.ts'
import { grouped, plural, printable, seqRange } from '../../text/words.ts'
import { type Call, show } from '../command.ts'
import { COMMAND_NAMES } from '../groups.ts'
import type { Terminal } from '../terminal.ts'
import { byIdOf, causeLines, titlesOf } from './causes.ts'
import { changeLines } from './changes.ts'
import { counted, findingLines, fixLine, hostName, plainFindingLines, sessionHeading, some } from './findings.ts'
import { lossLines } from './losses.ts'

/** The most seq ranges shown in one line. `--json` and the journal have them all. */
const MAX_RANGES = 12

/** With more sessions than this, a report groups them by cause. */
const MOST_SINGLY = 8

const RANGES = [
  ['lost', { en: 'lost (unreadable)', zh: '已丢失（无法读取）' }],
  ['dropped', { en: 'dropped (kept in the backup)', zh: '已移除（保留在备份中）' }],
  ['invented', { en: 'written by this tool', zh: '由本工具写入' }],
  ['changed', { en: 'edited', zh: '已修改' }],
  ['unverified', { en: 'unverified (no checksum)', zh: '未经校验（没有校验和）' }],
] as const

type Mended = WriteReport['mended'][number]

export interface View {
  /** The report is a plan: nothing in it has been done yet. */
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

/** `doctor` warns of upgrades and of missing project folders. The report of a change does not list them again. */
function isWorthTelling({ severity, upgrade, code }: Finding | Cause): boolean {
  return severity === 'error' || (!upgrade && code !== 'missing-cwd')
}

function mendedLine({ code, title }: Mended, planned: boolean, { colour, say }: Terminal): string {
  const label = planned ? { en: 'to mend', zh: '将修复 ' } : { en: 'mended ', zh: '已修复 ' }
  return `${colour.green(say(label))} ${colour.bold(title)} ${colour.dim(`[${code}]`)}`
}

/** The line under a cause that says which sessions have it. */
function sessionsLine(ids: readonly string[], byId: ReadonlyMap<string, Outcome>, terminal: Terminal): string {
  const { en, zh } = counted(ids.length, 'session')
  return `        ${terminal.say({ en: `${en}: `, zh: `${zh}：` })}${titlesOf(ids, byId, terminal)}`
}

function mendedLines({ mended, sessions }: WriteReport, planned: boolean, terminal: Terminal): string[] {
  const byId = byIdOf(sessions)
  return mended.flatMap((one) => [mendedLine(one, planned, terminal), sessionsLine(one.sessions, byId, terminal)])
}

function stateOf({ status, applied, error }: Outcome, planned: boolean, { colour, say }: Terminal): string {
  const colon = say({ en: ': ', zh: '：' })
  const why = colon + printable(error?.message ?? '')
  if (status === 'changed') {
    const isCommand = applied.some((name) => COMMAND_NAMES.includes(name.split(' ')[0] as string))
    const label = isCommand
      ? { en: planned ? 'to be changed by' : 'changed by', zh: planned ? '将执行' : '已执行' }
      : { en: planned ? 'to mend' : 'mended', zh: planned ? '将修复' : '已修复' }
    return colour.green(say(label)) + (isCommand ? say({ en: ' ', zh: '：' }) : colon) + applied.join(', ')
  }
  if (status === 'unchanged') return say({ en: 'unchanged', zh: '未更改' })
  return status === 'locked'
    ? colour.yellow(say({ en: 'left alone', zh: '未处理' })) + why
    : colour.red(say({ en: 'failed', zh: '失败' })) + why
}

/** All that a report says of one session. With `mended`, its problems are named in words and not only by code. */
export function outcomeLines(
  outcome: Outcome,
  { planned, verbose }: View,
  terminal: Terminal,
  mended: readonly Mended[] = [],
): string[] {
  const own = mended.filter(({ sessions }) => sessions.includes(outcome.id))
  const rest = outcome.applied.filter((name) => !own.some(({ code }) => code === name))
  const { losses = [], notes } = outcome
  const left = outcome.findings.filter(isWorthTelling)
  const told = [
    ...(own.length === 0 || rest.length > 0 ? [stateOf({ ...outcome, applied: rest }, planned, terminal)] : []),
    ...own.map((one) => mendedLine(one, planned, terminal)),
    ...lossLines(losses, terminal, verbose ? losses.length : undefined),
    ...notes.map(printable),
    ...(verbose ? rangeLines(outcome, terminal) : changeLines(outcome, planned).map(terminal.say)),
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

/** Groups what was mended by its cause, and each note by its words. Losses are listed for each session. */
function byCause(report: WriteReport, planned: boolean, terminal: Terminal): string[] {
  const { say } = terminal
  const { sessions, causes } = report
  const byId = byIdOf(sessions)
  // Each session has its own turns, so naming them for many sessions would take a line for each.
  const isBrief = sessions.filter(({ inventedTurns }) => inventedTurns).length > MOST_SINGLY
  const notes = groupsOf(sessions, (outcome) => [
    ...outcome.notes,
    ...changeLines(isBrief ? { ...outcome, inventedTurns: [] } : outcome, planned).map(say),
  ])
  const turnsHint = {
    en: 'After the repair, `history <operation>` shows each added entry with its turn.',
    zh: '修复之后，`history <操作>` 会列出补入的每条记录及其所在的轮次。',
  }
  const blocks = [
    mendedLines(report, planned, terminal),
    sessions.flatMap(({ losses, ...session }) =>
      losses ? [sessionHeading(session, terminal), ...lossLines(losses, terminal).map((line) => `  ${line}`)] : [],
    ),
    notes.map(([note, ids]) => titlesOf(ids, byId, terminal) + say({ en: ': ', zh: '：' }) + printable(note)),
    isBrief ? [say(turnsHint)] : [],
    groupsOf(sessions, (outcome) => (outcome.error ? [stateOf(outcome, planned, terminal)] : [])).flatMap(
      ([state, ids]) => [state, sessionsLine(ids, byId, terminal)],
    ),
    causes.filter(isWorthTelling).flatMap((cause) => causeLines(cause, byId, terminal)),
  ]
  return blocks.flatMap((lines) => (lines.length > 0 ? [...lines, ''] : []))
}

/** Whether the report has anything to say about this session. */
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
  if (operation && irreversible)
    return [say({ en: `Done. The history lists it as ${operation}.`, zh: `已完成，在历史中记录为 ${operation}。` })]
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

/** Stands above a plan, whose notes are worded the same as those of the result. */
function planHeading({ colour, say }: Terminal): string[] {
  return [colour.bold(say({ en: 'The plan (nothing is changed yet):', zh: '计划如下（尚未做任何更改）：' })), '']
}

/** What a repair did, in short, for a person who has just read its plan. */
export function resultLines(report: WriteReport, terminal: Terminal): string[] {
  const hasError = ({ findings }: Pick<Outcome, 'findings'>): boolean =>
    findings.some(({ severity }) => severity === 'error')
  const left = { en: 'The errors that are listed above remain.', zh: '上面列出的错误仍然存在。' }
  return [
    '',
    ...mendedLines(report, false, terminal),
    ...tallyLines(report, false, terminal),
    ...([report, ...report.sessions].some(hasError) ? [terminal.colour.red(terminal.say(left))] : []),
    ...endingLines(report, false, terminal),
  ]
}

export function reportLines(report: WriteReport, terminal: Terminal, view: View): string[] {
  const news = report.sessions.filter(isNews)
  const isByCause =
    !view.verbose &&
    news.length > 1 &&
    (report.mended.length > 0 || news.length > MOST_SINGLY || news.every(({ status }) => status !== 'changed'))
  const hasPlan = view.planned && (report.notes.length > 0 || news.some(({ status }) => status === 'changed'))
  return [
    ...(hasPlan ? planHeading(terminal) : []),
    ...(isByCause
      ? byCause(report, view.planned, terminal)
      : [
          ...news.flatMap((outcome) => outcomeLines(outcome, view, terminal, report.mended)),
          ...remainingLines(report.findings, view.verbose, terminal),
        ]),
    ...report.notes.map(printable),
    ...tallyLines(report, view.planned, terminal),
    ...endingLines(report, view.planned, terminal),
  ]
}

/** Over several sessions, 4 outranks 3, and 3 outranks 1. Only `repair` exits with 1 for errors that are left. */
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
