import { isCount } from '../../json.ts'
import type { Position } from '../drafts.ts'
import { dataOf, isReplacement, type LogEvent } from '../events.ts'
import type { Row } from '../rows.ts'

export type Level = 'turn' | 'step'

/**
 * How many whole turns and steps we believe to be lost in holes, beyond one for each row read. A larger jump is taken
 * for a wrong number, and is renumbered.
 */
const MAX_LOST = 10_000

/** A stored `turn/end` or `step/end`. */
export interface Closer {
  row: number
  seq: number
  event: LogEvent
}

/** One way in which the stored boundaries differ from those that the events imply. Positions are rows. */
export type Slip =
  | { kind: 'missing'; before: number; type: string; position: Partial<Position> }
  | { kind: 'stray' }
  | { kind: 'mislabelled'; position: Partial<Position> }
  | { kind: 'misnumbered'; level: Level; from: number; to: number; jumps: boolean; row: number }
  /** Events went on after this closer. */
  | { kind: 'early'; closer: Closer }
  /** Where an early closer belongs. */
  | { kind: 'postponed'; before: number; closer: Closer; position: Partial<Position> }

class Counter {
  open = false
  /** The number that the open or last one should have. */
  number = 0
  /** The number that it has in the log. */
  label = 0
  /** Whether it holds anything yet. */
  used = false
  closer: Closer | undefined
  /** An early closer, waiting for its place. */
  postponed: Closer | undefined

  matches(label: unknown): boolean {
    return label === this.label || label === this.number
  }

  isAhead(label: unknown): label is number {
    return isCount(label) && label > this.label
  }
}

/**
 * Follows turns and steps. After a fault it goes on as if the fault were mended, so that one wrong boundary is
 * one slip and not a slip on every later row.
 */
export class Turns {
  /** The slips of the latest row. */
  slips: Slip[] = []
  readonly turn = new Counter()
  step = new Counter()
  /** Steps opened in the whole log. */
  steps = 0
  /** The row before which the last step ended. */
  stepEndRow = 0
  /** The previous row queued a prompt, after which migration closes an open turn by itself. */
  afterPrompt = false
  /** The `turn/start` just seen is one that migration mends by itself. */
  restarted = false
  private row = 0
  /** Rows were lost before this row, and no event since has said where we are. */
  private hole: { before: number; seqs: number } | undefined
  /** The first chunk of a step whose `step/start` has not come yet. Migration tolerates that. */
  private earlyChunk: number | undefined
  private lastInside = 0
  private answered = false
  private lost = 0

  constructor(private readonly format: number) {}

  /** The numbers that the open or last turn and step should have. */
  get position(): Position {
    return { turn: this.turn.number, step: this.step.number }
  }

  noteHole(before: number, seqs: number): void {
    this.hole = { before, seqs: seqs + (this.hole?.seqs ?? 0) }
  }

  chunk(row: Row): void {
    const { turn, step } = dataOf(row.event)
    const inTurn = this.turn.open && turn === this.turn.label && !this.hole
    if (inTurn && this.step.open && step === this.step.label && !this.step.postponed) {
      this.step.used = true
      return
    }
    this.row = row.row
    if (inTurn && !this.step.open && step === this.step.label + 1) this.earlyChunk ??= row.row
    else this.insideStep(turn, step, true)
  }

  advance(event: LogEvent, row: Row): void {
    const { turn, step } = dataOf(event)
    this.row = row.row
    switch (event.type) {
      case 'turn/start':
        this.startTurn(turn)
        break
      case 'turn/end':
        this.endTurn(turn, { row: row.row, seq: row.seq, event })
        break
      case 'step/start':
        this.startStep(turn, step)
        break
      case 'step/end':
        this.endStep(turn, step, { row: row.row, seq: row.seq, event })
        break
      case 'assistant/message':
      case 'assistant/attempt':
        this.insideStep(turn, step, true)
        this.answered ||= event.type === 'assistant/message'
        break
      case 'tool/result':
        if (isReplacement(event)) this.insideTurn()
        else this.insideStep(turn, step, false)
        break
      case 'system/message':
      case 'developer/message':
      case 'tool/call':
        this.insideStep(turn, step, false)
        break
      case 'llm/retry':
        this.retry(turn, step)
        break
      case 'request/header':
      case 'request/context':
      case 'tool/code-dispatch-start':
      case 'tool/code-dispatch':
      case 'tool/ptc-dispatch-start':
      case 'tool/ptc-dispatch':
        this.insideTurn()
        break
      case 'compaction/start':
      case 'compaction/end':
        if (turn === null && (this.hole || this.turn.postponed)) this.leaveTurn()
        else if (this.hole && this.turn.isAhead(turn)) this.reachTurn(turn, undefined)
    }
  }

  /** The end of the log, where anything may stay open. */
  finish(rows: number): void {
    this.row = rows
    if (this.earlyChunk !== undefined) this.openStep(this.step.label + 1, true)
    if (this.step.postponed) this.closeStep()
    if (this.turn.postponed && !this.step.open) this.closeTurn()
  }

  private startTurn(label: unknown): void {
    const { turn } = this
    if (turn.open && label === turn.label && !turn.used) {
      this.slip({ kind: 'stray' })
      return
    }
    const idle = turn.open && !this.step.open && !turn.postponed
    this.restarted = idle && this.afterPrompt && label === turn.label + 1 && this.format <= 3
    this.leaveTurn()
    this.openTurn(label, false)
    this.checkLabels(label)
    this.hole = undefined
  }

  private endTurn(label: unknown, closer: Closer): void {
    if (this.hole && this.turn.isAhead(label)) this.reachTurn(label, undefined)
    if (!this.turn.open) {
      this.slip({ kind: 'stray' })
      return
    }
    this.closeStep()
    this.checkLabels(label)
    this.close(this.turn, closer)
    this.hole = undefined
  }

  private startStep(turn: unknown, label: unknown): void {
    this.reachTurn(turn, label)
    const { step } = this
    if (step.open && label === step.label && !step.used) {
      this.slip({ kind: 'stray' })
      return
    }
    this.earlyChunk = undefined
    this.closeStep()
    this.openStep(label, false)
    this.checkLabels(turn, label)
    this.hole = undefined
  }

  private endStep(turn: unknown, label: unknown, closer: Closer): void {
    if (this.hole || this.earlyChunk !== undefined) this.reachStep(turn, label, false)
    if (!this.step.open) {
      this.slip({ kind: 'stray' })
      return
    }
    this.checkLabels(turn, label)
    this.close(this.step, closer)
    this.stepEndRow = closer.row
    this.hole = undefined
  }

  private insideStep(turn: unknown, step: unknown, fromModel: boolean): void {
    this.reachStep(turn, step, fromModel)
    if (!this.step.open) {
      const goesOn = this.step.closer && !this.step.isAhead(step) && !(fromModel && !isCount(step))
      if (!this.turn.open) this.reachTurn(this.turn.closer ? this.turn.label : turn, undefined)
      if (goesOn && this.step.closer) this.reopen(this.step)
      else this.openStep(step, true)
    }
    this.checkLabels(turn, step)
    this.step.used = true
    this.lastInside = this.row
    this.hole = undefined
  }

  private insideTurn(): void {
    if (!this.turn.open) {
      if (this.turn.closer && !this.hole) this.reopen(this.turn)
      else this.openTurn(this.turn.label + 1, true)
    }
    this.lastInside = this.row
  }

  private retry(turn: unknown, step: unknown): void {
    if (this.hole) this.reachStep(turn, step, false)
    this.insideTurn()
    if (!this.turn.matches(turn) || !this.step.matches(step))
      this.slip({ kind: 'mislabelled', position: this.position })
  }

  /** Opens the turn that an event names, if there is reason to believe the event. */
  private reachTurn(label: unknown, step: unknown): void {
    const { turn } = this
    if (turn.open) {
      const startsNext = label === turn.label + 1 && step === 1 && turn.used
      if (!turn.isAhead(label) || !(this.hole || startsNext)) return
      this.closeTurn()
    } else if (turn.closer && turn.matches(label)) {
      this.reopen(turn)
      return
    }
    this.openTurn(label, true)
  }

  private reachStep(turn: unknown, label: unknown, fromModel: boolean): void {
    const believed = this.hole !== undefined || (fromModel && (this.answered || !this.step.open))
    if (this.turn.isAhead(turn) && (believed || !this.turn.open)) this.reachTurn(turn, label)
    const { step } = this
    if (!this.turn.open || !step.isAhead(label)) return
    if (this.hole || (label === step.label + 1 && (believed || this.earlyChunk !== undefined))) {
      this.closeStep()
      this.openStep(label, true)
    }
  }

  private openTurn(label: unknown, implied: boolean): void {
    for (let lost = this.claimLost(this.turn, label); lost > 0; lost--) {
      this.openTurn(this.turn.label + 1, true)
      // The system prompt needs a step to stand in, before any message.
      if (this.steps === 0) this.openStep(1, true)
      this.closeTurn()
    }
    this.open('turn', label, implied)
    this.step = new Counter()
    if (implied) this.missing('turn', 'start')
  }

  private openStep(label: unknown, implied: boolean): void {
    for (let lost = this.claimLost(this.step, label); lost > 0; lost--) {
      this.openStep(this.step.label + 1, true)
      this.closeStep()
    }
    this.open('step', label, implied)
    if (implied) this.missing('step', 'start')
    this.turn.used = true
    this.answered = false
    this.earlyChunk = undefined
    this.steps++
  }

  /**
   * How many whole turns or steps a hole took. Each had at least two events, which must fit into the hole. The size of
   * the hole may itself be wrong, so `MAX_LOST` applies too.
   */
  private claimLost(counter: Counter, label: unknown): number {
    const lost = counter.isAhead(label) ? label - counter.label - 1 : 0
    if (!this.hole || lost * 2 > this.hole.seqs || this.lost + lost > MAX_LOST + this.row) return 0
    this.lost += lost
    return lost
  }

  private open(level: Level, stored: unknown, implied: boolean): void {
    const counter = this[level]
    const follows = counter.label + 1
    // An implied boundary takes its label from an event inside, which is believed only if it moves forward.
    const label = isCount(stored) && (!implied || stored >= follows) ? stored : follows
    Object.assign(counter, { open: true, number: counter.number + 1, label, used: false, closer: undefined })
    if (label !== counter.number) {
      const row = implied ? this.insertionRow : this.row
      this.slip({ kind: 'misnumbered', level, from: label, to: counter.number, jumps: label !== follows, row })
    }
  }

  /** Closes the turn for an event that stands outside it. A turn that went on behind a hole did not end in the hole. */
  private leaveTurn(): void {
    if (this.hole && this.lastInside >= this.hole.before) this.hole = undefined
    this.closeTurn()
  }

  private closeTurn(): void {
    this.closeStep()
    if (this.turn.open) this.closeImplied('turn')
  }

  private closeStep(): void {
    if (!this.step.open) return
    this.stepEndRow = this.closeImplied('step')
  }

  private closeImplied(level: Level): number {
    const counter = this[level]
    const closer = counter.postponed
    // A turn cannot end before a step that opened after its last late event.
    const before = closer
      ? Math.max(this.lastInside + 1, (this.step.closer?.row ?? 0) + 1, this.stepEndRow)
      : this.insertionRow
    if (closer) this.slip({ kind: 'postponed', before, closer, position: this.numbers(level) })
    else this.missing(level, 'end')
    this.close(counter, undefined)
    return before
  }

  private close(counter: Counter, closer: Closer | undefined): void {
    counter.open = false
    counter.closer = closer
    counter.postponed = undefined
  }

  private reopen(counter: Counter): void {
    this.slip({ kind: 'early', closer: counter.closer as Closer })
    counter.open = true
    counter.postponed = counter.closer
    counter.closer = undefined
    this.lastInside = this.row
  }

  private checkLabels(turn: unknown, ...step: unknown[]): void {
    if (this.turn.matches(turn) && step.every((label) => this.step.matches(label))) return
    this.slip({ kind: 'mislabelled', position: this.numbers(step.length > 0 ? 'step' : 'turn') })
  }

  private numbers(level: Level): Partial<Position> {
    return level === 'step' ? this.position : { turn: this.turn.number }
  }

  private get insertionRow(): number {
    return this.hole?.before ?? this.earlyChunk ?? this.row
  }

  private missing(level: Level, edge: 'start' | 'end'): void {
    this.slip({ kind: 'missing', before: this.insertionRow, type: `${level}/${edge}`, position: this.numbers(level) })
  }

  private slip(slip: Slip): void {
    this.slips.push(slip)
  }
}
