import { randomUUID } from 'node:crypto'
import { SurgeonError } from '../errors.ts'
import { isBefore } from '../home/host.ts'
import type { Access, Route } from '../log/replay/facts.ts'
import type { Replay } from '../log/replay/index.ts'
import { append } from '../plan/edits.ts'
import { editLog } from '../repair/edit-log.ts'
import { Workbench } from '../write/staged-log.ts'
import { type Part, type WriteOptions, write } from '../write/write.ts'
import { effectiveRoute, knowsRouteEvents, requireAuthorised } from './family.ts'
import { freshLog } from './new-logs.ts'
import { diagnoseLead, type MemberWriteReport, publishing } from './new-member.ts'
import { presetAccess } from './presets.ts'
import { checkRoom, MAX_DESCRIPTION, TeamEvents } from './roster.ts'
import { parseRoute, withEffort } from './routes.ts'
import { describeRoute } from './set-model.ts'

export interface AddMemberOptions extends WriteOptions {
  description: string
  /** `provider/model`. Default: the lead's route. */
  model?: string | undefined
  effort?: string | undefined
  /** Default: the lead's sandbox mode. */
  preset?: string | undefined
  /** How the host starts the child. Default: `spawn`. */
  subagentProvider?: string | undefined
}

function subagentProvider({ context }: Workbench, { facts, team }: Replay, provider = 'spawn'): string {
  const known = new Set([
    ...context.home.config.subagentProviders,
    ...[...team.members.values()].map((member) => member.provider),
  ])
  if (known.has(provider)) return provider
  const routes = [...facts.routesUsed, ...(facts.allowedRoutes ?? []).map((route) => `${route.provider}/`)]
  const isModelProvider = provider.includes('/') || routes.some((route) => route.startsWith(`${provider}/`))
  const what = isModelProvider
    ? 'is a model provider, which belongs in --model provider/model, not a subagent provider'
    : 'is not a subagent provider of this home'
  throw new SurgeonError('usage', `"${provider}" ${what}. Subagent providers: ${[...known].join(', ')}.`)
}

async function routeFor(
  { context, entry }: Workbench,
  { facts }: Replay,
  { model, effort }: AddMemberOptions,
): Promise<Route | undefined> {
  const inherited = effectiveRoute(context, entry.id, facts)
  if (model === undefined) {
    if (!inherited && effort !== undefined)
      throw new SurgeonError('usage', 'The lead has no route yet, so --effort needs --model.')
    return inherited && withEffort(inherited, effort)
  }
  const route = parseRoute(model, context.home.config.subagentProviders, effort)
  await requireAuthorised(context, { entry, facts }, route)
  return route
}

async function planMember(bench: Workbench, id: string, name: string, options: AddMemberOptions): Promise<Part[]> {
  const { context } = bench
  const { host, home } = context
  const lead = await diagnoseLead(bench, name)
  const { replay } = lead
  checkRoom(replay.team, home.config.maxMembers)
  const selects = knowsRouteEvents(context, replay)
  if (!selects && options.effort !== undefined) {
    throw new SurgeonError(
      'unsupported',
      'Releases up to 0.1.1 cannot keep an effort for a child. If your host is newer, name it with --host.',
    )
  }
  const provider = subagentProvider(bench, replay, options.subagentProvider)
  const chosen = await routeFor(bench, replay, options)
  const route = chosen && !selects ? { provider: chosen.provider, model: chosen.model } : chosen
  const access: Access =
    options.preset === undefined ? replay.facts.access : presetAccess(home.config.catalog, host, options.preset, true)
  const label = options.description
  const createdAt = Date.now()
  const descriptorVersion = selects && !isBefore(host, '0.1.2') ? 3 : 2
  const { header, drafts } = freshLog(replay, {
    id,
    createdAt,
    provider,
    label,
    route,
    access,
    descriptorVersion,
    selects,
  })
  const member = await publishing(bench, await bench.create(header, drafts), header, 'add-member')
  member.outcome?.notes.push(
    `${name} starts on ${describeRoute(route)} with sandbox ${access.sandbox ?? 'as the host defaults'}, once the lead sends it a message.`,
  )
  const joining = new TeamEvents(replay).joining(
    { id, name, description: label, provider, context: 'fresh' },
    createdAt,
    label,
  )
  return [member, await editLog(bench, lead, 'add-member', [append(...joining)])]
}

/** Creates a member whose first turn runs on the chosen model. */
export async function addMember(lead: string, name: string, options: AddMemberOptions): Promise<MemberWriteReport> {
  const description = options.description.trim()
  if (description === '' || description.length > MAX_DESCRIPTION) {
    throw new SurgeonError('usage', `The description must have 1 to ${MAX_DESCRIPTION} characters.`)
  }
  const id = randomUUID()
  return write(
    { command: 'add-member', sessions: [lead], args: [name] },
    options,
    async ({ context, entry }, vault) => ({
      parts: await Workbench.use({ context, vault, entry }, (bench) =>
        planMember(bench, id, name, { ...options, description }),
      ),
      extra: { member: { id, name } },
    }),
  )
}
