// The host checks little of a queued message. When it takes one, it writes it to the log unchanged, as a user message.
// So a message that was taken long ago may be in any shape, and one that still waits must be whole.

import { type Dict, dict, isDict, list, name } from '../../json.ts'
import { OUR_NAME } from '../../log/drafts.ts'
import { dataOf } from '../../log/events.ts'
import { type Place, placeOf } from '../../log/rows.ts'
import { patch } from '../../plan/edits.ts'
import type { Check, Handler } from '../problem.ts'
import { type Report, rule, UNUSABLE } from '../rule.ts'
import { queuedMessageFrom } from './legalise.ts'

type Member = 'id' | 'role' | 'content'

const incomplete = rule<{ member: Member; isAbsent: boolean }>({
  id: 'message-shape/waiting',
  effect: UNUSABLE,
  stage: 'shape',
  hostError: ({ member, isAbsent }) =>
    ({
      id: 'lacks an identified message',
      role: 'message must have role "user"',
      content: isAbsent ? 'blocks is not iterable' : 'DeepSeek Messages transport failed',
    })[member],
  message: ({ member }) => ({
    en: `A message that waits in the queue has no valid ${member}, so the next prompt would break the session`,
    zh: `一条排队中的消息没有有效的 ${member}，下一次提问会使会话损坏`,
    plain: {
      en: 'A message that waits in the queue is incomplete, so the next prompt would break the session',
      zh: '一条排队中的消息不完整，下一次提问会使会话损坏',
    },
  }),
})

function faultOf({ id, role, content }: Readonly<Dict>): Member | undefined {
  if (name(id) === undefined) return 'id'
  if (role !== 'user') return 'role'
  return Array.isArray(content) ? undefined : 'content'
}

export function watchWaitingMessages({ replay, format }: Check, report: Report): { spliced: Handler; end(): void } {
  const faulty = new Map<unknown, { place: Place; turn: number; index: number; member: Member }>()
  return {
    spliced(event, row) {
      // Migration checks every queued message of an older log, and every host refuses one that is no object.
      if (format <= 2) return
      for (const [index, message] of list(dataOf(event).inserted).entries()) {
        const member = isDict(message) ? faultOf(message) : undefined
        if (member) faulty.set(message, { place: placeOf(row), turn: replay.turns.turn.label, index, member })
      }
    },
    end() {
      for (const { message } of [...replay.inbox.lists.values()].flat()) {
        const fault = faulty.get(message)
        if (!fault) continue
        const { place, turn, index, member } = fault
        const whole = (): Dict => queuedMessageFrom(dict(message), `${OUR_NAME}-${place.seq}-${index}`, format)
        report(
          incomplete,
          { member, isAbsent: (dict(message)[member] ?? null) === null },
          { place, turn, mend: () => [patch(place.row, ['data', 'inserted', index], whole())] },
        )
      }
    },
  }
}
