import { eventsBack, isOurs } from './events.ts'
import type { Message, Session } from './host.ts'
import { refusal } from './surgeon.ts'

const MAX_HOPS = 2
const RATE = { messages: 5, ms: 60_000 }

/** What the source of a relayed message says. The limits are read back from the logs, so they survive a restart. */
export interface Relay {
  form: 'relay'
  senderSessionId: string
  /** The top-level session that the sender belongs to. A child cannot send what its parent could not. */
  originSessionId: string
  hop: number
  requestId?: string
}

function relayIn(message: Pick<Message, 'source'>): Relay | undefined {
  return isOurs(message) && message.source.form === 'relay' ? (message.source as unknown as Relay) : undefined
}

/** The hop that a message from this top-level session would be. A person's prompt starts a new chain. */
export function nextHop(origin: Session): number {
  for (const { type, data, surfaceOp } of eventsBack(origin)) {
    if (type !== 'user/message' || surfaceOp !== 'append') continue
    const message = data as unknown as Message
    if (message.source.kind === 'user') return 1
    const relay = relayIn(message)
    if (relay) return relay.hop + 1
  }
  return 1
}

/** What `from` has sent to `to`, the newest first. */
function* sent(from: Session, to: Session): Generator<Relay & { time: number }> {
  for (const { type, data, time } of eventsBack(to)) {
    for (const message of type === 'agent/inbox/spliced' ? (data.inserted as Message[]) : []) {
      const relay = relayIn(message)
      if (relay?.originSessionId === from.id) yield { ...relay, time }
    }
  }
}

export function wasDelivered(origin: Session, receiver: Session, requestId: string | undefined): boolean {
  return requestId !== undefined && [...sent(origin, receiver)].some((relay) => relay.requestId === requestId)
}

export function checkLimits(origin: Session, receiver: Session, hop: number): void {
  if (hop > MAX_HOPS) {
    throw refusal({
      en: `This would be hop ${hop} of a chain of messages, and the limit is ${MAX_HOPS}. Only a person's prompt starts a new chain.`,
      zh: `这将是消息链的第 ${hop} 跳，而上限是 ${MAX_HOPS} 跳。只有用户的提问才能开始新的消息链。`,
    })
  }
  const recent = [...sent(origin, receiver), ...sent(receiver, origin)].filter(
    ({ time }) => Date.now() - time < RATE.ms,
  )
  if (recent.length >= RATE.messages) {
    throw refusal({
      en: `These two sessions have exchanged ${RATE.messages} messages in the last ${RATE.ms / 1000} s, which is the limit.`,
      zh: `这两个会话在过去 ${RATE.ms / 1000} 秒内已互发 ${RATE.messages} 条消息，达到了上限。`,
    })
  }
}
