import { isBefore } from '../../home/host.ts'
import { list } from '../../json.ts'
import { citedRanges } from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import { patch } from '../../plan/edits.ts'
import { problem } from '../problem.ts'

export const newerSyntax = problem({
  code: 'newer-syntax',
  title: 'Range pairs that an old host cannot read',
  cause:
    'A later build wrote `sourceEventSeqs` as `[start, end]` pairs, and the host was then downgraded to 0.1.1 or older.',
  cost: 'Those releases refuse the session.',
  remedy: '`repair` writes the ranges out, which every host reads.',
  hostErrors: [/sourceEventSeqs must densely contain/],
  phase: 'shape',
  watch({ host, format }, report) {
    const certain = isBefore(host, '0.1.2')
    if (format > 0 || host.format > 0 || (host.release !== undefined && !certain)) return undefined
    return {
      event({ type, sourceEventSeqs: cited }, { row, seq }) {
        if (cited === undefined || !list(cited).some(Array.isArray)) return
        report({
          rule: 'range-pair',
          effect: certain ? 'refused' : 'warning',
          message: `${type} cites a range as a pair, which releases up to 0.1.1 refuse`,
          hostError: `session event "${type}" sourceEventSeqs must densely contain non-negative safe integers`,
          mend: () => [patch(row, ['sourceEventSeqs'], seqsBefore(seq, citedRanges(cited)))],
        })
      },
    }
  },
})
