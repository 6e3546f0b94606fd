import type { Compacted } from '../edits/compact/plan.ts'
import { planCompaction } from '../edits/compact/plan.ts'
import { failure } from '../errors.ts'
import { isCount } from '../json.ts'
import type { WriteReport } from '../write/outcome.ts'
import { Workbench } from '../write/workbench.ts'
import type { WriteOptions } from '../write/write.ts'
import { write } from '../write/write.ts'

export interface CompactReport extends WriteReport {
  compacted: Compacted | null
}

/** Appends a compaction of all but the last turns. No model is called: its text is drawn from the turns that it hides. */
export async function compact(session: string, keepTurns: number, options: WriteOptions = {}): Promise<CompactReport> {
  if (!isCount(keepTurns))
    throw failure('usage', {
      en: 'The turns to keep must be a whole number, 0 or more.',
      zh: '要保留的轮数必须是大于或等于 0 的整数。',
    })
  return write(
    { command: 'compact', sessions: [session], args: [keepTurns] },
    options,
    async ({ context, entry }, vault) => {
      const { part, compacted } = await Workbench.use({ context, vault, entry }, (bench) =>
        planCompaction(bench, keepTurns),
      )
      return { parts: [part], extra: { compacted } }
    },
  )
}
