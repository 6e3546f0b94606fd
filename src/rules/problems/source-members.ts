import { dict, name, valueAt } from '../../json.ts'
import { pluginSource } from '../../log/drafts.ts'
import { problem } from '../problem.ts'
import { memberName, sourcePath } from '../support/shapes.ts'

export const sourceMembers = problem({
  code: 'source-members',
  title: 'A message source has members that its form does not allow',
  cause:
    'A plugin gave its message source an extra member, or a form such as `notice` without the member that goes with it.',
  cost: 'A newer host refuses to migrate the session.',
  remedy: '`repair` makes the smallest change to the source that is legal. The message keeps every word.',
  hostErrors: [
    /message source at seq \d+ requires/,
    /\d+ (\S+ ){0,2}source (has unexpected|lacks required|\w+(\[\d+\])? (must|require))/,
  ],
  shape: {
    claims(issue, event) {
      const source = sourcePath(issue, event)
      const ownSource = event.type === 'assistant/message' || event.type === 'tool/result'
      return (
        source !== undefined &&
        issue.rule !== 'session-shape' &&
        (ownSource ? issue.kind === 'extra' : event.type !== 'system/message')
      )
    },
    describe: (issue, event) =>
      `The source of ${event.type} ${issue.kind === 'missing' ? 'lacks' : 'must not have this'} ${memberName(issue.path.slice(-1))}`,
    mend(issue, event, { format }) {
      const path = sourcePath(issue, event) ?? []
      const { kind, plugin } = dict(valueAt(event, path))
      const member = issue.path[path.length]
      // A form without its content claims more than the message has.
      if (
        kind === 'plugin' &&
        issue.kind === 'missing' &&
        (member === 'summary' || member === 'sections') &&
        issue.path.length === path.length + 1
      ) {
        return [{ path: [...path, 'form'], value: undefined }]
      }
      const incomplete = issue.kind !== 'extra' && kind !== 'plugin' && kind !== 'user' && member !== 'form'
      return incomplete ? [{ path, value: pluginSource(format, name(kind) ?? name(plugin) ?? 'unknown') }] : undefined
    },
  },
})
