import { dict, list, sameJson } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { distinctRoutes } from '../../log/replay/facts.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { drop, type Edit, patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

const POLICY = 'subagent/model-selection-policy'

function refusal(stored: unknown): string {
  if (!Array.isArray(stored)) return 'subagent model selection requires an array of routes'
  if (stored.length === 0) return `${POLICY} requires at least one route`
  const named = stored.every((route) => distinctRoutes([route]).length === 1)
  return named
    ? 'subagent model selection repeats route'
    : 'subagent model selection requires non-empty provider and model ids'
}

export const routePolicy = problem({
  code: 'route-policy',
  title: 'The recorded list of routes for children is malformed',
  cause: 'The list is empty, repeats a route, or has one without a provider or a model.',
  cost: 'The host cannot view or resume the session.',
  remedy:
    '`repair` keeps the well-formed routes. If there are none it removes the policy. A child then has the list of its parent, and any other session has none.',
  hostErrors: [/subagent model selection (requires|repeats)|requires at least one route|allowedModels/],
  phase: 'shape',
  shape: {
    claims: ({ path, kind }, { type }) => type === POLICY && (kind !== 'extra' || path.length > 2) && 'watched',
  },
  watch({ format, strict }, report) {
    const policies: { place: Place; stored: unknown }[] = []
    return {
      on: { [POLICY]: (event, row) => policies.push({ place: placeOf(row), stored: dataOf(event).allowedModels }) },
      end() {
        // The host reads only the first, but migration checks them all.
        for (const [index, { place, stored }] of policies.slice(0, format <= 2 ? undefined : 1).entries()) {
          const routes = distinctRoutes(list(stored).map(dict))
          if (routes.length > 0 && sameJson(routes, stored)) continue
          // Were only the first dropped, a later and perhaps wider list would take its place.
          const removed = index === 0 ? policies : [{ place }]
          const mend = (): Edit[] =>
            routes.length > 0
              ? [patch(place.row, ['data', 'allowedModels'], routes)]
              : removed.map((policy) => drop(policy.place.row))
          const gate =
            format > 2
              ? ({ effect: 'unusable' } as const)
              : { since: strict, ...(index === 0 && { earlier: 'unusable' as const }) }
          report({
            ...gate,
            rule: 'malformed',
            message: 'The route policy is malformed',
            hostError: refusal(stored),
            place,
            mend,
          })
        }
      },
    }
  },
})
