import { type Dict, dict, list, name } from '../../json.ts'
import { WORKSPACE_ROOT_CHANGE } from '../../releases.ts'
import { type Archive, archiveBefore } from '../archives.ts'
import { dataOf, type LogEvent } from '../events.ts'
import { type Place, placeOf } from '../rows.ts'
import { DELIVERY_MARKER } from '../vocabulary.ts'

export interface Route {
  provider: string
  model: string
  reasoningEffort?: string
}

/** The three permission values, each from the last event that set it. */
export interface Access {
  preset?: string | undefined
  sandbox?: string | undefined
  approval?: string | undefined
}

export interface Stored {
  place: Place
  data: Readonly<Dict>
}

export function routeOf(value: unknown): Route | undefined {
  const [provider, model, effort] = [dict(value).provider, dict(value).model, dict(value).reasoningEffort].map(name)
  return provider && model ? { provider, model, ...(effort ? { reasoningEffort: effort } : {}) } : undefined
}

export function routeName({ provider, model }: Route): string {
  return `${provider}/${model}`
}

export function sameRoute(a: Route | undefined, b: Route | undefined): boolean {
  return a?.provider === b?.provider && a?.model === b?.model
}

/** The settings that a log leaves its session with. */
export class Facts {
  title: string | undefined
  /** The time of the last prompt of a person, by which the host orders its list. */
  lastPromptAt: number | undefined
  /** The last folder that the session changed to, which beats the header's. */
  workingDirectory: string | undefined
  /** The last folder to which `workspace-write` was confined, in place of the header's. */
  workspaceRoot: string | undefined
  readonly access: Access = {}
  /** The events that last set each permission value. */
  presetAt: Place | undefined
  sandboxAt: Place | undefined
  /** The route of the last request, and a choice that no request has used yet. */
  lastRoute: Route | undefined
  pendingRoute: Route | undefined
  /** The event that set `pendingRoute`, or else `lastRoute`. */
  routeAt: Place | undefined
  /** The last `agent-preset/selected`, which beats the header. */
  agentPreset: Stored | undefined
  /** One came before the descriptor. A child without that runs on its parent's preset, whatever its log says. */
  choseOwnAgentPreset = false
  /** Every `provider/model` that the session has used or chosen. */
  readonly routesUsed = new Set<string>()
  /** The provider of the last `request/header`, as stored. */
  provider: unknown
  /** The log has a type that releases up to 0.1.1 do not know, so a later one wrote it. */
  hasRouteEvents = false
  /** The first route policy, which is the only one that the host reads. */
  policy: Stored | undefined
  /** Own events only: those after the inherited cut. */
  descriptors: Stored[] = []
  catalog: Stored[] = []
  deliveryMarkers = 0
  /** The latest of the archives that a split has moved the earlier turns to. */
  archiveBefore: Archive | undefined
  /** The seq at which the session's own events start. */
  cut = 0

  advance(event: LogEvent, place: Place, seedLength: number | undefined): void {
    const data = dataOf(event)
    const own = place.seq >= (seedLength ?? 0)
    switch (event.type) {
      case 'session/title':
        this.title = name(data.title) ?? this.title
        break
      case 'user/message':
        this.archiveBefore ??= archiveBefore(event)
        break
      case 'working-directory/change':
        this.workingDirectory = name(data.cwd)
        break
      case WORKSPACE_ROOT_CHANGE:
        this.workspaceRoot = name(data.cwd)
        this.workingDirectory = this.workspaceRoot
        break
      case 'permission/preset':
        this.access.preset = name(data.preset)
        this.presetAt = placeOf(place)
        break
      case 'sandbox/mode':
        this.access.sandbox = name(data.mode)
        this.sandboxAt = placeOf(place)
        break
      case 'approval/policy':
        this.access.approval = name(data.policy)
        break
      case 'model/selection':
        this.hasRouteEvents = true
        this.pendingRoute = this.use(routeOf(data))
        this.routeAt = placeOf(place)
        break
      case 'request/header':
        this.request(dict(data.header))
        if (!this.pendingRoute) this.routeAt = placeOf(place)
        break
      case 'agent-preset/selected':
        this.agentPreset = { place: placeOf(place), data }
        if (own && this.descriptors.length === 0) this.choseOwnAgentPreset = true
        break
      case 'subagent/model-selection-policy':
        this.hasRouteEvents = true
        this.policy ??= { place: placeOf(place), data }
        break
      case 'subagent/descriptor':
        if (own) this.descriptors.push({ place: placeOf(place), data })
        break
      case 'subagent/catalog':
        if (own) this.catalog.push({ place: placeOf(place), data })
        break
      case DELIVERY_MARKER:
        if (own) this.deliveryMarkers++
        break
      case 'session/end-seed':
        if (data.inherited !== true) break
        // All that came before belongs to the session that this one was copied from.
        this.cut = place.seq
        Object.assign(this, { descriptors: [], catalog: [], deliveryMarkers: 0, choseOwnAgentPreset: false })
    }
  }

  /** The route that a child's descriptor declares, which is what a cold resume reads. */
  get declaredRoute(): Route | undefined {
    const { agentProvider, agentModel, agentReasoningEffort } = dict(this.descriptors[0]?.data)
    return routeOf({ provider: agentProvider, model: agentModel, reasoningEffort: agentReasoningEffort })
  }

  /** The route of the next request, as far as the log decides it. */
  get route(): Route | undefined {
    return this.declaredRoute ?? this.pendingRoute ?? this.lastRoute
  }

  /** The well-formed routes of the recorded policy, without repeats; `undefined` if none is recorded. */
  get allowedRoutes(): Route[] | undefined {
    return this.policy && distinctRoutes(list(this.policy.data.allowedModels))
  }

  private request(header: Readonly<Dict>): void {
    const used = this.use(routeOf(header.config))
    this.provider = dict(header.config).provider
    if (!used) return
    if (sameRoute(used, this.pendingRoute) && used.reasoningEffort === this.pendingRoute?.reasoningEffort) {
      this.pendingRoute = undefined
    }
    // An effort that the adapter chose is not carried over to the next request.
    this.lastRoute = dict(header.adapterDefaults).reasoningEffort
      ? { provider: used.provider, model: used.model }
      : used
  }

  private use(route: Route | undefined): Route | undefined {
    if (route) this.routesUsed.add(routeName(route))
    return route
  }
}

export function distinctRoutes(values: readonly unknown[]): Route[] {
  const routes = values.flatMap((value) => routeOf(value) ?? []).map(({ provider, model }) => ({ provider, model }))
  return [...new Map(routes.map((route) => [JSON.stringify(route), route])).values()]
}
