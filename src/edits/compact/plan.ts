import { randomUUID } from 'node:crypto'
import type { Draft } from '../../log/drafts.ts'
import { draft, OUR_NAME, ourMessage, pluginSource, textBlocks } from '../../log/drafts.ts'
import { replacementKeys } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import { append } from '../../plan/edits.ts'
import { Weights } from '../../rules/support/weights.ts'
import { phrase } from '../../text/phrase.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { diagnoseSound, editLog } from '../edit-log.ts'
import { Digest } from './digest.ts'

/** What `compact` took out of the model's sight. */
export interface Compacted {
  /** Both are included. */
  turns: [first: number, last: number]
  messages: number
  /** Of conversation that the model is sent. */
  charactersBefore: number
  charactersAfter: number
}

const hid = phrase<Compacted>(
  'compact/hid',
  ({ turns: [first, last], charactersBefore: before, charactersAfter: after }) => ({
    en:
      `The model gets excerpts in place of ${first === last ? `turn ${first}` : `turns ${first} to ${last}`}: ` +
      `${plural(after, 'character')} in all, instead of ${grouped(before)}. The history stays readable.`,
    zh: `模型将收到第 ${first === last ? first : `${first} 至 ${last}`} 轮的摘录而不是原文：总共 ${grouped(after)} 个字符，此前是 ${grouped(before)} 个。历史记录仍可阅读。`,
  }),
)

const nothingToHide = phrase<{ keep: number }>('compact/nothing', ({ keep }) => ({
  en: `Before the last ${plural(keep, 'turn')}, the model is sent nothing that a compaction would shorten.`,
  zh: `在最后 ${keep} 轮之前，发送给模型的内容中没有可以再压缩的。`,
}))

/** The four events of a compaction, as the host writes them. The first gets the seq `seq`. */
function compaction({ format, turns }: Replay, seq: number, nodes: number[], text: string, price: number): Draft[] {
  const compactionId = randomUUID()
  const turn = turns.turn.open ? turns.turn.label : null
  const [start, end] = [nodes[0], nodes.at(-1)]
  const [startKey, endKey] = replacementKeys(format)
  const source = { ...pluginSource(format, 'compact'), compactionId }
  return [
    draft('compaction/start', { compactionId, turn }),
    draft('compaction/summary', {
      compactionId,
      summary: textBlocks(text),
      shadowedRange: { start, end },
      shadowedSeqs: nodes,
      shadowedTokenCount: price,
      provider: OUR_NAME,
      model: 'none',
    }),
    draft(
      'user/message',
      { ...ourMessage(format, `compact-${compactionId}`, text), source },
      { sourceEventSeqs: [seq, seq + 1, ...nodes], surfaceOp: { op: 'replace', [startKey]: start, [endKey]: end } },
    ),
    draft('compaction/end', { compactionId, turn }),
  ]
}

export async function planCompaction(
  bench: Workbench,
  keepTurns: number,
): Promise<{ part: Part; compacted: Compacted | null }> {
  const digest = new Digest(keepTurns)
  const before = await diagnoseSound(bench, { visit: digest.visit })
  const { replay } = before
  const { weights = new Weights(replay), unended } = digest
  // The calls of a turn that is still open have yet to get their results.
  const keep = Math.max(keepTurns, Number(replay.turns.turn.open))
  const [from, to] = [replay.surface.head === undefined ? 0 : 1, weights.firstKept(keep)]
  const nodes = replay.surface.nodes.slice(from, to)
  if (digest.isOnlySummary(nodes))
    return { part: await editLog(bench, before, 'compact', [], [nothingToHide({ keep })]), compacted: null }

  const hidden = weights.sizes.slice(from, to).reduce((sum, size) => sum + size, 0)
  const text = digest.summaryOf(nodes, hidden)
  const closers = unended
    ? [draft('compaction/end', { ...unended, error: `${OUR_NAME}: the compaction never ended` })]
    : []
  const drafts = [
    ...closers,
    ...compaction(replay, replay.nextSeq + closers.length, nodes, text, digest.priceOf(nodes)),
  ]
  const compacted: Compacted = {
    turns: [Math.max(1, Number(weights.turns[from])), Number(weights.starts.at(-keep - 1)?.turn ?? 1)],
    messages: nodes.length,
    charactersBefore: weights.total,
    charactersAfter: weights.total - hidden + text.length,
  }
  return { part: await editLog(bench, before, 'compact', [append(...drafts)], [hid(compacted)]), compacted }
}
