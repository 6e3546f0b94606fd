import type { Teammate } from './host.ts'
import type { Membership } from './membership.ts'
import { routeIn } from './routes.ts'
import { refusal, type Surgeon } from './surgeon.ts'

/** From release 0.2.2 on, a member is a child of the top-level session that can take another message. */
export function namedChildren(surgeon: Surgeon): Membership {
  const { host } = surgeon
  return {
    needs: {
      read: ['subagents.rootOf', 'subagents.listDescendants'],
      add: ['subagents.rootOf', 'subagents.resolveMaxDepth', 'subagents.startActivation'],
      wake: ['subagents.sendMessage'],
    },
    isLead: (agent) => host.call('subagents.rootOf', agent).id === agent.id,
    wake: (lead, { id }, content, signal) => host.call('subagents.sendMessage', lead, id, content, { signal }),

    async list(agent, signal) {
      const { id: leadId } = host.call('subagents.rootOf', agent)
      const members = (await host.call('subagents.listDescendants', leadId, signal))
        .filter(({ kind, mode, depth }) => kind === 'child' && mode === 'continuable' && depth === 1)
        .map(
          ({ id, name, path, activity = 'inactive' }): Teammate => ({
            id,
            name: path ?? name ?? id,
            role: 'teammate',
            status: activity,
          }),
        )
      return [{ id: leadId, name: 'lead', role: 'lead', status: 'running' }, ...members]
    },

    // The host takes the route itself and keeps it in the child's log, so no override is stored.
    async add(parent, { name, description: label, prompt, subagentProvider: provider, route }, _overrides, signal) {
      if (!host.call('subagents.getProvider', provider)?.prepareContinuable)
        throw refusal({
          en: `A child of "${provider}" runs once, outside this host, so it cannot be a member.`,
          zh: `“${provider}”的子智能体只在宿主之外运行一次，因此不能成为成员。`,
        })
      // The user's limit on delegation holds only if the caller passes it on.
      const task = { parent, prompt, agentOptions: routeIn(route), maxDepth: host.call('subagents.resolveMaxDepth') }
      // 0.2.2-rc.1 reads the task from `request`, and later builds from the top level. No method tells them apart.
      const spec = { ...task, request: task, provider, label, name, signal, delivery: 'parent' as const }
      const { childId, name: given = childId, result } = await host.call('subagents.startActivation', spec)
      result.catch((error) => surgeon.warn(`the member ${given} ended badly`, error))
      return { id: childId, name: given }
    },
  }
}
