import { dict, name, valueAt } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { RETIRED_SOURCE } from '../../log/shape/modern.ts'
import { producerKind } from '../../log/vocabulary.ts'
import { COSTS, problem } from '../problem.ts'
import { shapeRule, sourcePath } from '../support/shapes.ts'
import { sourceKind } from './source-kind.ts'

const retiredKind = shapeRule('retired-source/kind', ({ type }) => ({
  en: `${type} has the retired source kind "plugin", or no source`,
  zh: `${type} 使用了已停用的来源类型“plugin”，或没有来源`,
}))

export const retiredSource = problem({
  code: 'retired-source',
  title: { en: 'A v4 message with an old source, or none', zh: 'v4 消息的来源标记已过时或缺失' },
  cause: {
    en: 'A plugin made for an older host wrote the source kind `plugin` into a v4 log.',
    zh: '为旧版宿主编写的插件把来源类型 `plugin` 写进了 v4 日志。',
  },
  cost: COSTS.refused,
  remedy: {
    en: "`repair` applies the host's own mapping from v3. Update the plugin too, or it will happen again.",
    zh: '`repair` 会套用宿主自己从 v3 迁移时的映射。请同时更新插件，否则问题还会出现。',
  },
  forAuthor: sourceKind.forAuthor,
  sourceClue: 'plugin',
  hostErrors: [/producer-owned source kind/],
  shape: {
    claims: (issue, event) => issue.text === RETIRED_SOURCE && event.type !== 'tool/result',
    rule: retiredKind,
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
