import { brief, dict, isDict, type Path, patched, sameJson, valueAt } from '../json.ts'
import { isFiller } from '../log/drafts.ts'
import { type LogEvent, rangesHold, type SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { scanLog } from '../log/layout.ts'
import { renumbering, type SeqMap } from '../log/references.ts'
import { printOf } from '../log/replay/print.ts'
import { memberName } from '../rules/support/shapes.ts'
import { gist } from '../transcript/gist.ts'
import { turnNamedBy } from '../transcript/outline.ts'

export interface MemberEdit {
  member: string
  /** Absent where the member was added or removed. Long values are cut. */
  before?: string
  after?: string
}

/** One event, or a run of like ones, that an operation changed. The seq of a removed event is its old one. */
export interface EventChange {
  change: 'added' | 'removed' | 'edited' | 'moved'
  seq: number
  count: number
  turn: number | null
  type: string
  gist: string
  /** An event that changes nothing, and only fills a seq. */
  isPlaceholder?: true
  edits?: MemberEdit[]
}

export interface LogState {
  file: LogFile
  /** What lies behind this was appended later. */
  size: number
}

/** Enough to read. The report of the operation has every range. */
const MAX_CHANGES = 500
const MAX_EDITS = 8
/** Takes every seq out of a reference, since renumbering alone is no change. */
const NO_SEQS: SeqMap = { ranges: () => [], nearest: () => 0 }

interface Seen extends Omit<EventChange, 'change' | 'edits' | 'gist'> {
  event: LogEvent
  print: number
  format: number
}

async function visitEvents({ file, size }: LogState, visit: (seen: Seen) => void): Promise<void> {
  let turn: number | null = null
  let format = 0
  await scanLog(file, {
    begin(layout) {
      format = layout.format
    },
    row({ event: stored, seq, count, offset }) {
      if (offset >= size) return
      turn = turnNamedBy(stored) ?? turn
      const { seq: _seq, seq0: _seq0, ...event } = patched(stored, renumbering(stored, format, NO_SEQS))
      visit({ event, seq, count, turn, type: stored.type, format, print: printOf(event) })
    },
  })
}

function memberEdits(before: unknown, after: unknown, at: Path = []): MemberEdit[] {
  if (sameJson(before, after)) return []
  const areAlike =
    (isDict(before) && isDict(after)) ||
    (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
  if (!areAlike) {
    const shown = (value: unknown): string => brief(JSON.stringify(value))
    return [
      {
        member: memberName(at),
        ...(before !== undefined && { before: shown(before) }),
        ...(after !== undefined && { after: shown(after) }),
      },
    ]
  }
  const keys: (string | number)[] = Array.isArray(before)
    ? [...before.keys()]
    : [...new Set([before, after].flatMap((side) => Object.keys(dict(side))))]
  return keys.flatMap((key) => memberEdits(valueAt(before, [key]), valueAt(after, [key]), [...at, key]))
}

function described(change: EventChange['change'], { event, format, print: _print, ...place }: Seen): EventChange {
  return {
    change,
    ...place,
    ...(isFiller(event) ? { gist: '', isPlaceholder: true } : { gist: brief(gist(event, format)) }),
  }
}

/** Chunks and fillers come in long runs that say one thing. */
function folded(changes: readonly EventChange[]): EventChange[] {
  const runs: EventChange[] = []
  for (const next of changes) {
    const last = runs.at(-1)
    const isBulk = next.isPlaceholder || /chunks?$/.test(next.type)
    const follows = last?.change === next.change && last.type === next.type && last.seq + last.count === next.seq
    if (isBulk && follows && !next.edits && last.isPlaceholder === next.isPlaceholder) last.count += next.count
    else runs.push({ ...next })
  }
  return runs
}

/** What differs between two states of a log. `touched` are the new seqs that the operation reported as edited or moved. */
export async function diffLogs(
  before: LogState | undefined,
  after: LogState,
  touched: readonly SeqRange[],
): Promise<{ events: EventChange[]; more: number }> {
  const unmatched = new Map<number, number>()
  const take = (print: number): boolean => {
    const left = unmatched.get(print) ?? 0
    if (left > 0) unmatched.set(print, left - 1)
    return left > 0
  }
  const [gone, fresh, moved]: [Seen[], Seen[], Seen[]] = [[], [], []]
  let more = 0
  const keep = (some: Seen[], seen: Seen): unknown => (some.length < MAX_CHANGES ? some.push(seen) : more++)
  if (before) await visitEvents(before, ({ print }) => unmatched.set(print, (unmatched.get(print) ?? 0) + 1))
  await visitEvents(after, (seen) =>
    take(seen.print) ? rangesHold(touched, seen.seq) && keep(moved, seen) : keep(fresh, seen),
  )
  if (before) await visitEvents(before, (seen) => take(seen.print) && keep(gone, seen))
  const changes = fresh.map((seen): EventChange => {
    const at = gone.findIndex(
      ({ type, event }) => type === seen.type && event.time === seen.event.time && event.time0 === seen.event.time0,
    )
    const [old] = at < 0 ? [] : gone.splice(at, 1)
    return old
      ? { ...described('edited', seen), edits: memberEdits(old.event, seen.event).slice(0, MAX_EDITS) }
      : described('added', seen)
  })
  const all = [
    ...gone.map((seen) => described('removed', seen)),
    ...changes,
    ...moved.map((seen) => described('moved', seen)),
  ]
  return { events: folded(all.sort((a, b) => a.seq - b.seq)), more }
}
