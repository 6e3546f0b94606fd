import { brief, name } from '../../json.ts'
import { COSTS, problem } from '../problem.ts'
import { refusedWhenStrict, rule } from '../rule.ts'
import { onWrongIds } from '../support/call-edits.ts'
import { watchSubCalls } from '../support/sub-calls.ts'

const sharedId = rule<{ id: string }>({
  id: 'repeated-call-id/call',
  effect: refusedWhenStrict,
  hostError: ({ id }) => `assistant/message repeats advertised tool call ${id}`,
  message: ({ id }) => ({ en: `Two pending calls have the id ${id}`, zh: `两次尚未完成的调用的 ID 都是 ${id}` }),
})

export const repeatedCallId = problem({
  code: 'repeated-call-id',
  title: { en: 'Two tool calls share an id', zh: '两次工具调用使用了同一个 ID' },
  cause: {
    en: 'A provider gave the same id to two calls in one message, or two sub-calls got the same id.',
    zh: '模型提供方给同一条消息中的两次调用分配了相同的 ID，或两个内层调用得到了相同的 ID。',
  },
  cost: COSTS.refusedWhenStrict,
  remedy: {
    en: '`repair` adds a suffix to the later id in its block, stream, call and result.',
    zh: '`repair` 会给靠后的那个 ID 加上后缀，并同步到它的内容块、流式数据、调用和结果中。',
  },
  hostErrors: [/repeats advertised tool call|repeats subCallId/],
  stage: 'calls',
  watch: (check, report) => ({
    on: {
      ...onWrongIds(check, ({ call, event, stored, edits }) => {
        if (!name(stored) || stored !== call.storedId) return
        const partOf = event.type === 'assistant/message' ? undefined : sharedId
        report(sharedId, { id: brief(stored) }, { follows: check.replay.breakInTurn, partOf, mend: edits })
      }),
      ...watchSubCalls(check, { repeated: report }),
    },
  }),
})
