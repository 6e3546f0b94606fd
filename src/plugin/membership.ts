import type { Agent, Message, Teammate } from './host.ts'
import type { Override, Overrides } from './overrides.ts'
import type { Method } from './services.ts'

export interface Recruit {
  name: string
  description: string
  prompt: Message['content']
  subagentProvider: string
  route: Override
}

/** How a host keeps members: on a roster up to 0.2.1, and as named children from 0.2.2 on. */
export interface Membership {
  needs: Record<'read' | 'add' | 'wake', readonly Method[]>
  isLead(agent: Agent): boolean
  /** Everyone in the agent's Team, the lead first. */
  list(agent: Agent, signal: AbortSignal): Promise<Teammate[]>
  /** The new member has its route from its first request on. */
  add(lead: Agent, recruit: Recruit, overrides: Overrides, signal: AbortSignal): Promise<Pick<Teammate, 'id' | 'name'>>
  wake(lead: Agent, member: Teammate, content: Message['content'], signal: AbortSignal): Promise<unknown>
}
