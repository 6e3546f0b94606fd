import { type Dict, dict, sameJson } from '../../json.ts'
import { filler } from '../../log/drafts.ts'
import { dataOf, isCheckpoint, isSurfaceType, type LogEvent } from '../../log/events.ts'
import type { Row } from '../../log/rows.ts'
import { drop, insert } from '../../plan/edits.ts'
import { type Check, COSTS, type Handler, onEach, problem } from '../problem.ts'
import { type Report, refusedWhenStrict, rule } from '../rule.ts'
import { Compactions } from '../support/compactions.ts'
import { isShadowRecord, listAsShadowed } from '../support/replacements.ts'

const wrongSpan = rule<{ type: string; coversHead: boolean }>({
  id: 'compaction-record/span',
  effect: refusedWhenStrict,
  stage: 'references',
  hostError: ({ type, coversHead }) =>
    coversHead
      ? 'compaction cannot shadow the protected system head'
      : `${type} shadowedSeqs do not name an exact current surface span`,
  message: ({ type }) => ({
    en: `${type} does not list exactly the messages that it replaces`,
    zh: `${type} 列出的消息与它实际替换的不一致`,
  }),
})

const wrongPrice = rule<{ type: string; seq: number; start: number | undefined; end: number | undefined }>({
  id: 'compaction-record/price',
  effect: { is: 'unusable', since: 4 },
  stage: 'streams',
  hostError: ({ seq, start, end }) => `replace at seq ${seq} over range ${start}-${end} has no adjacent shadow price`,
  message: ({ type }) => ({
    en: `${type} replaces other messages than the compaction record before it lists`,
    zh: `${type} 替换的消息与它前面的压缩记录所列的不同`,
  }),
})

function checkSpan(event: LogEvent, { row }: Row, { replay }: Check, report: Report): void {
  const { shadowedRange, shadowedSeqs } = dataOf(event)
  const { start, end } = dict(shadowedRange)
  const { exact, coversHead, nodes } = replay.surface.span(start, end, shadowedSeqs)
  if (exact && !coversHead && sameJson(nodes, shadowedSeqs)) return
  report(
    wrongSpan,
    { type: event.type, coversHead },
    {
      follows: replay.lastBreak,
      mend: () => [nodes.length > 0 ? listAsShadowed(row, nodes) : drop(row)],
    },
  )
}

/** The host's token meter takes a summary or a prune as the price of the replacement that comes right after it. */
function watchPrices({ replay, format }: Check, report: Report): Handler {
  let record: { row: number; range: Readonly<Dict> } | undefined
  return (event, { row, seq }) => {
    const priced = record
    record = isShadowRecord(event) ? { row, range: dict(dataOf(event).shadowedRange) } : undefined
    const span = priced && isSurfaceType(event.type, format) ? replay.surface.replacement : undefined
    if (!priced || !span?.exact) return
    const [start, end] = [span.nodes[0], span.nodes.at(-1)]
    const isSystem = event.type === 'system/message'
    if (!isSystem && priced.range.start === start && priced.range.end === end) return
    report(
      wrongPrice,
      { type: event.type, seq, start, end },
      {
        follows: replay.lastBreak,
        mend: () => [isSystem ? insert(row, filler()) : listAsShadowed(priced.row, span.nodes)],
      },
    )
  }
}

export const compactionRecord = problem({
  code: 'compaction-record',
  title: { en: "A compaction's bookkeeping is wrong", zh: '上下文压缩的记录有误' },
  cause: {
    en: 'A compaction plugin left out the turn, an id or the summary, pruned twice, or listed messages that had since changed.',
    zh: '压缩插件漏记了轮次、ID 或摘要，重复裁剪，或列出的消息后来已经变化。',
  },
  cost: COSTS.refusedWhenStrict,
  remedy: {
    en: '`repair` recomputes the record from the conversation as it stood.',
    zh: '`repair` 会按当时的对话状态重新计算这条记录。',
  },
  hostErrors: [
    /compaction\/start (overlaps|does not match)|no matching compaction\/start|crosses an open compaction|compaction\/(summary|end) (repeats|changes|requires|does not match)/,
    /no adjacent shadow price|shadowedSeqs|shadowedRange|compaction cannot shadow|compaction\/\w+ (\d+ )?(data )?lacks required/,
  ],
  stage: 'compactions',
  shape: { claims: ({ kind }, { type }) => kind !== 'extra' && type.startsWith('compaction/') },
  watch(check, report) {
    const compactions = new Compactions(check, report)
    return {
      event: watchPrices(check, report),
      on: {
        'compaction/start': (event, row) => compactions.start(event, row),
        'compaction/summary'(event, row) {
          compactions.summary(event, row)
          checkSpan(event, row, check, report)
        },
        'compaction/prune': (event, row) => checkSpan(event, row, check, report),
        'compaction/end': (event, row) => compactions.end(event, row),
        'user/message': (event, row) => isCheckpoint(event) && compactions.checkpoint(event, row),
        'session/end-seed': () => compactions.resumed(),
        ...onEach(['turn/start', 'turn/end'], (event, row) => compactions.boundary(event, row)),
      },
      end: () => compactions.finish(),
    }
  },
})
