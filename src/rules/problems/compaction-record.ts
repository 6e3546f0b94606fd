import { type Dict, dict, sameJson } from '../../json.ts'
import { draft, filler, OUR_NAME } from '../../log/drafts.ts'
import { dataOf, isCheckpoint, isSurfaceType, type LogEvent, sourceOf } from '../../log/events.ts'
import { type Place, placeOf, type Row } from '../../log/rows.ts'
import { drop, type Edit, insert, patch, patchData } from '../../plan/edits.ts'
import { type Check, type Handler, onEach, problem } from '../problem.ts'
import type { Report } from '../rule.ts'
import { isShadowRecord, shadowing } from '../support/replacements.ts'

interface Open {
  ids: { compactionId: unknown; sourceCommandId?: unknown }
  turn: number | null
  /** The last row that belongs to it, after which a missing end goes. */
  lastRow: number
  summaryRow?: number
  /** The summary that its checkpoint implies, should it have none. */
  impliedSummary?: Edit
  /** A turn boundary inside it. A later resume marker excuses that. */
  crossed?: { type: string; place: Place; echo: boolean }
  /** It has no start, so what else it lacks is the same fault. */
  implied: boolean
}

const idsOf = ({ compactionId, sourceCommandId }: Readonly<Dict>): Open['ids'] => ({
  compactionId,
  ...(sourceCommandId !== undefined && { sourceCommandId }),
})

/** Follows start, summary, checkpoint and end of each compaction. */
class Compactions {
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
    this.closeUnended('overlap', 'compaction/start overlaps an open compaction')
    this.open = { ids: idsOf(dataOf(event)), turn: this.turn, lastRow: row, implied: false }
    this.checkTurn(event, row, 'compaction/start does not match the open turn')
  }

  summary(event: LogEvent, { row }: Row): void {
    const open = this.owner(dataOf(event), row, ['data'], 'compaction/summary')
    const earlier = open.summaryRow
    if (earlier !== undefined)
      this.raise('two-summaries', 'The compaction has two summaries', 'compaction/summary repeats', [drop(earlier)])
    open.summaryRow = row
  }

  checkpoint(event: LogEvent, { row }: Row): void {
    const open = this.owner(sourceOf(event), row, ['data', 'source'], 'compaction checkpoint')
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
    if (this.open?.crossed) this.closeUnended('crossed', '')
    if (!this.open) {
      this.raise('no-start', 'compaction/end has no start', 'compaction/end has no matching compaction/start', [
        drop(row),
      ])
      return
    }
    const open = this.owner(dataOf(event), row, ['data'], 'compaction/end')
    this.checkTurn(event, row, 'compaction/end changes its owner turn')
    if (dataOf(event).error === undefined && open.summaryRow === undefined) {
      const edit = open.impliedSummary ?? patchData(row, { error: `${OUR_NAME}: no summary was recorded` })
      this.raise(
        'no-summary',
        'The compaction succeeded without a summary',
        'successful compaction/end requires one summary',
        [edit],
      )
    }
    this.open = undefined
  }

  boundary({ type }: LogEvent, row: Row): void {
    if (this.open) this.open.crossed ??= { type, place: placeOf(row), echo: this.check.replay.breakInTurn }
  }

  resumed(): void {
    if (this.open?.implied) this.closeUnended('crossed', '')
    this.open = undefined
  }

  finish(): void {
    if (this.open?.crossed || this.open?.implied) this.closeUnended('crossed', '')
  }

  private closeUnended(rule: string, hostError: string): void {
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
    const where = crossed ? { place: crossed.place, echo: crossed.echo } : {}
    this.raise(
      open.implied ? 'no-start' : rule,
      'A compaction never ends',
      crossed ? `${crossed.type} crosses an open compaction` : hostError,
      edits,
      { ...where, quiet: open.implied },
    )
  }

  /** The compaction that a summary, checkpoint or end belongs to. */
  private owner(stored: Readonly<Dict>, row: number, path: string[], what: string): Open {
    const ids = idsOf(stored)
    const hostError = `${what} has no matching compaction/start`
    const sameTurn = what === 'compaction checkpoint' || this.open?.turn === this.turn
    if (this.open?.crossed && !sameTurn) this.closeUnended('crossed', '')
    if (!this.open) {
      ids.compactionId ??= `${OUR_NAME}-${row}`
      this.open = { ids, turn: this.turn, lastRow: row, implied: true }
      this.raise('no-start', `The ${what} has no compaction/start`, hostError, [
        insert(row, draft('compaction/start', { ...ids, turn: this.turn })),
      ])
    } else if (!sameJson(ids, this.open.ids)) {
      const own = { sourceCommandId: undefined, ...this.open.ids }
      this.raise(
        'ids',
        `The ${what} does not repeat the ids of its compaction`,
        hostError,
        Object.entries(own).map(([key, value]) => patch(row, [...path, key], value)),
      )
    }
    if (!this.open.crossed) this.open.lastRow = row
    return this.open
  }

  private checkTurn(event: LogEvent, row: number, hostError: string): void {
    const { turn } = dataOf(event)
    if (turn === this.turn || (this.turn !== null && this.check.replay.turns.turn.matches(turn))) return
    this.raise('turn', `${event.type} does not name the turn that it is in`, hostError, [
      patchData(row, { turn: this.turn }),
    ])
  }

  private raise(rule: string, message: string, hostError: string, edits: Edit[], more: Partial<Fault> = {}): void {
    this.report({
      rule,
      message,
      hostError,
      since: this.check.strict,
      echo: this.check.replay.breakInTurn,
      mend: () => edits,
      ...more,
    })
  }
}

function checkSpan(event: LogEvent, { row }: Row, { replay, strict }: Check, report: Report): void {
  const { shadowedRange, shadowedSeqs } = dataOf(event)
  const { start, end } = dict(shadowedRange)
  const { exact, coversHead, nodes } = replay.surface.span(start, end, shadowedSeqs)
  if (exact && !coversHead && sameJson(nodes, shadowedSeqs)) return
  report({
    rule: 'span',
    message: `${event.type} does not list exactly the messages that it replaces`,
    hostError: coversHead
      ? 'compaction cannot shadow the protected system head'
      : `${event.type} shadowedSeqs do not name an exact current surface span`,
    since: strict,
    echo: replay.lastBreak,
    phase: 'references',
    mend: () => [nodes.length > 0 ? shadowing(row, nodes) : drop(row)],
  })
}

/** The host's token meter takes a summary or a prune as the price of the replacement that comes right after it. */
function watchPrices({ replay, format }: Check, report: Report): Handler {
  let record: { row: number; range: Readonly<Dict> } | undefined
  return (event, { row, seq }) => {
    const priced = record
    record = isShadowRecord(event) ? { row, range: dict(dataOf(event).shadowedRange) } : undefined
    const span = priced && isSurfaceType(event.type, format) ? replay.surface.replacement : undefined
    if (!priced || !span?.exact) return
    const [start, end] = [span.nodes[0], span.nodes.at(-1)]
    const isSystem = event.type === 'system/message'
    if (!isSystem && priced.range.start === start && priced.range.end === end) return
    report({
      rule: 'price',
      effect: 'unusable',
      since: 4,
      message: `${event.type} replaces other messages than the compaction record before it lists`,
      hostError: `replace at seq ${seq} over range ${start}-${end} has no adjacent shadow price`,
      echo: replay.lastBreak,
      phase: 'streams',
      mend: () => [isSystem ? insert(row, filler()) : shadowing(priced.row, span.nodes)],
    })
  }
}

export const compactionRecord = problem({
  code: 'compaction-record',
  title: "A compaction's bookkeeping is wrong",
  cause:
    'A compaction plugin left out the turn, an id or the summary, pruned twice, or listed messages that had since changed.',
  cost: 'A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` recomputes the record from the conversation as it stood.',
  hostErrors: [
    /compaction\/start (overlaps|does not match)|no matching compaction\/start|crosses an open compaction|compaction\/(summary|end) (repeats|changes|requires|does not match)/,
    /no adjacent shadow price|shadowedSeqs|shadowedRange|compaction cannot shadow|compaction\/\w+ (\d+ )?(data )?lacks required/,
  ],
  phase: 'compactions',
  shape: { claims: ({ kind }, { type }) => kind !== 'extra' && type.startsWith('compaction/') },
  watch(check, report) {
    const compactions = new Compactions(check, report)
    return {
      event: watchPrices(check, report),
      on: {
        'compaction/start': (event, row) => compactions.start(event, row),
        'compaction/summary'(event, row) {
          compactions.summary(event, row)
          checkSpan(event, row, check, report)
        },
        'compaction/prune': (event, row) => checkSpan(event, row, check, report),
        'compaction/end': (event, row) => compactions.end(event, row),
        'user/message': (event, row) => isCheckpoint(event) && compactions.checkpoint(event, row),
        'session/end-seed': () => compactions.resumed(),
        ...onEach(['turn/start', 'turn/end'], (event, row) => compactions.boundary(event, row)),
      },
      end: () => compactions.finish(),
    }
  },
})
