import { hostHas } from '../../home/host.ts'
import { routeName, routeOf, sameRoute } from '../../log/replay/facts.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'

const otherList = rule({
  id: 'unauthorised-route/list',
  effect: WARNING,
  message: () =>
    plainly({ en: "The child's list of routes differs from its parent's", zh: '子智能体的模型路由列表与父会话的不同' }),
})

const unlistedRoute = rule<{ route: string }>({
  id: 'unauthorised-route/route',
  effect: WARNING,
  message: ({ route }) =>
    plainly({
      en: `The child runs on ${route}, which its parent neither lists nor has used`,
      zh: `子智能体正在使用 ${route}，而父会话既没有列出也没有用过它`,
    }),
})

export const unauthorisedRoute = problem({
  code: 'unauthorised-route',
  title: {
    en: "A child's routes are not those that its parent authorised",
    zh: '子智能体的模型路由与父会话授权的不符',
  },
  cause: {
    en: "The child's route or its copy of the route policy was edited, or the parent's list changed without it.",
    zh: '子智能体的模型路由或它那份模型路由策略被改动过，或者父会话的列表变了而它没有跟着变。',
  },
  cost: {
    en: 'The session works, but it may use a model that you did not authorise.',
    zh: '会话可以正常使用，但可能用到你没有授权的模型。',
  },
  remedy: {
    en: '`routes set` on the parent records one list for both. `set-model --follow-lead` puts the child back on the route of its lead.',
    zh: '对父会话执行 `routes set`，可为两者记录同一份列表。`set-model --follow-lead` 可让子智能体改回负责人的模型路由。',
  },
  hostErrors: [/child LLM route .* is not allowed for this Session/],
  async relate({ replay: { header, facts }, relative, home, host }, report) {
    if (hostHas(host, 'routes-from-settings')) return
    const { declaredRoute: route, allowedRoutes: own } = facts
    const parent = header.isChild && header.parentId && (route || own) ? await relative(header.parentId) : undefined
    if (!parent) return
    const listed = parent.facts.allowedRoutes ?? []
    const fix = ['routes', 'show', header.parentId as string]
    if (own && own.map(routeName).sort().join('\n') !== listed.map(routeName).sort().join('\n')) {
      report(otherList, undefined, { place: facts.policy?.place, fix })
    }
    const inherited =
      route &&
      (parent.facts.routesUsed.has(routeName(route)) ||
        [parent.facts.route, routeOf(home.stores.override(header.parentId as string))].some((own) =>
          sameRoute(route, own),
        ))
    if (route && !inherited && !listed.some((allowed) => sameRoute(allowed, route))) {
      report(unlistedRoute, { route: routeName(route) }, { place: facts.descriptors[0]?.place, fix })
    }
  },
})
