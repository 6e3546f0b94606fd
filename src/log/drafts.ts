import type { Dict } from '../json.ts'
import { dataOf, type LogEvent, replacementKeys } from './events.ts'
import { producerKind, SYSTEM_PROMPT_PLUGIN } from './vocabulary.ts'

/** An event that we write. It gets its seq, and the time of its neighbour if it has none, where it lands. */
export interface Draft {
  event: LogEvent
  /** The seq that it had, if it is a stored event on the move. */
  movedFrom?: number
  /** The message id must end in the event's own seq. */
  stampId?: boolean
  /** The copy of the log that it comes from, if we did not write it. */
  copy?: string
  /** Its references are already those of the log that is being written. */
  isRenumbered?: boolean
}

export interface Position {
  turn: number
  step: number
}

export const OUR_NAME = 'dsh-surgeon'

/** The host compares this text exactly. */
export const NOT_STARTED_TEXT =
  'The tool call was interrupted before the Harness recorded it as started. Retry it if it is still needed.'

const OUTCOME_UNKNOWN_TEXT =
  'No result of this tool call was found in the session log, so its outcome is unknown. ' +
  'It may have run. Check for its effects before you repeat it.'

export const LOST_QUEUED_TEXT = '(A queued message was lost.)'

export function draft(type: string, data: Dict, envelope: Dict = {}): Draft {
  return { event: { type, data, ...envelope } }
}

export function textBlocks(text: string): Dict[] {
  return [{ type: 'text', text }]
}

export function pluginSource(format: number, plugin: string, role = 'user'): Dict {
  return format >= 4 ? { kind: producerKind(plugin, role) } : { kind: 'plugin', plugin }
}

/** An inbox splice that changes nothing: legal anywhere in every format, and never written by the host. */
export function filler(): Draft {
  return draft('agent/inbox/spliced', { target: 'next-step', start: 0, inserted: [] })
}

export function isFiller(event: LogEvent): boolean {
  const { inserted, removedCount } = dataOf(event)
  return event.type === 'agent/inbox/spliced' && Array.isArray(inserted) && inserted.length === 0 && !removedCount
}

export function ourMessage(format: number, id: string, text: string): Dict {
  return { id: `${OUR_NAME}-${id}`, role: 'user', content: textBlocks(text), source: pluginSource(format, OUR_NAME) }
}

export function emptySystemHead(format: number, position: Position, id: string): Draft {
  const message = { id, role: 'system', content: [], source: pluginSource(format, SYSTEM_PROMPT_PLUGIN, 'system') }
  return draft('system/message', { ...position, message }, { surfaceOp: 'append' })
}

export function resultMessage(format: number, id: string, callId: unknown, content: unknown, isError?: unknown): Dict {
  const source = { kind: 'tool', callId }
  const body = { toolCallId: callId, content, ...(typeof isError === 'boolean' ? { isError } : {}) }
  return format >= 4
    ? { id, role: 'tool', ...body, source }
    : { id, role: 'user', content: [{ type: 'tool-result', ...body }], source }
}

/** The error result that the host itself closes a call with. `callSeq` is the `tool/call`, if there was one. */
export function unansweredResult(format: number, position: Position, callId: string, callSeq?: number): Draft {
  const started = callSeq !== undefined
  const text = textBlocks(started ? OUTCOME_UNKNOWN_TEXT : NOT_STARTED_TEXT)
  const message = resultMessage(format, `interrupted-tool-result-${callId}-`, callId, text, true)
  const error = started
    ? { name: 'ToolOutcomeUnknownError', code: 'TOOL_OUTCOME_UNKNOWN' }
    : { name: 'ToolNotStartedError', code: 'TOOL_NOT_STARTED' }
  const envelope = { ...(started ? { sourceEventSeqs: [callSeq] } : {}), surfaceOp: 'append' }
  return { ...draft('tool/result', { ...position, message, error }, envelope), stampId: true }
}

/** An assistant message that holds tool calls and not a word. */
export function callsOnlyMessage(format: number, position: Position, id: string, blocks: Dict[], route: Dict): Draft {
  const message = { id, role: 'assistant', content: blocks, source: { kind: 'model', ...route } }
  return format <= 1
    ? draft('assistant/message', { ...position, message }, { sourceEventSeqs: [], surfaceOp: 'append' })
    : draft('assistant/message', { ...position, message, stream: [] }, { surfaceOp: 'append' })
}

export function cancelInbox(target: string, start: number, removedCount: number): Draft {
  return draft('agent/inbox/spliced', { target, start, removedCount, inserted: [], outcome: 'canceled' })
}

/** Takes messages out of the model's sight and puts nothing in their place: the host sends no empty message. */
export function hiding(format: number, seq: number, nodes: readonly number[]): Draft {
  const [start, end] = replacementKeys(format)
  const message = { ...ourMessage(format, `hides-${seq}`, ''), content: [] }
  const surfaceOp = { op: 'replace', [start]: nodes[0], [end]: nodes.at(-1) }
  return draft('user/message', message, { sourceEventSeqs: nodes, surfaceOp })
}

/** The message that a repair puts where it has bridged a hole. */
export function isLossNote(event: LogEvent): boolean {
  return event.type === 'user/message' && String(dataOf(event).id).startsWith(`${OUR_NAME}-lost-`)
}
