import { failure } from '../../errors.ts'
import { type Dict, type Patch, patched, sameJson } from '../../json.ts'
import type { LogEvent } from '../../log/events.ts'
import type { LogFile } from '../../log/file.ts'
import { type Item, type Row, RowReader } from '../../log/rows.ts'
import type { Text } from '../../text/text.ts'

/** All that a renamed member's log may differ in from its source. */
export interface Differences {
  header: Readonly<Dict>
  /** The change to the descriptor that the user asked for. */
  descriptor?: { row: number; patches: Patch[] } | undefined
  /** Events behind the copied ones, without their seqs. */
  appended: readonly LogEvent[]
}

function abort(what: Text): never {
  throw failure('verification-failed', {
    en: `The copy differs from its source in ${what.en}, so nothing was published.`,
    zh: `副本与原日志不一致（${what.zh}），因此未写入任何内容。`,
  })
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
    return item?.kind === 'row'
      ? item
      : abort({ en: `the event at seq ${seq}, which it lacks`, zh: `缺少序号 ${seq} 的事件` })
  }
  try {
    const first = next()
    if (first?.kind !== 'header' || !sameJson(first.stored, header)) abort({ en: 'its header', zh: '文件头' })
    let events = 0
    for (const row of contentOf(source)) {
      if (row.kind !== 'row') continue
      const { text, event } = nextRow(row.seq)
      const same =
        row.row === descriptor?.row ? sameJson(event, patched(row.event, descriptor.patches)) : text === row.text
      if (!same) abort({ en: `the event at seq ${row.seq}`, zh: `序号 ${row.seq} 的事件` })
      events += row.count
      if (source.pace.due()) await source.pace.breathe(row.offset / source.source.size)
    }
    for (const [index, event] of appended.entries()) {
      const seq = events + index
      if (!sameJson(nextRow(seq).event, JSON.parse(JSON.stringify({ ...event, seq }))))
        abort({ en: `the new event at seq ${seq}`, zh: `序号 ${seq} 的新事件` })
    }
    if (next()) abort({ en: 'what follows its last event', zh: '最后一个事件之后的内容' })
    return events
  } finally {
    copied.return(undefined)
  }
}
