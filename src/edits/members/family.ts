import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { isBefore } from '../../home/host.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import type { StoreEdit } from '../../home/store-edits.ts'
import { type Facts, type Route, routeName, routeOf } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import { type Phrase, wordingOf } from '../../text/phrase.ts'
import { type Text, verbatim } from '../../text/text.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { memberNamed } from './roster.ts'
import { notAuthorised } from './route-words.ts'
import { type Authorisation, authorise, type Grant } from './routes.ts'

export interface MemberChoice {
  /** The session is a lead, and the change is for its member of this name. */
  member?: string | undefined
  /** The same, for all its members. */
  members?: boolean | undefined
}

export function logOf(context: Context, id: string, role: Text): SessionEntry {
  const entry = context.session(id)
  if (!entry)
    throw failure('not-found', {
      en: `The log of ${role.en} (${id}) is not in this home.`,
      zh: `此主目录中没有这份日志：${role.zh}（${id}）。`,
    })
  return entry
}

/** The sessions that a command with `--member` or `--members` is for. */
async function chosen(
  context: Context,
  entry: SessionEntry,
  { member, members }: MemberChoice,
): Promise<SessionEntry[]> {
  if (member !== undefined && members)
    throw failure('usage', { en: 'Give --member or --members, not both.', zh: '--member 和 --members 只能指定一个。' })
  if (member === undefined && !members) return [entry]
  const { team } = (await context.replay(entry)).replay
  if (member !== undefined) return [logOf(context, memberNamed(team, member).id, verbatim(member))]
  const roster = [...team.members.values()].filter(({ id, phase }) => phase !== 'failed' || context.session(id))
  if (roster.length === 0)
    throw failure('not-found', {
      en: `${entry.id} has no Team members. \`members\` lists its other children, which take their own id.`,
      zh: `${entry.id} 没有团队成员。\`members\` 会列出它的其他子智能体，请直接使用它们各自的 id。`,
    })
  return roster.map(({ id, name }) => logOf(context, id, verbatim(name)))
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
): Promise<Authorisation & { refusal?: Phrase }> {
  const verdict = authorise(await grantOf(context, entry, facts), route, configured)
  const command = context.command([
    'routes',
    'set',
    context.nameOf(entry),
    ...[...verdict.routes, route].map(routeName),
  ])
  if (verdict.allowed) return verdict
  const allowed = verdict.routes.map(routeName)
  const hasList = verdict.because !== 'no-policy'
  return { ...verdict, refusal: notAuthorised({ route: routeName(route), allowed, hasList, command }) }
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
export function carryingOverride(
  { home: { stores } }: Context,
  from: string,
  to: string,
  route: Route | undefined,
): StoreEdit[] {
  const override = stores.conductorOverride(from)
  return override
    ? stores.settingConductorOverride(to, {
        ...override,
        ...(route && { provider: route.provider, model: route.model }),
      })
    : []
}
