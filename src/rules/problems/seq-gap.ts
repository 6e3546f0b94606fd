import { brief, isDict, list } from '../../json.ts'
import { plural, seqRange } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { watchBridges } from '../support/bridges.ts'

export const seqGap = problem({
  code: 'seq-gap',
  title: 'Events are missing or numbered twice',
  cause:
    'Two processes wrote to the log at once, a batch was written twice, a script appended a row, or whole frames were lost.',
  cost: 'The host refuses the session. Where no turn ends after the gap, it may instead drop all that follows.',
  remedy:
    '`repair` drops repeats and stale closers, and bridges holes. Where two branches both hold conversation it keeps the one ' +
    'that continues and saves the other as a fork.',
  hostErrors: [/seq gap|lacks required field seq|non-dense seq|is not contiguous; expected|is not dense/],
  watch(check, report) {
    const { host, layout, format } = check
    const bridges = check.bridges.length > 0 ? watchBridges(check, report) : undefined
    let due = 0
    /** Where the numbering would go on if the last break was a stray or a mistyped row. */
    let resumesAt: number[] = []
    return {
      reads: true,
      ...(bridges && { end: bridges.end }),
      row(event, row) {
        const expected = due
        due = row.seq + row.count
        bridges?.row(event, row)
        if (row.seq === expected && row.numbered) return
        const quiet = resumesAt.includes(row.seq)
        resumesAt = quiet ? [] : [expected, expected + row.count]
        const got = row.numbered
          ? row.seq
          : brief(
              isDict(event.seq)
                ? '[object Object]'
                : list(event.seq).length > 0
                  ? list(event.seq).map(brief).join()
                  : event.seq,
            )
        const fault: Pick<Fault, 'rule' | 'message'> = !row.numbered
          ? { rule: 'unnumbered', message: `${event.type} has no usable seq` }
          : row.seq > expected
            ? {
                rule: 'hole',
                message: `${plural(row.seq - expected, 'event')} missing: seq ${seqRange([expected, row.seq - 1])}`,
              }
            : { rule: 'overlap', message: `The numbering steps back from ${expected} to ${row.seq}` }
        report({
          ...fault,
          hostError:
            host.format === 0
              ? `corrupt session log: seq gap in committed region at line ${row.row + 1} (expected ${expected}, got ${got})`
              : format >= 2 && event.seq === undefined
                ? `released v2 row ${row.row} lacks required field seq`
                : `released ${format <= 1 ? 'Session' : 'v2'} row ${row.row} has seq gap (expected ${expected}, got ${got})`,
          place: { row: row.row, seq: Math.min(expected, row.seq), offset: row.offset, frame: row.frame },
          reader: 'bad-row',
          quiet: quiet && layout.damage.length === 0,
          // The damage that took those events is the finding.
          echo: fault.rule === 'hole' && layout.damage.at(-1)?.row === row.row,
          reassembled: true,
        })
      },
    }
  },
})
