// Finds the places at which a log can be split: right after the end of a turn.

import { createHash } from 'node:crypto'
import { type Archive, archiveOf, turnOffset } from '../../log/archives.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { originalId } from '../copies/names.ts'

/** The host opens an archive of this much JSON in about a second. Only a single turn makes one larger. */
export const ARCHIVE_BYTES = 50_000_000

export interface Cut {
  /** The turn that ends here, in the log's own numbering, and when it ended. */
  turn: number
  time: unknown
  /** The first row and the first seq after it. */
  row: number
  seq: number
  /** Of all the JSON before it. */
  bytes: number
}

/** The turns from one cut to the next. The first of a log has no `start`. */
export interface Portion {
  start: Cut | undefined
  end: Cut
  archive: Archive
}

export class Cuts {
  bytes = 0
  private readonly all: Cut[] = []

  readonly visit = ({ row, start, end }: Row, { event, turns, nextSeq }: Replay): void => {
    this.bytes += end - start + 1
    if (event.type === 'turn/end')
      this.all.push({ turn: turns.turn.label, time: event.time, row: row + 1, seq: nextSeq, bytes: this.bytes })
  }

  /** The last cut that leaves every turn after `turn` in the log. */
  atOrBefore(turn: number): Cut | undefined {
    return this.all.findLast((cut) => cut.turn <= turn)
  }

  /** Shares the turns up to `last` among archives that the host can open, under ids that are not taken. */
  portions(last: Cut, { header, facts }: Replay, mostBytes: number, isTaken: (id: string) => boolean): Portion[] {
    const offset = turnOffset(facts.archiveBefore)
    // The turn that an earlier split added is no turn of the conversation, so it never makes an archive by itself.
    const added = facts.archiveBefore ? 1 : 0
    const cuts = this.all.filter(({ turn, row }) => turn > added && row <= last.row)
    const portions: Portion[] = []
    for (const [index, end] of cuts.entries()) {
      const start = portions.at(-1)?.end
      const next = cuts[index + 1]
      if (next && next.bytes - (start?.bytes ?? 0) <= mostBytes) continue
      const [firstTurn, lastTurn] = [(start?.turn ?? added) + 1 + offset, end.turn + offset]
      // Two homes that split one conversation at the same turn give its archives the same ids.
      for (let attempt = 0; portions.at(-1)?.end !== end; attempt++) {
        const tag = createHash('sha256').update(`${end.time} ${attempt}`).digest('hex').slice(0, 6)
        const archive = archiveOf(originalId(header.id ?? ''), firstTurn, lastTurn, tag)
        if (!isTaken(archive.id)) portions.push({ start, end, archive })
      }
    }
    return portions
  }
}
