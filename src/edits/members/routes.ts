import { failure } from '../../errors.ts'
import { brief, sameJson } from '../../json.ts'
import { type Draft, draft } from '../../log/drafts.ts'
import { distinctRoutes, type Facts, type Route, sameRoute } from '../../log/replay/facts.ts'
import { append, type Edit, patch, patchData } from '../../plan/edits.ts'

export const POLICY = 'subagent/model-selection-policy'

/** Whether the text is a placeholder such as `<model>`, copied unchanged from a command that we suggested. */
export function isPlaceholder(text: string): boolean {
  return /^<.*>$/.test(text)
}

/** Reads `provider/model`. A model id may itself contain `/`. */
export function parseRoute(text: string, subagentProviders: readonly string[], effort?: string): Route {
  const [, provider, model] = /^([^/\s]+)\/(\S(?:.*\S)?)$/.exec(text) ?? []
  const first = provider ?? text
  if (subagentProviders.includes(first)) {
    throw failure('usage', {
      en: `"${first}" is a subagent provider, not a model provider. It says how a child is started; a model provider, such as deepseek-official, says who serves the model.`,
      zh: `“${first}”是子智能体提供方，不是模型提供方。前者决定子智能体如何启动；模型提供方（如 deepseek-official）决定由谁提供模型。`,
    })
  }
  if (!provider || !model || isPlaceholder(text))
    throw failure('usage', {
      en: `"${brief(text)}" is not a route. Give provider/model, such as deepseek-official/deepseek-v4-flash.`,
      zh: `“${brief(text)}”不是模型路由。请按 provider/model 的格式给出，例如 deepseek-official/deepseek-v4-flash。`,
    })
  return withEffort({ provider, model }, effort)
}

export function withEffort(route: Route, effort: string | undefined): Route {
  if (effort === '') throw failure('usage', { en: 'The effort is empty.', zh: '推理等级不能为空。' })
  return effort === undefined ? route : { ...route, reasoningEffort: effort }
}

export interface Authorisation {
  allowed: boolean
  /** `kept` is the route that the child has already; `inherited` is its parent's. */
  because: 'listed' | 'inherited' | 'kept' | 'not-listed' | 'no-policy'
  /** The routes that the parent may give a child. */
  routes: Route[]
}

/** What a session may choose from: its list, if it has one, and the route that it runs on. */
export interface Grant {
  allowedRoutes: Route[] | undefined
  route: Route | undefined
}

/** The one place that decides whether a session may put a child on a route. Effort is never restricted. */
export function authorise(parent: Grant, route: Route, configured?: Route): Authorisation {
  const listed = parent.allowedRoutes
  const routes = listed ?? distinctRoutes([parent.route])
  if (listed?.some((other) => sameRoute(other, route))) return { allowed: true, because: 'listed', routes }
  if (sameRoute(route, configured)) return { allowed: true, because: 'kept', routes }
  // With a list, the host refuses to be asked by name for a route outside it, even the parent's own.
  if (!listed && sameRoute(route, parent.route)) return { allowed: true, because: 'inherited', routes }
  return { allowed: false, because: listed ? 'not-listed' : 'no-policy', routes }
}

export function policyEvent(routes: readonly Route[]): Draft {
  return draft(POLICY, { allowedModels: distinctRoutes(routes) }, { time: Date.now() })
}

/** The host reads only the first policy, so one that is there has to be rewritten. */
export function policyEdits({ policy }: Facts, routes: readonly Route[]): Edit[] {
  if (!policy) return [append(policyEvent(routes))]
  const allowedModels = distinctRoutes(routes)
  return sameJson(policy.data.allowedModels, allowedModels)
    ? []
    : [patch(policy.place.row, ['data', 'allowedModels'], allowedModels)]
}

export function descriptorRoute({ provider, model, reasoningEffort }: Route): Record<string, string | undefined> {
  return { agentProvider: provider, agentModel: model, agentReasoningEffort: reasoningEffort }
}

/** The selection serves a live session. A child resumes from its descriptor, so that changes too. */
export function routeEdits(facts: Facts, route: Route): Edit[] {
  const [descriptor] = facts.descriptors
  const edits: Edit[] = []
  if (descriptor && !sameJson(facts.declaredRoute, route))
    edits.push(patchData(descriptor.place.row, descriptorRoute(route)))
  if (!sameJson(facts.pendingRoute ?? facts.lastRoute, route))
    edits.push(append(draft('model/selection', { ...route }, { time: Date.now() })))
  return edits
}
