import type { Observation } from '../check/collector.ts'
import type { Diagnosis } from '../check/diagnose.ts'
import { SurgeonError } from '../errors.ts'
import type { Edit } from '../plan/edits.ts'
import { retiringCache } from '../write/session-files.ts'
import type { Workbench } from '../write/staged-log.ts'
import { outcomeFor, type Part } from '../write/write.ts'
import { isInSequence } from './sequence.ts'

export function errorsOf({ collector }: Diagnosis): Observation[] {
  return [...collector.observations.values()].filter(({ severity }) => severity === 'error')
}

/** Diagnoses a log that is about to be edited. Events put behind damage would be dropped, so damage is a refusal. */
export async function diagnoseSound(
  bench: Workbench,
  visit?: Parameters<Workbench['original']['diagnose']>[0],
): Promise<Diagnosis> {
  const { context, entry } = bench
  const diagnosis = await bench.original.diagnose(visit)
  const { layout, collector } = diagnosis
  if (layout.format > context.host.format) {
    throw new SurgeonError(
      'unsupported',
      `${entry.id} is in format v${layout.format}, which this host does not read. Name yours with --host.`,
    )
  }
  const observations = [...collector.observations.values()]
  const broken = !layout.header || layout.damage.length > 0 || !isInSequence(layout)
  const fault =
    observations.find(({ blocks, code }) => blocks || code === 'frame-layout') ?? (broken ? observations[0] : undefined)
  if (!fault) return diagnosis
  const fix = context.command(['repair', context.nameOf(entry)])
  throw new SurgeonError('damaged', `${entry.id} is damaged (${fault.code}: ${fault.message}). Repair it first: ${fix}`)
}

/** Refuses a result that has an error which the log did not have before. */
export function refuseNewErrors(id: string, before: Diagnosis | undefined, after: Diagnosis): void {
  const added = errorsOf(after).find(({ code, rule }) => !before?.collector.keys.has(`${code} ${rule}`))
  if (!added) return
  const code = added.code === 'unknown-event' ? 'unsupported' : 'not-allowed'
  throw new SurgeonError(
    code,
    `The host would not accept ${id} after this change (${added.code}: ${added.message}), so it was not made.`,
  )
}

/** Stages some edits to a sound log, and diagnoses the result. With no edits nothing is written. */
export async function editLog(
  bench: Workbench,
  before: Diagnosis,
  command: string,
  edits: readonly Edit[],
  notes: string[] = [],
): Promise<Part> {
  const { context, entry, original } = bench
  const { title } = before.summary
  const unwritten = context.findings(before.collector.observations.values(), entry)
  if (edits.length === 0)
    return { outcome: outcomeFor(entry.id, { title, notes, findings: unwritten }), changes: [], storeEdits: [] }
  const log = await original.apply(before.layout, { edits }, original.file.encoding)
  // Other logs of the same operation are not on disk yet, so the result is judged on its own.
  const after = await log.diagnose({}, { ...bench.around, portable: true })
  refuseNewErrors(entry.id, before, after)
  const findings = context.findings(after.collector.observations.values(), entry)
  return {
    outcome: outcomeFor(entry.id, { title, status: 'changed', applied: [command], ...log.account(), notes, findings }),
    changes: [bench.replacement(log)],
    storeEdits: log.appendOnly ? [] : retiringCache(context, entry.id, after.summary),
    unwritten,
  }
}
