import { brief } from '../../json.ts'
import { problem } from '../problem.ts'

export const missingMember = problem({
  code: 'missing-member',
  title: "A Team member's log is not in this home",
  cause: "The lead was copied without its members, or the member's folder was deleted.",
  cost: 'The lead goes on, but every message to that member fails.',
  remedy: "Put the member's folder back beside the lead's, or start another member with `add-member`.",
  hostErrors: [],
  watch: ({ replay, home, entry, portable }, report) => ({
    end() {
      if (portable || entry.kind !== 'folder') return
      for (const { id, name, phase } of replay.team.members.values()) {
        if (phase !== 'active' || home.sessions.some((other) => other.id === id)) continue
        report({
          rule: 'gone',
          effect: 'warning',
          message: `The log of the member ${brief(name)} (${brief(id)}) is gone, so it cannot be resumed`,
          fix: ['members', entry.id],
        })
      }
    },
  }),
})
