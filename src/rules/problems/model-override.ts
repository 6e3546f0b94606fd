import { routeName, routeOf, sameRoute } from '../../log/replay/facts.ts'
import { problem } from '../problem.ts'

export const modelOverride = problem({
  code: 'model-override',
  title: "A plugin's override contradicts the log",
  cause: 'The dsh-session-conductor plugin keeps a model for this member in its own store, and that beats the log.',
  cost: 'The member runs on another model than its log says.',
  remedy: '`set-model` writes the model that you choose to both.',
  hostErrors: [],
  inspect({ home, entry, route, portable }, report) {
    const forced = portable ? undefined : routeOf(home.stores.override(entry.id))
    if (!forced || !route || sameRoute(forced, route)) return
    report({
      rule: 'conductor',
      effect: 'warning',
      message: `The plugin forces ${routeName(forced)}, and the log says ${routeName(route)}`,
      plugin: 'dsh-session-conductor',
      fix: ['set-model', entry.id, routeName(route)],
    })
  },
})
