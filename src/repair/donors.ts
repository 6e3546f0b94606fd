import { isLocalFailure } from '../context/context.ts'
import { ifPresent } from '../errors.ts'
import { statOf } from '../home/host-traces.ts'
import { backupOf } from '../home/journal.ts'
import { encodingByName } from '../home/names.ts'
import type { Generation } from '../home/sessions.ts'
import { dict, sameJson } from '../json.ts'
import { dataOf, isFromOpening, type LogEvent, messageOf, type SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { type Layout, scanLog } from '../log/layout.ts'
import { unpack } from '../log/packed.ts'
import { FORK_RESULT_ID } from '../log/references.ts'
import { type Row, RowReader } from '../log/rows.ts'
import type { LogCopy, Workbench } from '../write/workbench.ts'

const MAX_DONORS = 12
/** The end of a range that reaches as far as any log. */
export const LAST = Number.MAX_SAFE_INTEGER - 1

/** A log that has been mapped, so that any of its events can be read again. */
export class MappedLog {
  constructor(
    readonly file: LogFile,
    readonly layout: Layout,
  ) {}

  *rows([first, last]: SeqRange): Generator<Row> {
    for (const span of this.layout.spans) {
      if (span.maxSeq < first || span.minSeq > last) continue
      for (const item of new RowReader(this.file, span, span.end, this.layout.format)) {
        if (item.kind === 'row' && item.seq <= last && item.seq + item.count > first) yield item
      }
    }
  }

  *events(range: SeqRange): Generator<LogEvent> {
    for (const row of this.rows(range)) {
      yield* unpack(row.event, this.layout.format).slice(Math.max(0, range[0] - row.seq), range[1] - row.seq + 1)
    }
  }

  /** The stored lines of a range. A packed row that reaches past it is unpacked. */
  *lines(range: SeqRange): Generator<string> {
    for (const row of this.rows(range)) {
      if (row.seq >= range[0] && row.seq + row.count - 1 <= range[1]) yield row.text
      else
        for (const event of unpack(row.event, this.layout.format))
          if (holds(range, event.seq)) yield JSON.stringify(event)
    }
  }

  eventAt(seq: number): LogEvent | undefined {
    for (const event of this.events([seq, seq])) return event
    return undefined
  }
}

function holds([first, last]: SeqRange, seq: unknown): boolean {
  return Number(seq) >= first && Number(seq) <= last
}

/** How far a log from elsewhere can be trusted. */
interface Trust {
  name: string
  /** It may supply the end of the log. A backup from before a rewind may not, since its end was removed on purpose. */
  vouchesForTail: boolean
  /** It may fill the start of a gap even if it ends there, where no later event can confirm that it is the same history. */
  mayEndInGap: boolean
  /** It is the plain or compressed double that lies beside the log. */
  isTwin: boolean
  /** The report calls it a copy, and lists the turns that came back from it. */
  isCopy: boolean
  /** It is from outside this home, so it may continue a log whose end looks whole. */
  isElsewhere: boolean
  /** The user named it. */
  isNamed: boolean
  /** For the log of another session: whether that one inherited events from this one, or this one from it. */
  kinship?: 'fork' | 'parent'
}

export interface Donor extends MappedLog, Trust {
  /** The last of its events that can be this session's. */
  lastSeq: number
}

type Candidate = Trust & { log: Generation }

function candidate(log: Generation, traits: Partial<Trust> = {}): Candidate {
  const none = { mayEndInGap: false, isTwin: false, isCopy: false, isElsewhere: false, isNamed: false }
  return { log, name: log.path, vouchesForTail: true, ...none, ...traits }
}

function copiesOf(copies: readonly LogCopy[]): Candidate[] {
  const traits = { mayEndInGap: true, isCopy: true, isElsewhere: true }
  const ranked = copies.toSorted((a, b) => Number(a.isReplaced ?? 0) - Number(b.isReplaced ?? 0))
  return ranked.map(({ name, isReplaced, isNamed = false, ...log }) =>
    candidate(log, { ...traits, name: name ?? log.path, vouchesForTail: !isReplaced, isNamed: isNamed && !isReplaced }),
  )
}

/** The forks that inherited events from this session, and the session from which it inherited its own. */
function relativesOf({ context, entry }: Workbench, { header }: Layout): Candidate[] {
  return context.home.sessions.flatMap((other) => {
    const theirs = other.id === entry.id ? undefined : context.headerOf(other)
    const common = { name: other.id, isCopy: true }
    if (theirs && header?.isSeeded && header.parentId === other.id)
      return candidate(other.log, { ...common, kinship: 'parent', vouchesForTail: false })
    if (!theirs?.isSeeded || theirs.parentId !== entry.id) return []
    // A branch that `import` split off has this session's date, and counts all of its own turns as inherited.
    const isFork = header !== undefined && theirs.createdAt !== header.createdAt
    return candidate(other.log, { ...common, kinship: 'fork', vouchesForTail: isFork, mayEndInGap: isFork })
  })
}

/** The last event that a fork has from its parent, without the closers that the fork itself began with. */
function lastInherited(fork: MappedLog): number {
  const seedLength = fork.layout.header?.seedLength
  let [last, lastReal] = [-1, -1]
  for (const event of fork.events([0, seedLength ?? LAST])) {
    const { inherited, reason } = dataOf(event)
    if (event.seq === seedLength || (event.type === 'session/end-seed' && inherited === true)) last = lastReal
    const isCloser =
      isFromOpening(event) || dict(reason).kind === 'forked' || FORK_RESULT_ID.test(String(messageOf(event).id))
    if (!isCloser) lastReal = Number(event.seq)
  }
  return last
}

async function openDonors(
  bench: Workbench,
  candidates: Candidate[],
  fits: (donor: Donor) => boolean,
): Promise<Donor[]> {
  const donors: Donor[] = []
  for (const { log, ...traits } of candidates) {
    try {
      const file = ifPresent(() => bench.open(log))
      if (!file) continue
      const mapped = new MappedLog(file, await scanLog(file))
      const donor = Object.assign(mapped, traits, { lastSeq: traits.kinship === 'fork' ? lastInherited(mapped) : LAST })
      if (fits(donor)) donors.push(donor)
    } catch (error) {
      if (!isLocalFailure(error)) throw error
    }
  }
  return donors
}

/** Each kind has its own limit, so that many of one cannot crowd out another. */
function limitEachKind(...kinds: Candidate[][]): Candidate[] {
  return kinds.flatMap((kind) => [
    ...kind.filter(({ isNamed }) => isNamed),
    ...kind.filter(({ isNamed }) => !isNamed).slice(0, MAX_DONORS),
  ])
}

/** Other files that may hold this log's events under the same seqs: its twin, copies, relatives and our own backups. */
export function findDonors(bench: Workbench, layout: Layout, twinsOnly: boolean): Promise<Donor[]> {
  const { entry, context } = bench
  const named = (path: string): Generation => ({ path, encoding: encodingByName(path), format: entry.log.format })
  const near = context.twinsOf(entry).map((log) => candidate(log, { isTwin: true }))
  if (!twinsOnly) {
    near.push(...entry.copies.map((path) => candidate(named(path))))
    let appendedSince = true
    for (const { operation, file } of context.backupsOf(entry.id).filter(({ file }) => file.before?.sha256)) {
      // A file that was only removed, such as a twin, did not change the log.
      appendedSince &&= file.appendOnly === true || !file.after
      near.push(candidate(named(backupOf(context.home.vault, operation, file)), { vouchesForTail: appendedSince }))
    }
  }
  const format = layout.header ? layout.format : entry.log.format
  const candidates = twinsOnly
    ? limitEachKind(near)
    : limitEachKind(near, copiesOf(bench.copies), relativesOf(bench, layout))
  return openDonors(bench, candidates, (donor) => {
    if (donor.isTwin && !donor.layout.header) return true
    return donor.layout.format === (format ?? donor.layout.format) && isSameSession(donor, layout, bench)
  })
}

/**
 * The logs that are compared with this one event by event, in its format or an older one. For a log that has lost
 * nothing as far as we know, the remembered backup is read only if it is the larger file.
 */
export function findCopies(bench: Workbench, layout: Layout, hasLost: boolean): Promise<Donor[]> {
  const { entry, copies, original } = bench
  const isLarger = ({ path }: LogCopy): boolean => (statOf(path)?.size ?? 0) > original.file.source.size
  const mayContinue = (copy: LogCopy): boolean =>
    !copy.isReplaced && (!copy.isRemembered || (copy.format === layout.format && isLarger(copy)))
  const older = entry.others
    .filter(({ format = 0 }) => format < layout.format)
    .map((log) => candidate(log, { isCopy: true, mayEndInGap: true }))
  const candidates = hasLost
    ? limitEachKind(copiesOf(copies), older, relativesOf(bench, layout))
    : copiesOf(copies.filter(mayContinue))
  // A repair that had to rebuild the header may have guessed its date.
  const isNamesake = (donor: Donor): boolean => hasLost && donor.isElsewhere && donor.layout.header?.id === entry.id
  const fits = (donor: Donor): boolean => isSameSession(donor, layout, bench) || isNamesake(donor)
  return openDonors(bench, candidates, (donor) => donor.layout.format <= layout.format && fits(donor))
}

function isSameSession(
  { layout: { header }, kinship, isElsewhere }: Donor,
  own: Layout,
  { entry }: Workbench,
): boolean {
  // These have to show by their events that they belong here.
  if (kinship || (isElsewhere && !header)) return true
  if (!own.header) return header?.id === entry.id
  return header?.id === own.header.id && sameJson(header?.stored.createdAt, own.header.stored.createdAt)
}

/** The seqs that a twin has within a gap. They are taken even with holes, since the repair removes the twin. */
export function remainsOf(twin: Donor, first: number, after = Number.MAX_SAFE_INTEGER): SeqRange | undefined {
  const ends = twin.layout.runs
    .filter(({ seq, endSeq }) => seq < after && endSeq > first)
    .map(({ endSeq }) => Math.min(endSeq, after))
  return ends.length > 0 ? [first, ends.reduce((a, b) => Math.max(a, b)) - 1] : undefined
}

/** Whether the two logs hold different events under one seq. */
export function diverge(a: MappedLog, b: MappedLog, all: SeqRange = [0, LAST]): boolean {
  const others = b.events(all)
  try {
    let other = others.next().value as LogEvent | undefined
    for (const event of a.events(all)) {
      while (other && Number(other.seq) < Number(event.seq)) other = others.next().value
      if (other?.seq === event.seq && !sameJson(other, event)) return true
    }
    return false
  } finally {
    others.return(undefined)
  }
}
