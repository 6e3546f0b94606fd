import { dict, isCount, valueAt } from '../../json.ts'
import {
  citedRanges,
  isReplacement,
  type LogEvent,
  mergedRanges,
  rangesHold,
  replacementKeys,
  resultBodyPath,
  type SeqRange,
} from '../events.ts'
import { printOf } from './print.ts'

/** The surface nodes that an event's two ends stand for. */
export interface SurfaceSpan {
  /** Both ends are on the surface, in order. Otherwise `nodes` is the best reading, and may be empty. */
  exact: boolean
  /** The stored span took in the system head, which `nodes` leaves out. */
  coversHead: boolean
  nodes: number[]
  index: number
}

export interface Replacement extends SurfaceSpan {
  /** For a tool result: whether it stands in for one tool result, and changes only its content. */
  rewrite?: 'content' | 'more' | 'not-a-result'
}

const NOT_A_RESULT = -1

/** The ordered list of events that the model sees. */
export class Surface {
  readonly nodes: number[] = []
  /** The protected first system message. */
  head: number | undefined
  /** The latest surface event, if it was a replacement. */
  replacement: Replacement | undefined
  /** Per node: a tool result's fingerprint apart from its content. */
  private readonly results: number[] = []
  /** Which event took the place of which, where one replaced one. */
  private readonly successors = new Map<number, number>()

  constructor(private readonly format: number) {}

  advance(event: LogEvent, seq: number): void {
    const print = event.type === 'tool/result' ? this.printOf(event) : NOT_A_RESULT
    const isSystem = event.type === 'system/message'
    this.replacement = isReplacement(event) ? this.spanOf(event, isSystem) : undefined
    const span = this.replacement
    if (span && print !== NOT_A_RESULT) {
      const original = span.nodes.length === 1 ? this.results[span.index] : NOT_A_RESULT
      span.rewrite = original === NOT_A_RESULT ? 'not-a-result' : original === print ? 'content' : 'more'
      if (span.rewrite === 'not-a-result') return
    }
    if (!span || span.nodes.length === 0) {
      if (isSystem && this.nodes.length === 0) this.head = seq
      this.nodes.push(seq)
      this.results.push(print)
      return
    }
    if (span.nodes[0] === this.head) this.head = seq
    if (span.nodes.length === 1) this.successors.set(span.nodes[0] as number, seq)
    this.nodes.splice(span.index, span.nodes.length, seq)
    this.results.splice(span.index, span.nodes.length, print)
  }

  /** Whether the node is a tool result; `undefined` if it is not on the surface. */
  isResult(seq: number): boolean | undefined {
    const index = this.nodes.lastIndexOf(seq)
    return index < 0 ? undefined : this.results[index] !== NOT_A_RESULT
  }

  /** Reads a span from its ends, or failing that from the seqs that the event lists. */
  span(start: unknown, end: unknown, listed: unknown, mayBeHead = false): SurfaceSpan {
    let first = this.nodes.lastIndexOf(start as number)
    let last = start === end ? first : this.nodes.lastIndexOf(end as number)
    const exact = first >= 0 && last >= first
    if (!exact) [first, last] = this.guess(start, end, citedRanges(listed))
    const coversHead = first >= 0 && this.nodes[first] === this.head && !(mayBeHead && first === last)
    if (coversHead) first++
    return { exact, coversHead, nodes: first < 0 ? [] : this.nodes.slice(first, last + 1), index: first }
  }

  private spanOf(event: LogEvent, mayBeHead: boolean): SurfaceSpan {
    const op = dict(event.surfaceOp)
    const [start, end] = replacementKeys(this.format)
    const span = this.span(op[start], op[end], event.sourceEventSeqs, mayBeHead)
    // A system prompt whose predecessor was lost still means to be the system prompt.
    if (mayBeHead && !span.exact && span.nodes.length === 0 && this.head !== undefined) {
      return { ...span, nodes: [this.head], index: 0 }
    }
    return span
  }

  private guess(start: unknown, end: unknown, listed: SeqRange[]): [first: number, last: number] {
    const ends = [start, end].filter(isCount).map((seq) => this.heirOf(seq))
    const named = mergedRanges([...listed, ...ends.map((seq): SeqRange => [seq, seq])])
    const isNamed = (seq: number): boolean => rangesHold(named, seq)
    let first = this.nodes.findIndex(isNamed)
    let last = this.nodes.findLastIndex(isNamed)
    if (first < 0 || start === end) return [first, first < 0 ? last : first]
    // A span that parts a tool call from its result would make every later request fail.
    while (first > 0 && this.results[first] !== NOT_A_RESULT) first--
    while ((this.results[last + 1] ?? NOT_A_RESULT) !== NOT_A_RESULT) last++
    return [first, last]
  }

  private heirOf(seq: number): number {
    let heir = seq
    for (let next = this.successors.get(heir); next !== undefined && next > heir; next = this.successors.get(heir)) {
      heir = next
    }
    return heir
  }

  private printOf(event: LogEvent): number {
    return printOf(event.data, valueAt(event, resultBodyPath(this.format)), 'content')
  }
}
