import type { Context, Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { SurgeonError } from '../errors.ts'
import { readRouteSetting } from '../home/route-setting.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { distinctRoutes, type Route, routeName, sameRoute } from '../log/replay/facts.ts'
import { diagnoseSound, editLog } from '../repair/edit-log.ts'
import { Workbench } from '../write/staged-log.ts'
import { type Part, type WriteOptions, type WriteReport, write } from '../write/write.ts'
import { grantOf, judgeRoute, requireRouteEvents } from './family.ts'
import { type Authorisation, POLICY, parseRoute, settingPolicy } from './routes.ts'

export interface RoutesReport {
  schemaVersion: 1
  id: string
  /** `recorded` at `seq` in this log, `inherited` from the session that it was forked from, or `none`. */
  source: 'recorded' | 'inherited' | 'none'
  seq?: number
  /** For a child with no list of its own: the ancestor whose list it takes. */
  from?: string
  /** The routes that the session may give its children. With no list, that is its own route. */
  routes: Route[]
  /** Today's setting, which only new sessions start from. `null` for a stray log. */
  setting: { file: string; enabled: boolean; onlyInSetting: Route[]; onlyInSession: Route[] } | { error: string } | null
}

export interface RouteCheckReport {
  schemaVersion: 1
  id: string
  allowed: boolean
  routes: (Route & Pick<Authorisation, 'allowed' | 'because'> & { message?: string })[]
}

async function comparedWithSetting(
  { home, host }: Context,
  routes: readonly Route[],
): Promise<RoutesReport['setting']> {
  const without = (all: readonly Route[], others: readonly Route[]): Route[] =>
    all.filter((route) => !others.some((other) => sameRoute(route, other)))
  if (home.dir === undefined) return null
  try {
    const { file, enabled, allowedModels, invalid } = await readRouteSetting(home.dir, host)
    if (invalid) return { error: `The setting in ${file.path} is invalid: ${invalid}` }
    return {
      file: file.path,
      enabled,
      onlyInSetting: without(allowedModels, routes),
      onlyInSession: without(routes, allowedModels),
    }
  } catch (error) {
    if (error instanceof SurgeonError) return { error: error.message }
    throw error
  }
}

export async function showRoutes(session: string, options: Options = {}): Promise<RoutesReport> {
  const { context, entry } = await findOne(session, options)
  const { facts } = (await context.replay(entry)).replay
  const seq = facts.policy?.place.seq
  const { allowedRoutes, route, from } = await grantOf(context, entry, facts)
  const source = !allowedRoutes ? 'none' : seq === undefined || seq < facts.cut ? 'inherited' : 'recorded'
  const routes = allowedRoutes ?? distinctRoutes([route])
  return {
    schemaVersion: 1,
    id: entry.id,
    source,
    ...(seq !== undefined && { seq }),
    ...(allowedRoutes && from !== entry.id && { from }),
    routes,
    setting: await comparedWithSetting(context, allowedRoutes ?? []),
  }
}

function parseRoutes({ home }: Context, texts: readonly string[]): Route[] {
  if (texts.length === 0) throw new SurgeonError('usage', 'Give at least one route, as provider/model.')
  return distinctRoutes(texts.map((text) => parseRoute(text, home.config.subagentProviders)))
}

export async function checkRoutes(
  session: string,
  texts: readonly string[],
  options: Options = {},
): Promise<RouteCheckReport> {
  const { context, entry } = await findOne(session, options)
  const { facts } = (await context.replay(entry)).replay
  const routes: RouteCheckReport['routes'] = []
  for (const route of parseRoutes(context, texts)) {
    const { routes: _listed, ...verdict } = await judgeRoute(context, { entry, facts }, route)
    routes.push({ ...route, ...verdict })
  }
  return { schemaVersion: 1, id: entry.id, allowed: routes.every(({ allowed }) => allowed), routes }
}

async function planPolicy(bench: Workbench, routes: readonly Route[], isRoot: boolean): Promise<Part | undefined> {
  const before = await diagnoseSound(bench)
  const { facts } = before.replay
  // A one-shot child never delegates again.
  if (!isRoot && !facts.policy && facts.descriptors[0]?.data.mode !== 'continuable') return undefined
  if (isRoot) requireRouteEvents(bench.context, before.replay, POLICY)
  const edits = settingPolicy(facts, routes)
  const was = facts.allowedRoutes?.map(routeName).join(', ') ?? 'no list'
  const notes = [
    edits.length > 0
      ? `Its children may now use ${routes.map(routeName).join(', ')} (before: ${was}).`
      : 'It has this list already.',
  ]
  const { declaredRoute } = facts
  if (!isRoot && declaredRoute && !routes.some((route) => sameRoute(route, declaredRoute)))
    notes.push(`It keeps running on ${routeName(declaredRoute)}.`)
  return editLog(bench, before, 'routes set', edits, notes)
}

/** The user's explicit decision: records or rewrites the list, in the session and in all its descendants. */
export function setRoutes(session: string, texts: readonly string[], options: WriteOptions = {}): Promise<WriteReport> {
  return write(
    { command: 'routes set', sessions: [session], args: texts },
    options,
    async ({ context, entry }, vault) => {
      const routes = parseRoutes(context, texts)
      const family = new Set<SessionEntry>([entry])
      const parts: Part[] = []
      for (const member of family) {
        for (const child of context.childrenOf(member.id)) family.add(child)
        const part = await Workbench.use({ context, vault, entry: member }, (bench) =>
          planPolicy(bench, routes, member === entry),
        )
        if (part) parts.push(part)
      }
      return { parts }
    },
  )
}
