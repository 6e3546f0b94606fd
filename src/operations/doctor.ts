import { type Cause, causesOf } from '../check/causes.ts'
import { type Finding, type Hit, isError } from '../check/hit.ts'
import { type HostFields, hostFields, type Options } from '../context/context.ts'
import { findTargets, otherRootsOf, type Targets } from '../context/targets.ts'
import { countWithoutLog, takeoverOfLog } from '../home/database.ts'
import { rootRemarks } from '../home/root.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import { afflictedIn, type ExaminedHome, examineHome } from '../report/home.ts'
import { type OtherHomes, otherHomesFor } from '../report/other-homes.ts'
import type { SessionReport } from '../report/session.ts'
import { problemFor } from '../rules/catalogue.ts'

export interface DoctorOptions extends Options {
  /** Keep the verdicts in our own folder, so that the next run examines only the logs that have changed. */
  cache?: boolean | undefined
}

export interface DoctorReport extends HostFields, OtherHomes {
  schemaVersion: 1
  home: string
  /** Those that belong to the home and not to one session. */
  findings: Finding[]
  /** All findings by their cause, the worst first. */
  causes: Cause[]
  sessions: SessionReport[]
  /** How many sessions are left out because only the host's SQLite database has them. */
  onlyInDatabase?: number
  /** What is unusual about where or how the home keeps its sessions, and no fault. */
  remarks?: string[]
  /** One command for several sessions that have errors. */
  fix?: string
  /** Set if a newer host would refuse sessions that work today. */
  upgrade?: { sessions: number; fix: string }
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

/** Reports every problem of the named sessions, or of the whole home. It writes nothing unless `cache` is set. */
export async function doctor(sessions: readonly string[] = [], options: DoctorOptions = {}): Promise<DoctorReport> {
  const groups = await findTargets(sessions, options)
  const { context, entries } = groups[0] as Targets
  const homes: ExaminedHome[] = []
  for (const group of groups) homes.push(await examineHome(group, sessions.length === 0, options.cache))
  // The home's own files are judged once.
  const otherRoots = sessions.length === 0 ? await otherRootsOf(context) : []
  for (const other of otherRoots)
    homes.push({
      ...(await examineHome({ context: other, entries: other.home.sessions }, true, options.cache)),
      own: [],
      findings: [],
    })
  const examined = homes.flatMap((home) => home.sessions)
  const having = (holds: (found: Hit) => unknown): number => examined.filter(({ found }) => found.some(holds)).length
  const mendable = having((found) => isError(found) && found.fix && !problemFor(found.code)?.needsChoice)
  const casualties = having(({ upgrade }) => upgrade)
  const named = sessions.length === 0 ? [] : entries.filter((entry) => !takeoverOfLog(entry))
  const repairAll = ['repair', ...named.map((entry) => context.nameOf(entry))]
  const onlyInDatabase =
    sessions.length === 0 ? [context, ...otherRoots].reduce((sum, { home }) => sum + countWithoutLog(home), 0) : 0
  const { root, encoding, config } = context.home
  const remarks =
    sessions.length === 0 ? rootRemarks(root, encoding, config.persistence).map((remark) => context.say(remark)) : []
  return {
    schemaVersion: 1,
    ...hostFields(context.host),
    home: context.home.base,
    findings: homes.flatMap((home) => home.findings),
    causes: causesOf(homes.flatMap(afflictedIn), context.voice, (upgrade) =>
      context.command(repairAll, upgrade ? `v${NEWEST_FORMAT}` : undefined),
    ),
    sessions: examined.map(({ report }) => report),
    ...(onlyInDatabase > 0 && { onlyInDatabase }),
    ...otherHomesFor(context, 'doctor'),
    ...(remarks.length > 0 && { remarks }),
    ...(mendable > 1 && homes.length === 1 && { fix: context.command(repairAll) }),
    ...(casualties > 0 && { upgrade: { sessions: casualties, fix: context.command(repairAll, `v${NEWEST_FORMAT}`) } }),
  }
}
