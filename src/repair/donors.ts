import { isLocalFailure } from '../context/context.ts'
import { ifPresent } from '../errors.ts'
import { backupOf } from '../home/journal.ts'
import { encodingByName } from '../home/names.ts'
import type { Generation } from '../home/sessions.ts'
import { type Dict, sameJson } from '../json.ts'
import { isFiller } from '../log/drafts.ts'
import type { LogEvent, SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { type Layout, scanLog } from '../log/layout.ts'
import { unpack } from '../log/packed.ts'
import { type Row, RowReader } from '../log/rows.ts'
import type { Workbench } from '../write/workbench.ts'

const MAX_DONORS = 12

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

export interface Donor extends MappedLog {
  name: string
  /** Its log went on as this one did. A backup from before a rewind agrees up to some event and then does not. */
  vouchesForTail: boolean
  isTwin: boolean
}

/** Other files that may hold this log's events: its twin, copies beside it, and our own backups. */
export async function findDonors(bench: Workbench, layout: Layout, twinsOnly: boolean): Promise<Donor[]> {
  const { entry, context } = bench
  const { vault } = context.home
  const named = (path: string): Generation => ({ path, encoding: encodingByName(path), format: entry.log.format })
  const candidates = context.twinsOf(entry).map((log) => ({ log, vouchesForTail: true, isTwin: true }))
  if (!twinsOnly) {
    candidates.push(...entry.copies.map((path) => ({ log: named(path), vouchesForTail: true, isTwin: false })))
    candidates.push(...bench.copies.map((log) => ({ log, vouchesForTail: true, isTwin: false })))
    let appendedSince = true
    for (const { operation, file } of context.backupsOf(entry.id).filter(({ file }) => file.before?.sha256)) {
      // A file that was only removed, such as a twin, did not change the log.
      appendedSince &&= file.appendOnly === true || !file.after
      candidates.push({ log: named(backupOf(vault, operation, file)), vouchesForTail: appendedSince, isTwin: false })
    }
  }
  const donors: Donor[] = []
  for (const { log, ...traits } of candidates.slice(0, MAX_DONORS)) {
    try {
      const file = ifPresent(() => bench.open(log))
      const mapped = file && new MappedLog(file, await scanLog(file))
      if (mapped && ((traits.isTwin && !mapped.layout.header) || isSameSession(mapped.layout, layout, bench)))
        donors.push(Object.assign(mapped, traits, { name: log.path }))
    } catch (error) {
      if (!isLocalFailure(error)) throw error
    }
  }
  return donors
}

function isSameSession(donor: Layout, own: Layout, { entry }: Workbench): boolean {
  const identity = (stored: Readonly<Dict> | undefined): unknown[] => [stored?.id, stored?.createdAt, stored?.version]
  if (own.header) return sameJson(identity(donor.header?.stored), identity(own.header.stored))
  return donor.header?.id === entry.id && donor.format === (entry.log.format ?? donor.format)
}

/**
 * The seqs from `first` up to the next surviving one, `after`, if the donor has them all and agrees with the events on
 * both sides. At the tail there is no `after`, and the donor gives what it has.
 */
export function offerOf(donor: Donor, own: MappedLog, first: number, after: number | undefined): SeqRange | undefined {
  const run = donor.layout.runs.findLast(
    ({ seq, endSeq }) => seq <= Math.max(0, first - 1) && endSeq > (after ?? first),
  )
  if (!run || (after === undefined && !donor.vouchesForTail)) return undefined
  const agrees = (seq: number | undefined): boolean =>
    seq === undefined || seq < 0 || sameJson(own.eventAt(seq), donor.eventAt(seq))
  if (!agrees(first - 1) || !agrees(after)) return undefined
  const range: SeqRange = [first, (after ?? run.endSeq) - 1]
  let due = first
  for (const row of donor.rows(range)) {
    // A filler means that the donor lost these events too.
    if (isFiller(row.event) || (row.seq !== due && due !== first)) return undefined
    due = row.seq + row.count
  }
  return range
}

/** A twin that agrees wherever both have an event gives whatever it has, holes and all, since it is about to be removed. */
export function remainsOf(twin: Donor, first: number, after = Number.MAX_SAFE_INTEGER): SeqRange | undefined {
  const ends = twin.layout.runs
    .filter(({ seq, endSeq }) => seq < after && endSeq > first)
    .map(({ endSeq }) => Math.min(endSeq, after))
  return ends.length > 0 ? [first, ends.reduce((a, b) => Math.max(a, b)) - 1] : undefined
}

/** Whether the two logs hold different events under one seq. */
export function diverge(a: MappedLog, b: MappedLog): boolean {
  const all: SeqRange = [0, Number.MAX_SAFE_INTEGER - 1]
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
