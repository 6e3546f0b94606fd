// Events after a cut may replace or cite messages from before it. These edits keep them valid without those messages.

import { dict, list, type Patch, sameJson } from '../../json.ts'
import { citedRanges, dataOf, isSurfaceType, type LogEvent, replacementKeys } from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { drop, type Edit, patch, patchData } from '../../plan/edits.ts'
import { ownTitle } from './carried.ts'

type RowAt = Pick<Row, 'row' | 'seq'>

/** All seqs here are those of the old log. Applying the edits renumbers them. */
export class Relinker {
  readonly edits: Edit[] = []
  /** Events that had nothing left to refer to. */
  readonly dropped: number[] = []
  private compaction: { start: RowAt; isDropped: boolean } | undefined

  /**
   * `surface` is what the model is sent at the start of the new log, and is kept up to date. `notice` is the message in
   * it that stands for the moved turns.
   */
  constructor(
    readonly surface: number[],
    private readonly notice: number,
    private readonly firstSeq: number,
    private readonly priceOf: (nodes: readonly number[]) => number,
  ) {}

  visit(at: RowAt, replay: Replay): void {
    const { event } = replay
    const data = dataOf(event)
    if (isSurfaceType(event.type, replay.format)) this.message(at, replay)
    else if (event.type === 'compaction/start')
      this.compaction = { start: { row: at.row, seq: at.seq }, isDropped: false }
    else if (event.type === 'compaction/end' && this.compaction?.isDropped) this.drop(at)
    else if (event.type === 'compaction/summary' || event.type === 'compaction/prune') this.shadow(at, event)
    else if (event.type === 'session/title' || event.type === 'session/title-llm-request') this.title(at, event)
    else if (event.type === 'image/offload') {
      const targets = list(data.targets).filter((target) => Number(dict(target).seq) >= this.firstSeq)
      if (targets.length === 0) this.drop(at)
      else if (targets.length < list(data.targets).length) this.edits.push(patchData(at.row, { targets }))
    }
  }

  /** What is left of a span. A summary of nothing but moved turns takes the place of the notice, and so keeps its text. */
  private remainsOf(nodes: readonly number[], isSummary: boolean): number[] {
    const span = new Set(nodes)
    // Most replacements are of one recent message, so a long surface is searched from its end.
    const last = this.surface.findLastIndex((node) => span.has(node))
    if (last >= 0)
      return this.surface.slice(span.size === 1 ? last : this.surface.findIndex((node) => span.has(node)), last + 1)
    return isSummary && this.surface.includes(this.notice) ? [this.notice] : []
  }

  private message(at: RowAt, { event, format, surface: { replacement } }: Replay): void {
    if (!replacement) {
      this.surface.push(at.seq)
      return
    }
    const nodes = this.remainsOf(replacement.nodes, event.type === 'user/message')
    if (nodes.length === 0) {
      this.drop(at)
      return
    }
    this.surface.splice(this.surface.lastIndexOf(nodes[0] as number), nodes.length, at.seq)
    if (sameJson(nodes, replacement.nodes)) return
    const [start, end] = replacementKeys(format)
    const cited = seqsBefore(at.seq, citedRanges(event.sourceEventSeqs)).filter((seq) => seq >= this.firstSeq)
    this.edits.push(
      patch(at.row, ['surfaceOp'], { op: 'replace', [start]: nodes[0], [end]: nodes.at(-1) }),
      patch(at.row, ['sourceEventSeqs'], [...new Set([...cited, ...nodes])]),
    )
  }

  private shadow(at: RowAt, event: LogEvent): void {
    const { shadowedSeqs, shadowedTokenCount } = dataOf(event)
    const isSummary = event.type === 'compaction/summary'
    const stored = list(shadowedSeqs).map(Number)
    const nodes = this.remainsOf(stored, isSummary)
    if (nodes.length === 0) {
      if (isSummary && this.compaction) {
        this.compaction.isDropped = true
        this.drop(this.compaction.start)
      }
      this.drop(at)
    } else if (!sameJson(nodes, stored)) {
      const patches: Patch[] = [
        { path: ['data', 'shadowedRange'], value: { start: nodes[0], end: nodes.at(-1) } },
        { path: ['data', 'shadowedSeqs'], value: nodes },
        { path: ['data', 'shadowedTokenCount'], value: Math.min(Number(shadowedTokenCount), this.priceOf(nodes)) },
      ]
      this.edits.push({ kind: 'patch', row: at.row, patches })
    }
  }

  private title(at: RowAt, event: LogEvent): void {
    const { title, messageSeqs } = dataOf(event)
    const cited = list(messageSeqs)
    if (cited.length === 0 || cited.some((seq) => Number(seq) >= this.firstSeq)) return
    if (event.type === 'session/title') this.edits.push(patchData(at.row, ownTitle(String(title))))
    else this.drop(at)
  }

  private drop({ row, seq }: RowAt): void {
    this.edits.push(drop(row))
    this.dropped.push(seq)
  }
}
