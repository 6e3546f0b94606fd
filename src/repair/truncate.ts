import { failure } from '../errors.ts'
import { mergedRanges, type SeqRange } from '../log/events.ts'
import type { Layout } from '../log/layout.ts'
import type { Place } from '../log/rows.ts'
import type { StagedLog } from '../write/staged-log.ts'

/** Seqs below the highest that no readable row has. A single row with a wild seq makes no hole. */
export function holesIn({ runs }: Layout): SeqRange[] {
  const present = mergedRanges(
    runs.map((run, index): SeqRange => {
      const due = runs[index - 1]?.endSeq ?? 0
      const mistyped = run.endRow === run.row + 1 && runs[index + 1]?.seq === due + run.endSeq - run.seq
      return mistyped ? [due, due + run.endSeq - run.seq - 1] : [run.seq, run.endSeq - 1]
    }),
  )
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
  const behind = layout.runs.filter((run) => run.endRow > cut.row && run.endSeq > cut.seq)
  return kept.recording({
    dropped: mergedRanges(behind.map((run) => [Math.max(run.seq, cut.seq), run.endSeq - 1])),
    lost: holesIn(layout),
    lostFrom: endsInDamage(layout) ? (layout.runs.at(-1)?.endSeq ?? 0) : undefined,
  })
}
