import type { Finding, Observation } from '../check/collector.ts'
import { diagnoseLog, inspectHome, inspectSession } from '../check/diagnose.ts'
import { type Context, type HostFields, hostFields, isLocalFailure, type Options } from '../context/context.ts'
import { findTargets, type Targets } from '../context/targets.ts'
import { errno } from '../errors.ts'
import type { ByteRange } from '../frames/source.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import { withLog } from '../log/file.ts'
import type { Layout } from '../log/layout.ts'
import { firstBreak } from '../repair/truncate.ts'
import type { Summary, Surroundings } from '../rules/problem.ts'
import { unfinishedOperations } from '../surgery/recover.ts'
import { plural } from '../text/words.ts'

/** What is at stake in a log with unreadable or missing parts. */
export interface DamageMap {
  size: number
  /** A hole with no damaged bytes is an empty range. */
  ranges: ByteRange[]
  /** Turns of which something is readable, and those of them that start before the first break. */
  turnsSalvaged: number
  turnsTruncated: number
}

export interface SessionReport {
  id: string
  path: string
  format: number
  events: number
  turns: number
  title?: string
  /** Our prediction that this host loads the log. */
  opens: boolean
  /** Our prediction that the next prompt gets an answer, given that the project folder is there. */
  continues: boolean
  findings: Finding[]
  damage?: DamageMap
  /** What looks like damage, but is not. */
  remarks?: string[]
}

export interface DoctorReport extends HostFields {
  schemaVersion: 1
  home: string
  /** Those that belong to the home and not to one session. */
  findings: Finding[]
  sessions: SessionReport[]
  /** One command for several sessions that have errors. */
  fix?: string
  /** Set if a newer host would refuse sessions that work today. */
  upgrade?: { sessions: number; fix: string }
}

/** The result of reading one log. Plain data, so that `list` can cache it. */
export interface Examination {
  summary: Summary
  observations: Observation[]
  damage?: DamageMap | undefined
}

function damageMap(layout: Layout, size: number, turnRows: readonly number[]): DamageMap | undefined {
  const first = firstBreak(layout)
  if (!first) return undefined
  const holes = layout.runs.filter((run, index) => run.seq > (layout.runs[index - 1]?.endSeq ?? 0))
  const ranges = [
    ...layout.damage.map(({ start, end }) => ({ start, end })),
    ...holes
      .filter((run) => !layout.damage.some(({ row }) => row === run.row))
      .map(({ offset }) => ({ start: offset, end: offset })),
  ]
  const turnsTruncated = layout.header ? turnRows.filter((row) => row < first.row).length : 0
  return { size, ranges: ranges.sort((a, b) => a.start - b.start), turnsSalvaged: turnRows.length, turnsTruncated }
}

export function examine(context: Context, around: Surroundings): Promise<Examination> {
  context.pace.label = `Reading ${around.entry.id}`
  return withLog(around.entry.log, context.pace, async (file) => {
    const turnRows: number[] = []
    const { collector, layout, summary } = await diagnoseLog(file, around, {
      visit(row, { turnsSeen }) {
        if (turnsSeen > turnRows.length) turnRows.push(row.row)
      },
    })
    return {
      summary,
      observations: [...collector.observations.values()],
      damage: damageMap(layout, file.source.size, turnRows),
    }
  })
}

/** A log that could not be examined at all. It must not cost the others their verdict. */
export function unexamined(entry: SessionEntry, error: Error): SessionReport {
  const format = entry.log.format ?? 0
  const code = error.message.includes('this release reads up to') ? 'newer-format' : 'unreadable-file'
  const finding: Finding = { code, severity: 'error', rule: 'unexamined', message: error.message, count: 1 }
  if (errno(error) !== undefined) finding.takesDown = 'list'
  return {
    id: entry.id,
    path: entry.log.path,
    format,
    events: 0,
    turns: 0,
    opens: false,
    continues: false,
    findings: [finding],
  }
}

/** A host that drops the rest of a log does go on, from the events before that place. */
function goesOn(findings: readonly Finding[]): boolean {
  const cut = findings.find(({ dropsRest }) => dropsRest)?.seq ?? Number.POSITIVE_INFINITY
  return !findings.some(
    ({ severity, seq = -1, dropsRest, rule }) =>
      severity === 'error' && !dropsRest && rule !== 'unterminated' && seq < cut,
  )
}

/** Adds the checks that depend on the rest of the home, which no cache can answer. */
export function reportOn(
  context: Context,
  around: Surroundings,
  { summary, observations, damage }: Examination,
): SessionReport {
  const { entry } = around
  const findings = context.findings([...observations, ...inspectSession(around, summary).observations.values()], entry)
  const { format, events, turns, title = context.home.stores.cachedTitle(entry.id) } = summary
  const id = entry.kind === 'folder' ? entry.id : (summary.header?.id ?? entry.id)
  const remarks = [
    ...(summary.endsInTurn ? ['Its last turn is still open. That is not damage: the host closes it on resume.'] : []),
    ...(entry.copies.length > 0
      ? [`The host ignores ${plural(entry.copies.length, 'other file')} beside the log, such as .bak and .tmp files.`]
      : []),
  ]
  const opens = !findings.some((finding) => finding.blocks)
  return {
    id,
    path: entry.log.path,
    format,
    events,
    turns,
    ...(title !== undefined && { title }),
    opens,
    continues: opens && goesOn(findings),
    findings,
    ...(damage && { damage }),
    ...(remarks.length > 0 && { remarks }),
  }
}

export async function diagnoseSession(
  context: Context,
  around: Surroundings,
  tolerant: boolean,
): Promise<SessionReport> {
  try {
    return reportOn(context, around, await examine(context, around))
  } catch (error) {
    if (tolerant && isLocalFailure(error)) return unexamined(around.entry, error)
    throw error
  }
}

function unfinished(context: Context): Finding[] {
  return unfinishedOperations(context.home.vault).map(({ id, command }) => ({
    code: 'unfinished-operation',
    severity: 'error',
    rule: 'journal',
    message: `${command} ${id} was cut short, so only some of its files may have the change`,
    count: 1,
    fix: context.command(['repair']),
  }))
}

/** File names alone show what stops the host from opening any session, so those sessions need not be read. */
function blocksRoot({ home }: Context, { kind, log, others }: SessionEntry): boolean {
  return kind === 'flat' || (kind === 'folder' && [log, ...others].some(({ encoding }) => encoding !== home.encoding))
}

async function diagnoseHome(
  { context, entries }: Targets,
  whole: boolean,
): Promise<Pick<DoctorReport, 'findings' | 'sessions'>> {
  const { home, host } = context
  const sessions: SessionReport[] = []
  for (const entry of entries) sessions.push(await diagnoseSession(context, context.around(entry), whole))
  const culprits = [...sessions]
  for (const entry of whole
    ? []
    : home.sessions.filter((other) => !entries.includes(other) && blocksRoot(context, other))) {
    culprits.push(await diagnoseSession(context, context.around(entry), true))
  }
  const takedowns = culprits.flatMap(({ path, findings }) =>
    findings
      .filter((finding) => finding.takesDown)
      .map((finding) => {
        const victim = finding.takesDown === 'root' ? 'every session' : "the host's session list"
        return { ...finding, message: `${path} takes down ${victim}: ${finding.message}` }
      }),
  )
  const own = context.findings((await inspectHome(home, host)).observations.values())
  // Migration to v4 lists all sessions to find a parent's children.
  const listFails = host.format === NEWEST_FORMAT && takedowns.length > 0
  const rootFails = takedowns.some((finding) => finding.takesDown === 'root')
  const hostFails = own.some(({ severity }) => severity === 'error')
  for (const session of sessions) {
    session.opens &&= !rootFails && !(listFails && session.format < NEWEST_FORMAT)
    session.continues &&= session.opens && !hostFails
  }
  return { findings: [...takedowns, ...unfinished(context), ...own], sessions }
}

export function hasErrors({
  findings,
  sessions,
}: {
  findings?: Finding[]
  sessions: { findings: Finding[] }[]
}): boolean {
  return [findings ?? [], ...sessions.map((session) => session.findings)]
    .flat()
    .some(({ severity }) => severity === 'error')
}

const NEEDS_A_CHOICE = ['missing-agent-preset', 'missing-provider', 'context-overflow']

/** Reports every problem of the named sessions, or of the whole home. Never writes. */
export async function doctor(sessions: readonly string[] = [], options: Options = {}): Promise<DoctorReport> {
  const groups = await findTargets(sessions, options)
  const { context, entries } = groups[0] as Targets
  const report: DoctorReport = {
    schemaVersion: 1,
    ...hostFields(context.host),
    home: context.home.base,
    findings: [],
    sessions: [],
  }
  for (const group of groups) {
    const found = await diagnoseHome(group, sessions.length === 0)
    report.findings.push(...found.findings)
    report.sessions = report.sessions.concat(found.sessions)
  }
  const casualties = report.sessions.filter(({ findings }) => findings.some((finding) => finding.upgrade)).length
  const named = sessions.length === 0 ? [] : entries.map((entry) => context.nameOf(entry))
  const mendable = report.sessions.filter(({ findings }) =>
    findings.some(({ severity, fix, code }) => severity === 'error' && fix && !NEEDS_A_CHOICE.includes(code)),
  )
  if (mendable.length > 1 && groups.length === 1) report.fix = context.command(['repair', ...named])
  if (casualties > 0)
    report.upgrade = { sessions: casualties, fix: context.command(['repair', ...named], `v${NEWEST_FORMAT}`) }
  return report
}
