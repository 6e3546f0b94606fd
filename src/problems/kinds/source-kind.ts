import { brief, valueAt } from '../../json.ts'
import { UNCLASSIFIED_SOURCE } from '../../log/shape/messages.ts'
import { problem } from '../problem.ts'

export const sourceKind = problem({
  code: 'source-kind',
  title: 'A message source of a kind that migration does not know',
  cause: 'A plugin made up its own source kind. The step to v3 accepts only a closed list.',
  cost: 'A newer host refuses to migrate the session, and its error names neither the event nor the kind.',
  remedy: '`repair` turns the source into `{kind: "plugin", plugin: <the old kind>}`.',
  hostErrors: [/cannot safely transform unclassified message source/],
  shape: {
    claims: (issue) => issue.text === UNCLASSIFIED_SOURCE,
    plugin: (issue, event) => brief(valueAt(event, issue.path)),
    describe: (issue, event) => `${event.type} has the source kind "${brief(valueAt(event, issue.path))}"`,
    mend: (issue, event) => [
      { path: issue.path.slice(0, -1), value: { kind: 'plugin', plugin: brief(valueAt(event, issue.path)) } },
    ],
  },
})
