import { draft } from '../../log/drafts.ts'
import type { LogEvent } from '../../log/events.ts'
import { type Place, placeOf, type Row } from '../../log/rows.ts'
import { type Edit, insert } from '../../plan/edits.ts'
import type { Check, Handler } from '../problem.ts'

/**
 * Gets a step open at a row that needs one. It moves the next `turn/start` or `step/start` ahead of the row, and
 * puts in an empty step where none comes. That can take two rounds.
 */
export class StepFirst {
  private waiting:
    | { place: Place; inTurn: boolean; turn: number; step: number; settle(edits: Edit[]): void }
    | undefined

  constructor(private readonly check: Check) {}

  /** `settle` gets the edits once the log has shown what they are. */
  need(row: Row, settle: (edits: Edit[]) => void): void {
    const { turn, step } = this.check.replay.turns
    this.waiting ??= {
      place: placeOf(row),
      inTurn: turn.open,
      turn: turn.number,
      step: turn.open ? step.number : 0,
      settle,
    }
  }

  readonly on: Record<string, Handler> = {
    'turn/start': (event, row) => this.moveUp(event, row),
    'step/start': (event, row) => this.moveUp(event, row),
    'turn/end': () => this.end(),
  }

  end(): void {
    if (!this.waiting) return
    const { place, inTurn, settle } = this.waiting
    const turn = this.waiting.turn + (inTurn ? 0 : 1)
    const position = { turn, step: this.waiting.step + 1 }
    const opening = [...(inTurn ? [] : [draft('turn/start', { turn })]), draft('step/start', position)]
    const closing = [
      draft('step/end', position),
      ...(inTurn ? [] : [draft('turn/end', { turn, reason: { kind: 'interrupted' } })]),
    ]
    this.waiting = undefined
    settle([insert(place.row, ...opening), insert(place.row + 1, ...closing)])
  }

  private moveUp(event: LogEvent, { row, seq }: Row): void {
    if (!this.waiting) return
    const { place, settle } = this.waiting
    this.waiting = undefined
    settle([{ kind: 'drop', row, why: 'moved' }, insert(place.row, { event, movedFrom: seq })])
  }
}
