import { SurgeonError } from '../errors.ts'
import { type Dict, type Patch, patched, sameJson } from '../json.ts'
import type { LogEvent } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { type Item, type Row, RowReader } from '../log/rows.ts'

/** All that a renamed member's log may differ in from its source. */
export interface Differences {
  header: Readonly<Dict>
  /** The change to the descriptor that the user asked for. */
  descriptor?: { row: number; patches: Patch[] } | undefined
  /** Events behind the copied ones, without their seqs. */
  appended: readonly LogEvent[]
}

function abort(what: string): never {
  throw new SurgeonError(
    'verification-failed',
    `The copy differs from its source in ${what}, so nothing was published.`,
  )
}

function* contentOf(file: LogFile): Generator<Item> {
  for (const item of new RowReader(file)) if (item.kind !== 'boundary') yield item
}

/** Decodes both logs from disk and compares them event by event. Returns how many events that was. */
export async function verifyCopy(
  source: LogFile,
  copy: LogFile,
  { header, descriptor, appended }: Differences,
): Promise<number> {
  const copied = contentOf(copy)
  const next = (): Item | undefined => copied.next().value
  const nextRow = (seq: number): Row => {
    const item = next()
    return item?.kind === 'row' ? item : abort(`the event at seq ${seq}, which it lacks`)
  }
  try {
    const first = next()
    if (first?.kind !== 'header' || !sameJson(first.stored, header)) abort('its header')
    let events = 0
    for (const row of contentOf(source)) {
      if (row.kind !== 'row') continue
      const { text, event } = nextRow(row.seq)
      const same =
        row.row === descriptor?.row ? sameJson(event, patched(row.event, descriptor.patches)) : text === row.text
      if (!same) abort(`the event at seq ${row.seq}`)
      events += row.count
      if (source.pace.due()) await source.pace.breathe(row.offset / source.source.size)
    }
    for (const [index, event] of appended.entries()) {
      const seq = events + index
      if (!sameJson(nextRow(seq).event, JSON.parse(JSON.stringify({ ...event, seq }))))
        abort(`the new event at seq ${seq}`)
    }
    if (next()) abort('what follows its last event')
    return events
  } finally {
    copied.return(undefined)
  }
}
