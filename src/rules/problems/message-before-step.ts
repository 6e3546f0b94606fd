import { dict } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { placeOf, type Row } from '../../log/rows.ts'
import { problem } from '../problem.ts'
import { plainly, type Rule, rule } from '../rule.ts'
import { StepFirst } from '../support/step-first.ts'

const earlyMessage = rule({
  id: 'message-before-step/message',
  effect: { is: 'refused', since: 3 },
  hostError: 'format v2 surface before first step cannot acquire a system head without changing chronology',
  message: () => ({ en: 'A user message comes before the first step', zh: '有用户消息出现在第一个步骤之前' }),
})

const earlyPrompt = rule({
  id: 'message-before-step/prompt',
  effect: { is: 'refused', since: 3 },
  hostError: 'format v2 changed request prompt outside an open step cannot retain source chronology',
  message: () =>
    plainly({ en: 'The system prompt changes while no step is open', zh: '系统提示词在没有进行中的步骤时被更改' }),
})

export const messageBeforeStep = problem({
  code: 'message-before-step',
  title: { en: 'A message comes before the first step', zh: '有消息出现在第一个步骤之前' },
  cause: {
    en: 'An importer or an early build wrote a user message, or changed the system prompt, while no step was open.',
    zh: '导入工具或早期版本在没有进行中的步骤时写入了用户消息，或更改了系统提示词。',
  },
  cost: {
    en: 'Migration to v3 has nowhere to put the system prompt, and refuses the session.',
    zh: '迁移到 v3 时没有位置存放系统提示词，因此会拒绝该会话。',
  },
  remedy: { en: '`repair` puts the step first.', zh: '`repair` 会把步骤放到前面。' },
  hostErrors: [/surface before first step|changed request prompt outside an open step/],
  stage: 'order',
  watch(check, report) {
    const { replay, format } = check
    if (format > 2) return undefined
    const stepFirst = new StepFirst(check)
    let prompt = ''
    const need = (row: Row, broken: Rule): void => {
      const where = { place: placeOf(row), follows: replay.breakInTurn }
      stepFirst.need(row, (edits) => report(broken, undefined, { ...where, mend: () => edits }))
    }
    return {
      on: {
        ...stepFirst.on,
        'user/message'(_event, row) {
          if (replay.turns.steps === 0) need(row, earlyMessage)
        },
        'request/header'(event, row) {
          const { system } = dict(dataOf(event).header)
          const changed = (typeof system === 'string' ? system : '') !== prompt
          prompt = typeof system === 'string' ? system : ''
          if (changed && !replay.turns.step.open) need(row, earlyPrompt)
        },
      },
      end: () => stepFirst.end(),
    }
  },
})
