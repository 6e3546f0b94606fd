import { dict, name } from '../../json.ts'
import { dataOf, messageOf } from '../../log/events.ts'
import { turnNamedBy } from '../outline.ts'
import type { Passage } from '../read.ts'

/** Both ends are included. */
export type TurnRange = readonly [first: number, last: number]

/** What stands before the first turn counts as part of it. */
export function rangesMeet([from, to]: TurnRange, first: number, last = first): boolean {
  return first <= to && Math.max(last, 1) >= from
}

interface HoleEnd {
  /** The last turn that the hole may reach into. */
  turn: number
  /** No other hole comes before an event names its turn, so what follows this one is surely in `turn`. */
  isCertain: boolean
}

const MOST_MODELS = 6

/** What the first pass over a log learns, so that the second can write it from top to bottom. */
export class Survey {
  title: string | undefined
  createdAt: unknown
  lastTurn = 0
  /** Those that answered in the chosen turns. */
  readonly models = new Set<string>()
  readonly holeEnds: HoleEnd[] = []
  private openHoles: HoleEnd[] = []

  constructor(private readonly chosen: TurnRange) {}

  see(passage: Passage): void {
    if (passage.kind === 'header') this.createdAt = passage.stored.createdAt
    if (passage.kind === 'hole') {
      const end = { turn: Number.POSITIVE_INFINITY, isCertain: false }
      this.holeEnds.push(end)
      this.openHoles.push(end)
    }
    if (passage.kind !== 'event') return
    const { event } = passage
    if (event.type === 'session/title') this.title = name(dataOf(event).title) ?? this.title
    const turn = turnNamedBy(event)
    if (turn === undefined) return
    this.lastTurn = Math.max(this.lastTurn, turn)
    if (this.openHoles.length > 0) this.closeHoles(event.type === 'turn/start' ? turn - 1 : turn)
    const model = event.type === 'assistant/message' && name(dict(messageOf(event).source).model)
    if (model && this.models.size < MOST_MODELS && rangesMeet(this.chosen, turn)) this.models.add(model)
  }

  private closeHoles(turn: number): void {
    for (const end of this.openHoles) Object.assign(end, { turn, isCertain: end === this.openHoles.at(-1) })
    this.openHoles = []
  }
}

/** Says which turn each passage is in. A prompt does not name its turn, so after a hole only the survey can tell. */
export class TurnCursor {
  /** The turn of the latest event, or of the events that follow the latest hole. */
  turn = 0
  private hasEnded = true
  private holesPassed = 0

  constructor(private readonly survey: Survey) {}

  /** The turns that the passage touches. Only a hole can touch several. */
  pass(passage: Passage): TurnRange {
    if (passage.kind === 'hole') return this.passHole()
    if (passage.kind !== 'event') return [this.turn, this.turn]
    const { event } = passage
    const named = turnNamedBy(event)
    if (named !== undefined) {
      this.turn = named
      this.hasEnded = event.type === 'turn/end'
    }
    // A prompt that is queued between two turns belongs to the one that it starts.
    const turn = this.turn + Number(this.hasEnded && event.type === 'agent/inbox/spliced')
    return [turn, turn]
  }

  private passHole(): TurnRange {
    // A host may have added to the log since the survey.
    const end = this.survey.holeEnds[this.holesPassed++] ?? { turn: Number.POSITIVE_INFINITY, isCertain: false }
    const first = this.turn + Number(this.hasEnded)
    if (end.isCertain) this.turn = Math.max(this.turn, end.turn)
    return [Math.min(first, end.turn), Math.max(first, end.turn)]
  }
}
