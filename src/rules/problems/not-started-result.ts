import { dict, list, sameJson, valueAt } from '../../json.ts'
import { NOT_STARTED_TEXT, textBlocks, unansweredResult } from '../../log/drafts.ts'
import { dataOf, isReplacement, type LogEvent, messageOf, resultBodyPath, resultCallId } from '../../log/events.ts'
import { FORK_RESULT_ID } from '../../log/references.ts'
import { type Edit, patch, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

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
  title: 'A "not started" result is not in the exact form that the host writes',
  cause:
    'Another tool, or a renumbering, changed the id or the text of the result that closes a call which never started.',
  cost: 'A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` writes the exact form.',
  hostErrors: [/TOOL_NOT_STARTED|invalid V4 not-started fork result/],
  phase: 'streams',
  watch: ({ replay, format, strict, host }, report) => ({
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
        const fault = { message: 'The result of a call that never started is not in the exact form', mend: canonical }
        if (format === 4 && id.startsWith('forked-tool-result-')) {
          if (!isSoundForkResult(event, seq))
            report({ ...fault, rule: 'fork-result', hostError: 'invalid V4 not-started fork result', reader: 'hard' })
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
          report({
            ...fault,
            rule: 'form',
            hostError: `tool/result ${callId} is not the exact TOOL_NOT_STARTED repair`,
            since: started ? 3 : strict,
          })
        } else if (format <= 2 && !started && id !== exactId) {
          // Only a v2 host compares the number, and with the seq that the event has after its own renumbering.
          const message = 'The id of a "not started" result does not end in the seq that release 0.1.3 expects'
          const effect = host.format === 2 && format < 2 ? 'refused' : 'warning'
          report({
            rule: 'number',
            message,
            effect,
            since: 2,
            mend: () => [patch(row, ['data', 'message', 'id'], exactId)],
          })
        }
      },
    },
  }),
})
