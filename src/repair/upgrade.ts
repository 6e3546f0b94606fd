// Spells the events of an older copy as the host's migration would. They keep the copy's seqs.

import { type Dict, dict, isDict, list } from '../json.ts'
import { citedRanges, dataOf, type LogEvent, rangesHold } from '../log/events.ts'
import { LegacyIds, modernSpelling } from '../log/legacy.ts'
import { producerKind } from '../log/vocabulary.ts'
import type { MappedLog } from './donors.ts'

/** Applies `change` to each message that the event holds. */
function withMessages(event: LogEvent, change: (message: Dict) => Dict): LogEvent {
  if (!isDict(event.data)) return event
  if (event.type === 'user/message') return { ...event, data: change(event.data) }
  const data = { ...event.data }
  const changed = (value: unknown): unknown => (isDict(value) && isDict(value.source) ? change(value) : value)
  if (data.message !== undefined) data.message = changed(data.message)
  for (const key of ['inserted', 'messages']) if (Array.isArray(data[key])) data[key] = list(data[key]).map(changed)
  return { ...event, data }
}

function toV2(event: LogEvent, chunks: readonly LogEvent[], seedLength: number | undefined): LogEvent {
  if (event.type === 'session/end-seed' && event.seq === seedLength) return { ...event, data: { inherited: true } }
  if (event.type !== 'assistant/message') return event
  const { sourceEventSeqs, ...rest } = event
  const cited = citedRanges(sourceEventSeqs)
  const stream = chunks
    .filter(({ seq }) => rangesHold(cited, Number(seq)))
    .map((chunk) => ({ type: 'chunk', time: chunk.time, chunk: dataOf(chunk).chunk }))
  return { ...rest, data: { ...dataOf(event), stream } }
}

function toV3(stored: LogEvent): LogEvent {
  const event = withMessages(stored, (message) =>
    dict(message.source).plugin === 'tools-code-mode'
      ? { ...message, source: { ...dict(message.source), plugin: 'tools-ptc' } }
      : message,
  )
  const data = dataOf(event)
  const { op, start, end } = dict(event.surfaceOp)
  if (op === 'replace') return { ...event, surfaceOp: { op, startSeq: start, endSeq: end } }
  if (event.type === 'agent-preset/selected' && data.agentPreset === 'code')
    return { ...event, data: { ...data, agentPreset: 'ptc' } }
  if (event.type !== 'request/header') return { ...event, type: event.type.replace(/^tool\/code-/, 'tool/ptc-') }
  const isEmpty = (value: unknown): boolean => Object.keys(value ?? {}).length === 0
  const kept = Object.entries(dict(data.header)).filter(
    ([key, value]) => key !== 'system' && !(['tools', 'adapterDefaults'].includes(key) && isEmpty(value)),
  )
  return { ...event, data: { ...data, header: Object.fromEntries(kept) } }
}

function toV4(event: LogEvent): LogEvent {
  return withMessages(event, (message) => {
    const { kind, plugin, ...source } = dict(message.source)
    if (kind === 'plugin')
      return { ...message, source: { kind: producerKind(String(plugin), String(message.role)), ...source } }
    const { type, ...result } = dict(list(message.content)[0])
    return event.type === 'tool/result' && type === 'tool-result' ? { ...message, role: 'tool', ...result } : message
  })
}

/** The events of `log` up to `lastSeq` in `format`. The chunks of a reply move into it, and those of a failed attempt are left out. */
export function* eventsInFormat(
  log: MappedLog,
  lastSeq: number,
  format: number,
): Generator<LogEvent & { isAfterGap?: true }> {
  const { format: from, header } = log.layout
  const crosses = (step: number): boolean => from < step && format >= step
  const ids = new LegacyIds()
  let chunks: LogEvent[] = []
  let due = 0
  let isAfterGap = false
  for (let event of log.events([0, lastSeq])) {
    isAfterGap ||= event.seq !== due
    due = Number(event.seq) + 1
    if (crosses(1)) event = ids.fill(modernSpelling(event, header?.id ?? ''))
    if (crosses(2) && event.type === 'assistant/chunk') {
      chunks.push(event)
      continue
    }
    if (crosses(2)) event = toV2(event, chunks, header?.seedLength)
    if (event.type === 'step/end') chunks = []
    if (crosses(3)) event = toV3(event)
    if (crosses(4)) event = toV4(event)
    yield isAfterGap ? { ...event, isAfterGap } : event
    isAfterGap = false
  }
}
