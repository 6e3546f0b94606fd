import { failure } from '../index.ts'
import type { Agent, Teammate, Teams } from './host.ts'
import { type Caller, refusal, type Surgeon } from './surgeon.ts'

export interface Team {
  teams: Teams
  lead: Agent
}

/** From release 0.2.2 on, the Teams service keeps only tasks. Without a roster the features for members stay off. */
export function hasRoster(surgeon: Surgeon): boolean {
  return typeof surgeon.need('agentTeams').tryMembership === 'function'
}

export function teamLedBy(surgeon: Surgeon, { agent }: Caller): Team {
  const teams = surgeon.need('agentTeams')
  if (teams.tryMembership(agent)?.role === 'lead') return { teams, lead: agent }
  throw refusal({ en: 'Only the lead of a Team can change its members.', zh: '只有团队的负责人才能更改成员。' })
}

/** With no name, all that can run. */
export function membersNamed({ teams, lead }: Team, name: string | undefined): Teammate[] {
  const roster = teams.listMembers(lead).filter(({ status }) => status === 'running' || status === 'inactive')
  const chosen = roster.filter((member) =>
    name === undefined ? member.role === 'teammate' : [member.name, member.id].includes(name),
  )
  if (chosen.length > 0) return chosen
  const names = roster.map((member) => member.name)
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
