import { cachedSeq, type Stores } from '../../home/stores.ts'
import type { SeqRange } from '../../log/events.ts'
import { phrase } from '../../text/phrase.ts'
import { seqRange } from '../../text/words.ts'
import { problem, type Summary } from '../problem.ts'
import { rule, WARNING } from '../rule.ts'

const ahead = rule<{ lost: SeqRange }>({
  id: 'stale-cache/ahead',
  effect: WARNING,
  message: ({ lost }) => ({
    en: `The host once saw seq ${seqRange(lost)}, which the log no longer has`,
    zh: `宿主曾读到序号 ${seqRange(lost)}，但日志中已经没有了`,
    plain: { en: 'The end of the log was lost after the host had read it', zh: '日志的末尾在宿主读取之后丢失了' },
  }),
})

const onceLonger = phrase<{ seq: number }>('stale-cache/once-longer', ({ seq }) => ({
  en: `The host's cache shows that the log once reached seq ${seq}.`,
  zh: `宿主的缓存显示，日志曾写到序号 ${seq}。`,
  plain: { en: "The host's cache shows that the log was once longer.", zh: '宿主的缓存显示，日志曾经比现在更长。' },
}))

/** The last seq that the host's cache has seen of this very log, if the log ends before it. */
export function seenBeyond(stores: Stores, id: string, { header, format, nextSeq }: Summary): number | undefined {
  const own = stores
    .cacheRecords(id)
    .filter(
      ({ identity: { createdAt, formatVersion = 0 } }) => createdAt === header?.createdAt && formatVersion === format,
    )
  return own.map(cachedSeq).findLast((seq) => seq >= nextSeq)
}

export const staleCache = problem({
  code: 'stale-cache',
  title: { en: "The host's cache has seen events that the log lacks", zh: '宿主的缓存中有日志里已不存在的内容' },
  cause: {
    en: 'The end of the log was lost or cut off after the host had read it.',
    zh: '宿主读取日志之后，日志的末尾丢失或被截掉了。',
  },
  cost: {
    en: 'Those events are gone. Once the log grows again, the host would trust cached state that belongs to them.',
    zh: '这些事件已经丢失。日志再次变长后，宿主会误用属于这些事件的缓存状态。',
  },
  remedy: {
    en: '`repair` takes them from a copy of the log if there is one. It clears what the host has cached of the session, but keeps the title.',
    zh: '如果有日志的副本，`repair` 会从中找回这些事件。它会作废相应的缓存记录，并保留标题。',
  },
  hostErrors: [/cannot restore from seq \d+: its checkpoint row/],
  inspect(session, report) {
    const { home, entry, nextSeq, portable } = session
    const seen = portable ? undefined : seenBeyond(home.stores, entry.id, session)
    if (seen === undefined) return
    report(
      ahead,
      { lost: [nextSeq, seen] },
      {
        place: { seq: nextSeq },
        settle(settlement) {
          settlement.retireCache = true
          settlement.notes.push(onceLonger({ seq: seen }))
        },
      },
    )
  },
})
