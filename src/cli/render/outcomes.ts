import type { Outcome, WriteReport } from '../../index.ts'
import { plural, printable, seqRange } from '../../text/words.ts'

import { type Call, show } from '../command.ts'
import type { Terminal } from '../terminal.ts'
import { findingLines, hostName, sessionHeading } from './findings.ts'

/** `--json` and the journal have them all. */
const MAX_RANGES = 12

const RANGES = [
  ['lost', 'lost (unreadable)'],
  ['dropped', 'dropped (kept in the backup)'],
  ['invented', 'written by us'],
  ['changed', 'edited'],
  ['unverified', 'unverified (no checksum)'],
] as const

function rangeLines(outcome: Outcome): string[] {
  const lines = RANGES.flatMap(([key, label]) => {
    const ranges = outcome[key]
    const more = ranges.length > MAX_RANGES ? ` and ${ranges.length - MAX_RANGES} more ranges (see --json)` : ''
    return ranges.length > 0 ? `  ${label}: seq ${ranges.slice(0, MAX_RANGES).map(seqRange).join(', ')}${more}` : []
  })
  return outcome.renumberedFrom === undefined ? lines : [...lines, `  renumbered from seq ${outcome.renumberedFrom}`]
}

function outcomeLines(outcome: Outcome, planned: boolean, terminal: Terminal): string[] {
  const { colour } = terminal
  const { status, applied, error, notes, findings } = outcome
  const state = {
    changed: `${colour.green(planned ? 'will apply' : 'applied')}: ${applied.join(', ')}`,
    unchanged: 'unchanged',
    locked: `${colour.yellow('left alone')}: ${printable(error?.message ?? '')}`,
    failed: `${colour.red('failed')}: ${printable(error?.message ?? '')}`,
  }
  return [
    sessionHeading(outcome, terminal),
    `  ${state[status]}`,
    ...rangeLines(outcome),
    ...notes.map((note) => `  ${printable(note)}`),
    ...findings
      .filter(({ severity, upgrade, code }) => severity === 'error' || (!upgrade && code !== 'missing-cwd'))
      .flatMap((finding) => findingLines(finding, terminal)),
    '',
  ]
}

function isNews({ status, notes, findings }: Outcome): boolean {
  return status !== 'unchanged' || notes.length > 0 || findings.some(({ severity }) => severity === 'error')
}

export function reportLines(report: WriteReport, terminal: Terminal, planned = report.dryRun): string[] {
  const { colour } = terminal
  const { sessions, notes, findings, operation, undo } = report
  const count = (status: Outcome['status']): number => sessions.filter((outcome) => outcome.status === status).length
  const tally = [
    `${plural(count('changed'), 'session')} ${planned ? 'to change' : 'changed'}`,
    ...(['locked', 'failed'] as const).flatMap((status) => (count(status) ? `${count(status)} ${status}` : [])),
  ]
  const waiting = sessions.filter((outcome) => outcome.findings.some(({ upgrade }) => upgrade)).length
  const ending = operation
    ? `Backed up as ${operation}. To revert: ${colour.cyan(undo)}`
    : report.dryRun
      ? 'Dry run: nothing was written.'
      : planned
        ? []
        : 'Nothing was written.'
  return [
    ...sessions.filter(isNews).flatMap((outcome) => outcomeLines(outcome, planned, terminal)),
    ...findings.flatMap((finding) => findingLines(finding, terminal)),
    ...notes.map(printable),
    ...(sessions.length > 0 ? [`${tally.join(', ')} (${hostName(report)}).`] : []),
    ...(waiting > 0
      ? [
          colour.yellow(
            `${plural(waiting, 'session')} would still not survive an upgrade. When you upgrade, repair with --host v4.`,
          ),
        ]
      : []),
    ending,
  ].flat()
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
  await show(call, report, reportLines)
  return exitCodeOf(report, judgesErrors)
}
