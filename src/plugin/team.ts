import { failure } from '../index.ts'
import type { Agent, Teammate } from './host.ts'
import type { Membership } from './membership.ts'
import { namedChildren } from './named-children.ts'
import { roster } from './roster.ts'
import { type Caller, refusal, type Surgeon } from './surgeon.ts'

export interface Team {
  lead: Agent
  everyone: Teammate[]
}

export function membershipOf(surgeon: Surgeon): Membership {
  const { host } = surgeon
  if (host.find('agentTeams.tryMembership')) return roster(surgeon)
  return host.find('subagents.rootOf') || surgeon.hostHas('named-children') ? namedChildren(surgeon) : roster(surgeon)
}

export function requireLead(surgeon: Surgeon, { agent }: Caller): Agent {
  if (membershipOf(surgeon).isLead(agent)) return agent
  throw refusal({ en: 'Only the lead of a Team can change its members.', zh: '只有团队的负责人才能更改成员。' })
}

export async function teamLedBy(surgeon: Surgeon, caller: Caller): Promise<Team> {
  const lead = requireLead(surgeon, caller)
  return { lead, everyone: await membershipOf(surgeon).list(lead, caller.signal) }
}

/** With no name, all that can run. */
export function membersNamed({ everyone }: Team, name: string | undefined): Teammate[] {
  const active = everyone.filter(({ status }) => status === 'running' || status === 'inactive')
  const chosen = active.filter((member) =>
    name === undefined ? member.role === 'teammate' : [member.name, member.id].includes(name),
  )
  if (chosen.length > 0) return chosen
  const names = active.map((member) => member.name)
  throw failure(
    'not-found',
    name === undefined
      ? { en: 'This Team has no members.', zh: '该团队没有成员。' }
      : {
          en: `This Team has no active member "${name}". It has: ${names.join(', ')}.`,
          zh: `该团队没有名为“${name}”的可用成员。现有：${names.join('、')}。`,
        },
  )
}

/** The lead is on the roster too, but its name and its access are not for these tools. */
export function teammatesNamed(team: Team, name: string | undefined): Teammate[] {
  const chosen = membersNamed(team, name)
  if (chosen.every(({ role }) => role === 'teammate')) return chosen
  throw refusal({ en: 'Name a member, not the lead.', zh: '请指定成员，而不是负责人。' })
}
