import { failure } from '../errors.ts'
import { isCount } from '../json.ts'
import { dataOf, type LogEvent, NEWEST_FORMAT, type SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { newerFormat } from '../log/layout.ts'
import { RowReader } from '../log/rows.ts'
import { gist } from './gist.ts'

export interface StoredFilter {
  /** Each is one number, or `first-last`, or `first-`. */
  seq?: string | undefined
  turn?: string | undefined
  /** Event types, or their first parts such as `tool`. */
  type?: readonly string[] | undefined
  /** The frame table, and no events. */
  frames?: boolean | undefined
}

interface Located {
  frame: number
  offset: number
}

export type Shown =
  | (Located & { kind: 'event'; seq: number; count: number; turn: number | null; gist: string; row: LogEvent })
  | (Located & { kind: 'frame'; bytes: number; rows: number; seqs: SeqRange | null })
  | (Located & { kind: 'damage'; bytes: number; fault: string; seq: number })

export function rangeOf(text: string | undefined, flag: string): SeqRange {
  if (text === undefined) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY]
  const [, first, dash, last] = /^(\d+)(-|\.\.)?(\d+)?$/.exec(text) ?? []
  const range: SeqRange = [Number(first), dash ? Number(last ?? Number.POSITIVE_INFINITY) : Number(first)]
  if (!(range[0] <= range[1]))
    throw failure('usage', {
      en: `${flag} takes a number or a range, such as 12, 12-40 or 12-.`,
      zh: `${flag} 接受一个数字或一个范围，例如 12、12-40 或 12-。`,
    })
  return range
}

/** For a row that is not wanted it yields the offset, so that progress goes on. */
function* itemsOf(file: LogFile, filter: StoredFilter): Generator<Shown | number> {
  const [seqs, turns] = [rangeOf(filter.seq, '--seq'), rangeOf(filter.turn, '--turn')]
  const meets = ([low, high]: SeqRange, first: number, last = first): boolean => first <= high && last >= low
  const reader = RowReader.whole(file)
  let turn: number | null = null
  let unit = { frame: 0, offset: 0, rows: 0, seqs: null as SeqRange | null, damaged: false }
  for (const item of reader) {
    if (item.kind === 'header' && reader.format > NEWEST_FORMAT) throw newerFormat(reader.format)
    if (item.kind === 'damage') {
      unit.damaged = item.fault !== 'line'
      const { frame, start, end, fault, seq } = item
      if (meets(seqs, seq - 1, seq) && meets(turns, turn ?? 0))
        yield { kind: 'damage', frame, offset: start, bytes: end - start, fault, seq }
    } else if (item.kind === 'boundary') {
      const { frame, offset, rows, seqs: held } = unit
      const wanted = filter.frames && !unit.damaged && meets(seqs, held?.[0] ?? -1, held?.[1])
      if (wanted) yield { kind: 'frame', frame, offset, bytes: item.offset - offset, rows, seqs: held }
      unit = { frame: item.frame, offset: item.offset, rows: 0, seqs: null, damaged: false }
    } else if (item.kind === 'row') {
      const { event, seq, count, frame, offset } = item
      const named = dataOf(event).turn
      if (isCount(named) && /^(turn|step|assistant)\//.test(event.type)) turn = named
      unit.rows++
      unit.seqs = [unit.seqs?.[0] ?? seq, seq + count - 1]
      const ofType = filter.type?.some((type) => event.type === type || event.type.startsWith(`${type}/`)) ?? true
      const wanted = !filter.frames && ofType && meets(seqs, seq, seq + count - 1) && meets(turns, turn ?? 0)
      const words = wanted ? gist(event, reader.format).slice(0, 400).toWellFormed() : ''
      yield wanted ? { kind: 'event', seq, count, turn, frame, offset, gist: words, row: event } : offset
    }
  }
}

export async function visitStored(
  file: LogFile,
  filter: StoredFilter,
  visit: (item: Shown) => Promise<void> | undefined,
): Promise<void> {
  if (filter.frames && file.encoding === 'plain')
    throw failure('usage', {
      en: `${file.path} is plain text, which has no frames.`,
      zh: `${file.path} 是纯文本，没有帧。`,
    })
  for (const item of itemsOf(file, filter)) {
    const waiting = typeof item === 'number' ? undefined : visit(item)
    if (waiting) await waiting
    if (file.pace.due()) await file.pace.breathe((typeof item === 'number' ? item : item.offset) / file.source.size)
  }
}
