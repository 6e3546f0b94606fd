// Puts the events of a copy into a log that is in sequence, wherever they belong and whatever seqs they had.

import { dict, list, patched, valueAt } from '../json.ts'
import type { Draft } from '../log/drafts.ts'
import {
  citedRanges,
  isSurfaceType,
  type LogEvent,
  mergedRanges,
  messageOf,
  rangesHold,
  type SeqRange,
} from '../log/events.ts'
import { scanLog } from '../log/layout.ts'
import { unpack } from '../log/packed.ts'
import { referencesIn, renumbering } from '../log/references.ts'
import { trimmedAfter } from '../log/stand-in.ts'
import { type Edit, END } from '../plan/edits.ts'
import { Renumbering } from '../plan/renumber.ts'
import { align, type Entry, entryOf, type OwnEntry, type Stretch } from './align.ts'
import { type Donor, MappedLog } from './donors.ts'
import { type Evidence, type Exchange, exchangesIn } from './exchanges.ts'
import { pastOf } from './past.ts'
import { SAME_START, type SplitFit, sharedOpening, splitFit, withOurTurns } from './split-copies.ts'
import type { RepairState } from './state.ts'
import { eventsInFormat } from './upgrade.ts'

export interface Graft {
  edits: Edit[]
  exchanges: Exchange[]
  diverged: boolean
}

export async function readOwnEntries({ bench, round: { log, layout } }: RepairState): Promise<OwnEntry[]> {
  const past = pastOf(bench)
  const unverified = mergedRanges([...past.unverified, ...log.account().unverified])
  const wasEdited = past.did('scrub') || past.did('trim')
  const entries: OwnEntry[] = []
  await scanLog(log.file, {
    row({ event, row, count }) {
      const blocks = list(messageOf(event).content).flatMap((block) => [block, ...list(dict(block).content)])
      const isEdited = wasEdited || blocks.some((block) => trimmedAfter(block) !== undefined)
      for (const one of unpack(event, layout.format)) {
        const entry = entryOf(one, layout.format, bench.entry.id)
        entries.push({ ...entry, row, isPacked: count > 1, isEdited, isUnverified: rangesHold(unverified, entry.seq) })
      }
    },
  })
  return entries
}

/** For each of our events, those of the copy that go before it. `undefined` stands for the end of the log. */
function placeTakenEvents(
  exchanges: readonly Exchange[],
  ours: readonly OwnEntry[],
): Map<OwnEntry | undefined, Entry[]> {
  const places = new Map<OwnEntry | undefined, Entry[]>()
  for (const { stretch, taken, dropped } of exchanges) {
    let at = ours[(stretch.before?.seq ?? -1) + 1]
    let rest = taken
    // A system prompt that the migration added stays ahead of the messages that followed it.
    for (const prompt of stretch.ours.filter((own) => own.type === 'system/message' && !dropped.includes(own))) {
      const follows = ({ time, type }: Entry): boolean =>
        time >= prompt.time && (isSurfaceType(type, 4) || type === 'request/header')
      const cut = rest.findIndex(follows)
      if (cut < 0) break
      places.set(at, rest.slice(0, cut))
      rest = rest.slice(cut)
      at = ours[prompt.seq + 1]
    }
    places.set(at, rest)
  }
  return places
}

/** For each of our events, the same event in the copy. Within an unchanged stretch they are matched by position. */
function twinsIn(stretches: readonly Stretch[], exchanges: readonly Exchange[]): Map<OwnEntry, Entry> {
  const exchanged = new Set(exchanges.map(({ stretch }) => stretch.behind))
  const twins = new Map<OwnEntry, Entry>()
  for (const stretch of stretches) {
    const { ours, theirs, behind } = stretch
    for (const [index, own] of exchanged.has(behind) ? [] : ours.entries())
      if (theirs[index]?.stamp === own.stamp) twins.set(own, theirs[index])
    if (behind) twins.set(...behind)
  }
  return twins
}

function editsFor(
  { round: { log, layout } }: RepairState,
  donor: Donor,
  ours: readonly OwnEntry[],
  stretches: readonly Stretch[],
  exchanges: readonly Exchange[],
  fit: SplitFit,
): Edit[] {
  const { format } = layout
  const places = placeTakenEvents(exchanges, ours)
  const twins = twinsIn(stretches, exchanges)
  const dropped = new Set(exchanges.flatMap((exchange) => exchange.dropped))
  // From the seqs of the copy to those of the result.
  const map = new Renumbering(() => false)
  const arrivals = new Renumbering(() => false)
  const drafts = new Map<number, Draft[]>()
  const kept = new Map<number, OwnEntry>()
  const edits: Edit[] = []
  let next = 0
  for (const own of [...ours, undefined]) {
    const taken = places.get(own) ?? []
    const group: Draft[] = []
    if (taken.length > 0) edits.push({ kind: 'insert', row: own?.row ?? END, drafts: group })
    for (const { seq } of taken) {
      drafts.set(seq, group)
      arrivals.add(seq, next, 1)
      map.add(seq, next++, 1)
    }
    if (!own) break
    const twin = twins.get(own)
    if (twin) kept.set(twin.seq, own)
    if (twin) map.add(twin.seq, next, 1)
    if (dropped.has(own)) edits.push({ kind: 'drop', row: own.row, why: 'moved' })
    else next++
  }
  map.droppedBefore(END)
  arrivals.droppedBefore(END)
  const mapped = new MappedLog(log.file, layout)
  for (const { isAfterGap: _, ...stored } of withOurTurns(eventsInFormat(donor, donor.lastSeq, format), fit)) {
    const [group, own] = [drafts.get(Number(stored.seq)), kept.get(Number(stored.seq))]
    if (!group && !own) continue
    const event: LogEvent = patched(stored, renumbering(stored, format, map))
    group?.push({ event, copy: donor.name, isRenumbered: true })
    if (!own || own.isPacked || !citesAny(stored, format, arrivals)) continue
    // Our event has lost its references to what comes back. It gets them from its twin, and keeps its own words.
    const paths = [['surfaceOp'], ...referencesIn(stored, format).filter(([key]) => key !== 'surfaceOp')]
    const patches = paths.map((path) => ({ path, value: valueAt(event, path) }))
    const moved: Draft = {
      event: patched(mapped.eventAt(own.seq) as LogEvent, patches),
      movedFrom: own.seq,
      isRenumbered: true,
    }
    edits.push({ kind: 'insert', row: own.row, drafts: [moved] }, { kind: 'drop', row: own.row, why: 'moved' })
  }
  return edits
}

function citesAny(event: LogEvent, format: number, arrivals: Renumbering): boolean {
  const cited = referencesIn(event, format).flatMap((path): SeqRange[] => citedRanges([valueAt(event, path)].flat()))
  return cited.some((range) => arrivals.ranges(...range).length > 0)
}

/** What the donor can add to the log, whose entries are `ours`. */
export async function planGraft(
  state: RepairState,
  ours: readonly OwnEntry[],
  donor: Donor,
  evidence: Evidence,
): Promise<Graft> {
  const { bench, round } = state
  const { format } = round.layout
  const past = pastOf(bench)
  const known = new Set(ours.filter(({ nature }) => nature === 'speech').map(({ stamp }) => stamp))
  const { archiveBefore } = round.replay.facts
  const fit = splitFit(archiveBefore, donor)
  const ourStamps = new Set(fit === SAME_START ? [] : ours.map(({ stamp }) => stamp))
  const seqsInCopy = new Map<number, number>()
  const compared: Entry[] = []
  let isAfterGap = fit.startsLater
  for (const event of eventsInFormat(donor, donor.lastSeq, format)) {
    const entry = entryOf(event, format, bench.entry.id)
    if (entry.seq >= fit.firstSeq) {
      const isWithheld: boolean = !known.has(entry.stamp) && past.withholds(event, format)
      if (!isWithheld) compared.push({ ...entry, isAfterGap: entry.isAfterGap || isAfterGap })
      isAfterGap = isWithheld
    } else if (ourStamps.has(entry.stamp)) seqsInCopy.set(entry.stamp, entry.seq)
    if (bench.context.pace.due()) await bench.context.pace.breathe(entry.seq / (donor.layout.events || 1))
  }
  const theirs = archiveBefore && fit !== SAME_START ? sharedOpening(ours, seqsInCopy).concat(compared) : compared
  const stretches = align(ours, theirs)
  if (!stretches) return { edits: [], exchanges: [], diverged: true }
  const { header } = donor.layout
  const hadNothingLeft = evidence.lostEnds.length > 0 && header?.id === bench.entry.id
  // With no event in common, only the header can show that the copy is of this session.
  const isStranger = stretches.length === 1 && header?.createdAt !== round.layout.header?.createdAt && !hadNothingLeft
  const found = exchangesIn(isStranger ? [] : stretches, evidence)
  const isContradicted = ({ stretch, taken, isTail }: Exchange): boolean => {
    // The turns that were added behind a lost end have the numbers of the lost ones.
    const isRenumbered = isTail && stretch.ours.some(({ nature }) => nature === 'speech')
    if (stretch.behind || isRenumbered || !taken[0]) return false
    return past.contradicts(withOurTurns(donor.events([taken[0].seq, donor.lastSeq]), fit))
  }
  const fitting = found.exchanges.filter((exchange) => !isContradicted(exchange))
  const exchanges = fitting.map((exchange) => {
    // A message that a repair has moved stays where it is, and does not come a second time.
    const leaving = new Set(exchange.dropped.map(({ stamp }) => stamp))
    return { ...exchange, taken: exchange.taken.filter(({ stamp }) => !known.has(stamp) || leaving.has(stamp)) }
  })
  const edits = exchanges.length > 0 ? editsFor(state, donor, ours, stretches, exchanges, fit) : []
  return { edits, exchanges, diverged: found.diverged || fitting.length < found.exchanges.length }
}
