import { hiding } from '../../log/drafts.ts'
import { citedRanges, isReplacement, isSurfaceType, type LogEvent, replacementKeys } from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Replacement } from '../../log/replay/surface.ts'
import { type Place, placeOf, type Row } from '../../log/rows.ts'
import { type Edit, insert, patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { isShadowRecord, shadowing } from '../support/replacements.ts'

/** A replacement that left some messages of a tool exchange in sight. */
interface Split {
  place: Place
  turn: number
  /** Those messages. A later replacement may still hide them. */
  orphans: number[]
  hidesCall: boolean
  edits: Edit[]
}

/** Follows which assistant message each tool result answers, and finds the replacements that part the two. */
class Pairs {
  readonly splits: Split[] = []
  private readonly callers = new Map<number, number>()
  /** An assistant message that was hidden while its calls were still running. */
  private hiddenCaller: number | undefined

  constructor(private readonly replay: Replay) {}

  result(row: Row): void {
    const { calls, surface, format } = this.replay
    const rewritten = surface.replacement?.nodes[0]
    const caller = rewritten === undefined ? calls.current?.block?.message.place.seq : this.callers.get(rewritten)
    if (caller === undefined) return
    this.callers.set(row.seq, caller)
    if (caller === this.hiddenCaller)
      this.add(row, [row.seq], true, [insert(row.row + 1, hiding(format, row.seq, [row.seq]))])
  }

  /** `recordRow` is the summary or prune just before the replacement, which has to name the same span. */
  replacement(event: LogEvent, row: Row, { nodes: hidden, index }: Replacement, recordRow: number | undefined): void {
    const { surface, calls, format } = this.replay
    const exchanges = new Set(hidden.map((seq) => this.callers.get(seq) ?? seq))
    if (calls.pending > 0 && exchanges.has(calls.message?.place.seq ?? -1)) this.hiddenCaller = calls.message?.place.seq
    const firstCaller = hidden.map((seq) => this.callers.get(seq)).find((caller) => caller !== undefined)
    const from =
      firstCaller === undefined || hidden.includes(firstCaller) ? -1 : surface.nodes.lastIndexOf(firstCaller, index)
    const before = from < 0 ? [] : surface.nodes.slice(from, index)
    let end = index + 1
    while (exchanges.has(this.callers.get(surface.nodes[end] ?? -1) ?? -1)) end++
    const after = surface.nodes.slice(index + 1, end)
    if (before.length + after.length === 0) return
    const span = [...before, ...hidden, ...after]
    const [startKey, endKey] = replacementKeys(format)
    this.add(row, [...before.slice(0, 1), ...after], before.length === 0, [
      patch(row.row, ['surfaceOp'], { op: 'replace', [startKey]: span[0], [endKey]: span.at(-1) }),
      patch(
        row.row,
        ['sourceEventSeqs'],
        [...new Set([...seqsBefore(row.seq, citedRanges(event.sourceEventSeqs)), ...span])],
      ),
      ...(recordRow === undefined ? [] : [shadowing(recordRow, span)]),
    ])
  }

  private add(row: Row, orphans: number[], hidesCall: boolean, edits: Edit[]): void {
    this.splits.push({ place: placeOf(row), turn: this.replay.turns.turn.label, orphans, hidesCall, edits })
  }
}

export const splitPair = problem({
  code: 'split-pair',
  title: 'A tool call is hidden and its result is not, or the reverse',
  cause: 'A compaction or an edit plugin replaced a span that begins or ends between a call and its result.',
  cost: 'The session opens, and every prompt fails.',
  remedy: '`repair` widens the span, so that the call and its results are hidden together.',
  hostErrors: [/tool result has no matching call|tool calls need immediate results|history ends with unresolved tools/],
  phase: 'streams',
  watch({ replay }, report) {
    const pairs = new Pairs(replay)
    let recordRow: number | undefined
    return {
      event(event, row) {
        const span =
          isReplacement(event) && isSurfaceType(event.type, replay.format) ? replay.surface.replacement : undefined
        if (event.type === 'tool/result') pairs.result(row)
        else if (span?.exact && span.nodes.length > 0) pairs.replacement(event, row, span, recordRow)
        recordRow = isShadowRecord(event) ? row.row : undefined
      },
      end() {
        const visible = new Set(pairs.splits.length > 0 ? replay.surface.nodes : [])
        for (const { place, turn, orphans, hidesCall, edits } of pairs.splits) {
          if (!orphans.some((seq) => visible.has(seq))) continue
          report({
            rule: hidesCall ? 'call' : 'result',
            effect: 'unusable',
            message: hidesCall
              ? 'A tool call is hidden, and its result is not'
              : 'A tool result is hidden, and its call is not',
            hostError: `DeepSeek Messages ${hidesCall ? 'tool result has no matching call' : 'tool calls need immediate results'}`,
            place,
            turn,
            echo: replay.lastBreak,
            note: `The span that seq ${place.seq} hides from the model now holds both the tool call and its results.`,
            mend: () => edits,
          })
        }
      },
    }
  },
})
