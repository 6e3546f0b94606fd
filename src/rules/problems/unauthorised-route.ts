import { hostHas } from '../../home/host.ts'
import { routesInSettings } from '../../home/route-setting.ts'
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

const unsetRoute = rule<{ route: string }>({
  id: 'unauthorised-route/settings',
  effect: WARNING,
  message: ({ route }) =>
    plainly({
      en: `The child runs on ${route}, which the host's settings do not allow and its parent has not used`,
      zh: `子智能体正在使用 ${route}，而宿主的设置不允许它，父会话也没有用过它`,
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
    en: '`routes set` on the parent records one list for both; from release 0.2.3 on, `routes settings` edits the list. `set-model --follow-lead` puts the child back on the route of its lead.',
    zh: '对父会话执行 `routes set`，可为两者记录同一份列表；从 0.2.3 版起，请用 `routes settings` 编辑列表。`set-model --follow-lead` 可让子智能体改回负责人的模型路由。',
  },
  needsDiagnosis: true,
  pageAdvice: {
    en: 'Type /member-model in its lead to choose a model that is allowed.',
    zh: '请在队长会话中输入 /member-model，选择一个已获授权的模型。',
  },
  hostErrors: [/child LLM route .* is not allowed for this Session/],
  async relate({ replay: { header, facts }, relative, home, host }, report) {
    const { declaredRoute: route, allowedRoutes: own } = facts
    const parent = header.isChild && header.parentId && (route || own) ? await relative(header.parentId) : undefined
    if (!parent) return
    const bySettings = hostHas(host, 'routes-from-settings')
    const fix = ['routes', 'show', header.parentId as string]
    const recorded = parent.facts.allowedRoutes ?? []
    if (!bySettings && own && own.map(routeName).sort().join('\n') !== recorded.map(routeName).sort().join('\n')) {
      report(otherList, undefined, { place: facts.policy?.place, fix })
    }
    if (!route || parent.facts.routesUsed.has(routeName(route))) return
    const settings = bySettings ? await routesInSettings(home) : undefined
    if (settings?.unreadable) return
    const listed = settings ? (settings.allowedRoutes ?? []) : recorded
    const forced = routeOf(home.stores.override(header.parentId as string))
    if ([parent.facts.route, forced, ...listed].some((allowed) => sameRoute(allowed, route))) return
    report(
      bySettings ? unsetRoute : unlistedRoute,
      { route: routeName(route) },
      { place: facts.descriptors[0]?.place, fix },
    )
  },
})
