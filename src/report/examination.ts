// One pass of all the rules over one log.

import { diagnoseLog } from '../check/diagnose.ts'
import type { Hit } from '../check/hit.ts'
import type { ByteRange } from '../frames/source.ts'
import { isLossNote } from '../log/drafts.ts'
import type { LogFile } from '../log/file.ts'
import type { Layout } from '../log/layout.ts'
import { firstBreak } from '../repair/truncate.ts'
import type { Summary, Surroundings } from '../rules/problem.ts'

/** What is at stake in a log with unreadable or missing parts. */
export interface DamageMap {
  size: number
  /** A hole with no damaged bytes is an empty range. */
  ranges: ByteRange[]
  /** Turns of which something is readable, and those of them that start before the first break. */
  turnsSalvaged: number
  turnsTruncated: number
}

/** The result of reading one log. Plain data, so that it can be cached. */
export interface Examination {
  summary: Summary
  hits: Hit[]
  damage?: DamageMap | undefined
  /** An earlier repair left a note in the log that events were lost, which a copy may still have. */
  hasLossNote: boolean
}

function damageMap(layout: Layout, size: number, turnRows: readonly number[]): DamageMap | undefined {
  const first = firstBreak(layout)
  if (!first) return undefined
  const holes = layout.runs.filter((run, index) => run.seq > (layout.runs[index - 1]?.endSeq ?? 0))
  const ranges = [
    ...layout.damage.map(({ start, end }) => ({ start, end })),
    ...holes
      .filter((run) => !layout.damage.some(({ row }) => row === run.row))
      .map(({ offset }) => ({ start: offset, end: offset })),
  ]
  const turnsTruncated = layout.header ? turnRows.filter((row) => row < first.row).length : 0
  return { size, ranges: ranges.sort((a, b) => a.start - b.start), turnsSalvaged: turnRows.length, turnsTruncated }
}

export async function examineFile(file: LogFile, around: Surroundings): Promise<Examination> {
  const turnRows: number[] = []
  let hasLossNote = false
  const { verdict, layout, summary } = await diagnoseLog(file, around, {
    visit(row, { turnsSeen }) {
      if (turnsSeen > turnRows.length) turnRows.push(row.row)
      hasLossNote ||= isLossNote(row.event)
    },
  })
  return { summary, hits: verdict.hits, damage: damageMap(layout, file.source.size, turnRows), hasLossNote }
}
