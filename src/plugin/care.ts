import {
  type Action,
  type Cause,
  clip,
  describeLoss,
  failure,
  type Outcome,
  type RecallReport,
  type RepairOptions,
  type WriteReport,
} from '../index.ts'
import { writeReleased } from './release.ts'
import type { Method } from './services.ts'
import type { Caller, Surgeon } from './surgeon.ts'

/** What a prompt has room for. The CLI has the rest. */
const MOST = { causes: 12, sessions: 5, culprits: 3, losses: 5, notes: 10, characters: 300 }

export interface CauseSummary {
  code: string
  severity: Cause['severity']
  message: string
  count: number
  sessions: { id: string; title?: string }[]
  /** What each plugin at fault did, and how to turn it off. */
  culprits?: string[]
  fix?: string
  action?: Action
}

export interface Diagnosis {
  sessions: number
  withErrors: number
  causes: CauseSummary[]
  moreCauses?: number
  losses: string[]
}

export interface Mending {
  session: string
  status: Outcome['status']
  dryRun: boolean
  applied: string[]
  /** What was lost, and all else that the user should know. */
  notes: string[]
  lost: Outcome['lost']
  dropped: Outcome['dropped']
  invented: Outcome['invented']
  left: CauseSummary[]
  operation: string | null
}

function summarised(
  causes: readonly Cause[],
  all: readonly { id: string; title?: string | undefined }[],
): CauseSummary[] {
  const titles = new Map(all.map(({ id, title }) => [id, title]))
  return causes.slice(0, MOST.causes).map(({ code, severity, message, sessions, culprits, fix, action }) => ({
    code,
    severity,
    message: clip(message, MOST.characters),
    count: sessions.length,
    sessions: sessions
      .slice(0, MOST.sessions)
      .map((id) => ({ id, ...(titles.get(id) && { title: clip(titles.get(id) as string, 60) }) })),
    ...(culprits && { culprits: culprits.slice(0, MOST.culprits).map((culprit) => culprit.message) }),
    ...(fix !== undefined && { fix }),
    ...(action && { action }),
  }))
}

export async function diagnose(
  surgeon: Surgeon,
  { agent, signal }: Caller,
  session: string | undefined,
): Promise<Diagnosis> {
  await surgeon.flush(session ?? agent.id)
  const { sessions, causes } = await surgeon.run('doctor', [session === undefined ? [] : [session]], signal)
  const { language } = surgeon
  const losses = sessions.flatMap(({ id, losses: own = [] }) =>
    own.map((loss) => `${id}: ${describeLoss(loss, language)}`),
  )
  return {
    sessions: sessions.length,
    withErrors: sessions.filter(({ findings }) => findings.some(({ severity }) => severity === 'error')).length,
    causes: summarised(causes, sessions),
    ...(causes.length > MOST.causes && { moreCauses: causes.length - MOST.causes }),
    losses: losses.slice(0, MOST.losses),
  }
}

function mendingOf(surgeon: Surgeon, report: WriteReport): Mending {
  const { id, status, applied, notes, losses = [], lost, dropped, invented, error } = report.sessions[0] as Outcome
  if (error) throw failure(error.code, { en: error.message, zh: error.message })
  const told = [
    ...notes,
    ...report.notes,
    ...losses.slice(0, MOST.losses).map((loss) => describeLoss(loss, surgeon.language)),
  ]
  const [dryRun, operation, left] = [report.dryRun, report.operation, summarised(report.causes, report.sessions)]
  const few = <T>(ranges: T[]): T[] => ranges.slice(0, MOST.notes)
  return {
    session: id,
    status,
    dryRun,
    applied,
    notes: few(told),
    lost: few(lost),
    dropped: few(dropped),
    invented: few(invented),
    left,
    operation,
  }
}

export const MEND_NEEDS: readonly Method[] = ['sessions.get']

/** The choices of the CLI's `repair`. */
export type RepairChoices = Pick<
  RepairOptions,
  'agentPreset' | 'cwd' | 'from' | 'model' | 'olderGeneration' | 'only' | 'preset' | 'truncateFrames'
>

/** Closing a session cancels the command that was typed in it, so the write has a signal of its own. */
async function repairReleased(
  surgeon: Surgeon,
  paths: string[],
  plan: WriteReport,
  choices: RepairChoices,
): Promise<WriteReport> {
  const ids = plan.sessions.filter(({ status }) => status === 'changed').map(({ id }) => id)
  const written = await writeReleased(surgeon, ids, () =>
    surgeon.run('repair', [paths], new AbortController().signal, choices),
  )
  if ('result' in written) return written.result
  throw failure('locked', {
    en: 'This host cannot let go of an open session, so nothing is written yet. The repair is made once the host has closed it. If you restart the host first, ask again.',
    zh: '当前宿主无法释放已打开的会话，因此尚未写入任何内容。宿主关闭该会话后会执行修复。如果在此之前重启了宿主，请重新发起修复。',
  })
}

export async function mend(
  surgeon: Surgeon,
  caller: Caller,
  { session, dryRun }: { session: string; dryRun?: boolean | undefined },
  choices: RepairChoices = {},
): Promise<Mending> {
  const { id, path } = await surgeon.run('identify', [session], caller.signal)
  if (surgeon.host.find('sessions.flush')) await surgeon.flush(id)
  const planned = await surgeon.run('repair', [[path]], caller.signal, { ...choices, dryRun: true })
  const plan = mendingOf(surgeon, planned)
  if (dryRun || plan.status === 'unchanged') return { ...plan, dryRun: dryRun ?? false }
  const [codes, notes] = [plan.applied.join(', '), plan.notes.join(' ')]
  await caller.approve({
    en: `Repair the session ${id} (${codes}), with a backup. ${notes}`,
    zh: `备份后修复会话 ${id}（${codes}）。${notes}`,
  })
  return mendingOf(surgeon, await repairReleased(surgeon, [path], planned, choices))
}

/** For a person's command only: it asks nobody. */
export async function mendHome(
  surgeon: Surgeon,
  { signal }: Caller,
  dryRun: boolean,
  choices: RepairChoices,
): Promise<{ report: WriteReport; left: CauseSummary[] }> {
  const plan = await surgeon.run('repair', [[]], signal, { ...choices, dryRun: true })
  const report = dryRun ? plan : await repairReleased(surgeon, [], plan, choices)
  return { report, left: summarised(report.causes, report.sessions) }
}

export async function recallOf(
  surgeon: Surgeon,
  { agent, signal }: Caller,
  { session = agent.id, rounds }: { session?: string | undefined; rounds?: number | undefined },
): Promise<RecallReport> {
  const { recall } = surgeon.config
  await surgeon.flush(session)
  return surgeon.run('recall', [session], signal, {
    rounds: rounds ?? recall.rounds,
    maxChars: recall.maxChars,
    maxItemChars: recall.maxItemChars,
  })
}
