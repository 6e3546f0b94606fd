import { type Host, hostHas } from '../../home/host.ts'
import { list } from '../../json.ts'
import { citedRanges } from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import { type Edit, patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { REFUSED, rule, WARNING } from '../rule.ts'

/** False also for a host whose release is not known. */
const refusesPairs = (host: Host): boolean => !hostHas(host, 'reads-range-pairs')

const rangePair = rule<{ type: string }>({
  id: 'newer-syntax/range-pair',
  effect: (_, { host }) => (refusesPairs(host) ? REFUSED : WARNING),
  hostError: ({ type }) => `session event "${type}" sourceEventSeqs must densely contain non-negative safe integers`,
  message: ({ type }) => ({
    en: `${type} cites a range as a pair, which releases up to 0.1.1 refuse`,
    zh: `${type} 用一对数字引用区间，0.1.1 及更早的版本会拒绝这种写法`,
    plain: {
      en: 'The log uses a notation that releases up to 0.1.1 refuse',
      zh: '日志使用了 0.1.1 及更早的版本不接受的写法',
    },
  }),
})

export const newerSyntax = problem({
  code: 'newer-syntax',
  title: { en: 'Range pairs that an old host cannot read', zh: '日志使用了旧版宿主读不懂的区间写法' },
  cause: {
    en: 'A later build wrote `sourceEventSeqs` as `[start, end]` pairs, and the host was then downgraded to 0.1.1 or older.',
    zh: '较新的版本把 `sourceEventSeqs` 写成了 `[start, end]` 区间，之后宿主被降级到 0.1.1 或更早的版本。',
  },
  cost: { en: 'Those releases refuse the session.', zh: '这些版本会拒绝该会话。' },
  remedy: {
    en: '`repair` writes the ranges out, which every host reads.',
    zh: '`repair` 会把区间逐项展开，这种写法所有宿主都能读取。',
  },
  hostErrors: [/sourceEventSeqs must densely contain/],
  stage: 'shape',
  watch({ host, format }, report) {
    if (format > 0 || host.format > 0 || (host.release !== undefined && !refusesPairs(host))) return undefined
    return {
      event({ type, sourceEventSeqs: cited }, { row, seq }) {
        if (cited === undefined || !list(cited).some(Array.isArray)) return
        const mend = (): Edit[] => [patch(row, ['sourceEventSeqs'], seqsBefore(seq, citedRanges(cited)))]
        report(rangePair, { type }, { mend })
      },
    }
  },
})
