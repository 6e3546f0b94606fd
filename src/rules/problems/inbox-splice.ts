import { dict, list } from '../../json.ts'
import { cancelInbox, draft, ourMessage } from '../../log/drafts.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import type { BadSplice } from '../../log/replay/inbox.ts'
import type { Row } from '../../log/rows.ts'
import { append, type Edit, insert, patchData } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'

const MAX_STAND_INS = 16

function mending(bad: BadSplice, event: LogEvent, { row, seq }: Row, { replay, format }: Check): Edit[] {
  const { start, inserted, removedCount } = dataOf(event)
  const { target, shortfall } = bad
  if (replay.breakInTurn && replay.holes.length > 0 && start === 0 && shortfall > 0 && shortfall <= MAX_STAND_INS) {
    const standIns = Array.from({ length: shortfall }, (_, index) =>
      ourMessage(format, `queued-${seq}-${index}`, '(A queued message was lost.)'),
    )
    return [insert(replay.afterHole, draft('agent/inbox/spliced', { target, start: 0, inserted: standIns }))]
  }
  const [repeats, copies] = [new Set(bad.repeats), new Set(bad.copies)]
  const distinct = list(inserted).flatMap((message, at) => {
    if (copies.has(at)) return []
    return [repeats.has(at) ? { ...dict(message), id: `${dict(message).id}_${seq}` } : message]
  })
  return [
    patchData(row, {
      target,
      start: bad.start,
      ...(removedCount !== undefined && { removedCount: bad.removedCount }),
      ...(repeats.size > 0 && { inserted: distinct }),
    }),
  ]
}

function describe(bad: BadSplice, event: LogEvent): Pick<Fault, 'rule' | 'message'> {
  if (bad.target !== dataOf(event).target) return { rule: 'target', message: 'The splice names no queue' }
  return bad.repeats.length > 0
    ? { rule: 'repeat', message: 'A message is queued while it is still waiting' }
    : { rule: 'range', message: 'The splice reaches past the end of the queue' }
}

export const inboxSplice = problem({
  code: 'inbox-splice',
  title: 'The queue of waiting messages cannot be replayed',
  cause: 'An event that queued a message, or took it from the queue, was lost, repeated or edited.',
  cost: 'The log opens, but viewing and resuming the session fail, or an old prompt runs again.',
  remedy:
    '`repair` brings the splice into range, and cancels a waiting message that has been sent already. After a hole it ' +
    'queues a stand-in for the splice to remove.',
  hostErrors: [/invalid (persisted )?inbox splice|is already pending/],
  phase: 'references',
  watch(check, report) {
    const { replay, host, format } = check
    /** The v0 host replays only a fork's own splices. */
    const isReplayed = (seq: number): boolean => host.format > 0 || seq >= replay.facts.cut
    const sent = new Set<unknown>()
    return {
      on: {
        'user/message': (event) => sent.add(dataOf(event).id),
        'agent/inbox/spliced'(event, row) {
          const { bad } = replay.inbox
          if (!bad || !isReplayed(row.seq)) return
          const fault = describe(bad, event)
          // Migration refuses it, which is a finding already.
          if (fault.rule === 'target' && format <= 2 && host.format > format) return
          report({
            ...fault,
            effect: 'unusable',
            hostError: `invalid persisted inbox splice at session seq ${row.seq}`,
            echo: replay.lastBreak,
            phase: fault.rule === 'target' ? 'types' : replay.breakInTurn ? 'order' : 'references',
            mend: () => mending(bad, event, row, check),
          })
        },
      },
      end() {
        for (const [target, waiting] of replay.inbox.lists) {
          // From the back, so that each cancellation leaves the places of the others as they are.
          for (const [index, { id, seq }] of [...waiting.entries()].reverse()) {
            if (id === undefined || !sent.has(id) || !isReplayed(seq)) continue
            report({
              rule: 'sent',
              effect: 'warning',
              message: 'A message that was sent is still queued, so the host would run it again',
              place: { seq },
              echo: replay.lastBreak,
              phase: 'tail',
              note: `The message queued at seq ${seq} was sent already, and will not be sent again on resume.`,
              mend: () => [append(cancelInbox(String(target), index, 1))],
            })
          }
        }
      },
    }
  },
})
