// What an import compares two logs by. None of it depends on ids, folders or seqs, which differ from home to home.

import { speechPrint } from '../../inventory/speech.ts'
import { dict, name } from '../../json.ts'
import { turnOffset } from '../../log/archives.ts'
import { isFiller, OUR_NAME } from '../../log/drafts.ts'
import { dataOf, firstIndex, isFromOpening, isFromPerson, type LogEvent, messageOf } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import { printOf } from '../../log/replay/print.ts'
import type { Row } from '../../log/rows.ts'
import { DELIVERY_MARKER } from '../../log/vocabulary.ts'
import { originalId, plainTitle, untagged } from './names.ts'

/** What `trim` and `scrub` leave in place of text. */
const STAND_INS = new RegExp(`\\[${OUR_NAME} removed |\\*{4}`, 'g')
const SETTINGS = ['permission/preset', 'sandbox/mode', 'approval/policy', 'model/selection']

/** A message, or a member who joins. Two copies that differ in a step are different conversations. */
interface Step {
  print: number
  mark: number
  /** Counted from the start of the whole conversation, whatever a split has moved away. */
  turn: number
  /** Events were lost just before it. */
  followsHole: boolean
}

/**
 * Gives each event a mark: a fingerprint of its type, time and id. No text goes into it, so it stays the same after a
 * scrub and reveals nothing.
 */
export class Marker {
  private time: unknown
  private readonly seen = new Map<number, number>()

  /** `undefined` for an event that one copy may have and another lack, without any difference between them. */
  next(event: LogEvent): number | undefined {
    const { type, time } = event
    if (type === DELIVERY_MARKER || /chunks?$/.test(type) || isFiller(event) || isFromOpening(event)) return undefined
    if (time !== this.time) this.seen.clear()
    this.time = time
    const id = name(messageOf(event).id) ?? name(dataOf(event).callId) ?? ''
    const print = printOf([type, time, id.includes('branch-') ? untagged(id) : id])
    const earlier = this.seen.get(print) ?? 0
    this.seen.set(print, earlier + 1)
    return print + earlier
  }
}

function stepPrint(event: LogEvent, text: string): number | undefined {
  if (event.type === 'team/member') {
    const { id, phase } = dict(dataOf(event).member)
    return phase === 'provisioning' ? printOf(originalId(String(id))) : undefined
  }
  // A prompt that is only an image gains words when it is trimmed, so it counts without them too.
  return speechPrint(text.includes('branch-') ? untagged(event) : event) ?? (isFromPerson(event) ? 0 : undefined)
}

export class Trail {
  readonly steps: Step[] = []
  /** The seq of each event, by its mark, in the order of the log. */
  readonly marks = new Map<number, number>()
  /** How many stand-ins and masks an event holds, by its mark. */
  readonly standIns = new Map<number, number>()
  /** The last event of each type that sets access or the model. */
  readonly settings = new Map<string, { mark: number; event: LogEvent }>()
  readonly titles = new Set<string>()
  hasHoles = false
  /** The trail of the whole conversation. It is another one only after a split. */
  whole: Trail = this
  /** The steps up to this turn are in an archive that is not there. */
  unknownUpTo = 0
  private isInHole = false
  private nextSeq = 0
  private readonly marker = new Marker()

  readonly visit = ({ seq, count, text }: Row, { event, turns, facts }: Replay): void => {
    this.isInHole ||= seq !== this.nextSeq || isFiller(event)
    this.hasHoles ||= this.isInHole
    this.nextSeq = seq + count
    const mark = this.marker.next(event)
    if (mark === undefined) return
    this.marks.set(mark, seq)
    const standIns = text.match(STAND_INS)?.length
    if (standIns) this.standIns.set(mark, standIns)
    if (SETTINGS.includes(event.type)) this.settings.set(event.type, { mark, event })
    if (event.type === 'session/title') this.titles.add(plainTitle(name(dataOf(event).title) ?? ''))
    const print = stepPrint(event, text)
    if (print === undefined) return
    const turn = turns.turn.label + turnOffset(facts.archiveBefore)
    this.steps.push({ print, mark, turn, followsHole: this.isInHole })
    this.isInHole = false
  }

  /**
   * Sets `whole` to the trails of the archives followed by this one. Turns that someone added to an archive after its
   * `lastTurn` are left out.
   */
  follow(archives: readonly { trail: Trail; lastTurn: number }[], unknownUpTo: number): void {
    this.whole = new Trail()
    this.whole.unknownUpTo = unknownUpTo
    for (const { trail, lastTurn } of [...archives, { trail: this, lastTurn: Number.POSITIVE_INFINITY }]) {
      for (const step of trail.steps) if (step.turn <= lastTurn) this.whole.steps.push(step)
      for (const [mark, seq] of trail.marks) this.whole.marks.set(mark, seq)
      for (const [mark, count] of trail.standIns) this.whole.standIns.set(mark, count)
    }
  }

  /** The marks of the events that were trimmed or scrubbed in this log, and that `other` has in full. */
  hiddenFrom(other: Trail): number[] {
    return [...this.standIns].flatMap(([mark, count]) =>
      other.marks.has(mark) && count > (other.standIns.get(mark) ?? 0) ? mark : [],
    )
  }

  /** How many of the events of `other` this log lacks. */
  lacks(other: Trail): number {
    let count = 0
    for (const mark of other.marks.keys()) if (!this.marks.has(mark)) count++
    return count
  }
}

export type Standing = 'contained' | 'longer' | 'diverged'

function goesFurther(theirs: Trail, ours: Trail): boolean {
  return theirs.lacks(ours) === 0 && ours.lacks(theirs) > 0
}

/**
 * Compares the source's copy with ours. `common` is how many steps of its whole conversation come before the first
 * difference. Steps that one log lacks at a hole are not a difference.
 */
export function compareTrails(theirLog: Trail, ourLog: Trail): { standing: Standing; common: number } {
  const [theirs, ours] = [theirLog.whole, ourLog.whole]
  const unknownUpTo = Math.max(theirs.unknownUpTo, ours.unknownUpTo)
  const firstKnown = ({ steps }: Trail): number =>
    unknownUpTo === 0 ? 0 : firstIndex(steps, ({ turn }) => turn > unknownUpTo)
  const isSame = (a: Step, b: Step): boolean =>
    a.print === b.print || (a.mark === b.mark && (theirs.standIns.has(a.mark) || ours.standIns.has(a.mark)))
  /** Words such as "Go on" come again and again, so only the mark can say where a hole ends. */
  const endOfHole = (step: Step, { steps, marks }: Trail, from: number): number => {
    if (!step.followsHole || !marks.has(step.mark)) return -1
    for (let at = from; at < steps.length; at++) if (steps[at]?.mark === step.mark) return at
    return -1
  }
  let [their, our, theyHaveMore] = [firstKnown(theirs), firstKnown(ours), false]
  // A copy that came without its archives must not take the place of a log that has those turns.
  let weHaveMore = theirs.unknownUpTo > ours.unknownUpTo
  while (their < theirs.steps.length && our < ours.steps.length) {
    const [a, b] = [theirs.steps[their] as Step, ours.steps[our] as Step]
    const [inTheirs, inOurs] = [endOfHole(b, theirs, their), endOfHole(a, ours, our)]
    if (inTheirs > their) [their, theyHaveMore] = [inTheirs, true]
    else if (inOurs > our) [our, weHaveMore] = [inOurs, true]
    else if (isSame(a, b)) [their, our] = [their + 1, our + 1]
    else return { standing: 'diverged', common: their }
  }
  theyHaveMore ||= their < theirs.steps.length
  weHaveMore ||= our < ours.steps.length
  if (theyHaveMore) return { standing: weHaveMore ? 'diverged' : 'longer', common: their }
  return { standing: !weHaveMore && goesFurther(theirLog, ourLog) ? 'longer' : 'contained', common: their }
}
