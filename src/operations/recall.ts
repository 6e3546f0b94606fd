import type { Options } from '../context/context.ts'
import { refuseIfTakenOver } from '../context/taken-over.ts'
import { findOne } from '../context/targets.ts'
import { failure } from '../errors.ts'
import { isCount } from '../json.ts'
import { withLog } from '../log/file.ts'
import { stalenessOf } from '../report/stale-logs.ts'
import type { Staleness } from '../text/database.ts'
import { memoryOf } from '../transcript/losses.ts'
import { RECALL_DEFAULTS, type Recall, type RecallLimits, recallRounds } from '../transcript/recall.ts'

export type RecallOptions = Options & { [Limit in keyof RecallLimits]?: number | undefined }

export interface RecallReport extends Recall, Staleness {
  schemaVersion: 1
  id: string
}

/** The last rounds of a session, sized for a prompt. Defaults: 3 rounds, 800 characters an item, 4,000 in all. */
export async function recall(session: string, options: RecallOptions = {}): Promise<RecallReport> {
  const {
    rounds = RECALL_DEFAULTS.rounds,
    maxChars = RECALL_DEFAULTS.maxChars,
    maxItemChars = RECALL_DEFAULTS.maxItemChars,
  } = options
  const limits = { rounds, maxChars, maxItemChars }
  if (!Object.values(limits).every((limit) => isCount(limit) && limit > 0))
    throw failure('usage', { en: 'Each limit must be 1 or more.', zh: '每个上限都必须至少为 1。' })
  const { context, entry } = await findOne(session, options)
  // Inside a host the text goes to the model as the last rounds, which those of a stale log are not.
  if (options.live) refuseIfTakenOver(context.home.root, entry.id)
  context.pace.label = context.say({ en: `Reading ${entry.id}`, zh: `正在读取 ${entry.id}` })
  return {
    schemaVersion: 1,
    id: entry.id,
    ...stalenessOf(context, entry),
    ...(await withLog(entry.log, context.pace, (file) =>
      recallRounds(file, limits, memoryOf(context, entry), context.voice.language),
    )),
  }
}
