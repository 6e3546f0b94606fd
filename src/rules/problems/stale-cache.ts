import { cachedSeq, type Stores } from '../../home/stores.ts'
import { seqRange } from '../../text/words.ts'
import { problem, type Summary } from '../problem.ts'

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
  title: "The host's cache has seen events that the log lacks",
  cause: 'The end of the log was lost or cut off after the host had read it.',
  cost: 'Those events are gone. Once the log grows again, the host would trust cached state that belongs to them.',
  remedy: '`repair` takes them from a copy of the log if there is one. It retires the cached rows and keeps the title.',
  hostErrors: [/cannot restore from seq \d+: its checkpoint row/],
  inspect(session, report) {
    const { home, entry, nextSeq, portable } = session
    const seen = portable ? undefined : seenBeyond(home.stores, entry.id, session)
    if (seen === undefined) return
    const lost = `seq ${seqRange([nextSeq, seen])}`
    report({
      rule: 'ahead',
      effect: 'warning',
      message: `The host once saw ${lost}, which the log no longer has`,
      place: { seq: nextSeq },
      settle(settlement) {
        settlement.retireCache = true
        settlement.notes.push(`The host's cache shows that the log once reached seq ${seen}.`)
      },
    })
  },
})
