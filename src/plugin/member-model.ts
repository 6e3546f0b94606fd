import { authorise, failure, type Grant, type Route } from '../index.ts'
import type { Agent } from './host.ts'
import { OVERRIDE_NEEDS, type Override, type Overrides } from './overrides.ts'
import { requireAuthorised, requireServed, routeIn } from './routes.ts'
import type { Method } from './services.ts'
import { type Caller, refusal, type Surgeon } from './surgeon.ts'
import { membershipOf, membersNamed, requireLead, teamLedBy } from './team.ts'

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
  isPerson = false,
): Promise<Override> {
  const follows = provider === 'auto' || model === 'auto' || (provider ?? model) === undefined
  const named = follows ? grant.route : routeIn({ provider: provider ?? grant.route?.provider, model })
  if (!named) throw failure('usage', { en: 'Give a provider and a model.', zh: '请指定提供方和模型。' })
  const route = { ...named, ...(effort !== undefined && { reasoningEffort: effort }) }
  await requireServed(surgeon, route)
  // The lead's list stays as it is, so the model cannot give this route to anyone else.
  if (isPerson && !follows && authorise(grant, route).because !== 'listed') return { ...route, typed: true }
  const { because } = requireAuthorised(grant, route, follows ? grant.route : undefined)
  return because === 'listed' ? route : { ...route, followed: true }
}

export function needsToSetModel(surgeon: Surgeon): Method[] {
  return [...membershipOf(surgeon).needs.read, ...OVERRIDE_NEEDS, 'llm.resolveCallConfig']
}

/** Refuses what would have no effect on a host that keeps the choice itself. All its agents are alike. */
function requireSelectable({ model }: Agent, clear: boolean | undefined): void {
  if (!model?.select)
    throw failure('unsupported', {
      en: 'This needs what this host does not offer: agent.model.select.',
      zh: '此功能需要当前宿主没有提供的接口：agent.model.select。',
    })
  if (clear)
    throw refusal({
      en: "This host keeps a member's model in its log, so there is no override to clear. Name the model to go back to.",
      zh: '此宿主把成员的模型记录在它的日志中，因此没有可清除的覆盖设置。请指定要换回的模型。',
    })
}

export async function setMemberModel(
  surgeon: Surgeon,
  overrides: Overrides,
  caller: Caller,
  { member, clear, ...choice }: ModelChoice & { member?: string | undefined; clear?: boolean | undefined },
): Promise<ModelsSet> {
  const team = await teamLedBy(surgeon, caller)
  const chosen = membersNamed(team, member)
  if (clear && (choice.provider ?? choice.model ?? choice.effort) !== undefined)
    throw failure('usage', { en: 'Give a route or clear, not both.', zh: '不能同时指定模型路由和 clear。' })
  if (overrides.isKeptByHost(team.lead)) requireSelectable(team.lead, clear)
  const override = clear ? undefined : await overrideFor(surgeon, overrides.grantOf(team.lead), choice, caller.isPerson)
  for (const { id } of chosen) override ? overrides.choose(id, override) : overrides.withdraw(id)
  return { members: chosen.map(({ id, name }) => ({ id, name, model: routeIn(override) ?? null })) }
}

export interface NewMember extends ModelChoice {
  name: string
  description: string
  prompt: string
  subagentProvider?: string | undefined
}

export function needsToAdd(surgeon: Surgeon): Method[] {
  return [...membershipOf(surgeon).needs.add, ...OVERRIDE_NEEDS, 'llm.resolveCallConfig', 'subagents.getProvider']
}

export async function addMember(
  surgeon: Surgeon,
  overrides: Overrides,
  caller: Caller,
  { name, description, prompt, subagentProvider = 'spawn', ...choice }: NewMember,
): Promise<{ member: ModelsSet['members'][number] }> {
  const lead = requireLead(surgeon, caller)
  if (!surgeon.host.call('subagents.getProvider', subagentProvider)) {
    const known = surgeon.host.find('subagents.list')?.()
    throw failure('usage', {
      en: `"${subagentProvider}" is not a subagent provider.${known ? ` There are: ${known.join(', ')}.` : ''} A model provider goes in provider.`,
      zh: `“${subagentProvider}”不是子智能体提供方。${known ? `现有：${known.join('、')}。` : ''}模型提供方请填在 provider 中。`,
    })
  }
  const route = await overrideFor(surgeon, overrides.grantOf(lead), choice)
  const recruit = { name, description, prompt: [{ type: 'text' as const, text: prompt }], subagentProvider, route }
  const member = await membershipOf(surgeon).add(lead, recruit, overrides, caller.signal)
  return { member: { ...member, model: routeIn(route) ?? null } }
}
