import type { TrimChoice } from '../edits/trim/cuts.ts'
import type { Trimmed } from '../edits/trim/plan.ts'
import { planTrim } from '../edits/trim/plan.ts'
import { failure } from '../errors.ts'
import { isCount } from '../json.ts'
import type { WriteReport } from '../write/outcome.ts'
import { Workbench } from '../write/workbench.ts'
import type { WriteOptions } from '../write/write.ts'
import { write } from '../write/write.ts'

export interface TrimOptions extends WriteOptions, TrimChoice {}

export interface TrimReport extends WriteReport {
  trimmed: Trimmed[]
}

/** Below this a stand-in saves nothing. */
const LEAST_SIZE = 500

/** Puts a short stand-in for the chosen content, and keeps the later turns. */
export async function trim(session: string, options: TrimOptions): Promise<TrimReport> {
  const given = [options.turn, options.seq, options.over].filter((value) => value !== undefined)
  if (given.length === 0 || !given.every(isCount))
    throw failure('usage', {
      en: 'Say what to trim: --turn, --seq or --over.',
      zh: '请用 --turn、--seq 或 --over 指定要裁剪的内容。',
    })
  if ((options.over ?? LEAST_SIZE) < LEAST_SIZE)
    throw failure('usage', { en: `--over must be at least ${LEAST_SIZE}.`, zh: `--over 不能小于 ${LEAST_SIZE}。` })
  return write({ command: 'trim', sessions: [session] }, options, async ({ context, entry }, vault) => {
    const { part, trimmed } = await Workbench.use({ context, vault, entry }, (bench) => planTrim(bench, options))
    return { parts: [part], extra: { trimmed } }
  })
}
