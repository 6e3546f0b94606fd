// A copy may be from before a split of its log, or from after one. This finds the part of it that can be compared.

import { isCount, patched } from '../json.ts'
import { type Archive, archiveBefore, turnOffset } from '../log/archives.ts'
import { dataOf, type LogEvent } from '../log/events.ts'
import { HOST_TYPES } from '../log/vocabulary.ts'
import type { Entry, OwnEntry } from './align.ts'
import type { Donor } from './donors.ts'

export interface SplitFit {
  /** The copy's events before this seq belong to turns that one of the two logs has moved to an archive. */
  firstSeq: number
  /** What to add to the copy's turn numbers to get ours. */
  shift: number
  /** The copy has moved turns that our log still has. */
  startsLater: boolean
}

export const SAME_START: SplitFit = { firstSeq: 0, shift: 0, startsLater: false }

function archiveBeforeCopy(donor: Donor): Archive | undefined {
  for (const event of donor.events([0, donor.lastSeq])) {
    const archive = archiveBefore(event)
    if (archive || event.type === 'turn/end') return archive
  }
  return undefined
}

/** `ours` is the archive that our log goes on from, if it was split. */
export function splitFit(ours: Archive | undefined, donor: Donor): SplitFit {
  const theirs = archiveBeforeCopy(donor)
  const [ourLast, theirLast] = [ours?.last ?? 0, theirs?.last ?? 0]
  if (ourLast === theirLast) return SAME_START
  const lastMoved = Math.max(ourLast, theirLast) - turnOffset(theirs)
  const fit = { shift: turnOffset(theirs) - turnOffset(ours), startsLater: theirLast > ourLast }
  for (const event of donor.events([0, donor.lastSeq])) {
    const turn = Number(dataOf(event).turn)
    if (event.type === 'turn/end' && turn === lastMoved) return { ...fit, firstSeq: Number(event.seq) + 1 }
    // The copy may have lost the end of that turn.
    if (HOST_TYPES.has(event.type) && turn > lastMoved) return { ...fit, firstSeq: Number(event.seq) }
  }
  return { ...fit, firstSeq: Number.POSITIVE_INFINITY }
}

/** The events of a copy, with our numbers for their turns. */
export function* withOurTurns<Event extends LogEvent>(events: Iterable<Event>, { shift }: SplitFit): Generator<Event> {
  for (const event of events) {
    const { turn } = dataOf(event)
    const moves = shift !== 0 && isCount(turn) && HOST_TYPES.has(event.type)
    yield moves ? patched(event, [{ path: ['data', 'turn'], value: turn + shift }]) : event
  }
}

/**
 * The events with which a split began our log, as if the copy had them too, so that none of them gives way to the copy.
 * One that the copy has among its moved events gets the seq that it has there, since later events may refer to it.
 */
export function sharedOpening(ours: readonly OwnEntry[], seqsInCopy: ReadonlyMap<number, number>): Entry[] {
  const end = ours.find(({ type }) => type === 'turn/end')
  if (!end) return []
  const isCarried = ({ seq, time, nature }: Entry): boolean =>
    seq <= end.seq || (nature === 'record' && time <= end.time)
  const after = ours.findIndex((entry) => !isCarried(entry))
  return ours
    .slice(0, after < 0 ? undefined : after)
    .filter(({ nature }) => nature !== 'scar')
    .map((entry) => ({ ...entry, seq: seqsInCopy.get(entry.stamp) ?? -1 - entry.seq }))
}
