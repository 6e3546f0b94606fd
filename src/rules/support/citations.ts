import { isCount } from '../../json.ts'
import { citedRanges, type LogEvent, mergedRanges, rangeSize, type SeqRange } from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import type { Row } from '../../log/rows.ts'
import { type Edit, patch } from '../../plan/edits.ts'
import type { Text } from '../../text/text.ts'
import type { Check } from '../problem.ts'
import { type Effect, type Report, type Rule, rule, type Scope } from '../rule.ts'

const ENCODINGS = {
  'no-array': { en: 'must be an array', zh: '必须是数组' },
  'no-pair': { en: 'range must be a [start, end] pair', zh: '中的范围必须写成 [start, end]' },
  'too-many': { en: 'range exceeds its event seq', zh: '的范围超出了事件自身的序号' },
  unordered: { en: 'ranges must be strictly increasing', zh: '中的范围必须严格递增' },
} satisfies Record<string, Text>

interface Citing {
  type: string
}

/** The English of `complaint` is the host's own, so it makes the host's error as well as the message. */
function citationRule<Args extends Citing = Citing>(
  id: string,
  complaint: (args: Args) => Text,
  effect: (args: Args, scope: Scope) => Effect,
): Rule<Args> {
  return rule<Args>({
    id,
    effect,
    hostError: (args) => `sourceEventSeqs ${complaint(args).en}`,
    message: (args) => ({
      en: `sourceEventSeqs of ${args.type} ${complaint(args).en}`,
      zh: `${args.type} 的 sourceEventSeqs ${complaint(args).zh}`,
    }),
  })
}

function badRowInV3(_args: Citing, { format }: Scope): Effect {
  return { is: 'refused', reader: format === 3 ? 'bad-row' : undefined }
}

const badEncoding = citationRule<Citing & { fault: keyof typeof ENCODINGS }>(
  'broken-reference/encoding',
  ({ fault }) => ENCODINGS[fault],
  (_, { host }) => ({ is: 'refused', reader: host.format > 0 ? 'bad-row' : undefined }),
)

const notEarlier = citationRule(
  'broken-reference/not-earlier',
  () => ({ en: 'ranges must contain unique earlier seqs', zh: '只能包含更早且不重复的序号' }),
  ({ type }, { format }) => ({
    is: 'refused',
    reader: format >= 2 ? 'bad-row' : undefined,
    // Migration reads an assistant message's citation only to compare it with the attempt.
    until: type === 'assistant/message' && format <= 1 ? 0 : undefined,
  }),
)

const forbidden = citationRule(
  'broken-reference/forbidden',
  () => ({ en: 'is not allowed: the message embeds its stream', zh: '不应存在：该消息已内嵌流式数据' }),
  badRowInV3,
)

const empty = citationRule('broken-reference/empty', () => ({ en: 'must not be empty', zh: '不能为空' }), badRowInV3)

const citesChunk = citationRule(
  'broken-reference/chunk',
  () => ({ en: 'targets consumed assistant/chunk', zh: '指向了已被合并的 assistant/chunk' }),
  () => ({ is: 'refused', since: 2 }),
)

/** What the host's reader makes of `sourceEventSeqs`, if it does not take it. */
function encodingFault(cited: unknown, ranges: SeqRange[], seq: number): keyof typeof ENCODINGS | undefined {
  if (!Array.isArray(cited)) return 'no-array'
  const isPair = (entry: unknown): boolean =>
    Array.isArray(entry) && entry.length === 2 && isCount(entry[0]) && isCount(entry[1]) && entry[0] <= entry[1]
  let pairs = false
  for (const entry of cited) {
    if (isCount(entry)) continue
    if (!isPair(entry)) return 'no-pair'
    pairs = true
  }
  if (rangeSize(ranges) > seq) return 'too-many'
  return pairs && ranges.some(([first], index) => first <= (ranges[index - 1]?.[1] ?? -1)) ? 'unordered' : undefined
}

/** The cited seqs that may stay. */
function soundCitations(ranges: SeqRange[], seq: number, { replay }: Check, ownChunks: boolean): number[] {
  return seqsBefore(seq, ranges).filter((cited) => ownChunks || !replay.holdsChunk(cited))
}

/** Checks the `sourceEventSeqs` of a message that has them. */
export function checkCitation(event: LogEvent, { row, seq }: Row, check: Check, report: Report): void {
  const { format, replay } = check
  const cited = event.sourceEventSeqs
  const { type } = event
  const fromModel = type === 'assistant/message'
  const ranges = citedRanges(cited)
  const mend = (): Edit[] => {
    const kept = fromModel && format >= 2 ? [] : soundCitations(ranges, seq, check, fromModel)
    return [patch(row, ['sourceEventSeqs'], kept.length > 0 || (fromModel && format <= 1) ? kept : undefined)]
  }
  const fault = encodingFault(cited, ranges, seq)
  const merged = !fault && ranges.length > 1 ? mergedRanges(ranges) : ranges
  if (fault) report(badEncoding, { type, fault }, { mend })
  else if ((merged.at(-1)?.[1] ?? -1) >= seq || rangeSize(merged) < rangeSize(ranges))
    report(notEarlier, { type }, { mend })
  else if (fromModel) {
    if (format >= 2) report(forbidden, { type }, { mend })
  } else if (ranges.length === 0) report(empty, { type }, { mend })
  else if (format <= 1 && merged.some(([first, last]) => replay.holdsChunk(first, last)))
    report(citesChunk, { type }, { follows: replay.lastBreak, mend })
}
