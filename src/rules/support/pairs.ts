import { hiding } from '../../log/drafts.ts'
import { citedRanges, type LogEvent, replacementKeys } from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Replacement } from '../../log/replay/surface.ts'
import { type Place, placeOf, type Row } from '../../log/rows.ts'
import { type Edit, insert, patch } from '../../plan/edits.ts'
import { listAsShadowed } from './replacements.ts'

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
export class Pairs {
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
      ...(recordRow === undefined ? [] : [listAsShadowed(recordRow, span)]),
    ])
  }

  private add(row: Row, orphans: number[], hidesCall: boolean, edits: Edit[]): void {
    this.splits.push({ place: placeOf(row), turn: this.replay.turns.turn.label, orphans, hidesCall, edits })
  }
}
