import type { Context } from '../context/context.ts'
import { SurgeonError } from '../errors.ts'
import { isBefore } from '../home/host.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import { type Facts, type Route, routeName, routeOf } from '../log/replay/facts.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Vault } from '../surgery/vault.ts'
import { Workbench } from '../write/staged-log.ts'
import type { Part } from '../write/write.ts'
import { memberNamed } from './roster.ts'
import { type Authorisation, authorise, type Grant, refusalText } from './routes.ts'

export interface MemberChoice {
  /** The session is a lead, and the change is for its member of this name. */
  member?: string | undefined
  /** The same, for all its members. */
  members?: boolean | undefined
}

export function logOf(context: Context, id: string, role: string): SessionEntry {
  const entry = context.session(id)
  if (!entry) throw new SurgeonError('not-found', `The log of ${role} (${id}) is not in this home.`)
  return entry
}

/** The sessions that a command with `--member` or `--members` is for. */
async function chosen(
  context: Context,
  entry: SessionEntry,
  { member, members }: MemberChoice,
): Promise<SessionEntry[]> {
  if (member !== undefined && members) throw new SurgeonError('usage', 'Give --member or --members, not both.')
  if (member === undefined && !members) return [entry]
  const { team } = (await context.replay(entry)).replay
  if (member !== undefined) return [logOf(context, memberNamed(team, member).id, member)]
  const roster = [...team.members.values()].filter(({ id, phase }) => phase !== 'failed' || context.session(id))
  if (roster.length === 0)
    throw new SurgeonError(
      'not-found',
      `${entry.id} has no Team members. \`members\` lists its other children, which take their own id.`,
    )
  return roster.map(({ id, name }) => logOf(context, id, name))
}

export async function planEach(
  named: { context: Context; vault: Vault; entry: SessionEntry },
  choice: MemberChoice,
  plan: (bench: Workbench) => Promise<Part>,
): Promise<Part[]> {
  const parts: Part[] = []
  for (const entry of await chosen(named.context, named.entry, choice))
    parts.push(await Workbench.use({ ...named, entry }, plan))
  return parts
}

/** Whether the host knows the route events. Where only a guess says v0, the log has to show that it does. */
export function knowsRouteEvents({ host }: Context, { facts }: Replay): boolean {
  if (host.format > 0) return true
  return host.origin === 'guess' ? facts.hasRouteEvents : !isBefore(host, '0.1.2')
}

export function requireRouteEvents(context: Context, replay: Replay, type: string): void {
  if (knowsRouteEvents(context, replay)) return
  const { release } = context.host
  const which = release
    ? `Release ${release} does not know`
    : 'Releases up to 0.1.1, which may have written this home, do not know'
  throw new SurgeonError(
    'unsupported',
    `${which} the event ${type}, and would refuse the log. If your host is newer, name it with --host.`,
  )
}

/** A child with no list of its own takes its parent's when it resumes. `from` is the session that recorded the list. */
export async function grantOf(context: Context, entry: SessionEntry, facts: Facts): Promise<Grant & { from: string }> {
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
    route: effectiveRoute(context, entry.id, facts),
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
): Promise<Authorisation & { message?: string }> {
  const verdict = authorise(await grantOf(context, entry, facts), route, configured)
  const command = context.command([
    'routes',
    'set',
    context.nameOf(entry),
    ...[...verdict.routes, route].map(routeName),
  ])
  return verdict.allowed ? verdict : { ...verdict, message: refusalText(route, verdict, command) }
}

/** Every command that gives a child a route goes through here before it writes. */
export async function requireAuthorised(
  context: Context,
  parent: Parent,
  route: Route,
  configured?: Route,
): Promise<void> {
  const { message } = await judgeRoute(context, parent, route, configured)
  if (message) throw new SurgeonError('not-allowed', message)
}

/** The route of a session's next request. The conductor plugin's override beats the log. */
export function effectiveRoute({ home }: Context, id: string, facts: Facts): Route | undefined {
  return routeOf(home.stores.override(id)) ?? facts.route
}

/** Gives `to` the plugin's override for `from`, if there is one, on a new route if one is given. */
export function carryingOverride(
  { home: { stores } }: Context,
  from: string,
  to: string,
  route: Route | undefined,
): StoreEdit[] {
  const override = stores.override(from)
  return override
    ? stores.overriding(to, { ...override, ...(route && { provider: route.provider, model: route.model }) })
    : []
}
