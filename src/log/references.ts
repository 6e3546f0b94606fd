import { dict, isCount, list, type Patch, type Path, sameJson, valueAt } from '../json.ts'
import { LIMITS, pastLimit } from '../limits.ts'
import { RELEASES } from '../releases.ts'
import {
  citedRanges,
  dataOf,
  extendRanges,
  type LogEvent,
  mergedRanges,
  messageOf,
  messagePath,
  rangeSize,
  replacementKeys,
  type SeqRange,
} from './events.ts'
import { DELIVERY_MARKER } from './vocabulary.ts'

/** How seqs move when events are added or removed. */
export interface SeqMap {
  /** The new seqs of those in the range that survive, in the old order. */
  ranges(first: number, last: number): SeqRange[]
  /** The new seq of `seq`, or else of its nearest surviving neighbour on that side. */
  nearest(seq: number, side: 'before' | 'after'): number
}

/** What becomes of a reference to a dropped event: it leaves its list, is removed, or moves to a neighbour. */
type Fate = 'list' | 'remove' | 'before' | 'after'
type Field = readonly [Path, Fate]

const SHADOW: Field[] = [
  [['data', 'shadowedRange', 'start'], 'after'],
  [['data', 'shadowedRange', 'end'], 'before'],
  [['data', 'shadowedSeqs'], 'list'],
]
const TITLE: Field[] = [[['data', 'messageSeqs'], 'list']]

/** The one table of payload fields that hold a seq. The envelope's own are in `renumbering`. */
const FIELDS = new Map<string, (event: LogEvent, format: number) => Field[]>([
  ['compaction/summary', () => SHADOW],
  ['compaction/prune', () => SHADOW],
  ['compact/summary', () => SHADOW],
  ['compact/prune', () => SHADOW],
  ['session/title', () => TITLE],
  ['session/title-llm-request', () => TITLE],
  ['command/done', () => [[['data', 'sourceEventSeq'], 'remove']]],
  ['plugin:translator/result', () => [[['data', 'requestSeq'], 'before']]],
  ['developer/message', () => [[['data', 'headerSeq'], 'before']]],
  ['image/offload', (event) => list(dataOf(event).targets).map((_, i) => [['data', 'targets', i, 'seq'], 'before'])],
  [DELIVERY_MARKER, (event, format) => (markerFormat(event) === format ? [[['data', 'throughSeq'], 'before']] : [])],
])

for (const [type, at] of RELEASES.flatMap(({ seqFields = {} }) => Object.entries(seqFields)))
  FIELDS.set(type, () => [[['data', ...at], 'before']])

const SOURCE_FIELDS = new Map<unknown, string>(
  RELEASES.flatMap(({ sourceSeqFields = {} }) => Object.entries(sourceSeqFields)),
)

/** A message has its source in the event that sends it, and in each copy that a queue or a request keeps. */
function sourceFields(event: LogEvent): Field[] {
  const inLists = ['inserted', 'messages'].flatMap((key) =>
    list(dataOf(event)[key]).map((_, index): Path => ['data', key, index]),
  )
  return [messagePath(event), ...inLists].flatMap((message): Field[] => {
    const member = SOURCE_FIELDS.get(valueAt(event, [...message, 'source', 'kind']))
    return member ? [[[...message, 'source', member], 'before']] : []
  })
}

/** The format whose numbering a delivery marker uses. */
export function markerFormat(event: LogEvent): unknown {
  return dataOf(event).sessionFormatVersion ?? 0
}

export const FORK_RESULT_ID = /^(forked-tool-result-.*-)(0|[1-9]\d*)$/s

function fieldsOf(event: LogEvent, format: number): Field[] {
  const fields = [...(FIELDS.get(event.type)?.(event, format) ?? []), ...(format >= 4 ? sourceFields(event) : [])]
  if (event.sourceEventSeqs !== undefined) fields.push([['sourceEventSeqs'], 'list'])
  if (dict(event.surfaceOp).op === 'replace') {
    const [start, end] = replacementKeys(format)
    fields.push([['surfaceOp', start], 'after'], [['surfaceOp', end], 'before'])
  }
  return fields
}

/** Where `event` may hold seqs. */
export function referencesIn(event: LogEvent, format: number): Path[] {
  return fieldsOf(event, format).map(([path]) => path)
}

/** The patches that keep every reference in `event` true under `map`. */
export function renumbering(event: LogEvent, format: number, map: SeqMap): Patch[] {
  const patches: Patch[] = []
  for (const [path, fate] of fieldsOf(event, format)) {
    const stored = valueAt(event, path)
    let value = moved(stored, fate, map)
    if (value === stored) continue
    // Only an assistant message may cite nothing.
    if (path.length === 1 && list(value).length === 0 && event.type !== 'assistant/message') value = undefined
    patches.push({ path, value })
  }
  const forked = event.type === 'tool/result' && format >= 4 && FORK_RESULT_ID.exec(String(messageOf(event).id))
  if (forked) {
    const value = `${forked[1]}${map.nearest(Number(forked[2]), 'before')}`
    if (value !== forked[0]) patches.push({ path: ['data', 'message', 'id'], value })
  }
  return patches
}

function moved(stored: unknown, fate: Fate, map: SeqMap): unknown {
  if (fate !== 'list') {
    if (!isCount(stored)) return stored
    return fate === 'remove' ? map.ranges(stored, stored)[0]?.[0] : map.nearest(stored, fate)
  }
  const before = citedRanges(stored)
  const after: SeqRange[] = []
  for (const [first, last] of before) for (const range of map.ranges(first, last)) extendRanges(after, ...range)
  if (sameJson(before, after)) return stored
  // Only a host that wrote pairs is sure to read them, and they are legal only in a rising list.
  if (!list(stored).some(Array.isArray)) return expand(after)
  return mergedRanges(after).flatMap<number | SeqRange>((range) =>
    range[1] - range[0] >= 2 ? [range] : expand([range]),
  )
}

/** The cited seqs below `seq`, each once. Cutting first keeps a wild range from being written out. */
export function seqsBefore(seq: number, ranges: readonly SeqRange[]): number[] {
  const below = mergedRanges(ranges).filter(([first]) => first < seq)
  return expand(below.map(([first, last]) => [first, Math.min(last, seq - 1)]))
}

export function expand(ranges: readonly SeqRange[]): number[] {
  if (rangeSize(ranges) > LIMITS.rangeSeqs)
    throw pastLimit({
      en: `A range stands for more than ${LIMITS.rangeSeqs} seqs`,
      zh: `一个范围包含的序号超过 ${LIMITS.rangeSeqs} 个`,
    })
  return ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => first + index))
}
