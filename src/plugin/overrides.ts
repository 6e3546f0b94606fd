import { type Grant, Notebook, type Route } from '../index.ts'
import { isChild } from './events.ts'
import type { Feature } from './feature.ts'
import type { Agent, HostContext, Session } from './host.ts'
import {
  allowedRoutesOf,
  lastRouteOf,
  ownRouteOf,
  requireAuthorised,
  routeIn,
  routeName,
  routesOf,
  sameRoute,
  wasTyped,
} from './routes.ts'
import type { Method } from './services.ts'
import type { Surgeon } from './surgeon.ts'

export interface Override extends Route {
  /** It was the lead's own route when it was set, and so needed no place on a list. */
  followed?: true
  /** The person named it in a command, so it needed none either. */
  typed?: true
  /** It takes a lead back to its own model, and goes once a request has used it. */
  once?: true
}

export const OVERRIDE_NEEDS: readonly Method[] = ['agents.get', 'llm.listProviders']

/**
 * The routes that we force on sessions. Up to release 0.2.1 the host's own selection lasts one turn for a member, so
 * an override changes every request. Later hosts fail a request whose route a plugin has changed, and their own
 * selection lasts. There an override only waits until its session is open, and then becomes that selection.
 */
export class Overrides implements Feature {
  readonly name = 'the override of models'
  private readonly notebook: Notebook
  /** The last override that passed for each agent, so that the lead's log is read once and not on every request. */
  private readonly passed = new WeakMap<Agent, string>()

  constructor(private readonly surgeon: Surgeon) {
    this.notebook = new Notebook(surgeon.home, 'overrides')
  }

  needs(): readonly Method[] {
    return OVERRIDE_NEEDS
  }

  /** Whether the host keeps the choice of a model itself, and lets no plugin change it in a request. */
  isKeptByHost(agent: Agent): boolean {
    return agent.model !== undefined || this.surgeon.hostHas('named-children')
  }

  /** A choice that has passed the rule for routes. */
  choose(id: string, override: Override): void {
    const open = this.surgeon.host.call('agents.get', id)
    if (!open?.model?.select) {
      this.set(id, override)
      return
    }
    open.model.select(routeIn(override) as Route)
    this.clear(id)
  }

  set(id: string, override: Override): void {
    this.notebook.write(id, override)
  }

  clear(id: string): void {
    this.notebook.remove(id)
  }

  /** The host keeps a top-level session on the route of its last request, so forgetting the override is not enough there. */
  withdraw(id: string): void {
    const agent = this.surgeon.host.call('agents.get', id)
    const forced = agent && !isChild(agent.session) && routeIn(this.notebook.read(id))
    if (forced && this.notebook.read(id)?.once) return
    const [own, last] = forced ? [ownRouteOf(agent, forced), lastRouteOf(agent.session)] : []
    if (own && last && routeName(own) !== routeName(last)) this.set(id, { ...own, once: true })
    else this.clear(id)
  }

  /** What a lead may give its children. */
  grantOf(lead: Agent): Grant {
    const [logged] = routesOf(lead)
    return {
      allowedRoutes: allowedRoutesOf(this.surgeon, lead.session),
      route: routeIn(this.notebook.read(lead.id)) ?? logged,
    }
  }

  listen(ctx: HostContext): void {
    ctx.on('agent/created', ({ agent }) => this.handOver(agent))
    // First in the waterfall is last to speak, so this also beats the host's own selection.
    ctx.on('agent/request', async ({ agent }, next) => this.applied(agent, await next()), { prepend: true })
    ctx.on(
      'system-prompt/assemble',
      async (_assembly, { agent }, next) => {
        const assembly = await next()
        const route = agent && !this.isKeptByHost(agent) && this.routeFor(agent)
        return route
          ? { ...assembly, variables: { ...assembly.variables, provider: route.provider, model: route.model } }
          : assembly
      },
      { prepend: true },
    )
    ctx.on('session/event', (session, { type, data }) => {
      if (type === 'model/selection') this.picked(session, routeIn(data))
      if (type === 'request/header') this.requested(session)
    })
  }

  private requested(session: Session): void {
    try {
      const stored = this.notebook.read(session.id)
      if (stored?.once && sameRoute(routeIn(stored), lastRouteOf(session))) this.clear(session.id)
    } catch (error) {
      this.surgeon.warn(`the override of ${session.id} stays as it was`, error)
    }
  }

  private handOver(agent: Agent): void {
    try {
      const route = agent.model?.select && this.routeFor(agent)
      if (!route) return
      agent.model?.select?.(route)
      this.clear(agent.id)
    } catch (error) {
      this.surgeon.warn(`the override of ${agent.id} is not applied`, error)
    }
  }

  private applied(agent: Agent, proposed: Route): Route {
    if (this.isKeptByHost(agent)) return proposed
    const wasForced = this.passed.has(agent)
    const forced = this.routeFor(agent)
    // The host proposes the route of the last request, which would keep an override alive after it has gone.
    const route = forced ?? (wasForced && isChild(agent.session) ? routeIn(agent.options) : undefined)
    if (!route) return proposed
    const { reasoningEffort: _effortOfOldModel, ...rest } = proposed
    return { ...rest, ...route }
  }

  /** An override that cannot be used is left out, and the request goes on without it. */
  private routeFor(agent: Agent): Route | undefined {
    try {
      const stored = this.notebook.read(agent.id)
      const route = routeIn(stored)
      if (!route) return undefined
      if (this.passed.get(agent) !== JSON.stringify(stored)) this.authorise(agent, route, stored)
      if (!this.surgeon.host.call('llm.listProviders').some(({ id }) => id === route.provider))
        throw new Error(`the host has no provider ${route.provider}`)
      this.passed.set(agent, JSON.stringify(stored))
      return route
    } catch (error) {
      this.surgeon.warn(`the override of ${agent.id} is not applied`, error)
      return undefined
    }
  }

  /** As in the CLI, the route of a top-level session is the user's own affair. */
  private authorise(
    { session, options }: Agent,
    route: Route,
    { followed, typed }: { followed?: unknown; typed?: unknown } = {},
  ): void {
    if (!isChild(session)) return
    const lead = this.surgeon.host.call('agents.get', String(session.header.parentSession))
    if (!lead) throw new Error('its lead is not open')
    if (typed === true && wasTyped(lead.session, route)) return
    const wasLeads = followed === true && [...routesOf(lead)].some((used) => sameRoute(used, route))
    requireAuthorised(this.grantOf(lead), route, wasLeads ? route : routeIn(options))
  }

  private picked({ id }: Session, route: Route | undefined): void {
    try {
      const agent = this.surgeon.host.call('agents.get', id)
      if (!route || !agent || !this.notebook.read(id)) return
      if (this.isKeptByHost(agent) || this.notebook.read(id)?.once) {
        this.clear(id)
        return
      }
      this.authorise(agent, route)
      this.set(id, route)
    } catch (error) {
      this.surgeon.warn(`the override of ${id} stays as it was`, error)
    }
  }
}
