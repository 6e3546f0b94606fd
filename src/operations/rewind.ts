import { planRewind } from '../edits/rewind/plan.ts'
import { failure } from '../errors.ts'
import { isCount } from '../json.ts'
import type { WriteReport } from '../write/outcome.ts'
import { Workbench } from '../write/workbench.ts'
import { type WriteOptions, write } from '../write/write.ts'

/** Drops the turns after `turn`, leaving nothing queued to replay them and no permission wider than before. */
export async function rewind(session: string, turn: number, options: WriteOptions = {}): Promise<WriteReport> {
  if (!isCount(turn))
    throw failure('usage', { en: 'The turn must be a whole number, 0 or more.', zh: '轮次必须是大于或等于 0 的整数。' })
  return write(
    { command: 'rewind', sessions: [session], args: [turn] },
    options,
    async ({ context, entry }, vault) => ({
      parts: [await Workbench.use({ context, vault, entry }, (bench) => planRewind(bench, turn))],
    }),
  )
}
