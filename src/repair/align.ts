// Lines a log up with a copy whose seqs may differ, and finds the stretches in which the copy has more.

import { groupBy } from '../group-by.ts'
import { dict, list } from '../json.ts'
import { isFiller, isLossNote, OUR_NAME } from '../log/drafts.ts'
import { dataOf, firstIndex, isFromOpening, isFromPerson, type LogEvent, messageOf } from '../log/events.ts'
import { modernSpelling } from '../log/legacy.ts'
import { stampOf, wordsIn } from './stamps.ts'

/**
 * A `scar` shows that a repair bridged a hole, and a `stand-in` is a message that it made up. A `frame` is a boundary, a
 * chunk or a closer, which a repair or the host may have written too. Only `speech` and a `record` can be recognised.
 */
type Nature = 'scar' | 'stand-in' | 'frame' | 'speech' | 'record'

/** What is kept in memory of each event. */
export interface Entry {
  seq: number
  type: string
  time: number
  stamp: number
  words: number
  nature: Nature
  /** It puts a message into the inbox, or takes one out unsent. */
  inbox: 'queues' | 'cancels' | undefined
  /** Something is missing right before it. */
  isAfterGap: boolean
}

export interface OwnEntry extends Entry {
  row: number
  isPacked: boolean
  /** Its words may be wrong, as no checksum vouched for them. */
  isUnverified: boolean
  /** The user may have changed its words. */
  isEdited: boolean
}

/** Other ids of ours belong to messages that have real words, or that the user asked for. */
const MADE_UP_ID = new RegExp(`^${OUR_NAME}-(queued-|calls-|lead-in-|system-head)`)

function natureOf(event: LogEvent): Nature {
  if (isFiller(event) || isLossNote(event)) return 'scar'
  const messages = [messageOf(event), ...list(dataOf(event).inserted)]
  if (messages.some((message) => MADE_UP_ID.test(String(dict(message).id)))) return 'stand-in'
  if (/^(turn|step)\/|^assistant\/chunk$/.test(event.type)) return 'frame'
  if (event.type === 'tool/result') return isFromOpening(event) ? 'frame' : 'speech'
  return event.type === 'assistant/message' || isFromPerson(event) ? 'speech' : 'record'
}

export function entryOf(stored: LogEvent, format: number, id: string): Entry {
  const event = format === 0 ? modernSpelling(stored, id) : stored
  const { inserted, outcome } = dataOf(event)
  return {
    seq: Number(event.seq),
    type: event.type,
    time: Number(event.time),
    stamp: stampOf(event),
    words: wordsIn(event, format),
    nature: natureOf(event),
    inbox: list(inserted).length > 0 ? 'queues' : outcome === 'canceled' ? 'cancels' : undefined,
    isAfterGap: stored.isAfterGap === true,
  }
}

/** What each side has between two events that both have. */
export interface Stretch {
  ours: OwnEntry[]
  theirs: Entry[]
  /** The shared events on each side. The last stretch has none behind it. */
  before: OwnEntry | undefined
  behind: [OwnEntry, Entry] | undefined
}

/** Splits both logs at the events that they share. `undefined` if a message differs and no edit or damage explains it. */
export function align(ours: readonly OwnEntry[], theirs: readonly Entry[]): Stretch[] | undefined {
  const isSolid = ({ nature }: Entry): boolean => nature === 'speech' || nature === 'record'
  const places = groupBy(
    [...theirs.keys()].filter((index) => isSolid(theirs[index] as Entry)),
    (index) => theirs[index]?.stamp,
  )
  const stretches: Stretch[] = []
  let [ourStart, theirStart] = [0, 0]
  for (const [index, own] of ours.entries()) {
    const same = (isSolid(own) && places.get(own.stamp)) || []
    const place = same[firstIndex(same, (other) => other >= theirStart)]
    if (place === undefined) continue
    const twin = theirs[place] as Entry
    if (twin.words !== own.words && !own.isEdited) {
      if (own.isUnverified || own.type === 'tool/call') continue
      if (own.nature === 'speech') return undefined
    }
    const between = { ours: ours.slice(ourStart, index), theirs: theirs.slice(theirStart, place) }
    stretches.push({ ...between, before: ours[ourStart - 1], behind: [own, twin] })
    ourStart = index + 1
    theirStart = place + 1
  }
  const rest = { ours: ours.slice(ourStart), theirs: theirs.slice(theirStart) }
  return [...stretches, { ...rest, before: ours[ourStart - 1], behind: undefined }]
}
