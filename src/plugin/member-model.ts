import { failure, type Grant, type Route } from '../index.ts'
import type { Override, Overrides } from './overrides.ts'
import { requireAuthorised, requireServed, routeIn } from './routes.ts'
import type { Caller, Surgeon } from './surgeon.ts'
import { membersNamed, teamLedBy } from './team.ts'

export interface ModelChoice {
  provider?: string | undefined
  model?: string | undefined
  effort?: string | undefined
}

export interface ModelsSet {
  /** `null` where the override was cleared. */
  members: { id: string; name: string; model: Route | null }[]
}

async function overrideFor(
  surgeon: Surgeon,
  grant: Grant,
  { provider, model, effort }: ModelChoice,
): Promise<Override> {
  const follows = provider === 'auto' || model === 'auto' || (provider ?? model) === undefined
  const named = follows ? grant.route : routeIn({ provider: provider ?? grant.route?.provider, model })
  if (!named) throw failure('usage', { en: 'Give a provider and a model.', zh: '请指定提供方和模型。' })
  const route = { ...named, ...(effort !== undefined && { reasoningEffort: effort }) }
  await requireServed(surgeon, route)
  const { because } = requireAuthorised(grant, route, follows ? grant.route : undefined)
  return because === 'listed' ? route : { ...route, followed: true }
}

export async function setMemberModel(
  surgeon: Surgeon,
  overrides: Overrides,
  caller: Caller,
  { member, clear, ...choice }: ModelChoice & { member?: string | undefined; clear?: boolean | undefined },
): Promise<ModelsSet> {
  const team = teamLedBy(surgeon, caller)
  const chosen = membersNamed(team, member)
  if (clear && (choice.provider ?? choice.model ?? choice.effort) !== undefined)
    throw failure('usage', { en: 'Give a route or clear, not both.', zh: '不能同时指定模型路由和 clear。' })
  const override = clear ? undefined : await overrideFor(surgeon, overrides.grantOf(team.lead), choice)
  for (const { id } of chosen) override ? overrides.set(id, override) : overrides.clear(id)
  return { members: chosen.map(({ id, name }) => ({ id, name, model: routeIn(override) ?? null })) }
}

export interface NewMember extends ModelChoice {
  name: string
  description: string
  prompt: string
  subagentProvider?: string | undefined
}

/**
 * The host's spawn takes no model. But it writes the member's id on the roster before the member exists, so the
 * override is stored then, and no placeholder task is needed. If it cannot be stored, nothing is delivered.
 */
export async function addMember(
  surgeon: Surgeon,
  overrides: Overrides,
  caller: Caller,
  { name, description, prompt, subagentProvider: provider = 'spawn', ...choice }: NewMember,
): Promise<{ member: ModelsSet['members'][number] }> {
  const { teams, lead } = teamLedBy(surgeon, caller)
  const providers = surgeon.need('subagents').list?.() ?? []
  if (!providers.includes(provider)) {
    throw failure('usage', {
      en: `"${provider}" is not a subagent provider. There are: ${providers.join(', ')}. A model provider goes in provider.`,
      zh: `“${provider}”不是子智能体提供方。现有：${providers.join('、')}。模型提供方请填在 provider 中。`,
    })
  }
  const override = await overrideFor(surgeon, overrides.grantOf(lead), choice)
  const failed = new AbortController()
  let id: string | undefined
  const stop = surgeon.ctx.on('session/event', (session, { type, data }) => {
    const joining = data.member as { id: string; name: string; phase: string }
    if (session.id !== lead.id || type !== 'team/member' || joining.name !== name || joining.phase !== 'provisioning')
      return
    try {
      overrides.set(joining.id, override)
      id = joining.id
    } catch (error) {
      failed.abort(error)
    }
  })
  try {
    const signal = AbortSignal.any([caller.signal, failed.signal])
    const context = provider === 'fork' ? 'fork' : 'fresh'
    const { member } = await teams.spawnTeammate(lead, {
      name,
      description,
      prompt: [{ type: 'text', text: prompt }],
      context,
      provider,
      signal,
    })
    return { member: { id: member.id, name, model: routeIn(override) ?? null } }
  } catch (error) {
    if (id !== undefined) overrides.clear(id)
    throw error
  } finally {
    stop()
  }
}
