import { hostHas } from '../../home/host.ts'
import { dict, list, sameJson } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { distinctRoutes } from '../../log/replay/facts.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { drop, type Edit, patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { rule, UNUSABLE, WARNING } from '../rule.ts'

const POLICY = 'subagent/model-selection-policy'

const malformed = rule<{ hostError: string; isFirst: boolean }>({
  id: 'route-policy/malformed',
  effect: ({ isFirst }, { format, strict, host }) => {
    if (format <= 2) return { is: 'refused', since: strict, earlier: isFirst ? 'unusable' : undefined }
    return hostHas(host, 'routes-from-settings') ? WARNING : UNUSABLE
  },
  hostError: ({ hostError }) => hostError,
  message: () => ({ en: 'The route policy is malformed', zh: '模型路由策略的格式有误' }),
})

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
  title: { en: 'The recorded list of routes for children is malformed', zh: '子智能体可用的模型路由列表格式有误' },
  cause: {
    en: 'The list is empty, repeats a route, or has one without a provider or a model.',
    zh: '列表为空、含有重复的模型路由，或某条模型路由缺少模型提供方或模型。',
  },
  cost: {
    en: 'The host cannot view or resume the session. From release 0.2.3 on it does not read the list.',
    zh: '宿主无法查看或恢复该会话。从 0.2.3 版起，宿主不读取该列表。',
  },
  remedy: {
    en: '`repair` keeps the well-formed routes. If there are none it removes the policy. A child then has the list of its parent, and any other session has none.',
    zh: '`repair` 会保留格式正确的模型路由；如果一条都没有，则移除该策略。此后子智能体沿用父会话的列表，其他会话则没有列表。',
  },
  hostErrors: [/subagent model selection (requires|repeats)|requires at least one route|allowedModels/],
  stage: 'shape',
  shape: {
    claims: ({ path, kind }, { type }) => type === POLICY && (kind !== 'extra' || path.length > 2) && 'watched',
  },
  watch({ format }, report) {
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
          report(malformed, { hostError: refusal(stored), isFirst: index === 0 }, { place, mend })
        }
      },
    }
  },
})
