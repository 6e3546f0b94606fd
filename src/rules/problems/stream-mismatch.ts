import { draft } from '../../log/drafts.ts'
import { dataOf } from '../../log/events.ts'
import { Stream } from '../../log/stream.ts'
import { drop, type Edit, insert, patch, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

export const streamMismatch = problem({
  code: 'stream-mismatch',
  title: 'A message disagrees with the stream that it was built from',
  cause: 'A plugin or a hand edit changed an assistant message and not its recorded stream.',
  cost: 'The session can be viewed, but the migration that the first resume publishes is refused.',
  remedy: '`repair` keeps the message and detaches the stream, which stays in the log as an attempt of its own.',
  hostErrors: [/disagrees with its embedded stream|has an invalid embedded stream/],
  phase: 'streams',
  watch({ replay, format }, report) {
    if (format === 4) return undefined
    const gate = { effect: 'unusable', since: Math.max(format + 1, 3) } as const
    return {
      on: {
        'assistant/message'(event, { row, seq }) {
          const stream = replay.calls.message?.stream
          if (!stream || stream.isEmpty || (format <= 1 && replay.attempts.citation !== 'exact')) return
          const part = stream.malformed ? undefined : stream.disagreement(event)
          if (!part && !stream.malformed) return
          const { turn, step, stream: records } = dataOf(event)
          const kept =
            part === 'content' ? [insert(row, draft('assistant/attempt', { turn, step, stream: records }))] : []
          report({
            ...gate,
            rule: part ?? 'malformed',
            message: part
              ? `The message's ${part} is not what its stream rebuilds`
              : "The message's stream cannot be expanded",
            hostError: `seed assistant/message at index ${seq} ${part ? `${part} disagrees with its` : 'has an invalid'} embedded stream`,
            echo: replay.breakInTurn,
            mend: (): Edit[] =>
              format <= 1 ? [patch(row, ['sourceEventSeqs'], [])] : [...kept, patchData(row, { stream: [] })],
          })
        },
        'assistant/attempt'(event, { row, seq }) {
          if (!Stream.embeddedIn(event, row).malformed) return
          const hostError = `seed assistant/attempt at index ${seq} has an invalid embedded stream`
          report({
            ...gate,
            rule: 'attempt',
            message: "An attempt's stream cannot be expanded",
            hostError,
            mend: () => [drop(row)],
          })
        },
      },
    }
  },
})
