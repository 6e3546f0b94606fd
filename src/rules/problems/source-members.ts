import { dict, name, valueAt } from '../../json.ts'
import { pluginSource } from '../../log/drafts.ts'
import { COSTS, problem } from '../problem.ts'
import { shapeRule, sourcePath } from '../support/shapes.ts'

const sourceMember = shapeRule('source-members/member', ({ kind, type, step }) =>
  kind === 'missing'
    ? { en: `The source of ${type} lacks ${step}`, zh: `${type} 的来源缺少 ${step}` }
    : { en: `The source of ${type} must not have this ${step}`, zh: `${type} 的来源不能含有这样的 ${step}` },
)

export const sourceMembers = problem({
  code: 'source-members',
  title: { en: 'A message source has members that its form does not allow', zh: '消息的来源信息含有不允许的字段' },
  cause: {
    en: 'A plugin gave its message source an extra member, or a form such as `notice` without the member that goes with it.',
    zh: '插件给消息来源多加了字段，或使用了 `notice` 等形式却没有提供配套的字段。',
  },
  cost: COSTS.notMigrated,
  remedy: {
    en: '`repair` makes the smallest change to the source that is legal. The message keeps every word.',
    zh: '`repair` 会对来源做最小的改动，使其合法。消息内容一字不变。',
  },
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
    rule: sourceMember,
    mend(issue, event, { format }) {
      const path = sourcePath(issue, event) ?? []
      const { kind, plugin } = dict(valueAt(event, path))
      const member = issue.path[path.length]
      // A source must not name a form if it lacks the member that goes with that form.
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
