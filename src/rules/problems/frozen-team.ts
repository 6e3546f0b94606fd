import { dataOf, type LogEvent } from '../../log/events.ts'
import type { TeamFailure } from '../../log/replay/team.ts'
import { drop, type Edit, insert, patch } from '../../plan/edits.ts'
import { onEach, problem } from '../problem.ts'

const TEAM_TYPES = ['team/member', 'team/task', 'team/message/queued', 'team/message/delivered']

function toVersion(version: 1 | 2, { type }: LogEvent, row: number): Edit[] {
  // A quiet message wakes nobody, so it starts no work that the sender did not ask for.
  const delivery =
    type === 'team/message/queued'
      ? [patch(row, ['data', 'message', 'delivery'], version === 1 ? 'quiet' : undefined)]
      : []
  return [patch(row, ['data', 'version'], version), ...delivery]
}

function remedyEdits(remedy: NonNullable<TeamFailure['remedy']>, row: number): Edit[] {
  if (remedy === 'drop') return [drop(row)]
  return ['patches' in remedy ? { kind: 'patch', row, patches: remedy.patches } : insert(row, { event: remedy.before })]
}

export const frozenTeam = problem({
  code: 'frozen-team',
  title: "The lead's Team cannot be replayed",
  cause:
    'Team events of version 1 were migrated unchanged, or one of them breaks the rules of the roster, the tasks or the mailbox.',
  cost: 'The session opens, but the host ignores all later Team events and every Team operation fails.',
  remedy:
    '`repair` rewrites the events. In a log older than v3 the host allows only version 1: resume the lead once on the new ' +
    'host, so that it migrates, and then repair.',
  hostErrors: [
    /Agent Teams|teammate (name )?".*" (is reused|must begin|changed|has an invalid)|team (task|message) "|blocker task|task dependency cycle|team\/\S+ \d+ version/,
  ],
  phase: 'references',
  shape: { claims: (_issue, event) => event.type.startsWith('team/') && dataOf(event).version === 2 && 'watched' },
  watch: ({ replay, format, host, strict }, report) => ({
    on: onEach(TEAM_TYPES, (event, { row, seq }) => {
      const { version, teamId } = dataOf(event)
      const { failure } = replay.team
      if (format <= 2 && version === 2) {
        const hostError = `${event.type} ${seq} version must be one of 1`
        report({
          rule: 'too-new',
          message: 'Migration accepts only Team events of version 1',
          hostError,
          since: strict,
          phase: 'shape',
          mend: () => toVersion(1, event, row),
        })
      } else if (version === 1 && teamId === replay.header.id && host.format >= 3) {
        const message = `Team events of version 1 freeze the Team${format <= 2 ? '. Resume the lead once so that the host migrates it, then repair' : ''}`
        const mend = format >= 3 ? () => toVersion(2, event, row) : undefined
        report({
          rule: 'version',
          effect: 'warning',
          message,
          hostError: 'unsupported Agent Teams event version 1',
          phase: 'shape',
          mend,
        })
      }
      if (!failure) return
      const { text, remedy } = failure
      report({
        rule: 'replay',
        effect: 'warning',
        message: `The Team freezes here: ${text}`,
        hostError: text,
        echo: replay.lastBreak,
        mend: remedy && (() => remedyEdits(remedy, row)),
      })
    }),
  }),
})
