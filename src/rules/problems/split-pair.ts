import { isReplacement, isSurfaceType } from '../../log/events.ts'
import { phrase } from '../../text/phrase.ts'
import { COSTS, problem } from '../problem.ts'
import { plainly, rule, UNUSABLE } from '../rule.ts'
import { Pairs } from '../support/pairs.ts'
import { isShadowRecord } from '../support/replacements.ts'

const hiddenCall = rule({
  id: 'split-pair/call',
  effect: UNUSABLE,
  hostError: 'DeepSeek Messages tool result has no matching call',
  message: () => plainly({ en: 'A tool call is hidden, and its result is not', zh: '工具调用被隐藏了，其结果却没有' }),
})

const hiddenResult = rule({
  id: 'split-pair/result',
  effect: UNUSABLE,
  hostError: 'DeepSeek Messages tool calls need immediate results',
  message: () =>
    plainly({ en: 'A tool result is hidden, and its call is not', zh: '工具结果被隐藏了，对应的调用却没有' }),
})

const widened = phrase<{ seq: number; turn: number }>('split-pair/widened', ({ seq, turn }) => ({
  en: `The span that seq ${seq} hides from the model is widened to hold both the tool call and its results.`,
  zh: `序号 ${seq} 对模型隐藏的范围扩大到同时包含工具调用及其结果。`,
  plain: {
    en: `What is hidden from the model in turn ${turn} is widened to include both the tool call and its results.`,
    zh: `第 ${turn} 轮时对模型隐藏的内容，扩大到同时包含工具调用及其结果。`,
  },
}))

export const splitPair = problem({
  code: 'split-pair',
  title: {
    en: 'A tool call is hidden and its result is not, or the reverse',
    zh: '工具调用与其结果只有一方对模型隐藏了',
  },
  cause: {
    en: 'A compaction or an edit plugin replaced a span that begins or ends between a call and its result.',
    zh: '上下文压缩或编辑类插件替换了一段内容，而这段内容的起点或终点落在调用与其结果之间。',
  },
  cost: COSTS.promptsFail,
  remedy: {
    en: '`repair` widens the span, so that the call and its results are hidden together.',
    zh: '`repair` 会扩大这段范围，让调用及其结果一起隐藏。',
  },
  hostErrors: [/tool result has no matching call|tool calls need immediate results|history ends with unresolved tools/],
  stage: 'streams',
  watch({ replay }, report) {
    const pairs = new Pairs(replay)
    let recordRow: number | undefined
    return {
      event(event, row) {
        const span =
          isReplacement(event) && isSurfaceType(event.type, replay.format) ? replay.surface.replacement : undefined
        if (event.type === 'tool/result') pairs.result(row)
        else if (span?.exact && span.nodes.length > 0) pairs.replacement(event, row, span, recordRow)
        recordRow = isShadowRecord(event) ? row.row : undefined
      },
      end() {
        const visible = new Set(pairs.splits.length > 0 ? replay.surface.nodes : [])
        for (const { place, turn, orphans, hidesCall, edits } of pairs.splits) {
          if (!orphans.some((seq) => visible.has(seq))) continue
          report(hidesCall ? hiddenCall : hiddenResult, undefined, {
            place,
            turn,
            follows: replay.lastBreak,
            note: widened({ seq: place.seq, turn }),
            mend: () => edits,
          })
        }
      },
    }
  },
})
