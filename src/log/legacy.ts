import { type Dict, dict, isCount, isDict, name } from '../json.ts'
import type { LogEvent } from './events.ts'

/** Early v0 builds spelled some events differently, and the host converts them while reading. So do we. */

type Upgrade = (data: Dict, messageId: (seq?: unknown) => string, event: LogEvent) => Dict | undefined

const hasAll = (data: Dict, ...keys: string[]): boolean => keys.every((key) => key in data)
const hasNone = (data: Dict, ...keys: string[]): boolean => !keys.some((key) => key in data)

function turnEndReason(reason: Readonly<Dict>): Dict | undefined {
  const { kind, step, failure, message, code = 'UNKNOWN', ...extra } = reason
  const bare = Object.keys(reason).length === 1
  if (bare && kind === 'aborted') return { kind, reason: { kind: 'legacy' } }
  if (bare && kind === 'disposed') return { kind: 'aborted', reason: { kind } }
  if (kind !== 'error' || !isCount(step) || Object.keys(extra).length > 0) return undefined
  return { kind, error: failure ?? { message, code } }
}

const UPGRADES = new Map<string, Upgrade>(
  Object.entries<Upgrade>({
    'turn/start': ({ trigger, ...data }) =>
      name(dict(trigger).kind) && Object.keys(data).length === 1 && Number(data.turn) >= 1 ? data : undefined,
    'turn/end': (data) => {
      const reason = turnEndReason(dict(data.reason))
      return reason && { ...data, reason }
    },
    'request/header': (data) => {
      const { messagePrefix, ...header } = dict(data.header)
      return Array.isArray(messagePrefix) ? { ...data, header } : undefined
    },
    'steering/message': ({ turn, ...data }, messageId) => {
      if (!isCount(turn)) return undefined
      return isDict(data.message) ? data.message : { ...data, id: messageId(), role: 'user' }
    },
    'user/message': (data, messageId) =>
      hasNone(data, 'id', 'role', 'message') && hasAll(data, 'content', 'source')
        ? { ...data, id: messageId(), role: 'user' }
        : undefined,
    'assistant/message': (flat, messageId) => {
      if ('message' in flat || !hasAll(flat, 'content', 'provenance')) return undefined
      const { content, provenance, ...data } = flat
      const source = { ...dict(provenance), kind: 'model' }
      return { ...data, message: { id: messageId(), role: 'assistant', content, source } }
    },
    'tool/result': (flat, messageId, event) => {
      if ('message' in flat || !hasAll(flat, 'callId', 'content', 'isError')) return undefined
      const { callId, content, isError, ...data } = flat
      const block = { type: 'tool-result', toolCallId: callId, content, isError }
      const id = messageId(dict(event.surfaceOp).start)
      return { ...data, message: { id, role: 'user', content: [block], source: { kind: 'tool', callId } } }
    },
  }),
)

/** The event in today's v0 spelling; the very same object if it has that already. */
export function modernSpelling(event: LogEvent, sessionId: string): LogEvent {
  if (event.type.startsWith('compact/') && /^compact\/(start|summary|end|prune)$/.test(event.type)) {
    return { ...event, type: event.type.replace('compact/', 'compaction/') }
  }
  const upgrade = UPGRADES.get(event.type)
  if (!upgrade || !isDict(event.data)) return event
  const data = upgrade(event.data, (seq = event.seq) => `legacy-message:${sessionId}:${seq}`, event)
  if (!data) return event
  return { ...event, type: event.type === 'steering/message' ? 'user/message' : event.type, data }
}

/** Adds the retry and compaction ids that early builds did not write and that migration invents. */
export class LegacyIds {
  private compactionId: unknown
  private readonly retryIds = new Map<string, unknown>()

  fill(event: LogEvent): LogEvent {
    const { type, data, seq } = event
    if (!isDict(data)) return event
    if (type === 'llm/retry') {
      const chain = JSON.stringify([data.turn, data.step, data.provider, data.policyKey])
      const retryId = data.retryId ?? this.retryIds.get(chain) ?? `legacy-retry:${seq}`
      this.retryIds.set(chain, retryId)
      return 'retryId' in data ? event : { ...event, data: { ...data, retryId } }
    }
    if (type === 'compaction/start') this.compactionId = data.compactionId ?? `legacy-compaction:${seq}`
    const { compactionId } = this
    if (compactionId === undefined) return event
    if (type === 'compaction/end' || type === 'session/end-seed') this.compactionId = undefined
    if (/^compaction\/(start|summary|end)$/.test(type)) return { ...event, data: { compactionId, ...data } }
    const source = dict(data.source)
    if (type !== 'user/message' || source.plugin !== 'compact') return event
    return { ...event, data: { ...data, source: { compactionId, ...source } } }
  }
}
