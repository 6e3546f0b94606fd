import { dict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { placeOf, type Row } from '../../log/rows.ts'
import { problem } from '../problem.ts'
import { StepFirst } from '../support/step-first.ts'

export const messageBeforeStep = problem({
  code: 'message-before-step',
  title: 'A message comes before the first step',
  cause: 'An importer or an early build wrote a user message, or changed the system prompt, while no step was open.',
  cost: 'Migration to v3 has nowhere to put the system prompt, and refuses the session.',
  remedy: '`repair` puts the step first.',
  hostErrors: [/surface before first step|changed request prompt outside an open step/],
  phase: 'order',
  watch(check, report) {
    const { replay, format } = check
    if (format > 2) return undefined
    const stepFirst = new StepFirst(check)
    let prompt = ''
    const need = (row: Row, rule: string, message: string, hostError: string): void => {
      const fault = { rule, message, hostError, since: 3, place: placeOf(row), echo: replay.breakInTurn }
      stepFirst.need(row, (edits) => report({ ...fault, mend: () => edits }))
    }
    return {
      on: {
        ...stepFirst.on,
        'user/message'(_event, row) {
          if (replay.turns.steps > 0) return
          need(
            row,
            'message',
            'A user message comes before the first step',
            'format v2 surface before first step cannot acquire a system head without changing chronology',
          )
        },
        'request/header'(event, row) {
          const { system } = dict(dataOf(event).header)
          const changed = (typeof system === 'string' ? system : '') !== prompt
          prompt = typeof system === 'string' ? system : ''
          if (!changed || replay.turns.step.open) return
          need(
            row,
            'prompt',
            'The system prompt changes while no step is open',
            'format v2 changed request prompt outside an open step cannot retain source chronology',
          )
        },
      },
      end: () => stepFirst.end(),
    }
  },
})
