import { type Authorisation, authorise, type Grant, type Route } from '../index.ts'
import { eventsBack } from './events.ts'
import type { Agent, Session, SessionEvent } from './host.ts'
import { refusal, type Surgeon } from './surgeon.ts'

export function routeName({ provider, model, reasoningEffort }: Route): string {
  return `${provider}/${model}${reasoningEffort ? ` (${reasoningEffort})` : ''}`
}

export function sameRoute(one: Route | undefined, other: Route | undefined): boolean {
  return one?.provider === other?.provider && one?.model === other?.model
}

export function routeIn(value: object | undefined): Route | undefined {
  const { provider, model, reasoningEffort } = (value ?? {}) as Record<string, unknown>
  if (typeof provider !== 'string' || typeof model !== 'string') return undefined
  return { provider, model, ...(typeof reasoningEffort === 'string' && { reasoningEffort }) }
}

function routeOfEvent({ type, data }: SessionEvent): Route | undefined {
  if (type === 'model/selection') return routeIn(data)
  if (type !== 'request/header') return undefined
  const { config, adapterDefaults } = data.header as NonNullable<ReturnType<Session['requestHeader']>>
  return routeIn(adapterDefaults?.reasoningEffort ? { ...config, reasoningEffort: undefined } : config)
}

/** Every route that a session has run on or that a person has picked for it, the newest first. */
export function* routesOf({ session, options }: Agent): Generator<Route> {
  for (const event of eventsBack(session)) {
    const route = routeOfEvent(event)
    if (route) yield route
  }
  const first = routeIn(options)
  if (first) yield first
}

/** Where a top-level session would be with no override: on the person's last pick, and else on the model that it began with. */
export function ownRouteOf(agent: Agent, override: Route): Route | undefined {
  let first: Route | undefined
  for (const event of eventsBack(agent.session)) {
    if (event.type === 'model/selection') return routeIn(event.data)
    first = routeOfEvent(event) ?? first
  }
  // The override may be older than the first request.
  return first && !sameRoute(first, override) ? first : routeIn(agent.options)
}

/** The route of a session's last request. */
export function lastRouteOf(session: Session): Route | undefined {
  for (const event of eventsBack(session)) if (event.type === 'request/header') return routeOfEvent(event)
  return undefined
}

/** Whether the person has named this route in our command. The host logs each command, and no tool can run one. */
export function wasTyped(lead: Session, { provider, model }: Route): boolean {
  for (const { type, data } of eventsBack(lead)) {
    if (type !== 'command/run' || !/^(surgeon-)?member-model$/.test(String(data.name))) continue
    if (String(data.args).split(/\s+/).includes(`${provider}/${model}`)) return true
  }
  return false
}

/** The host reads only the first list that a session records. */
function policyOf(session: Session): Route[] | undefined {
  for (let seq = 0; seq < session.seq; seq++) {
    const event = session.eventAt(seq)
    if (event?.type === 'subagent/model-selection-policy') return event.data.allowedModels as Route[]
  }
  return undefined
}

/** The routes that a lead may name for a child. From release 0.2.3 on, a list in its log has no effect. */
export function allowedRoutesOf(surgeon: Surgeon, lead: Session): Route[] | undefined {
  const fromSettings = surgeon.host.find('subagentModelSelection.allowedRoutes')
  if (fromSettings) return fromSettings()
  if (!surgeon.hostHas('routes-from-settings')) return policyOf(lead)
  const setting = surgeon.host.find('subagentModelSelection.current')?.()
  return setting?.enabled ? setting.allowedModels : undefined
}

export function requireAuthorised(grant: Grant, route: Route, configured?: Route): Authorisation {
  const verdict = authorise(grant, route, configured)
  if (verdict.allowed) return verdict
  const allowed = verdict.routes.map(routeName)
  throw refusal({
    en: `${routeName(route)} is not authorised for this session's children. It may give them: ${allowed.join(', ')}. Only the user can choose another, by typing: /member-model <member> ${route.provider}/${route.model}`,
    zh: `本会话未获授权让子智能体使用 ${routeName(route)}。可用的有：${allowed.join('、')}。只有用户能选择其他模型，方法是输入：/member-model <成员> ${route.provider}/${route.model}`,
  })
}

/** A route that the host cannot serve would fail every request. */
export async function requireServed(surgeon: Surgeon, route: Route): Promise<void> {
  if (surgeon.host.find('subagents.getProvider')?.(route.provider)) {
    throw refusal({
      en: `"${route.provider}" is a subagent provider, not a model provider such as deepseek-official.`,
      zh: `“${route.provider}”是子智能体提供方，不是 deepseek-official 这样的模型提供方。`,
    })
  }
  await surgeon.host.call('llm.resolveCallConfig', route)
}
