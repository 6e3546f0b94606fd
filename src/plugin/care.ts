import { type Cause, clip, describeLoss, failure, type Outcome, type RecallReport, type WriteReport } from '../index.ts'
import type { Method } from './services.ts'
import type { Caller, Surgeon } from './surgeon.ts'

/** What a prompt has room for. The CLI has the rest. */
const MOST = { causes: 12, sessions: 5, losses: 5, notes: 10, characters: 300 }

export interface CauseSummary {
  code: string
  severity: Cause['severity']
  message: string
  count: number
  sessions: { id: string; title?: string }[]
  fix?: string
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
  return causes.slice(0, MOST.causes).map(({ code, severity, message, sessions, fix }) => ({
    code,
    severity,
    message: clip(message, MOST.characters),
    count: sessions.length,
    sessions: sessions
      .slice(0, MOST.sessions)
      .map((id) => ({ id, ...(titles.get(id) && { title: clip(titles.get(id) as string, 60) }) })),
    ...(fix !== undefined && { fix }),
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

export async function mend(
  surgeon: Surgeon,
  caller: Caller,
  { session, dryRun }: { session: string; dryRun?: boolean | undefined },
): Promise<Mending> {
  const { id, path } = await surgeon.run('identify', [session], caller.signal)
  if (surgeon.host.call('sessions.get', id)) {
    throw failure('locked', {
      en: `${id} is open in this host, and its log is not written while it is. Restart the host, and repair it from another session.`,
      zh: `${id} 正在当前宿主中打开，此时不会写入它的日志。请重启宿主，然后在另一个会话中修复它。`,
    })
  }
  const plan = mendingOf(surgeon, await surgeon.run('repair', [[path]], caller.signal, { dryRun: true }))
  if (dryRun || plan.status === 'unchanged') return { ...plan, dryRun: dryRun ?? false }
  const [codes, notes] = [plan.applied.join(', '), plan.notes.join(' ')]
  await caller.approve({
    en: `Repair the session ${id} (${codes}), with a backup. ${notes}`,
    zh: `备份后修复会话 ${id}（${codes}）。${notes}`,
  })
  return mendingOf(surgeon, await surgeon.run('repair', [[path]], caller.signal))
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
