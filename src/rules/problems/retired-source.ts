import { dict, name, valueAt } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { RETIRED_SOURCE } from '../../log/shape/modern.ts'
import { producerKind } from '../../log/vocabulary.ts'
import { problem } from '../problem.ts'
import { sourcePath } from '../support/shapes.ts'

export const retiredSource = problem({
  code: 'retired-source',
  title: 'A v4 message with an old source, or none',
  cause: 'A plugin made for an older host wrote the source kind `plugin` into a v4 log.',
  cost: 'The host refuses the session.',
  remedy: "`repair` applies the host's own mapping from v3. Update the plugin too, or it will happen again.",
  hostErrors: [/producer-owned source kind/],
  shape: {
    claims: (issue, event) => issue.text === RETIRED_SOURCE && event.type !== 'tool/result',
    describe: (_issue, event) => `${event.type} has the retired source kind "plugin", or no source`,
    mend(issue, event, { replay }) {
      const path = sourcePath(issue, event) ?? []
      const { plugin, ...source } = dict(valueAt(event, path))
      if (event.type === 'assistant/message' || event.type === 'system/message') return undefined
      const queued = dict(dict(replay.inbox.taken.find(({ id }) => id === dataOf(event).id)?.message).source)
      if (event.type === 'user/message' && queued.kind === 'user' && plugin === undefined)
        return [{ path, value: queued }]
      return [{ path, value: { ...source, kind: producerKind(name(plugin) ?? 'unknown', 'user') } }]
    },
  },
})
