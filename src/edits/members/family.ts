import type { Context } from '../../context/context.ts'
import { refuseIfTakenOver } from '../../context/taken-over.ts'
import { failure } from '../../errors.ts'
import { hostHas } from '../../home/host.ts'
import { routesInSettings } from '../../home/route-setting.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import type { StoreEdit } from '../../home/store-edits.ts'
import { type Facts, type Route, routeName, routeOf } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import { type Phrase, wordingOf } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { notAuthorised, notInSettings, settingUnreadable } from './route-words.ts'
import { type Authorisation, authorise, type Grant } from './routes.ts'

export function logOf(context: Context, id: string, role: Text): SessionEntry {
  refuseIfTakenOver(context.home.root, id)
  const entry = context.session(id)
  if (!entry)
    throw failure('not-found', {
      en: `The log of ${role.en} (${id}) is not in this home.`,
      zh: `此主目录中没有这份日志：${role.zh}（${id}）。`,
    })
  return entry
}

/** Whether the host knows the route events. Where only a guess says v0, the log has to show that it does. */
export function knowsRouteEvents({ host }: Context, { facts }: Replay): boolean {
  if (host.format > 0) return true
  return host.origin === 'guess' ? facts.hasRouteEvents : hostHas(host, 'route-events')
}

export function requireRouteEvents(context: Context, replay: Replay, type: string): void {
  if (knowsRouteEvents(context, replay)) return
  const { release } = context.host
  const which = release
    ? { en: `Release ${release} does not know`, zh: `${release} 版不认识` }
    : {
        en: 'Releases up to 0.1.1, which may have written this home, do not know',
        zh: '此主目录可能由 0.1.1 或更早的版本写入，它们不认识',
      }
  throw failure('unsupported', {
    en: `${which.en} the event ${type}, and would refuse the log. If your host is newer, name it with --host.`,
    zh: `${which.zh}事件 ${type}，会拒绝该日志。如果你的宿主更新，请用 --host 指定。`,
  })
}

export interface FoundGrant extends Grant {
  /** The session that recorded the list. There is none where the host reads it from its settings. */
  from?: string
  /** Why those settings may allow more than we could read. */
  unreadable?: Text | undefined
}

/** The list that this host goes by. A child with no list of its own takes its parent's when it resumes. */
export async function grantOf(context: Context, entry: SessionEntry, facts: Facts): Promise<FoundGrant> {
  const route = effectiveRoute(context, entry.id, facts)
  if (hostHas(context.host, 'routes-from-settings')) {
    const { allowedRoutes, unreadable } = await routesInSettings(context.home)
    return { allowedRoutes, route, unreadable }
  }
  const seen = new Set([entry])
  let holder = { entry, facts }
  while (!holder.facts.policy) {
    const header = context.headerOf(holder.entry)
    const parent = header?.isChild ? context.session(header.parentId ?? '') : undefined
    if (!parent || seen.has(parent)) break
    seen.add(parent)
    holder = { entry: parent, facts: (await context.replay(parent)).replay.facts }
  }
  return {
    allowedRoutes: holder.facts.allowedRoutes,
    route,
    from: holder.entry.id,
  }
}

export interface Parent {
  entry: SessionEntry
  facts: Facts
}

/** The verdict on a route for one of this parent's children, with the words of a refusal. */
export async function judgeRoute(
  context: Context,
  { entry, facts }: Parent,
  route: Route,
  configured?: Route,
): Promise<Authorisation & { refusal?: Phrase }> {
  const grant = await grantOf(context, entry, facts)
  const verdict = authorise(grant, route, configured)
  if (verdict.allowed) return verdict
  const asked = routeName(route)
  if (grant.unreadable) return { ...verdict, refusal: settingUnreadable({ route: asked, cause: grant.unreadable }) }
  const allowed = verdict.routes.map(routeName)
  const hasList = verdict.because !== 'no-policy'
  const [refuse, words] = hostHas(context.host, 'routes-from-settings')
    ? [notInSettings, ['settings', hasList ? 'allow' : 'enable']]
    : [notAuthorised, ['set', context.nameOf(entry), ...allowed]]
  const command = context.command(['routes', ...words, asked])
  return { ...verdict, refusal: refuse({ route: asked, allowed, hasList, command }) }
}

/** Every command that gives a child a route goes through here before it writes. */
export async function requireAuthorised(
  context: Context,
  parent: Parent,
  route: Route,
  configured?: Route,
): Promise<void> {
  const { refusal } = await judgeRoute(context, parent, route, configured)
  if (refusal) throw failure('not-allowed', wordingOf(refusal))
}

/** The route of a session's next request. A plugin's override beats the log. */
export function effectiveRoute({ home }: Context, id: string, facts: Facts): Route | undefined {
  return routeOf(home.stores.override(id)) ?? facts.route
}

/** Gives `to` the conductor plugin's override for `from`, if there is one, on a new route if one is given. */
export function overrideEdits(
  { home: { stores } }: Context,
  from: string,
  to: string,
  route: Route | undefined,
): StoreEdit[] {
  const override = stores.conductorOverride(from)
  const rerouted = route && { provider: route.provider, model: route.model }
  return override ? stores.settingConductorOverride(to, { ...override, ...rerouted }) : []
}
