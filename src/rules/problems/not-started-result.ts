import { dict, list, sameJson, valueAt } from '../../json.ts'
import { NOT_STARTED_TEXT, textBlocks, unansweredResult } from '../../log/drafts.ts'
import { dataOf, isReplacement, type LogEvent, messageOf, resultBodyPath, resultCallId } from '../../log/events.ts'
import { FORK_RESULT_ID } from '../../log/references.ts'
import { type Edit, patch, patchData } from '../../plan/edits.ts'
import type { Text } from '../../text/text.ts'
import { COSTS, problem } from '../problem.ts'
import { rule } from '../rule.ts'

const NOT_EXACT: Text = {
  en: 'The result of a call that never started is not in the exact form',
  zh: '一次从未开始的调用，其结果不符合规定的写法',
}

const forkResult = rule({
  id: 'not-started-result/fork-result',
  effect: { is: 'refused', reader: 'hard' },
  hostError: 'invalid V4 not-started fork result',
  message: () => NOT_EXACT,
})

const inexact = rule<{ callId: string; started: boolean }>({
  id: 'not-started-result/form',
  effect: ({ started }, { strict }) => ({ is: 'refused', since: started ? 3 : strict }),
  hostError: ({ callId }) => `tool/result ${callId} is not the exact TOOL_NOT_STARTED repair`,
  message: () => NOT_EXACT,
})

/** Only a v2 host compares the number, and with the seq that the event has after its own renumbering. */
const misnumbered = rule({
  id: 'not-started-result/number',
  effect: (_, { host, format }) => ({ is: host.format === 2 && format < 2 ? 'refused' : 'warning', since: 2 }),
  message: () => ({
    en: 'The id of a "not started" result does not end in the seq that release 0.1.3 expects',
    zh: '“未开始”结果的 id 没有以 0.1.3 版本要求的序号结尾',
    plain: {
      en: 'A "not started" result is not in the form that release 0.1.3 expects',
      zh: '一条“未开始”结果不符合 0.1.3 版本要求的写法',
    },
  }),
})

export function claimsNotStarted(event: LogEvent): boolean {
  return dict(dataOf(event).error).code === 'TOOL_NOT_STARTED'
}

/** The form that a v4 fork gives the calls it inherits unanswered. */
function isSoundForkResult(event: LogEvent, seq: number): boolean {
  const { id, content, isError } = messageOf(event)
  const [, prefix, number] = FORK_RESULT_ID.exec(String(id)) ?? []
  const [block, ...others] = list(content)
  const cites = isReplacement(event)
    ? sameJson(event.sourceEventSeqs, [Number(number)])
    : Number(number) === seq && event.sourceEventSeqs === undefined
  const oneText = others.length === 0 && dict(block).type === 'text' && typeof dict(block).text === 'string'
  return (
    prefix === `forked-tool-result-${resultCallId(event)}-` &&
    cites &&
    oneText &&
    isError === true &&
    dict(dataOf(event).error).name === 'ToolNotStartedError'
  )
}

export const notStartedResult = problem({
  code: 'not-started-result',
  title: {
    en: 'A "not started" result is not in the exact form that the host writes',
    zh: '工具调用的“未开始”结果与宿主的写法不完全一致',
  },
  cause: {
    en: 'Another tool, or a renumbering, changed the id or the text of the result that closes a call which never started.',
    zh: '其他工具或重新编号改动了某条结果的 id 或文字，而该结果用于结束一次从未开始的调用。',
  },
  cost: COSTS.refusedWhenStrict,
  remedy: { en: '`repair` writes the exact form.', zh: '`repair` 会按宿主的写法重写。' },
  hostErrors: [/TOOL_NOT_STARTED|invalid V4 not-started fork result/],
  stage: 'streams',
  watch: ({ replay, format }, report) => ({
    on: {
      'tool/result'(event, { row, seq }) {
        if (!claimsNotStarted(event)) return
        const callId = String(resultCallId(event))
        const id = String(messageOf(event).id)
        const prefix = `interrupted-tool-result-${callId}-`
        const exactId = `${prefix}${replay.seqInV2}`
        const canonical = (): Edit[] => {
          const { message, error } = dataOf(unansweredResult(format, replay.turns.position, callId).event)
          const reworded = [
            patchData(row, { message: { ...dict(message), id: exactId }, error }),
            patch(row, ['sourceEventSeqs'], undefined),
          ]
          return isReplacement(event) ? [{ kind: 'drop', row }] : reworded
        }
        if (format === 4 && id.startsWith('forked-tool-result-')) {
          if (!isSoundForkResult(event, seq)) report(forkResult, undefined, { mend: canonical })
          return
        }
        if (isReplacement(event)) return
        const body = dict(valueAt(event, resultBodyPath(format)))
        const numbered = id.startsWith(prefix) && /^(0|[1-9]\d{0,14})$/.test(id.slice(prefix.length))
        const worded =
          body.isError === true &&
          sameJson(body.content, textBlocks(NOT_STARTED_TEXT)) &&
          dict(dataOf(event).error).name === 'ToolNotStartedError'
        const started = replay.calls.current?.started !== undefined
        if (started ? format <= 2 && !numbered : !numbered || !worded || event.sourceEventSeqs !== undefined) {
          report(inexact, { callId, started }, { mend: canonical })
        } else if (format <= 2 && !started && id !== exactId) {
          report(misnumbered, undefined, { mend: () => [patch(row, ['data', 'message', 'id'], exactId)] })
        }
      },
    },
  }),
})
