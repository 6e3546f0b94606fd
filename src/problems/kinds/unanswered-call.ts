import { brief, name } from '../../json.ts'
import { unansweredResult } from '../../log/drafts.ts'
import { insert } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

export const unansweredCall = problem({
  code: 'unanswered-call',
  title: 'A step closed with a tool call that has no result',
  cause: 'The tool or the host was interrupted, and the step was closed without recording an outcome.',
  cost: 'A v4 host refuses the session. Older hosts open it, and then the provider rejects every request.',
  remedy: '`repair` inserts an error result that says the outcome is unknown, or that the call never started.',
  hostErrors: [/leaves unresolved tool call|insufficient tool messages|must be followed by tool messages/],
  phase: 'calls',
  watch({ replay, format, strict, host }, report) {
    function look(): void {
      if (!replay.abandoned) return
      const { calls, position, before } = replay.abandoned
      for (const call of calls) {
        const place = call.started ?? call.block?.message.place
        // An id that two calls share is left as it is for a host that does not mind.
        const id = (host.format < strict && name(call.storedId)) || call.id
        report({
          rule: 'no-result',
          message: `The call ${brief(call.id)} to ${brief(call.name)} has no result`,
          hostError: `step/end leaves unresolved tool call ${brief(call.id)}`,
          since: strict,
          earlier: 'unusable',
          place: { ...place, row: before },
          turn: position.turn,
          echo: replay.blind,
          mend: () => [insert(call.overtakenAt ?? before, unansweredResult(format, position, id, call.started?.seq))],
        })
      }
    }
    return { row: look, end: look }
  },
})
