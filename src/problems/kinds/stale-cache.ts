import { cachedSeq } from '../../home/stores.ts'
import { seqRange } from '../../words.ts'
import { problem } from '../problem.ts'

export const staleCache = problem({
  code: 'stale-cache',
  title: "The host's cache has seen events that the log lacks",
  cause: 'The end of the log was lost or cut off after the host had read it.',
  cost: 'Those events are gone. Once the log grows again, the host would trust cached state that belongs to them.',
  remedy: '`repair` retires the cached rows and keeps the title.',
  hostErrors: [/cannot restore from seq \d+: its checkpoint row/],
  inspect({ home, entry, header, format, nextSeq, portable }, report) {
    for (const record of portable ? [] : home.stores.cacheRecords(entry.id)) {
      const { createdAt, formatVersion = 0 } = record.identity
      if (createdAt !== header?.createdAt || formatVersion !== format || cachedSeq(record) < nextSeq) continue
      const lost = `seq ${seqRange([nextSeq, cachedSeq(record)])}`
      report({
        rule: 'ahead',
        effect: 'warning',
        message: `The host once saw ${lost}, which the log no longer has`,
        place: { seq: nextSeq },
        settle(settlement) {
          settlement.retireCache = true
          settlement.notes.push(
            `The host's cache shows that the log once had ${lost}. They were gone before this repair.`,
          )
        },
      })
    }
  },
})
