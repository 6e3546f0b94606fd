import type { Options } from '../context/context.ts'
import { refuseIfTakenOver } from '../context/taken-over.ts'
import { findOne } from '../context/targets.ts'
import { failure } from '../errors.ts'
import { isCount } from '../json.ts'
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
  // Inside a host the model is told that these are the last rounds, which would be false for a stale log.
  if (options.live) refuseIfTakenOver(context.home.root, entry.id)
  const staleness = stalenessOf(context, entry)
  const memory = memoryOf(context, entry)
  const recalled = await context.read(entry, (file) => recallRounds(file, limits, memory, context.voice.language))
  return { schemaVersion: 1, id: entry.id, ...staleness, ...recalled }
}
