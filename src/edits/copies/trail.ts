// What an import compares two logs by. None of it depends on ids, folders or seqs, which differ from home to home.

import { speechPrint } from '../../inventory/speech.ts'
import { dict, name } from '../../json.ts'
import { isFiller, OUR_NAME } from '../../log/drafts.ts'
import { dataOf, isFromOpening, isFromPerson, type LogEvent, messageOf } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import { printOf } from '../../log/replay/print.ts'
import type { Row } from '../../log/rows.ts'
import { DELIVERY_MARKER } from '../../log/vocabulary.ts'
import { originalId, plainTitle, untagged } from './names.ts'

/** What `trim` and `scrub` leave in place of text. */
const VEILS = new RegExp(`\\[${OUR_NAME} removed |\\*{4}`, 'g')
const SETTINGS = ['permission/preset', 'sandbox/mode', 'approval/policy', 'model/selection']

/** A message, or a member who joins: a step that a copy cannot lack without being another conversation. */
interface Step {
  print: number
  mark: number
  /** Events were lost just before it. */
  followsHole: boolean
}

/** Names each event by its type, time and id. A mark is made from no text, so it outlives a scrub and gives nothing away. */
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
  readonly veils = new Map<number, number>()
  /** The last event of each type that sets access or the model. */
  readonly settings = new Map<string, { mark: number; event: LogEvent }>()
  readonly titles = new Set<string>()
  hasHoles = false
  private isInHole = false
  private nextSeq = 0
  private readonly marker = new Marker()

  readonly visit = ({ seq, count, text }: Row, { event }: Replay): void => {
    this.isInHole ||= seq !== this.nextSeq || isFiller(event)
    this.hasHoles ||= this.isInHole
    this.nextSeq = seq + count
    const mark = this.marker.next(event)
    if (mark === undefined) return
    this.marks.set(mark, seq)
    const veils = text.match(VEILS)?.length
    if (veils) this.veils.set(mark, veils)
    if (SETTINGS.includes(event.type)) this.settings.set(event.type, { mark, event })
    if (event.type === 'session/title') this.titles.add(plainTitle(name(dataOf(event).title) ?? ''))
    const print = stepPrint(event, text)
    if (print === undefined) return
    this.steps.push({ print, mark, followsHole: this.isInHole })
    this.isInHole = false
  }

  /** The marks of the events that were trimmed or scrubbed in this log, and that `other` has in full. */
  hiddenFrom(other: Trail): number[] {
    return [...this.veils].flatMap(([mark, count]) =>
      other.marks.has(mark) && count > (other.veils.get(mark) ?? 0) ? mark : [],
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

/** How a copy stands to ours, and how many of its steps come before the two part. A hole may hide any steps. */
export function compareTrails(theirs: Trail, ours: Trail): { standing: Standing; common: number } {
  const isSame = (a: Step, b: Step): boolean =>
    a.print === b.print || (a.mark === b.mark && (theirs.veils.has(a.mark) || ours.veils.has(a.mark)))
  /** Words such as "Go on" come again and again, so only the mark can say where a hole ends. */
  const endOfHole = (step: Step, { steps, marks }: Trail, from: number): number => {
    if (!step.followsHole || !marks.has(step.mark)) return -1
    for (let at = from; at < steps.length; at++) if (steps[at]?.mark === step.mark) return at
    return -1
  }
  let [their, our, theyHaveMore, weHaveMore] = [0, 0, false, false]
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
  return { standing: !weHaveMore && goesFurther(theirs, ours) ? 'longer' : 'contained', common: their }
}
