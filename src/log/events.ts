import { type Dict, dict, isCount, list, name, type Path, valueAt } from '../json.ts'
import { listedIn } from '../releases.ts'
import { joinCharacters } from './content.ts'

export const NEWEST_FORMAT = 4

/** A stored row. Only `type` is known to be what it should be. */
export interface LogEvent {
  type: string
  seq?: unknown
  time?: unknown
  data?: unknown
  ignorable?: unknown
  surfaceOp?: unknown
  sourceEventSeqs?: unknown
  [key: string]: unknown
}

/** Both ends are included. */
export type SeqRange = [first: number, last: number]

/** Of the newest format. */
export const SURFACE_TYPES: readonly string[] = [
  'user/message',
  'assistant/message',
  'tool/result',
  'system/message',
  'developer/message',
]

export function isSurfaceType(type: string, format: number): boolean {
  if (type === 'user/message' || type === 'assistant/message' || type === 'tool/result') return true
  return (type === 'system/message' && format >= 3) || (type === 'developer/message' && format >= 4)
}

export function dataOf(event: LogEvent): Readonly<Dict> {
  return dict(event.data)
}

/** Where a surface event keeps its message. */
export function messagePath(event: LogEvent): Path {
  return event.type === 'user/message' ? ['data'] : ['data', 'message']
}

export function messageOf(event: LogEvent): Readonly<Dict> {
  return event.type === 'user/message' ? dataOf(event) : dict(dataOf(event).message)
}

export function sourceOf(event: LogEvent): Readonly<Dict> {
  return dict(messageOf(event).source)
}

/** Typed by a person, as opposed to injected by the host or a plugin. */
export function isHumanMessage(event: LogEvent): boolean {
  return event.type === 'user/message' && sourceOf(event).kind === 'user'
}

const PERSON_SOURCES: readonly unknown[] = listedIn('personSources')

/** The same, or written by a person through another app. The host's own rules count only `isHumanMessage`. */
export function isFromPerson(event: LogEvent): boolean {
  return isHumanMessage(event) || (event.type === 'user/message' && PERSON_SOURCES.includes(sourceOf(event).kind))
}

export function isReplacement(event: LogEvent): boolean {
  return event.surfaceOp !== undefined && event.surfaceOp !== 'append'
}

export function replacementKeys(format: number): readonly [start: string, end: string] {
  return format >= 3 ? ['startSeq', 'endSeq'] : ['start', 'end']
}

/** The message that a compaction puts in place of the span it summarised. */
export function isCheckpoint(event: LogEvent): boolean {
  if (event.type !== 'user/message' || !isReplacement(event)) return false
  const { kind, plugin } = sourceOf(event)
  return kind === 'compact-checkpoint' || (kind === 'plugin' && plugin === 'compact')
}

export function dispatchTypes(format: number): readonly [start: string, settle: string] {
  const settle = format >= 3 ? 'tool/ptc-dispatch' : 'tool/code-dispatch'
  return [`${settle}-start`, settle]
}

/** Where a tool result names its call, besides `source.callId`, and holds its output. */
export function resultBodyPath(format: number): Path {
  return format >= 4 ? ['data', 'message'] : ['data', 'message', 'content', 0]
}

export function resultCallId(event: LogEvent): unknown {
  const message = messageOf(event)
  return dict(message.source).callId ?? message.toolCallId ?? dict(list(message.content)[0]).toolCallId
}

export function resultContent(event: LogEvent, format: number): unknown {
  return dict(valueAt(event, resultBodyPath(format))).content ?? messageOf(event).content
}

/** The text blocks of a content list, joined. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content
  return joinCharacters(list(content).flat())
    .map((block) => (dict(block).type === 'text' ? dict(block).text : block))
    .filter((text) => typeof text === 'string')
    .join('\n')
}

/** The plugin that a message source names, in any format's spelling. */
export function pluginOf(source: unknown): string | undefined {
  const { kind, plugin } = dict(source)
  return name(plugin) ?? (name(kind)?.startsWith('plugin:') ? String(kind).slice('plugin:'.length) : undefined)
}

/** `sourceEventSeqs` as ranges, never expanded: one pair can stand for millions of seqs. Bad entries are skipped. */
export function citedRanges(cited: unknown): SeqRange[] {
  const ranges: SeqRange[] = []
  for (const entry of list(cited)) {
    const first: unknown = Array.isArray(entry) ? entry[0] : entry
    const last: unknown = Array.isArray(entry) ? entry[1] : entry
    if (isCount(first) && isCount(last) && first <= last) extendRanges(ranges, first, last)
  }
  return ranges
}

export function extendRanges(ranges: SeqRange[], first: number, last: number): void {
  const previous = ranges[ranges.length - 1]
  if (previous && previous[1] + 1 === first) previous[1] = last
  else ranges.push([first, last])
}

/** Sorted, with touching and overlapping ranges joined. */
export function mergedRanges(ranges: readonly SeqRange[]): SeqRange[] {
  const merged: SeqRange[] = []
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1)
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last)
    else merged.push([first, last])
  }
  return merged
}

export function rangeSize(ranges: readonly SeqRange[]): number {
  return ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0)
}

/** The index of the first item for which `reached` holds, in a list where it holds from some item on. */
export function firstIndex<T>(items: readonly T[], reached: (item: T) => boolean): number {
  let low = 0
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (reached(items[middle] as T)) high = middle
    else low = middle + 1
  }
  return low
}

/** Whether merged `ranges` hold any seq from `first` to `last`. */
export function rangesHold(ranges: readonly SeqRange[], first: number, last = first): boolean {
  const range = ranges[firstIndex(ranges, ([, end]) => end >= first)]
  return range !== undefined && range[0] <= last
}

/** What the host writes when a session is merely opened: its marker, and the closers of a turn that was left open. */
export function isFromOpening(event: LogEvent): boolean {
  const { reason, error } = dataOf(event)
  if (event.type === 'tool/result') return /^TOOL_(OUTCOME_UNKNOWN|NOT_STARTED)$/.test(String(dict(error).code))
  return event.type === 'session/end-seed' || event.type === 'step/end' || dict(reason).kind === 'interrupted'
}
