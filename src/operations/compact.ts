import { ARCHIVE_BYTES } from '../edits/compact/cuts.ts'
import type { Compacted } from '../edits/compact/plan.ts'
import { planCompaction } from '../edits/compact/plan.ts'
import { planSplit, type Split } from '../edits/compact/split.ts'
import { failure } from '../errors.ts'
import { isCount } from '../json.ts'
import type { WriteReport } from '../write/outcome.ts'
import { Workbench } from '../write/workbench.ts'
import type { WriteOptions } from '../write/write.ts'
import { write } from '../write/write.ts'

export interface CompactOptions extends WriteOptions {
  /** Move the hidden turns to archived sessions of their own, so that the log shrinks. */
  split?: boolean | undefined
  /** With `split`: the most bytes of JSON in one archive, unless a single turn has more. Default: 50 MB. */
  archiveSize?: number | undefined
}

export interface CompactReport extends WriteReport {
  compacted: Compacted | null
  /** Only with the option `split`. `null` if there was nothing to move. */
  split?: Split | null
}

function checkChoice(keepTurns: number, { split, archiveSize }: CompactOptions): void {
  if (!isCount(keepTurns))
    throw failure('usage', {
      en: 'The turns to keep must be a whole number, 0 or more.',
      zh: '要保留的轮数必须是大于或等于 0 的整数。',
    })
  if (archiveSize !== undefined && !(split && isCount(archiveSize) && archiveSize > 0))
    throw failure('usage', {
      en: 'archiveSize needs the option split, and must be a whole number of bytes above 0.',
      zh: 'archiveSize 须与 split 选项一起使用，且须为大于 0 的整数字节数。',
    })
}

/**
 * Hides all but the last turns from the model, by appending a compaction or by moving them away. No model is called:
 * the summary is drawn from the turns that it stands for.
 */
export async function compact(
  session: string,
  keepTurns: number,
  options: CompactOptions = {},
): Promise<CompactReport> {
  checkChoice(keepTurns, options)
  return write(
    { command: 'compact', sessions: [session], args: [keepTurns] },
    options,
    async ({ context, entry }, vault) => {
      const { part, ...extra } = await Workbench.use({ context, vault, entry }, (bench) =>
        options.split
          ? planSplit(bench, keepTurns, options.archiveSize ?? ARCHIVE_BYTES)
          : planCompaction(bench, keepTurns),
      )
      return { parts: [part], extra }
    },
  )
}
