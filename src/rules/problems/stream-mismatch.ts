import { draft } from '../../log/drafts.ts'
import { dataOf } from '../../log/events.ts'
import { Stream } from '../../log/stream.ts'
import { drop, type Edit, insert, patch, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { type Effect, rule, type Scope } from '../rule.ts'

const PART_IN_CHINESE = { content: '内容', usage: '用量', 'replay state': '重放状态' } as const

/** Streams are checked only when a migration to v3 or later is published. */
function unusableOnceMigrated(_args: unknown, { format }: Scope): Effect {
  return { is: 'unusable', since: Math.max(format + 1, 3) }
}

const disagrees = rule<{ part: keyof typeof PART_IN_CHINESE; seq: number }>({
  id: 'stream-mismatch/part',
  variant: ({ part }) => part,
  effect: unusableOnceMigrated,
  hostError: ({ part, seq }) => `seed assistant/message at index ${seq} ${part} disagrees with its embedded stream`,
  message: ({ part }) => ({
    en: `The message's ${part} is not what its stream rebuilds`,
    zh: `消息的${PART_IN_CHINESE[part]}与按流式记录重建的结果不同`,
  }),
})

const malformed = rule<{ seq: number }>({
  id: 'stream-mismatch/malformed',
  effect: unusableOnceMigrated,
  hostError: ({ seq }) => `seed assistant/message at index ${seq} has an invalid embedded stream`,
  message: () => ({ en: "The message's stream cannot be expanded", zh: '消息的流式记录无法展开' }),
})

const badAttempt = rule<{ seq: number }>({
  id: 'stream-mismatch/attempt',
  effect: unusableOnceMigrated,
  hostError: ({ seq }) => `seed assistant/attempt at index ${seq} has an invalid embedded stream`,
  message: () => ({ en: "An attempt's stream cannot be expanded", zh: '某次尝试的流式记录无法展开' }),
})

export const streamMismatch = problem({
  code: 'stream-mismatch',
  title: { en: 'A message disagrees with the stream that it was built from', zh: '回复与生成它的流式记录不一致' },
  cause: {
    en: 'A plugin or a hand edit changed an assistant message and not its recorded stream.',
    zh: '插件或手动编辑改动了助手消息，却没有改动其流式记录。',
  },
  cost: {
    en: 'The session can be viewed, but the migration that the first resume publishes is refused.',
    zh: '会话可以查看，但首次恢复时要写入的迁移结果会被拒绝。',
  },
  remedy: {
    en: '`repair` keeps the message and detaches the stream, which stays in the log as an attempt of its own.',
    zh: '`repair` 会保留消息并分离流式记录，后者作为一次独立的尝试留在日志中。',
  },
  hostErrors: [/disagrees with its embedded stream|has an invalid embedded stream/],
  stage: 'streams',
  watch({ replay, format }, report) {
    if (format === 4) return undefined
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
          const mend = (): Edit[] =>
            format <= 1 ? [patch(row, ['sourceEventSeqs'], [])] : [...kept, patchData(row, { stream: [] })]
          if (part) report(disagrees, { part, seq }, { follows: replay.breakInTurn, mend })
          else report(malformed, { seq }, { follows: replay.breakInTurn, mend })
        },
        'assistant/attempt'(event, { row, seq }) {
          if (!Stream.embeddedIn(event, row).malformed) return
          report(badAttempt, { seq }, { mend: () => [drop(row)] })
        },
      },
    }
  },
})
