// The log that the session keeps after a split.

import type { Diagnosis } from '../../check/diagnose.ts'
import { dict, list } from '../../json.ts'
import type { Archive } from '../../log/archives.ts'
import { dataOf, extendRanges, mergedRanges, rangeSize, rangesHold, type SeqRange } from '../../log/events.ts'
import type { Layout } from '../../log/layout.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import type { Account } from '../../write/outcome.ts'
import type { StagedLog } from '../../write/staged-log.ts'
import { belongsToSession, type Carried, isSetting } from './carried.ts'
import type { Cut } from './cuts.ts'
import type { Digest } from './digest.ts'
import { Excerpt } from './excerpt.ts'

/** The layout with only those spans that hold a row of the merged `rows`, so that the others are not even read. */
export function narrowed(layout: Layout, rows: readonly SeqRange[]): Layout {
  return { ...layout, spans: layout.spans.filter((span) => rangesHold(rows, span.row, span.endRow - 1)) }
}

export interface StagedRemainder {
  log: StagedLog
  account: Partial<Account>
  /** The messages that the model no longer gets, and the summary that it gets in their place. */
  hidden: number[]
  summary: string | undefined
}

/** Follows a pass over the whole log. */
export class Remainder {
  /** The seqs before the cut that stay in the log. */
  readonly stayingSeqs: SeqRange[] = []
  private readonly stayingRows: SeqRange[] = []
  private excerpt!: Excerpt
  private usageChunks: { row: number; seq: number }[] = []
  private usageRemoval: { edits: Edit[]; dropped: number[] } = { edits: [], dropped: [] }

  constructor(
    private readonly cut: Cut,
    private readonly before: Archive,
    private readonly carried: Carried,
    private readonly digest: Digest,
  ) {}

  readonly visit = (row: Row, replay: Replay): void => {
    const { cut } = this
    if (row.row >= cut.row) {
      this.excerpt.visit(row, replay)
      this.followUsage(row, replay)
    } else if (belongsToSession(replay) || isSetting(replay.event)) {
      extendRanges(this.stayingRows, row.row, row.row)
      extendRanges(this.stayingSeqs, row.seq, row.seq)
    }
    if (row.row === cut.row - 1) this.excerpt = new Excerpt(cut, this.before, this.carried, replay, this.digest)
  }

  async stage(original: StagedLog, { layout, replay }: Diagnosis): Promise<StagedRemainder> {
    const { cut, excerpt, stayingRows } = this
    const visible = new Set(excerpt.relinker.surface)
    const hidden = replay.surface.nodes.filter((node) => !visible.has(node))
    const summary = this.digest.inPlaceOf(hidden, replay)
    const opening = excerpt.opening(summary)
    const gaps = [...stayingRows, [cut.row] as const].map(
      ([next], index): Edit => ({ kind: 'drop', row: (stayingRows[index - 1]?.[1] ?? -1) + 1, through: next - 1 }),
    )
    const edits = [...gaps, ...excerpt.edits(opening), ...this.usageRemoval.edits, ...this.seedLengthEdits(replay)]
    const read = mergedRanges([...stayingRows, [cut.row - 1, layout.rows]])
    const log = await original.apply(narrowed(layout, read), { edits }, original.file.encoding)
    const start = rangeSize(this.stayingSeqs)
    const invented = opening.flatMap((one, index) => (excerpt.isInvented(one) ? start + index : []))
    const dropped = [...excerpt.relinker.dropped, ...this.usageRemoval.dropped]
    const account = { ...log.account(), invented: asRanges(invented), dropped: asRanges(dropped) }
    return { log, account, hidden, summary }
  }

  /**
   * Removes the token count of the last reply. The host takes that count for the size of the conversation, so it would
   * believe that the moved turns are still there, and compact the few that are left. Without a count it makes an
   * estimate.
   */
  private followUsage({ row, seq }: Row, { event }: Replay): void {
    const { chunk, usage, stream } = dataOf(event)
    const isUsage = (value: unknown): boolean => dict(value).type === 'usage'
    if (event.type === 'step/start' || event.type === 'llm/retry') this.usageChunks = []
    else if (event.type === 'assistant/chunk' && isUsage(chunk)) this.usageChunks.push({ row, seq })
    if (event.type !== 'assistant/message') return
    // A reply has to agree with the stream in which it arrived.
    const rest = stream && { stream: list(stream).filter((record) => !isUsage(dict(record).chunk)) }
    const chunks = this.usageChunks
    const edits = [patchData(row, { usage: undefined, ...dict(rest) }), ...chunks.map((one) => drop(one.row))]
    this.usageRemoval = usage ? { edits, dropped: chunks.map((one) => one.seq) } : { edits: [], dropped: [] }
  }

  /** Before v2 the header counts the inherited events. Where they end before the cut, only those that stay are left. */
  private seedLengthEdits({ header: { seedLength, stored } }: Replay): Edit[] {
    if (seedLength === undefined || seedLength > this.cut.seq) return []
    const inherited = this.stayingSeqs.map(([first, last]) => Math.max(0, Math.min(last + 1, seedLength) - first))
    return [{ kind: 'header', header: { ...stored, seedLength: inherited.reduce((sum, count) => sum + count, 0) } }]
  }
}

export function asRanges(seqs: readonly number[]): SeqRange[] {
  return mergedRanges(seqs.map((seq) => [seq, seq]))
}
