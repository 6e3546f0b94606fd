import { brief, name } from '../../json.ts'
import { problem } from '../problem.ts'
import { onWrongIds } from '../support/call-edits.ts'
import { watchSubCalls } from '../support/sub-calls.ts'

export const repeatedCallId = problem({
  code: 'repeated-call-id',
  title: 'Two tool calls share an id',
  cause: 'A provider gave the same id to two calls in one message, or two sub-calls got the same id.',
  cost: 'A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` adds a suffix to the later id in its block, stream, call and result.',
  hostErrors: [/repeats advertised tool call|repeats subCallId/],
  phase: 'calls',
  watch: (check, report) => ({
    on: {
      ...onWrongIds(check, ({ call, event, stored, edits }) => {
        if (!name(stored) || stored !== call.storedId) return
        report({
          rule: 'call',
          message: `Two pending calls have the id ${brief(stored)}`,
          hostError: `assistant/message repeats advertised tool call ${brief(stored)}`,
          since: check.strict,
          echo: check.replay.breakInTurn,
          quiet: event.type !== 'assistant/message',
          mend: edits,
        })
      }),
      ...watchSubCalls(check, (fault) => fault.rule === 'sub-call-id' && report(fault)),
    },
  }),
})
