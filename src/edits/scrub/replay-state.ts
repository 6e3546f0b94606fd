import { dict, list } from '../../json.ts'

// A reply's `replayState` holds what its provider has signed or encrypted, and the provider refuses reasoning that was
// changed. The state has to go as a whole: without only its signatures, an OpenAI Responses request still names the
// provider's own call and lacks the reasoning item that belongs to it. With no state, the host sends plain history.

function* holdersOfState(value: unknown): Generator<{ replayState?: unknown }> {
  if (typeof value !== 'object' || value === null) return
  if ('replayState' in value) yield value
  for (const [key, member] of Object.entries(value)) if (key !== 'replayState') yield* holdersOfState(member)
}

/** What a provider may have signed in a reply. It is empty for any other event, and for a reply with no state. */
export function signedPartOf(event: object): string {
  const { type, data } = dict(event)
  const message = dict(dict(data).message ?? data)
  // The oldest logs have `provenance` in the place of `source`.
  const { replayState } = dict(message.source ?? message.provenance)
  if (type !== 'assistant/message' || replayState === undefined) return ''
  return JSON.stringify([replayState, list(message.content).filter((block) => dict(block).type === 'reasoning')])
}

/** The message and the last chunk of its stream each have the state, and the host requires that they agree. */
export function dropReplayState(event: object): void {
  for (const holder of holdersOfState(event)) delete holder.replayState
}
