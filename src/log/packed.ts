import { type Dict, list } from '../json.ts'
import { dataOf, type LogEvent } from './events.ts'

/** In v0 and v1, one packed row stands for several `assistant/chunk` events. From v2 the same shapes fill streams. */

export function deltaTypeOf(packedType: unknown): string | undefined {
  if (packedType === 'text-chunks') return 'text-delta'
  if (packedType === 'reasoning-chunks') return 'reasoning-delta'
  return packedType === 'tool-call-chunks' ? 'tool-call-delta' : undefined
}

export function isPacked(event: LogEvent, format: number): boolean {
  return format <= 1 && deltaTypeOf(event.type) !== undefined
}

export function packedMembers(type: unknown, run: Readonly<Dict>): readonly unknown[] {
  return list(type === 'tool-call-chunks' ? run.args : run.texts)
}

/** The events that a row stands for. */
export function unpack(event: LogEvent, format: number): LogEvent[] {
  if (!isPacked(event, format)) return [event]
  const data = dataOf(event)
  const { turn, step, index, id, name } = data
  const type = deltaTypeOf(event.type)
  let time = Number(event.time0) || 0
  return packedMembers(event.type, data).map((member, position) => {
    if (position > 0) time += Number(list(data.dt)[position - 1]) || 0
    const chunk =
      type === 'tool-call-delta'
        ? { type, index, id, ...(name === undefined ? {} : { name }), argumentsDelta: member }
        : { type, index, text: member }
    return { type: 'assistant/chunk', seq: Number(event.seq0) + position, time, data: { turn, step, chunk } }
  })
}
