import { brief, dict, isCount, isDict } from '../../json.ts'
import {
  citedRanges,
  isSurfaceType,
  type LogEvent,
  mergedRanges,
  rangeSize,
  rangesHold,
  replacementKeys,
  type SeqRange,
} from '../../log/events.ts'
import { seqsBefore } from '../../log/references.ts'
import type { Replacement } from '../../log/replay/surface.ts'
import type { Row } from '../../log/rows.ts'
import { drop, type Edit, patch } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'
import { watchPayloadReferences } from '../support/payload-references.ts'
import { demoting } from '../support/replacements.ts'

/** What the host's reader makes of `sourceEventSeqs`, if it does not take it. */
function encodingFault(cited: unknown, ranges: SeqRange[], seq: number): string | undefined {
  if (!Array.isArray(cited)) return 'must be an array'
  const isPair = (entry: unknown): boolean =>
    Array.isArray(entry) && entry.length === 2 && isCount(entry[0]) && isCount(entry[1]) && entry[0] <= entry[1]
  let pairs = false
  for (const entry of cited) {
    if (isCount(entry)) continue
    if (!isPair(entry)) return 'range must be a [start, end] pair'
    pairs = true
  }
  if (rangeSize(ranges) > seq) return 'range exceeds its event seq'
  return pairs && ranges.some(([first], index) => first <= (ranges[index - 1]?.[1] ?? -1))
    ? 'ranges must be strictly increasing'
    : undefined
}

/** The cited seqs that may stay. */
function soundCitations(ranges: SeqRange[], seq: number, { replay }: Check, ownChunks: boolean): number[] {
  return seqsBefore(seq, ranges).filter((cited) => ownChunks || !replay.holdsChunk(cited))
}

function citationFault(event: LogEvent, { row, seq }: Row, check: Check): Fault | undefined {
  const { format, host, replay } = check
  const cited = event.sourceEventSeqs
  const fromModel = event.type === 'assistant/message'
  const ranges = citedRanges(cited)
  const mend = (): Edit[] => {
    const kept = fromModel && format >= 2 ? [] : soundCitations(ranges, seq, check, fromModel)
    return [patch(row, ['sourceEventSeqs'], kept.length > 0 || (fromModel && format <= 1) ? kept : undefined)]
  }
  const fault = (rule: string, text: string, more: Partial<Fault>): Fault => ({
    rule,
    message: `sourceEventSeqs of ${event.type} ${text}`,
    hostError: `sourceEventSeqs ${text}`,
    mend,
    ...more,
  })
  const encoding = encodingFault(cited, ranges, seq)
  if (encoding) return fault('encoding', encoding, { reader: host.format > 0 ? 'bad-row' : undefined })
  const merged = ranges.length > 1 ? mergedRanges(ranges) : ranges
  if ((merged.at(-1)?.[1] ?? -1) >= seq || rangeSize(merged) < rangeSize(ranges)) {
    // Migration reads an assistant message's citation only to compare it with the attempt.
    const until = fromModel && format <= 1 ? { until: 0 } : {}
    return fault('not-earlier', 'ranges must contain unique earlier seqs', {
      reader: format >= 2 ? 'bad-row' : undefined,
      ...until,
    })
  }
  const inRow = format === 3 ? ({ reader: 'bad-row' } as const) : {}
  if (fromModel)
    return format >= 2 ? fault('forbidden', 'is not allowed: the message embeds its stream', inRow) : undefined
  if (ranges.length === 0) return fault('empty', 'must not be empty', inRow)
  const chunk = format <= 1 && merged.some(([first, last]) => replay.holdsChunk(first, last))
  return chunk ? fault('chunk', 'targets consumed assistant/chunk', { since: 2, echo: replay.lastBreak }) : undefined
}

function replacementFault(event: LogEvent, place: Row, span: Replacement, check: Check): Fault | undefined {
  const { row, seq } = place
  const { format, replay, strict } = check
  const { nodes, exact, coversHead, rewrite } = span
  const [start, end] = replacementKeys(format)
  const op = dict(event.surfaceOp)
  const cited = mergedRanges(citedRanges(event.sourceEventSeqs))
  const omitted = nodes.filter((node) => !rangesHold(cited, node))
  if (exact && !coversHead && omitted.length === 0 && (rewrite ?? 'content') === 'content') return undefined

  const mend = (): Edit[] => {
    if (rewrite === 'not-a-result') return [drop(row)]
    // From v2 an assistant message may cite nothing, so it cannot replace anything.
    if (nodes.length === 0 || (event.type === 'assistant/message' && format >= 2)) return demoting(place, check)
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
  const demoted = event.type === 'assistant/message' && format >= 2
  const note = `The edit at seq ${seq} is now a reply of its own, since this host lets no assistant message replace another. What it replaced stays hidden.`
  const common = { echo: replay.lastBreak, mend, ...(demoted && { note }) }
  if (!exact) {
    const malformed = format === 3 && ![op[start], op[end]].every((value) => isCount(value) && value < seq)
    const hostError =
      format === 0
        ? `surface replace: start seq ${brief(op[start])} not found in surface`
        : `${event.type} replacement range is not on the current surface`
    return {
      ...common,
      rule: 'range',
      message: `${event.type} replaces messages that are not in the conversation`,
      hostError,
      reader: malformed ? 'bad-row' : undefined,
    }
  }
  if (coversHead)
    return {
      ...common,
      rule: 'head',
      message: `${event.type} replaces the system prompt`,
      hostError: 'surface replacement cannot shadow the protected system head',
      since: strict,
    }
  if (omitted.length > 0) {
    return {
      ...common,
      rule: 'omitted',
      message: `${event.type} does not cite every message that it replaces`,
      hostError: `replacement sourceEventSeqs omit a shadowed surface node`,
    }
  }
  const hostError = `tool/result surface replacement ${rewrite === 'more' ? 'may change only content' : 'must target a current tool/result'}`
  return {
    ...common,
    rule: 'result-rewrite',
    ...(format >= 3 && { effect: 'unusable' }),
    message: 'A replacing tool result changes more than the content of one result',
    hostError,
  }
}

export const brokenReference = problem({
  code: 'broken-reference',
  title: 'An event refers to a later, a missing or the wrong event',
  cause: 'Rows were added or removed, by hand or by another tool, without renumbering every reference.',
  cost: 'The host refuses the session.',
  remedy: '`repair` recomputes the reference from the conversation as it stood.',
  hostErrors: [
    /sourceEventSeqs?\b|surface replace|replacement range|replacement endpoints|surface replacement|must (name|identify) an earlier|targets consumed/,
    /command\/(run repeats|done)|headerSeq|image\/offload/,
  ],
  phase: 'references',
  watch: (check, report) => ({
    event(event, row) {
      if (!isSurfaceType(event.type, check.format)) return
      const citation = event.sourceEventSeqs === undefined ? undefined : citationFault(event, row, check)
      const { replacement } = check.replay.surface
      const wrong =
        replacement && isDict(event.surfaceOp) ? replacementFault(event, row, replacement, check) : undefined
      if (citation) report(citation)
      if (wrong) report(wrong)
    },
    on: watchPayloadReferences(check, report),
  }),
})
