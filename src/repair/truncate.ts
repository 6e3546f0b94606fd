import { failure } from '../errors.ts'
import { mergedRanges, type SeqRange } from '../log/events.ts'
import type { Layout } from '../log/layout.ts'
import type { Place } from '../log/rows.ts'
import type { StagedLog } from '../write/staged-log.ts'

/** The seqs that a run of rows stands for. A single row with a mistyped seq stands for the one that was due. */
function seqsOf(runs: Layout['runs'], index: number): SeqRange {
  const run = runs[index] as Layout['runs'][number]
  const due = runs[index - 1]?.endSeq ?? 0
  // Subtract first, since adding to a mistyped seq could pass the largest exact integer.
  const count = run.endSeq - run.seq
  const isMistyped = run.endRow === run.row + 1 && runs[index + 1]?.seq === due + count
  return isMistyped ? [due, due + count - 1] : [run.seq, run.endSeq - 1]
}

/** Seqs below the highest that no readable row has. */
export function holesIn({ runs }: Layout): SeqRange[] {
  const present = mergedRanges(runs.map((_, index) => seqsOf(runs, index)))
  return present.flatMap(([first], index): SeqRange[] => {
    const from = (present[index - 1]?.[1] ?? -1) + 1
    return from < first ? [[from, first - 1]] : []
  })
}

/** The last boundary before the first damaged byte or hole, if there is one. */
export function firstBreak(layout: Layout): Place | undefined {
  const [hole] = holesIn(layout)
  const afterHole = hole && layout.runs.find((run) => run.seq === hole[1] + 1)
  return [layout.damage[0]?.cut, afterHole?.cut].flatMap((cut) => cut ?? []).sort((a, b) => a.offset - b.offset)[0]
}

export function endsInDamage({ damage, rows }: Layout): boolean {
  return damage.at(-1)?.row === rows
}

/** Cuts the log to the longest prefix that decodes and has no hole. */
export async function truncate(log: StagedLog, layout: Layout, cut: Place): Promise<StagedLog> {
  if (!layout.header || cut.offset === 0) {
    throw failure('damaged', {
      en: 'The damage starts in the first frame, so a cut would keep nothing. Repair it without --truncate-frames.',
      zh: '损坏从日志开头就开始了，截断后什么也不会留下。请去掉 --truncate-frames 再修复。',
    })
  }
  const kept = await log.apply(
    layout,
    { edits: [{ kind: 'cut', offset: cut.offset }], keepSeqs: true },
    log.file.encoding,
  )
  // Runs are compared with the cut by row, since the cut takes its seq from the row before it, which may be mistyped.
  const behind = layout.runs.flatMap((run, index): SeqRange[] => {
    if (run.endRow <= cut.row) return []
    return [run.row >= cut.row ? seqsOf(layout.runs, index) : [cut.seq, run.endSeq - 1]]
  })
  return kept.withLedgerEntries({
    dropped: mergedRanges(behind),
    lost: holesIn(layout),
    lostFrom: endsInDamage(layout) ? (layout.runs.at(-1)?.endSeq ?? 0) : undefined,
  })
}
