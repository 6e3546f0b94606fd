import { routeName, routeOf, sameRoute } from '../../log/replay/facts.ts'
import { problem } from '../problem.ts'

export const unauthorisedRoute = problem({
  code: 'unauthorised-route',
  title: "A child's routes are not those that its parent authorised",
  cause: "The child's route or its copy of the route policy was edited, or the parent's list changed without it.",
  cost: 'The session works, but it may use a model that you did not authorise.',
  remedy:
    '`routes set` on the parent records one list for both. `set-model --follow-lead` puts the child back on the route of its lead.',
  hostErrors: [/child LLM route .* is not allowed for this Session/],
  async relate({ replay: { header, facts }, relative, home }, report) {
    const { declaredRoute: route, allowedRoutes: own } = facts
    const parent = header.isChild && header.parentId && (route || own) ? await relative(header.parentId) : undefined
    if (!parent) return
    const listed = parent.facts.allowedRoutes ?? []
    const fix = ['routes', 'show', header.parentId as string]
    if (own && own.map(routeName).sort().join('\n') !== listed.map(routeName).sort().join('\n')) {
      report({
        rule: 'list',
        effect: 'warning',
        message: "The child's list of routes differs from its parent's",
        place: facts.policy?.place,
        fix,
      })
    }
    const inherited =
      route &&
      (parent.facts.routesUsed.has(routeName(route)) ||
        [parent.facts.route, routeOf(home.stores.override(header.parentId as string))].some((own) =>
          sameRoute(route, own),
        ))
    if (route && !inherited && !listed.some((allowed) => sameRoute(allowed, route))) {
      report({
        rule: 'route',
        effect: 'warning',
        message: `The child runs on ${routeName(route)}, which its parent neither lists nor has used`,
        place: facts.descriptors[0]?.place,
        fix,
      })
    }
  },
})
