import { failure } from '../../errors.ts'
import { hostHas } from '../../home/host.ts'
import { brief } from '../../json.ts'
import { NAMED_CATALOG } from '../../log/child-names.ts'
import { draft } from '../../log/drafts.ts'
import type { Access, Route } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import { append } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { editLog } from '../edit-log.ts'
import { effectiveRoute, knowsRouteEvents, requireAuthorised } from './family.ts'
import { freshLog } from './new-logs.ts'
import { diagnoseLead, planNewLog } from './new-member.ts'
import { checkOffered, type ForceChoice } from './offered-route.ts'
import { presetAccess } from './presets.ts'
import { checkRoom, TeamEvents } from './roster.ts'
import { briefRoute, describeRoute } from './route-words.ts'
import { parseRoute, withEffort } from './routes.ts'

export interface NewMemberChoice extends ForceChoice {
  description: string
  /** `provider/model`. Default: the lead's route. */
  model?: string | undefined
  effort?: string | undefined
  /** Default: the lead's sandbox mode. */
  preset?: string | undefined
  /** How the host starts the child. Default: `spawn`. */
  subagentProvider?: string | undefined
}

const memberAdded = phrase<{ name: string; route: Route | null; sandbox: string | null }>(
  'member/added',
  ({ name, route, sandbox }) => ({
    en: `${name} starts on ${describeRoute(route).en} with sandbox ${sandbox ?? 'as the host defaults'}, once the lead sends it a message.`,
    zh: `${name} 会在负责人给它发消息时启动。模型：${describeRoute(route).zh}；沙箱：${sandbox ?? '宿主的默认设置'}。`,
  }),
)

function subagentProvider({ context }: Workbench, { facts, team }: Replay, provider = 'spawn'): string {
  const known = new Set([
    ...context.home.config.subagentProviders,
    ...[...team.members.values()].map((member) => member.provider),
  ])
  if (known.has(provider)) return provider
  const routes = [...facts.routesUsed, ...(facts.allowedRoutes ?? []).map((route) => `${route.provider}/`)]
  const isModelProvider = provider.includes('/') || routes.some((route) => route.startsWith(`${provider}/`))
  const what = isModelProvider
    ? {
        en: 'is a model provider, which belongs in --model provider/model, not a subagent provider',
        zh: '是模型提供方，应写在 --model provider/model 中，它不是子智能体提供方',
      }
    : { en: 'is not a subagent provider of this home', zh: '不是此主目录的子智能体提供方' }
  throw failure('usage', {
    en: `"${provider}" ${what.en}. Subagent providers: ${[...known].join(', ')}.`,
    zh: `“${provider}”${what.zh}。子智能体提供方有：${[...known].join('、')}。`,
  })
}

async function routeFor(
  { context, entry }: Workbench,
  { facts }: Replay,
  { model, effort }: NewMemberChoice,
): Promise<Route | undefined> {
  const inherited = effectiveRoute(context, entry.id, facts)
  if (model === undefined) {
    if (!inherited && effort !== undefined)
      throw failure('usage', {
        en: 'The lead has no route yet, so --effort needs --model.',
        zh: '负责人还没有模型路由，因此 --effort 需要与 --model 同用。',
      })
    return inherited && withEffort(inherited, effort)
  }
  const route = parseRoute(model, context.home.config.subagentProviders, effort)
  await requireAuthorised(context, { entry, facts }, route)
  return route
}

export async function planMember(
  bench: Workbench,
  id: string,
  name: string,
  options: NewMemberChoice,
): Promise<Part[]> {
  const { context } = bench
  const { host, home } = context
  const lead = await diagnoseLead(bench, name)
  const { replay } = lead
  const hasRoster = !hostHas(host, 'named-children')
  if (hasRoster) checkRoom(replay.team, home.config.maxMembers)
  const selects = knowsRouteEvents(context, replay)
  if (!selects && options.effort !== undefined) {
    throw failure('unsupported', {
      en: 'Releases up to 0.1.1 cannot keep an effort for a child. If your host is newer, name it with --host.',
      zh: '0.1.1 及更早的版本无法为子智能体保存推理等级。如果你的宿主更新，请用 --host 指定。',
    })
  }
  const provider = subagentProvider(bench, replay, options.subagentProvider)
  const chosen = await routeFor(bench, replay, options)
  const route = chosen && !selects ? { provider: chosen.provider, model: chosen.model } : chosen
  const typed = { route: options.model !== undefined, effort: options.effort !== undefined }
  const warnings = route ? await checkOffered(context, route, typed, options) : []
  const access: Access =
    options.preset === undefined ? replay.facts.access : presetAccess(home.config.catalog, host, options.preset, true)
  const label = options.description
  const createdAt = Date.now()
  const descriptorVersion = selects ? 3 : 2
  const { header, drafts } = freshLog(replay, {
    id,
    createdAt,
    provider,
    label,
    route,
    access,
    descriptorVersion,
    selects,
    recordsPolicy: !hostHas(host, 'routes-from-settings'),
  })
  const member = await planNewLog(bench, await bench.create(header, drafts), header, 'add-member')
  const sandbox = access.sandbox === undefined ? null : brief(access.sandbox)
  member.outcome?.notes.push(memberAdded({ name, route: briefRoute(route), sandbox }), ...warnings)
  const entry = { version: NAMED_CATALOG, childId: id, childCreatedAt: createdAt, mode: 'continuable', label, name }
  const joining = hasRoster
    ? new TeamEvents(replay).join({ id, name, description: label, provider, context: 'fresh' }, createdAt, label)
    : [draft('subagent/catalog', entry, { time: createdAt })]
  return [member, await editLog(bench, lead, 'add-member', [append(...joining)])]
}
