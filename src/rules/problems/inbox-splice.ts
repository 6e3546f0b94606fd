import { dict, list, name } from '../../json.ts'
import { cancelInbox, draft, LOST_QUEUED_TEXT, OUR_NAME, ourMessage } from '../../log/drafts.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import type { BadSplice } from '../../log/replay/inbox.ts'
import type { Row } from '../../log/rows.ts'
import { append, type Edit, insert, patchData } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { type Check, problem } from '../problem.ts'
import { plainly, type Rule, rule, type Stage, UNUSABLE, WARNING } from '../rule.ts'

const MAX_STAND_INS = 16

interface Splice {
  seq: number
  /** Rows were lost or repeated earlier in its turn. */
  afterBreak: boolean
}

const refusal = ({ seq }: Splice): string => `invalid persisted inbox splice at session seq ${seq}`
const stageOf = ({ afterBreak }: Splice): Stage => (afterBreak ? 'order' : 'references')

const noQueue = rule<Splice>({
  id: 'inbox-splice/target',
  effect: UNUSABLE,
  stage: 'types',
  hostError: refusal,
  message: () => ({ en: 'The splice names no queue', zh: '该队列操作没有指明队列' }),
})

const queuedTwice = rule<Splice>({
  id: 'inbox-splice/repeat',
  effect: UNUSABLE,
  stage: stageOf,
  hostError: refusal,
  message: () =>
    plainly({ en: 'A message is queued while it is still waiting', zh: '一条仍在排队的消息被再次加入队列' }),
})

const outOfRange = rule<Splice>({
  id: 'inbox-splice/range',
  effect: UNUSABLE,
  stage: stageOf,
  hostError: refusal,
  message: () => ({ en: 'The splice reaches past the end of the queue', zh: '该队列操作超出了队列末尾' }),
})

const stillQueued = rule({
  id: 'inbox-splice/sent',
  effect: WARNING,
  stage: 'tail',
  message: () =>
    plainly({
      en: 'A message that was sent is still queued, so the host would run it again',
      zh: '一条已发送的消息仍在队列中，宿主会再执行一次',
    }),
})

const notSentAgain = phrase<{ seq: number }>('inbox-splice/not-sent-again', ({ seq }) => ({
  en: `The message queued at seq ${seq} was sent already, and will not be sent again on resume.`,
  zh: `在序号 ${seq} 处排队的消息已经发送过，恢复会话时不会再次发送。`,
  plain: {
    en: 'A queued message was sent already, and will not be sent again on resume.',
    zh: '一条排队中的消息已经发送过，恢复会话时不会再次发送。',
  },
}))

function editsForSplice(bad: BadSplice, event: LogEvent, { row, seq }: Row, { replay, format }: Check): Edit[] {
  const { start, inserted, removedCount } = dataOf(event)
  const { target, shortfall } = bad
  if (replay.breakInTurn && replay.holes.length > 0 && start === 0 && shortfall > 0 && shortfall <= MAX_STAND_INS) {
    const standIns = Array.from({ length: shortfall }, (_, index) =>
      ourMessage(format, `queued-${seq}-${index}`, LOST_QUEUED_TEXT),
    )
    return [insert(replay.afterHole, draft('agent/inbox/spliced', { target, start: 0, inserted: standIns }))]
  }
  const [repeats, copies] = [new Set(bad.repeats), new Set(bad.copies)]
  const distinct = list(inserted).flatMap((message, at) => {
    if (copies.has(at)) return []
    if (!repeats.has(at)) return [message]
    const id = name(dict(message).id)
    return [{ ...dict(message), id: id === undefined ? `${OUR_NAME}-${seq}-${at}` : `${id}_${seq}` }]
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

function brokenRule(bad: BadSplice, event: LogEvent): Rule<Splice> {
  if (bad.target !== dataOf(event).target) return noQueue
  return bad.repeats.length > 0 ? queuedTwice : outOfRange
}

export const inboxSplice = problem({
  code: 'inbox-splice',
  title: { en: 'The queue of waiting messages cannot be replayed', zh: '消息队列无法还原' },
  cause: {
    en: 'An event that queued a message, or took it from the queue, was lost, repeated or edited.',
    zh: '某个把消息加入队列或从队列取出的事件丢失、重复或被改动了。',
  },
  cost: {
    en: 'The log opens, but viewing and resuming the session fail, or an old prompt runs again.',
    zh: '日志能打开，但查看和恢复会话都会失败，或者旧的提问会再执行一次。',
  },
  remedy: {
    en:
      '`repair` brings the splice into range, and cancels a waiting message that has been sent already. After a hole it ' +
      'queues a stand-in for the splice to remove.',
    zh: '`repair` 会把队列操作调整到有效范围内，并取消已经发送却仍在排队的消息。如果前面有缺口，则补入一条占位消息供该操作移除。',
  },
  hostErrors: [/invalid (persisted )?inbox splice|is already pending/],
  stage: 'references',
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
          const broken = brokenRule(bad, event)
          // Migration refuses it, which is a finding already.
          if (broken === noQueue && format <= 2 && host.format > format) return
          report(
            broken,
            { seq: row.seq, afterBreak: replay.breakInTurn !== undefined },
            { follows: replay.lastBreak, mend: () => editsForSplice(bad, event, row, check) },
          )
        },
      },
      end() {
        for (const [target, waiting] of replay.inbox.lists) {
          // From the back, so that each cancellation leaves the places of the others as they are.
          for (const [index, { id, seq }] of [...waiting.entries()].reverse()) {
            if (id === undefined || !sent.has(id) || !isReplayed(seq)) continue
            report(stillQueued, undefined, {
              place: { seq },
              follows: replay.lastBreak,
              note: notSentAgain({ seq }),
              mend: () => [append(cancelInbox(String(target), index, 1))],
            })
          }
        }
      },
    }
  },
})
