import { brief, name } from '../../json.ts'
import { unansweredResult } from '../../log/drafts.ts'
import { insert } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { rule } from '../rule.ts'

const noResult = rule<{ id: string; tool: string }>({
  id: 'unanswered-call/no-result',
  effect: (_, { strict }) => ({ is: 'refused', since: strict, earlier: 'unusable' }),
  hostError: ({ id }) => `step/end leaves unresolved tool call ${id}`,
  message: ({ id, tool }) => ({
    en: `The call ${id} to ${tool} has no result`,
    zh: `对 ${tool} 的调用 ${id} 没有结果`,
    plain: { en: `A call to the tool ${tool} has no result`, zh: `对工具 ${tool} 的一次调用没有结果` },
  }),
})

export const unansweredCall = problem({
  code: 'unanswered-call',
  title: { en: 'A step closed with a tool call that has no result', zh: '步骤结束时，有工具调用没有结果' },
  cause: {
    en: 'The tool or the host was interrupted, and the step was closed without recording an outcome.',
    zh: '工具或宿主被中断，步骤在没有记录结果的情况下就结束了。',
  },
  cost: {
    en: 'A v4 host refuses the session. Older hosts open it, and then the provider rejects every request.',
    zh: 'v4 宿主拒绝打开该会话。旧版宿主能打开，但之后每次请求都会被模型提供方拒绝。',
  },
  remedy: {
    en: '`repair` inserts an error result that says the outcome is unknown, or that the call never started.',
    zh: '`repair` 会补上一条错误结果，说明结果未知，或该调用从未开始。',
  },
  hostErrors: [/leaves unresolved tool call|insufficient tool messages|must be followed by tool messages/],
  stage: 'calls',
  watch({ replay, format, strict, host }, report) {
    function look(): void {
      if (!replay.abandoned) return
      const { calls, position, before } = replay.abandoned
      for (const call of calls) {
        // An id that two calls share is left as it is for a host that does not mind.
        const id = (host.format < strict && name(call.storedId)) || call.id
        report(
          noResult,
          { id: brief(call.id), tool: brief(call.name) },
          {
            place: { ...(call.started ?? call.block?.message.place), row: before },
            turn: position.turn,
            follows: replay.breakInTurn,
            mend: () => [insert(call.overtakenAt ?? before, unansweredResult(format, position, id, call.started?.seq))],
          },
        )
      }
    }
    return { row: look, end: look }
  },
})
