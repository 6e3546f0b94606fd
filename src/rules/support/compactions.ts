import { type Dict, sameJson } from '../../json.ts'
import { draft, OUR_NAME } from '../../log/drafts.ts'
import { dataOf, type LogEvent, sourceOf } from '../../log/events.ts'
import type { Break } from '../../log/replay/index.ts'
import { type Place, placeOf, type Row } from '../../log/rows.ts'
import { drop, type Edit, insert, patch, patchData } from '../../plan/edits.ts'
import type { Text } from '../../text/text.ts'
import type { Check } from '../problem.ts'
import { type Circumstances, type Report, type Rule, refusedWhenStrict, rule } from '../rule.ts'

/** The parts of a compaction that follow its start. The English is the host's name for each. */
const PARTS = {
  summary: { en: 'compaction/summary', zh: '压缩摘要（compaction/summary）' },
  checkpoint: { en: 'compaction checkpoint', zh: '压缩检查点' },
  end: { en: 'compaction/end', zh: '压缩的结束记录（compaction/end）' },
} satisfies Record<string, Text>
type CompactionPiece = keyof typeof PARTS

function unmatched({ part }: { part: CompactionPiece }): string {
  return `${PARTS[part].en} has no matching compaction/start`
}

const noStart = rule<{ part: CompactionPiece }>({
  id: 'compaction-record/no-start',
  effect: refusedWhenStrict,
  hostError: unmatched,
  message: ({ part }) => ({
    en: part === 'end' ? 'compaction/end has no start' : `The ${PARTS[part].en} has no compaction/start`,
    zh: `${PARTS[part].zh}没有对应的 compaction/start`,
  }),
})

const otherIds = rule<{ part: CompactionPiece }>({
  id: 'compaction-record/ids',
  effect: refusedWhenStrict,
  hostError: unmatched,
  message: ({ part }) => ({
    en: `The ${PARTS[part].en} does not repeat the ids of its compaction`,
    zh: `${PARTS[part].zh}的 ID 与所属的压缩不一致`,
  }),
})

const otherTurn = rule<{ type: string }>({
  id: 'compaction-record/turn',
  effect: refusedWhenStrict,
  hostError: ({ type }) =>
    type === 'compaction/start'
      ? 'compaction/start does not match the open turn'
      : 'compaction/end changes its owner turn',
  message: ({ type }) => ({
    en: `${type} does not name the turn that it is in`,
    zh: `${type} 记录的轮次不是它所在的那一轮`,
  }),
})

const twoSummaries = rule({
  id: 'compaction-record/two-summaries',
  effect: refusedWhenStrict,
  hostError: 'compaction/summary repeats',
  message: () => ({ en: 'The compaction has two summaries', zh: '这次压缩有两份摘要' }),
})

const noSummary = rule({
  id: 'compaction-record/no-summary',
  effect: refusedWhenStrict,
  hostError: 'successful compaction/end requires one summary',
  message: () => ({ en: 'The compaction succeeded without a summary', zh: '这次压缩标记为成功，却没有摘要' }),
})

interface Unended {
  /** The type of the turn boundary inside it. The host stops there, before it meets the next start. */
  boundary: string | undefined
}

function unendedRule(id: string): Rule<Unended> {
  return rule<Unended>({
    id,
    effect: refusedWhenStrict,
    hostError: ({ boundary }) =>
      boundary ? `${boundary} crosses an open compaction` : 'compaction/start overlaps an open compaction',
    message: () => ({ en: 'A compaction never ends', zh: '有一次压缩始终没有结束' }),
  })
}

const overlap = unendedRule('compaction-record/overlap')
const crossesTurn = unendedRule('compaction-record/crossed')

interface Open {
  ids: { compactionId: unknown; sourceCommandId?: unknown }
  turn: number | null
  /** The last row that belongs to it, after which a missing end goes. */
  lastRow: number
  summaryRow?: number
  /** The summary that its checkpoint implies, should it have none. */
  impliedSummary?: Edit
  /** A turn boundary inside it. A later resume marker excuses that. */
  crossed?: { type: string; place: Place; follows: Break | undefined }
  /** It has no start, so what else it lacks is the same fault. */
  implied: boolean
}

const idsOf = ({ compactionId, sourceCommandId }: Readonly<Dict>): Open['ids'] => ({
  compactionId,
  ...(sourceCommandId !== undefined && { sourceCommandId }),
})

/** Follows start, summary, checkpoint and end of each compaction. */
export class Compactions {
  private open: Open | undefined

  constructor(
    private readonly check: Check,
    private readonly report: Report,
  ) {}

  private get turn(): number | null {
    const { turn } = this.check.replay.turns
    return turn.open ? turn.label : null
  }

  start(event: LogEvent, { row }: Row): void {
    this.closeUnended(overlap)
    this.open = { ids: idsOf(dataOf(event)), turn: this.turn, lastRow: row, implied: false }
    this.checkTurn(event, row)
  }

  summary(event: LogEvent, { row }: Row): void {
    const open = this.owner(dataOf(event), row, ['data'], 'summary')
    const earlier = open.summaryRow
    if (earlier !== undefined) this.raise(twoSummaries, undefined, [drop(earlier)])
    open.summaryRow = row
  }

  checkpoint(event: LogEvent, { row }: Row): void {
    const open = this.owner(sourceOf(event), row, ['data', 'source'], 'checkpoint')
    const { surface, facts } = this.check.replay
    const nodes = surface.replacement?.nodes ?? []
    const { provider = 'unknown', model = 'unknown' } = facts.lastRoute ?? {}
    const span = { shadowedRange: { start: nodes[0], end: nodes.at(-1) }, shadowedSeqs: nodes, shadowedTokenCount: 0 }
    const summary = draft('compaction/summary', {
      ...open.ids,
      summary: dataOf(event).content,
      ...span,
      provider,
      model,
    })
    if (nodes.length > 0) open.impliedSummary ??= insert(row, summary)
  }

  end(event: LogEvent, { row }: Row): void {
    if (this.open?.crossed) this.closeUnended(crossesTurn)
    if (!this.open) {
      this.raise(noStart, { part: 'end' }, [drop(row)])
      return
    }
    const open = this.owner(dataOf(event), row, ['data'], 'end')
    this.checkTurn(event, row)
    if (dataOf(event).error === undefined && open.summaryRow === undefined) {
      const edit = open.impliedSummary ?? patchData(row, { error: `${OUR_NAME}: no summary was recorded` })
      this.raise(noSummary, undefined, [edit])
    }
    this.open = undefined
  }

  boundary({ type }: LogEvent, row: Row): void {
    if (this.open) this.open.crossed ??= { type, place: placeOf(row), follows: this.check.replay.breakInTurn }
  }

  resumed(): void {
    if (this.open?.implied) this.closeUnended(crossesTurn)
    this.open = undefined
  }

  finish(): void {
    if (this.open?.crossed || this.open?.implied) this.closeUnended(crossesTurn)
  }

  private closeUnended(broken: Rule<Unended>): void {
    const { open } = this
    if (!open) return
    const { crossed, impliedSummary, summaryRow } = open
    const summarised = summaryRow !== undefined || impliedSummary !== undefined
    const end = draft('compaction/end', {
      ...open.ids,
      turn: open.turn,
      ...(!summarised && { error: `${OUR_NAME}: the compaction never ended` }),
    })
    const edits = [
      ...(summaryRow === undefined && impliedSummary ? [impliedSummary] : []),
      insert(open.lastRow + 1, end),
    ]
    this.open = undefined
    const where = crossed ? { place: crossed.place, follows: crossed.follows } : {}
    if (open.implied) this.raise(noStart, { part: 'end' }, edits, { ...where, partOf: noStart })
    else this.raise(broken, { boundary: crossed?.type }, edits, where)
  }

  /** The compaction that a summary, checkpoint or end belongs to. */
  private owner(stored: Readonly<Dict>, row: number, path: string[], part: CompactionPiece): Open {
    const ids = idsOf(stored)
    const sameTurn = part === 'checkpoint' || this.open?.turn === this.turn
    if (this.open?.crossed && !sameTurn) this.closeUnended(crossesTurn)
    if (!this.open) {
      ids.compactionId ??= `${OUR_NAME}-${row}`
      this.open = { ids, turn: this.turn, lastRow: row, implied: true }
      this.raise(noStart, { part }, [insert(row, draft('compaction/start', { ...ids, turn: this.turn }))])
    } else if (!sameJson(ids, this.open.ids)) {
      const own = { sourceCommandId: undefined, ...this.open.ids }
      this.raise(
        otherIds,
        { part },
        Object.entries(own).map(([key, value]) => patch(row, [...path, key], value)),
      )
    }
    if (!this.open.crossed) this.open.lastRow = row
    return this.open
  }

  private checkTurn(event: LogEvent, row: number): void {
    const { turn } = dataOf(event)
    if (turn === this.turn || (this.turn !== null && this.check.replay.turns.turn.matches(turn))) return
    this.raise(otherTurn, { type: event.type }, [patchData(row, { turn: this.turn })])
  }

  private raise<Args>(broken: Rule<Args>, args: NoInfer<Args>, edits: Edit[], more: Circumstances = {}): void {
    this.report(broken, args, { follows: this.check.replay.breakInTurn, mend: () => edits, ...more })
  }
}
