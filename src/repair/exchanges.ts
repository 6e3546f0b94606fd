// Decides, stretch by stretch, which events of a copy come in and which of ours give way to them.

import type { Entry, OwnEntry, Stretch } from './align.ts'

export interface Exchange {
  stretch: Stretch
  taken: Entry[]
  dropped: OwnEntry[]
  /** Nothing is missing here afterwards. */
  isComplete: boolean
  /** It continues the log from its end, or from where that end once was. */
  isTail: boolean
}

export interface Evidence {
  /** The log is known to have lost events, now or earlier. */
  hasLost: boolean
  /** The copy is in an older format, so it lacks what the migration added. */
  isOlder: boolean
  mayEndInGap: boolean
  /** The copy may continue a log in which nothing was said since. */
  mayContinue: boolean
  lostEnds: readonly { seq: number; time: number }[]
}

const FROM_MIGRATION = ['system/message', 'assistant/attempt', 'goal/change', 'subagent/catalog']

const isScar = ({ nature }: Entry): boolean => nature === 'scar'
const isSpeech = ({ nature }: Entry): boolean => nature === 'speech'
const isMadeUp = ({ nature }: Entry): boolean => nature === 'scar' || nature === 'stand-in'
const isBreak = (entry: Entry): boolean => entry.isAfterGap || isScar(entry)
/** Words that no checksum confirms may be replaced by the copy's, but only between two events that both sides have. */
const isVerifiedSpeech = (entry: OwnEntry): boolean => isSpeech(entry) && !entry.isUnverified

function upTo<T>(items: readonly T[], ends: (item: T, index: number) => boolean): T[] {
  const end = items.findIndex(ends)
  return items.slice(0, end < 0 ? undefined : end)
}

/** The stretch without the boundaries that both sides begin with. */
function pastSharedFrames(stretch: Stretch): Stretch {
  const { ours, theirs } = stretch
  const differs = ({ type, stamp }: OwnEntry, index: number): boolean =>
    !type.endsWith('/end') || theirs[index]?.stamp !== stamp || theirs[index].isAfterGap
  const count = upTo(ours, differs).length
  return { ...stretch, ours: ours.slice(count), theirs: theirs.slice(count), before: ours[count - 1] ?? stretch.before }
}

/** If the copy has a gap where we still have messages, skips those messages and that gap. Our own hole comes later. */
function pastTheirGap(stretch: Stretch): Stretch {
  const { ours, theirs } = stretch
  const spoken = ours.some(isScar) ? upTo(ours, isScar).findLastIndex(isSpeech) : -1
  const said = ours[spoken]
  const gap = theirs.findIndex(isBreak)
  if (!said || gap < 0) return stretch
  const rest = theirs.slice(gap).filter((entry) => entry.time >= said.time && !isMadeUp(entry))
  const closers = rest[0]?.inbox === 'queues' ? ours.slice(spoken + 1, spoken + 3) : []
  const last = spoken + upTo(closers, ({ type }) => !type.endsWith('/end')).length
  const unbroken = rest.map((entry, index) => (index === 0 ? { ...entry, isAfterGap: false } : entry))
  return { ...stretch, ours: ours.slice(last + 1), theirs: unbroken, before: ours[last] }
}

/** Both sides agree before and behind the stretch, and the copy has all of it. */
function exchangeWholeStretch(stretch: Stretch, { isOlder }: Evidence, isAfterExchange: boolean): Exchange | undefined {
  const { ours, theirs } = stretch
  // A repair takes out a compaction whose messages were lost.
  const isCompaction = isAfterExchange && theirs.some(({ type }) => type.startsWith('compaction/'))
  if (!(theirs.some(isSpeech) || isCompaction || (ours.some(isScar) && theirs.length > 0))) return undefined
  const dropped = ours.filter(({ type }) => !(isOlder && FROM_MIGRATION.includes(type)))
  return { stretch, taken: theirs, dropped, isComplete: true, isTail: false }
}

/** The copy ends in the stretch, or has a gap there. Only what comes before our next real event gives way. */
function exchangeStartOfStretch(stretch: Stretch, evidence: Evidence): Exchange | 'diverged' | undefined {
  const { ours, theirs, before, behind } = stretch
  const goesOn = (entry: OwnEntry): boolean => isSpeech(entry) || (entry.inbox === 'queues' && !isMadeUp(entry))
  const lead = upTo(ours, goesOn)
  const next = ours[lead.length]
  const wentOn = ours.some(isSpeech)
  let taken = (wentOn && behind ? upTo(theirs, isBreak) : theirs).filter((entry) => !isMadeUp(entry))
  if (!taken.some(isSpeech)) return undefined
  const isHole = evidence.hasLost && lead.some(isScar)
  if (isHole) {
    const isLater = (entry: Entry): boolean => entry.time > ((next ?? behind?.[0])?.time ?? Number.POSITIVE_INFINITY)
    if (taken.some(isLater)) return 'diverged'
    if (!behind && !evidence.mayEndInGap) return undefined
  } else if (behind) return undefined
  else {
    const fits = ({ seq, time }: Evidence['lostEnds'][number]): boolean =>
      (seq > (before?.seq ?? -1) && seq <= (next?.seq ?? seq)) ||
      (time >= (before?.time ?? 0) && time <= (next?.time ?? time))
    const lostEnd = evidence.lostEnds.find(fits)
    if (wentOn && !lostEnd) return 'diverged'
    if (!evidence.mayContinue && !(lostEnd && evidence.mayEndInGap)) return undefined
    // What the copy gained after the repair that found the end lost belongs to another branch of the conversation.
    if (wentOn) taken = upTo(taken, ({ time }) => time > Number(lostEnd?.time))
    if (!taken.some(isSpeech)) return 'diverged'
  }
  const givesWay = ({ nature, inbox, type }: OwnEntry): boolean =>
    nature !== 'scar' && (nature !== 'record' || inbox === 'cancels' || (isHole && type === 'tool/call'))
  return { stretch, taken, dropped: lead.filter(givesWay), isComplete: false, isTail: !isHole }
}

/** `diverged` says that the copy went another way somewhere. Nothing from there on is among the exchanges. */
export function exchangesIn(
  stretches: readonly Stretch[],
  evidence: Evidence,
): { exchanges: Exchange[]; diverged: boolean } {
  const exchanges: Exchange[] = []
  let isStillHoled = false
  for (const stretch of stretches) {
    const { ours, theirs, behind } = stretch
    const isClosed = behind !== undefined && !behind[1].isAfterGap && !theirs.some(isBreak)
    if (isClosed && ours.some(isVerifiedSpeech)) {
      if (theirs.some(isSpeech)) return { exchanges: [], diverged: true }
      continue
    }
    const exchange = isClosed
      ? evidence.hasLost && exchangeWholeStretch(pastSharedFrames(stretch), evidence, exchanges.length > 0)
      : exchangeStartOfStretch(pastTheirGap(pastSharedFrames(stretch)), evidence)
    if (exchange === 'diverged') return { exchanges, diverged: true }
    if (exchange) exchanges.push(exchange)
    const scars = ours.filter(isScar)
    const areNotes = scars.every(({ type }) => type === 'user/message')
    isStillHoled ||= exchange ? !exchange.isComplete && !exchange.isTail : !areNotes
    // The note about a hole may stand later in the log than the hole. It goes once all earlier holes are filled.
    if (!exchange && scars.length > 0 && !isStillHoled && exchanges.some(({ isComplete }) => isComplete))
      exchanges.push({ stretch, taken: [], dropped: scars, isComplete: false, isTail: false })
  }
  return { exchanges, diverged: false }
}
