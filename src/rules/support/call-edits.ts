import type { Dict } from '../../json.ts'
import { dataOf, isReplacement, type LogEvent, resultBodyPath, resultCallId } from '../../log/events.ts'
import type { Call } from '../../log/replay/calls.ts'
import { streamPatches } from '../../log/stream.ts'
import { type Edit, patch, patchData } from '../../plan/edits.ts'
import type { Check, Handler } from '../problem.ts'

/** Changes the block that announced a call, and the stream that the block was built from. */
export function editBlock({ block }: Call, members: Dict): Edit[] {
  if (!block) return []
  const path = ['data', 'message', 'content', block.position]
  return [
    ...Object.entries(members).map(([key, value]) => patch(block.message.place.row, [...path, key], value)),
    ...streamPatches(block.streamed, members).map(({ row, patch: change }) => patch(row, change.path, change.value)),
  ]
}

function editResultId(row: number, id: string, format: number): Edit[] {
  return [
    patch(row, ['data', 'message', 'source', 'callId'], id),
    patch(row, [...resultBodyPath(format), 'toolCallId'], id),
  ]
}

/** An event that does not carry the id that its call should have. */
export interface WrongId {
  call: Call
  event: LogEvent
  stored: unknown
  edits(): Edit[]
}

/** Handlers that find each block, call and result whose id must change. */
export function onWrongIds(
  { replay: { calls }, format }: Check,
  found: (wrong: WrongId) => void,
): Record<string, Handler> {
  return {
    'assistant/message'(event) {
      for (const call of calls.advertised) {
        if (call.id !== call.storedId)
          found({ call, event, stored: call.storedId, edits: () => editBlock(call, { id: call.id }) })
      }
    },
    'tool/call'(event, { row }) {
      const call = calls.current as Call
      const stored = dataOf(event).callId
      if (stored !== call.id) found({ call, event, stored, edits: () => [patchData(row, { callId: call.id })] })
    },
    'tool/result'(event, { row }) {
      const call = calls.current as Call
      const stored = resultCallId(event)
      if (!isReplacement(event) && stored !== call.id)
        found({ call, event, stored, edits: () => editResultId(row, call.id, format) })
    },
  }
}
