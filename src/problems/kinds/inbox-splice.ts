import { dict, list } from '../../json.ts'
import { draft, ourMessage } from '../../log/drafts.ts'
import { dataOf } from '../../log/events.ts'
import { type Edit, insert, patch, patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

const MAX_STAND_INS = 16

export const inboxSplice = problem({
  code: 'inbox-splice',
  title: 'The queue of waiting messages cannot be replayed',
  cause: 'An event that queued a message was lost or repeated, so a later one removes what is not there.',
  cost: 'The log opens, but viewing and resuming the session fail.',
  remedy: '`repair` brings the splice into range. After a hole it queues a stand-in for the splice to remove.',
  hostErrors: [/invalid (persisted )?inbox splice|is already pending/],
  phase: 'references',
  watch: ({ replay, format, host }, report) => ({
    on: {
      'agent/inbox/spliced'(event, { row, seq }) {
        const { bad } = replay.inbox
        // The v0 host replays only a fork's own splices.
        if (!bad || (host.format === 0 && seq < replay.facts.cut)) return
        const { target, start, inserted, removedCount } = dataOf(event)
        const mend = (): Edit[] => {
          if (
            replay.blind &&
            replay.holes.length > 0 &&
            start === 0 &&
            bad.shortfall > 0 &&
            bad.shortfall <= MAX_STAND_INS
          ) {
            const standIns = Array.from({ length: bad.shortfall }, (_, index) =>
              ourMessage(format, `queued-${seq}-${index}`, '(A queued message was lost.)'),
            )
            return [insert(replay.afterHole, draft('agent/inbox/spliced', { target, start: 0, inserted: standIns }))]
          }
          const renamed = bad.repeats.map((at) =>
            patch(row, ['data', 'inserted', at, 'id'], `${dict(list(inserted)[at]).id}_${seq}`),
          )
          return [
            patchData(row, { start: bad.start, ...(removedCount !== undefined && { removedCount: bad.removedCount }) }),
            ...renamed,
          ]
        }
        report({
          rule: bad.repeats.length > 0 ? 'repeat' : 'range',
          effect: 'unusable',
          message:
            bad.repeats.length > 0
              ? 'A message is queued while it is still waiting'
              : 'The splice reaches past the end of the queue',
          hostError: `invalid persisted inbox splice at session seq ${seq}`,
          echo: replay.everBlind,
          phase: replay.blind ? 'order' : 'references',
          mend,
        })
      },
    },
  }),
})
