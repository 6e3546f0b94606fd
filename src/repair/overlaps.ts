import {
  firstIndex,
  isFromOpening,
  isHumanMessage,
  type LogEvent,
  mergedRanges,
  rangesHold,
  type SeqRange,
} from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { type Layout, type Run, revisit } from '../log/layout.ts'
import { unpack } from '../log/packed.ts'
import { printOf } from '../log/replay/print.ts'

/** How much a branch loses by being dropped. */
export const WEIGHT = { marker: 0, record: 1, structure: 2, conversation: 3 } as const

/** One event whose seq another event also has. */
export interface Claim {
  seq: number
  row: number
  /** Its place in its row, and the row's length. */
  member: number
  members: number
  print: number
  weight: number
}

function weightOf(event: LogEvent): number {
  const { type } = event
  // A second process writes these when it takes a live turn for a crashed one.
  if (isFromOpening(event)) return WEIGHT.marker
  if (type === 'tool/result' || type === 'assistant/message' || isHumanMessage(event)) return WEIGHT.conversation
  return /^(turn|step|assistant|tool|user|system|request|compaction|agent)\//.test(type)
    ? WEIGHT.structure
    : WEIGHT.record
}

/** The events of each run that share their seqs with another run. */
export class Overlaps {
  private readonly claims = new Map<number, Claim[]>()

  /** `runs` are in file order, and may have corrected seqs. */
  static async read(file: LogFile, layout: Layout, runs: readonly Run[]): Promise<Overlaps> {
    const overlaps = new Overlaps()
    const contested: SeqRange[] = []
    let highest = 0
    for (const run of runs) {
      if (run.seq < highest) contested.push([run.seq, highest - 1])
      highest = Math.max(highest, run.endSeq)
    }
    const zones = mergedRanges(contested)
    if (zones.length === 0) return overlaps
    await revisit(
      file,
      layout,
      (span) => !span.clean || rangesHold(zones, span.minSeq, span.maxSeq),
      (row) => {
        const run = runs[firstIndex(runs, ({ endRow }) => endRow > row.row)] as Run
        const seq = row.row === run.row ? run.seq : row.seq
        if (!rangesHold(zones, seq, seq + row.count - 1)) return
        const claims = overlaps.claims.get(run.row) ?? []
        overlaps.claims.set(run.row, claims)
        for (const [member, event] of unpack(row.event, layout.format).entries()) {
          const print = printOf(event)
          claims.push({ seq: seq + member, row: row.row, member, members: row.count, print, weight: weightOf(event) })
        }
      },
    )
    return overlaps
  }

  /** The run's events from seq `first` up to, but without, `end`. */
  of(run: Run, first: number, end: number): Claim[] {
    const claims = this.claims.get(run.row) ?? []
    return claims.slice(
      firstIndex(claims, ({ seq }) => seq >= first),
      firstIndex(claims, ({ seq }) => seq >= end),
    )
  }
}

export function heaviest(claims: readonly Claim[]): number {
  return claims.reduce<number>((most, { weight }) => Math.max(most, weight), WEIGHT.marker)
}
