import { isCount, isDict, list, name, type Patch } from '../../json.ts'
import { dataOf, isSurfaceType, type LogEvent, replacementKeys } from '../../log/events.ts'
import { packedMembers } from '../../log/packed.ts'
import type { Row } from '../../log/rows.ts'
import type { Edit } from '../../plan/edits.ts'
import type { Check } from '../problem.ts'

/** What is wrong with the envelope of an event, and the patch that puts it right. */
export interface EnvelopeFlaw {
  kind: 'extra' | 'ignorable' | 'no-time' | 'time' | 'no-data' | 'log-only' | 'no-marker' | 'replacement'
  key: string
  patch: Patch
  /** No later host minds it. */
  onlyV0: boolean
}

export type PackedFlaw = 'packed-payload' | 'packed-dt' | 'packed-call' | 'packed-members'

/** Without a `value`, the key is removed. */
function flawAt(key: string, kind: EnvelopeFlaw['kind'], value?: unknown, onlyV0 = false): EnvelopeFlaw {
  return { kind, key, patch: { path: [key], value }, onlyV0 }
}

export function envelopeFlaw(event: LogEvent, { replay, format }: Check): EnvelopeFlaw | undefined {
  for (const key in event) {
    if (key === 'type' || key === 'seq' || key === 'time' || key === 'data') continue
    if (key !== 'surfaceOp' && key !== 'sourceEventSeqs' && key !== 'ignorable') return flawAt(key, 'extra')
    if (key === 'ignorable' && event.ignorable !== true) return flawAt(key, 'ignorable')
  }
  if (!Number.isSafeInteger(event.time))
    return flawAt(
      'time',
      event.time === undefined ? 'no-time' : 'time',
      replay.lastTime ?? replay.header.createdAt ?? 0,
    )
  if (event.data === undefined) return flawAt('data', 'no-data', {})
  return isSurfaceType(event.type, format)
    ? surfaceOpFlaw(event, format)
    : logOnlyFlaw(event, replay.isKnown && !replay.isChunk)
}

function logOnlyFlaw(event: LogEvent, checkedByAll: boolean): EnvelopeFlaw | undefined {
  const key = event.surfaceOp !== undefined ? 'surfaceOp' : event.sourceEventSeqs !== undefined && 'sourceEventSeqs'
  return key ? flawAt(key, 'log-only', undefined, !checkedByAll) : undefined
}

function surfaceOpFlaw(event: LogEvent, format: number): EnvelopeFlaw | undefined {
  const op = event.surfaceOp
  if (op === 'append') return undefined
  const [start, end] = replacementKeys(format)
  if (!isDict(op)) return flawAt('surfaceOp', 'no-marker', 'append')
  if (op.op === 'replace' && start in op && end in op && Object.keys(op).length === 3) return undefined
  const value = { op: 'replace', [start]: op.start ?? op.startSeq ?? 0, [end]: op.end ?? op.endSeq ?? 0 }
  // Migration from v0 and v1 builds the operation anew from its two ends.
  return flawAt('surfaceOp', 'replacement', value, format <= 1 && start in op && end in op)
}

export function packedFlaw(event: LogEvent): PackedFlaw | undefined {
  const data = dataOf(event)
  const isCall = event.type === 'tool-call-chunks'
  const members = packedMembers(event.type, data)
  let keys = 0
  for (const _ in event) keys++
  for (const _ in data) keys++
  if (members.length === 0 || !members.every((member) => typeof member === 'string')) return 'packed-payload'
  if (!Array.isArray(data.dt) || data.dt.length !== members.length - 1 || !data.dt.every(Number.isSafeInteger))
    return 'packed-dt'
  if (isCall && (typeof data.id !== 'string' || ('name' in data && typeof data.name !== 'string'))) return 'packed-call'
  const numbered = typeof data.turn === 'number' && typeof data.step === 'number' && typeof data.index === 'number'
  const expected = isCall ? 10 + Number('name' in data) : 9
  return keys === expected && numbered && Number.isSafeInteger(event.time0) ? undefined : 'packed-members'
}

/** A packed row made anew from the members that it does have. */
export function repacked(event: LogEvent, { row }: Row, { replay }: Check): Edit[] {
  const data = dataOf(event)
  const isCall = event.type === 'tool-call-chunks'
  const stored = packedMembers(event.type, data).map((member) => (typeof member === 'string' ? member : ''))
  const members = stored.length > 0 ? stored : ['']
  const dt = members.slice(1).map((_, index) => (Number.isSafeInteger(list(data.dt)[index]) ? list(data.dt)[index] : 0))
  const call = { id: name(data.id) ?? '', ...(typeof data.name === 'string' && { name: data.name }), dt, args: members }
  const position = { ...replay.turns.position, index: isCount(data.index) ? data.index : 0 }
  const time0 = Number.isSafeInteger(event.time0) ? event.time0 : (replay.lastTime ?? 0)
  const value = {
    type: event.type,
    seq0: event.seq0,
    time0,
    data: { ...position, ...(isCall ? call : { dt, texts: members }) },
  }
  return [{ kind: 'patch', row, patches: [{ path: [], value }] }]
}
