import { routeName, routeOf, sameRoute } from '../../log/replay/facts.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'

const conductor = rule<{ forced: string; logged: string }>({
  id: 'model-override/conductor',
  effect: WARNING,
  message: ({ forced, logged }) =>
    plainly({
      en: `The plugin forces ${forced}, and the log says ${logged}`,
      zh: `插件强制使用 ${forced}，而日志记录的是 ${logged}`,
    }),
})

export const modelOverride = problem({
  code: 'model-override',
  title: { en: "A plugin's override contradicts the log", zh: '插件强制使用的模型与日志记录的不一致' },
  cause: {
    en: 'The dsh-session-conductor plugin keeps a model for this member in its own store, and that beats the log.',
    zh: 'dsh-session-conductor 插件在自己的存储文件中为该成员保存了一个模型，其优先级高于日志。',
  },
  cost: { en: 'The member runs on another model than its log says.', zh: '该成员实际使用的模型与日志记录的不同。' },
  remedy: {
    en: '`set-model` writes the model that you choose to both.',
    zh: '`set-model` 会把你选择的模型同时写入两处。',
  },
  needsDiagnosis: true,
  hostErrors: [],
  inspect({ home, entry, route, portable }, report) {
    const forced = portable ? undefined : routeOf(home.stores.conductorOverride(entry.id))
    if (!forced || !route || sameRoute(forced, route)) return
    report(
      conductor,
      { forced: routeName(forced), logged: routeName(route) },
      { plugin: 'dsh-session-conductor', fix: ['set-model', entry.id, routeName(route)] },
    )
  },
})
