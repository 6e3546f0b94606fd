import type { DiagnoseOptions, Diagnosis } from '../check/diagnose.ts'
import { describeHit, type Hit } from '../check/hit.ts'
import { failure, type SurgeonError } from '../errors.ts'
import type { Edit } from '../plan/edits.ts'
import { isInSequence } from '../repair/sequence.ts'
import { tooNew } from '../repair/too-new.ts'
import { frameLayout } from '../rules/problems/frame-layout.ts'
import type { Phrase } from '../text/phrase.ts'
import { outcomeFor } from '../write/outcome.ts'
import { retiringCache } from '../write/session-files.ts'
import type { Workbench } from '../write/workbench.ts'
import type { Part } from '../write/write.ts'

export function repairFirst({ context, entry }: Workbench, cause?: Hit): SurgeonError {
  const fix = context.command(['repair', context.nameOf(entry)])
  const why = cause && describeHit(cause)
  return failure('damaged', {
    en: `${entry.id} is damaged${why ? ` (${why.en})` : ''}. Repair it first: ${fix}`,
    zh: `${entry.id} 已损坏${why ? `（${why.zh}）` : ''}。请先修复：${fix}`,
  })
}

/** Diagnoses a log that is about to be edited. Events put behind damage would be dropped, so damage is a refusal. */
export async function diagnoseSound(bench: Workbench, options?: DiagnoseOptions): Promise<Diagnosis> {
  return requireSound(bench, await bench.original.diagnose(options))
}

/** The same refusals, for a log that has been diagnosed already. */
export function requireSound(bench: Workbench, diagnosis: Diagnosis): Diagnosis {
  const { context } = bench
  const { layout, verdict } = diagnosis
  if (layout.format > context.host.format) throw tooNew(bench, layout.format)
  const broken = !layout.header || layout.damage.length > 0 || !isInSequence(layout)
  const cause =
    verdict.hits.find(({ blocks, code }) => blocks || code === frameLayout.code) ??
    (broken ? verdict.hits[0] : undefined)
  if (cause) throw repairFirst(bench, cause)
  return diagnosis
}

/** Stages some edits to a sound log. With no edits nothing is written. */
export async function editLog(
  bench: Workbench,
  before: Diagnosis,
  command: string,
  edits: readonly Edit[],
  notes: Phrase[] = [],
): Promise<Part> {
  const { context, entry, original } = bench
  const { title } = before.summary
  const unwritten = context.addressed(before.verdict.hits, entry)
  if (edits.length === 0)
    return { outcome: outcomeFor(entry.id, { title, notes, findings: unwritten }), changes: [], storeEdits: [] }
  const log = await original.apply(before.layout, { edits }, original.file.encoding)
  // Other logs of the same operation are not on disk yet, so the result is judged on its own.
  const after = await log.diagnose({}, { ...bench.around, portable: true })
  const findings = context.addressed(after.verdict.hits, entry)
  return {
    outcome: outcomeFor(entry.id, { title, status: 'changed', applied: [command], ...log.account(), notes, findings }),
    changes: [bench.replacement(log)],
    storeEdits: log.appendOnly ? [] : retiringCache(context, entry.id, after.summary),
    unwritten,
  }
}
