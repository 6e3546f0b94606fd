import { isReplacement } from '../../log/events.ts'
import { expand } from '../../log/references.ts'
import { type Edit, patch } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { COSTS, type Handler, problem } from '../problem.ts'
import { rule } from '../rule.ts'
import { appendInstead } from '../support/replacements.ts'

const inexact = rule<{ citation: 'absent' | 'wrong'; seq: number }>({
  id: 'chunk-citation/inexact',
  variant: ({ citation }) => citation,
  effect: { is: 'refused', since: 2 },
  hostError: ({ citation, seq }) =>
    `assistant/message ${seq} ${citation === 'absent' ? 'does not cite its complete v1 chunk attempt' : 'chunk references are not one complete ordered attempt'}`,
  message: () => ({
    en: 'The assistant message does not cite exactly the chunks of its attempt',
    zh: '该回复引用的片段与本次尝试的片段不完全一致',
  }),
})

const editDemoted = phrase<{ seq: number }>('chunk-citation/edit-demoted', ({ seq }) => ({
  en: `The edit at seq ${seq} becomes a reply of its own, since newer hosts let no assistant message replace another. What it replaced stays hidden.`,
  zh: `新版宿主不允许一条回复替换另一条，因此序号 ${seq} 处的编辑改为一条独立的回复。被它替换的内容仍然隐藏。`,
  plain: {
    en: 'An edited reply becomes a reply of its own, since newer hosts let no reply replace another. What it replaced stays hidden.',
    zh: '新版宿主不允许一条回复替换另一条，因此编辑过的回复改为一条独立的回复。被它替换的内容仍然隐藏。',
  },
}))

export const chunkCitation = problem({
  code: 'chunk-citation',
  title: {
    en: 'A message cites more or fewer chunks than it was built from',
    zh: '回复引用的流式片段与实际生成它的片段不符',
  },
  cause: {
    en: 'A retry or a plugin left a v0 assistant message citing chunks of another attempt, or none.',
    zh: '重试或插件使某条 v0 回复引用了另一次尝试的片段，或没有引用任何片段。',
  },
  cost: COSTS.notMigrated,
  remedy: {
    en: '`repair` cites exactly the attempt. If those chunks do not rebuild the message it cites none, and they stay as an attempt of their own.',
    zh: '`repair` 会让它恰好引用本次尝试的片段。如果这些片段拼不出该回复，就不引用任何片段，片段则作为一次单独的尝试保留。',
  },
  hostErrors: [/complete v1 chunk attempt|not one complete ordered attempt/],
  stage: 'references',
  watch(check, report) {
    if (check.format > 1) return undefined
    const { replay } = check
    const checkMessage: Handler = (event, place) => {
      const { row, seq } = place
      const { citation, offered } = replay.attempts
      if (citation === 'exact' || citation === 'none') return
      const mend = (): Edit[] => [
        ...(isReplacement(event) ? appendInstead(place, check) : []),
        patch(row, ['sourceEventSeqs'], offered && !offered.stream.disagreement(event) ? expand(offered.seqs) : []),
      ]
      const note = isReplacement(event) ? editDemoted({ seq }) : undefined
      report(inexact, { citation, seq }, { follows: replay.breakInTurn, note, mend })
    }
    return { on: { 'assistant/message': checkMessage } }
  },
})
