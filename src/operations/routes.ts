import type { Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { grantOf, judgeRoute } from '../edits/members/family.ts'
import { compareWithSetting, parseRoutes, planPolicies, type SettingComparison } from '../edits/members/policy.ts'
import type { Authorisation } from '../edits/members/routes.ts'
import { hostHas } from '../home/host.ts'
import { routesInSettings } from '../home/route-setting.ts'
import { distinctRoutes, type Route } from '../log/replay/facts.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface RoutesReport {
  schemaVersion: 1
  id: string
  /** `recorded` at `seq` in this log, `inherited` from the session that it was forked from, `none`, or the host's `settings`. */
  source: 'recorded' | 'inherited' | 'none' | 'settings'
  /** With `settings`: the files that have the setting, whether it is on, and the list in the log that the host ignores. */
  settings?: { files: string[]; enabled: boolean; ignored: Route[] }
  seq?: number
  /** For a child with no list of its own: the ancestor whose list it takes. */
  from?: string
  /** The routes that the session may give its children. With no list, that is its own route. */
  routes: Route[]
  /** Today's setting, which only new sessions start from. `null` for a stray log. With `settings`, only an error. */
  setting: SettingComparison | null
}

export interface RouteCheckReport {
  schemaVersion: 1
  id: string
  allowed: boolean
  routes: (Route & Pick<Authorisation, 'allowed' | 'because'> & { message?: string })[]
}

export async function showRoutes(session: string, options: Options = {}): Promise<RoutesReport> {
  const { context, entry } = await findOne(session, options)
  const { facts } = (await context.replay(entry)).replay
  const seq = facts.policy?.place.seq
  const { allowedRoutes, route, from, unreadable } = await grantOf(context, entry, facts)
  const routes = allowedRoutes ?? distinctRoutes([route])
  if (hostHas(context.host, 'routes-from-settings')) {
    const { files } = await routesInSettings(context.home)
    const settings = { files, enabled: Boolean(allowedRoutes?.length), ignored: facts.allowedRoutes ?? [] }
    const setting = unreadable ? { error: context.say(unreadable) } : null
    return { schemaVersion: 1, id: entry.id, source: 'settings', settings, routes, setting }
  }
  const source = !allowedRoutes ? 'none' : seq === undefined || seq < facts.cut ? 'inherited' : 'recorded'
  return {
    schemaVersion: 1,
    id: entry.id,
    source,
    ...(seq !== undefined && { seq }),
    ...(allowedRoutes && from && from !== entry.id && { from }),
    routes,
    setting: await compareWithSetting(context, allowedRoutes ?? []),
  }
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
    const { routes: _listed, refusal, ...verdict } = await judgeRoute(context, { entry, facts }, route)
    routes.push({ ...route, ...verdict, ...(refusal && { message: context.tell(refusal) }) })
  }
  return { schemaVersion: 1, id: entry.id, allowed: routes.every(({ allowed }) => allowed), routes }
}

/** The user's explicit decision: records or rewrites the list, in the session and in all its descendants. */
export function setRoutes(session: string, texts: readonly string[], options: WriteOptions = {}): Promise<WriteReport> {
  return write(
    { command: 'routes set', sessions: [session], args: texts },
    options,
    async ({ context, entry }, vault) => ({
      parts: await planPolicies(context, vault, entry, parseRoutes(context, texts)),
    }),
  )
}
