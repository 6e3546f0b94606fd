import { randomUUID } from 'node:crypto'
import type { Message, Session, SessionEvent } from './host.ts'

const SOURCE_KIND = 'plugin:dsh-surgeon'

/** From the newest to the oldest. */
export function* eventsBack(session: Session): Generator<SessionEvent> {
  for (let seq = session.seq - 1; seq >= 0; seq--) {
    const event = session.eventAt(seq)
    if (event) yield event
  }
}

export function isChild({ header }: Session): boolean {
  return header.origin === 'subagent'
}

export function isOurs({ source }: Pick<Message, 'source'>): boolean {
  return source.kind === SOURCE_KIND
}

/** Its source is never `user`, so neither the host nor a later recall takes it for a person's words. */
export function ourMessage(text: string, source: Record<string, unknown>): Message {
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: SOURCE_KIND, ...source } }
}

/** Every line is marked, so the text can neither end its quote nor forge what follows it. */
export function quotedLines(text: string): string {
  return text
    .toWellFormed()
    .split(/\r\n|[\n\r\v\f\x85\u2028\u2029]/)
    .map((line) => `> ${line}`)
    .join('\n')
}
