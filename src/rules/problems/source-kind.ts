import { brief, dict, valueAt } from '../../json.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import type { ShapeIssue } from '../../log/shape/index.ts'
import { UNCLASSIFIED_SOURCE } from '../../log/shape/messages.ts'
import { type Check, problem } from '../problem.ts'

/** It was queued to start a turn, and nothing in its source says that a plugin wrote the words. */
function isPrompt({ path }: ShapeIssue, event: LogEvent, { replay }: Check): boolean {
  const { plugin, form } = dict(valueAt(event, path.slice(0, -1)))
  const { target, id } = dataOf(event)
  const startsTurn =
    event.type === 'user/message' ? replay.inbox.taken.some((queued) => queued.id === id) : target === 'next-turn'
  return startsTurn && plugin === undefined && form === undefined
}

export const sourceKind = problem({
  code: 'source-kind',
  title: 'A message source of a kind that migration does not know',
  cause: 'A plugin made up its own source kind. The step to v3 accepts only a closed list.',
  cost: 'A newer host refuses to migrate the session, and its error names neither the event nor the kind.',
  remedy:
    '`repair` turns the source into `{kind: "plugin", plugin: <the old kind>}`. A prompt that started a turn, and whose ' +
    'source names no plugin, becomes `{kind: "user"}`, so that it stays a prompt of yours.',
  hostErrors: [/cannot safely transform unclassified message source/],
  shape: {
    claims: (issue) => issue.text === UNCLASSIFIED_SOURCE,
    plugin: (issue, event) => brief(valueAt(event, issue.path)),
    describe: (issue, event) => `${event.type} has the source kind "${brief(valueAt(event, issue.path))}"`,
    note: (issue, event, check) =>
      event.type === 'user/message' && isPrompt(issue, event, check)
        ? `The message at seq ${check.replay.nextSeq - 1} started its turn, so it is taken to be a prompt of yours.`
        : undefined,
    mend: (issue, event, check) => [
      {
        path: issue.path.slice(0, -1),
        value: isPrompt(issue, event, check)
          ? { kind: 'user' }
          : { kind: 'plugin', plugin: brief(valueAt(event, issue.path)) },
      },
    ],
  },
})
