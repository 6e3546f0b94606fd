import { brief, dict, isCount, isDict } from '../../json.ts'
import { citedRanges, type LogEvent, mergedRanges, rangesHold, replacementKeys } from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import type { Replacement } from '../../log/replay/surface.ts'
import type { Row } from '../../log/rows.ts'
import { drop, type Edit, patch } from '../../plan/edits.ts'
import { phrase } from '../../text/phrase.ts'
import { type Check, COSTS, problem } from '../problem.ts'
import { type Circumstances, REFUSED, type Report, refusedWhenStrict, rule, UNUSABLE } from '../rule.ts'
import { checkCitation } from '../support/citations.ts'
import { watchPayloadReferences } from '../support/payload-references.ts'
import { appendInstead } from '../support/replacements.ts'

const offSurface = rule<{ type: string; start: string; hasEarlierEnds: boolean }>({
  id: 'broken-reference/range',
  effect: ({ hasEarlierEnds }, { format }) => ({
    is: 'refused',
    reader: format === 3 && !hasEarlierEnds ? 'bad-row' : undefined,
  }),
  hostError: ({ type, start }, { format }) =>
    format === 0
      ? `surface replace: start seq ${start} not found in surface`
      : `${type} replacement range is not on the current surface`,
  message: ({ type }) => ({
    en: `${type} replaces messages that are not in the conversation`,
    zh: `${type} 要替换的消息不在对话中`,
  }),
})

const replacesHead = rule<{ type: string }>({
  id: 'broken-reference/head',
  effect: refusedWhenStrict,
  hostError: 'surface replacement cannot shadow the protected system head',
  message: ({ type }) => ({ en: `${type} replaces the system prompt`, zh: `${type} 替换了系统提示词` }),
})

const omitsReplaced = rule<{ type: string }>({
  id: 'broken-reference/omitted',
  effect: REFUSED,
  hostError: 'replacement sourceEventSeqs omit a shadowed surface node',
  message: ({ type }) => ({
    en: `${type} does not cite every message that it replaces`,
    zh: `${type} 没有引用它所替换的全部消息`,
  }),
})

const rewritesResult = rule<{ targetsResult: boolean }>({
  id: 'broken-reference/result-rewrite',
  effect: (_, { format }) => (format >= 3 ? UNUSABLE : REFUSED),
  hostError: ({ targetsResult }) =>
    `tool/result surface replacement ${targetsResult ? 'may change only content' : 'must target a current tool/result'}`,
  message: () => ({
    en: 'A replacing tool result changes more than the content of one result',
    zh: '用于替换的工具结果改动了单条结果内容以外的部分',
  }),
})

const editDemoted = phrase<{ seq: number }>('broken-reference/edit-demoted', ({ seq }) => ({
  en: `The edit at seq ${seq} becomes a reply of its own, since this host lets no assistant message replace another. What it replaced stays hidden.`,
  zh: `当前宿主不允许一条回复替换另一条，因此序号 ${seq} 处的编辑改为一条独立的回复。被它替换的内容仍然隐藏。`,
  plain: {
    en: 'An edited reply becomes a reply of its own, since this host lets no reply replace another. What it replaced stays hidden.',
    zh: '当前宿主不允许一条回复替换另一条，因此编辑过的回复改为一条独立的回复。被它替换的内容仍然隐藏。',
  },
}))

function checkReplacement(event: LogEvent, place: Row, span: Replacement, check: Check, report: Report): void {
  const { type } = event
  const { row, seq } = place
  const { format, replay } = check
  const { nodes, exact, coversHead, rewrite } = span
  const [start, end] = replacementKeys(format)
  const op = dict(event.surfaceOp)
  const cited = mergedRanges(citedRanges(event.sourceEventSeqs))
  const omitted = nodes.filter((node) => !rangesHold(cited, node))
  if (exact && !coversHead && omitted.length === 0 && (rewrite ?? 'content') === 'content') return

  // From v2 an assistant message may cite nothing, so it cannot replace anything.
  const demoted = type === 'assistant/message' && format >= 2
  const mend = (): Edit[] => {
    if (rewrite === 'not-a-result') return [drop(row)]
    if (nodes.length === 0 || demoted) return appendInstead(place, check)
    const others = seqsBefore(seq, cited).filter(
      (other) =>
        replay.surface.isResult(other) === undefined && !rangesHold(replay.holes, other) && !replay.holdsChunk(other),
    )
    return [
      patch(row, ['surfaceOp'], { op: 'replace', [start]: nodes[0], [end]: nodes.at(-1) }),
      patch(row, ['sourceEventSeqs'], [...new Set([...(rewrite ? [] : others), ...nodes])]),
      ...(rewrite === 'more' ? [{ kind: 'rebase', row, original: nodes[0] as number } as const] : []),
    ]
  }
  const circumstances: Circumstances = {
    follows: replay.lastBreak,
    mend,
    note: demoted ? editDemoted({ seq }) : undefined,
  }
  if (!exact) {
    const hasEarlierEnds = [op[start], op[end]].every((value) => isCount(value) && value < seq)
    report(offSurface, { type, start: brief(op[start]), hasEarlierEnds }, circumstances)
  } else if (coversHead) report(replacesHead, { type }, circumstances)
  else if (omitted.length > 0) report(omitsReplaced, { type }, circumstances)
  else report(rewritesResult, { targetsResult: rewrite === 'more' }, circumstances)
}

export const brokenReference = problem({
  code: 'broken-reference',
  title: {
    en: 'An event refers to a later, a missing or the wrong event',
    zh: '某条记录引用了靠后的、不存在的或错误的记录',
  },
  cause: {
    en: 'Rows were added or removed, by hand or by another tool, without renumbering every reference.',
    zh: '手动或用其他工具增删了行，却没有给所有引用重新编号。',
  },
  cost: COSTS.refused,
  remedy: {
    en: '`repair` recomputes the reference from the conversation as it stood.',
    zh: '`repair` 会按当时的对话状态重新计算引用。',
  },
  hostErrors: [
    /sourceEventSeqs?\b|surface replace|replacement range|replacement endpoints|surface replacement|must (name|identify) an earlier|targets consumed/,
    /command\/(run repeats|done)|headerSeq|image\/offload/,
  ],
  stage: 'references',
  watch: (check, report) => ({
    surface(event, row) {
      if (event.sourceEventSeqs !== undefined) checkCitation(event, row, check, report)
      const { replacement } = check.replay.surface
      if (replacement && isDict(event.surfaceOp)) checkReplacement(event, row, replacement, check, report)
    },
    on: watchPayloadReferences(check, report),
  }),
})
