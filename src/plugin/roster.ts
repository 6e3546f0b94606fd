import type { Membership } from './membership.ts'
import type { Surgeon } from './surgeon.ts'

/** Up to release 0.2.1 the Teams service keeps a roster. */
export function roster({ ctx, host }: Surgeon): Membership {
  return {
    needs: {
      read: ['agentTeams.tryMembership', 'agentTeams.listMembers'],
      add: ['agentTeams.tryMembership', 'agentTeams.spawnTeammate'],
      wake: ['agentTeams.sendMessage'],
    },
    isLead: (agent) => host.call('agentTeams.tryMembership', agent)?.role === 'lead',
    list: async (agent) => host.call('agentTeams.listMembers', agent),
    wake: (lead, { name }, content, signal) =>
      host.call('agentTeams.sendMessage', lead, { target: name, content, signal }),

    // The host's spawn takes no model. But it writes the member's id on the roster before the member exists, so the
    // override is stored then, and no placeholder task is needed. If it cannot be stored, nothing is delivered.
    async add(lead, { name, description, prompt, subagentProvider: provider, route }, overrides, signal) {
      const failed = new AbortController()
      let id: string | undefined
      const stop = ctx.on('session/event', (session, { type, data }) => {
        if (session.id !== lead.id || type !== 'team/member') return
        const joining = data.member as { id: string; name: string; phase: string }
        if (joining.name !== name || joining.phase !== 'provisioning') return
        try {
          overrides.set(joining.id, route)
          id = joining.id
        } catch (error) {
          failed.abort(error)
        }
      })
      try {
        const { member } = await host.call('agentTeams.spawnTeammate', lead, {
          name,
          description,
          prompt,
          context: provider === 'fork' ? 'fork' : 'fresh',
          provider,
          signal: AbortSignal.any([signal, failed.signal]),
        })
        return { id: member.id, name }
      } catch (error) {
        if (id !== undefined) overrides.clear(id)
        throw error
      } finally {
        stop()
      }
    },
  }
}
