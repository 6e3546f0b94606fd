import { type Grant, Notebook, type Route } from '../index.ts'
import { isChild } from './events.ts'
import type { Agent, Session } from './host.ts'
import { policyOf, requireAuthorised, routeIn, routesOf, sameRoute } from './routes.ts'
import type { Surgeon } from './surgeon.ts'

/** `followed` says that it was the lead's own route when it was set, and so needed no place on a list. */
export type Override = Route & { followed?: true }

/** The routes that we force on sessions. The host's own selection would last one turn for a member. */
export class Overrides {
  private readonly notebook: Notebook
  /** The last override that passed for each agent, so that the lead's log is read once and not on every request. */
  private readonly passed = new WeakMap<Agent, string>()

  constructor(private readonly surgeon: Surgeon) {
    this.notebook = new Notebook(surgeon.home, 'overrides')
  }

  set(id: string, override: Override): void {
    this.notebook.write(id, override)
  }

  clear(id: string): void {
    this.notebook.remove(id)
  }

  /** What a lead may give its children. */
  grantOf(lead: Agent): Grant {
    const [logged] = routesOf(lead)
    return { allowedRoutes: policyOf(lead.session), route: routeIn(this.notebook.read(lead.id)) ?? logged }
  }

  listen(): void {
    const { ctx } = this.surgeon
    // First in the waterfall is last to speak, so this also beats the host's own selection.
    ctx.on('agent/request', async ({ agent }, next) => this.applied(agent, await next()), { prepend: true })
    ctx.on(
      'system-prompt/assemble',
      async (_assembly, { agent }, next) => {
        const assembly = await next()
        const route = agent && this.routeFor(agent)
        return route
          ? { ...assembly, variables: { ...assembly.variables, provider: route.provider, model: route.model } }
          : assembly
      },
      { prepend: true },
    )
    ctx.on('session/event', (session, { type, data }) => {
      if (type === 'model/selection') this.picked(session, routeIn(data))
    })
  }

  private applied(agent: Agent, proposed: Route): Route {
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
      if (this.passed.get(agent) !== JSON.stringify(stored)) this.authorise(agent, route, stored?.followed === true)
      if (
        !this.surgeon
          .need('llm')
          .listProviders()
          .some(({ id }) => id === route.provider)
      )
        throw new Error(`the host has no provider ${route.provider}`)
      this.passed.set(agent, JSON.stringify(stored))
      return route
    } catch (error) {
      this.surgeon.warn(`the override of ${agent.id} is not applied`, error)
      return undefined
    }
  }

  /** As in the CLI, the route of a top-level session is the user's own affair. */
  private authorise({ session, options }: Agent, route: Route, followed: boolean): void {
    if (!isChild(session)) return
    const lead = this.surgeon.need('agents').get(String(session.header.parentSession))
    if (!lead) throw new Error('its lead is not open')
    const wasLeads = followed && [...routesOf(lead)].some((used) => sameRoute(used, route))
    requireAuthorised(this.grantOf(lead), route, wasLeads ? route : routeIn(options))
  }

  private picked({ id }: Session, route: Route | undefined): void {
    try {
      const agent = this.surgeon.need('agents').get(id)
      if (!route || !agent || !this.notebook.read(id)) return
      this.authorise(agent, route, false)
      this.set(id, route)
    } catch (error) {
      this.surgeon.warn(`the override of ${id} stays as it was`, error)
    }
  }
}
