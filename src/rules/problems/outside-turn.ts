import { problem } from '../problem.ts'
import { watchSlips } from '../support/slips.ts'

export const outsideTurn = problem({
  code: 'outside-turn',
  title: 'An event was written after its turn had closed',
  cause: "An edit plugin's message, a late sub-call or an idle prune pass was appended between turns.",
  cost: 'Older hosts do not check this. A host that migrates the log, and every v4 host, refuses it.',
  remedy:
    '`repair` moves the end of the step or turn behind the late event, so that nothing changes its order or its meaning.',
  hostErrors: [/is outside an open turn|(system|developer)\/message does not match an open/],
  watch: (check, report) => watchSlips('outside-turn', check, report),
})
