import { dict, isCount, list } from '../../json.ts'
import {
  dataOf,
  firstIndex,
  isHumanMessage,
  type LogEvent,
  messageOf,
  resultContent,
  textOf,
} from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import { trimmedAfter } from '../../log/stand-in.ts'
import type { Text } from '../../text/text.ts'

/** The host cuts a longer tool result down by itself before it gives up on a request. */
const PRUNED_RESULT = 8192
/** The first words of smaller messages are kept only while they are the largest, which bounds the memory. */
const NOTABLE = 16_000
const FIRST_WORDS = 48
const KINDS: Readonly<Record<string, MessageKind>> = { 'assistant/message': 'reply', 'tool/result': 'result' }

export type MessageKind = 'prompt' | 'reply' | 'result' | 'message'

export const KIND_NAMES: Record<MessageKind, Text> = {
  prompt: { en: 'prompt', zh: '提问' },
  reply: { en: 'reply', zh: '回复' },
  result: { en: 'tool result', zh: '工具结果' },
  message: { en: 'message', zh: '消息' },
}

/** The most characters in the summary that `compact` writes, and about as many as `trim` leaves of a message. */
export const SUMMARY_CHARACTERS = 12_000
const TRIMMED_CHARACTERS = 300

export interface Heavy {
  seq: number
  turn: number | undefined
  characters: number
  kind: MessageKind
  words: string | undefined
}

/** A turn's start, and the weight that a rewind to the turn before it leaves. */
export interface TurnStart {
  turn: number
  seq: number
  before: number
}

function charactersIn(content: unknown): number {
  if (typeof content === 'string') return content.length
  let sum = 0
  for (const block of list(content)) {
    const text = dict(block).text ?? dict(block).arguments ?? block
    if (typeof text === 'string') sum += text.length
  }
  return sum
}

/** How many characters of conversation the model is sent, message by message. The system prompt counts for nothing. */
export class Weights {
  total = 0
  /** All that was ever added, whether or not it is still there. */
  added = 0
  readonly starts: TurnStart[] = []
  /** The last turn after which some message was trimmed. */
  trimmedAfter = -1
  /** Parallel to the surface's nodes. A replacement belongs to the turn of the first message that it hides. */
  readonly sizes: number[] = []
  readonly turns: number[] = []
  private readonly notable = new Map<number, Pick<Heavy, 'kind' | 'words' | 'characters'>>()
  private largest = 0

  constructor(private readonly replay: Replay) {}

  startTurn(event: LogEvent, seq: number): void {
    const { turn } = dataOf(event)
    if (isCount(turn) && turn > 0) this.starts.push({ turn, seq, before: this.total })
  }

  /** Follows the surface, which has just taken this event in. */
  advance(event: LogEvent, seq: number): void {
    const { surface, format } = this.replay
    const span = surface.replacement
    if (span?.rewrite === 'not-a-result') return
    const isResult = event.type === 'tool/result'
    const content = isResult ? resultContent(event, format) : messageOf(event).content
    const characters = event.type === 'system/message' ? 0 : charactersIn(content)
    const size = isResult ? Math.min(characters, PRUNED_RESULT) : characters
    for (const block of list(content)) this.trimmedAfter = Math.max(this.trimmedAfter, trimmedAfter(block) ?? -1)
    if (span && span.nodes.length > 0) {
      this.turns.splice(span.index + 1, span.nodes.length - 1)
      for (const old of this.sizes.splice(span.index, span.nodes.length, size)) this.total -= old
      for (const node of span.nodes) this.notable.delete(node)
      if (span.nodes.length > 1) this.largest = 0
    } else {
      this.sizes.push(size)
      this.turns.push(this.starts.at(-1)?.turn ?? 0)
      this.added += size
    }
    this.total += size
    if (size <= this.largest && size < NOTABLE) return
    this.largest = Math.max(this.largest, size)
    const start = textOf(content).slice(0, 4 * FIRST_WORDS)
    // Joining makes a copy. A slice would keep the whole message alive.
    const words = [...start.replace(/\s+/g, ' ').trim()].slice(0, FIRST_WORDS).join('').toWellFormed()
    const kind = isHumanMessage(event) ? 'prompt' : (KINDS[event.type] ?? 'message')
    this.notable.set(seq, { kind, words: words || undefined, characters })
  }

  /** Where the last `keep` turns begin on the surface. */
  firstKept(keep: number): number {
    const turn = keep === 0 ? Number.POSITIVE_INFINITY : (this.starts.at(-keep)?.turn ?? 0)
    return firstIndex(this.turns, (own) => own >= turn)
  }

  /** The compaction that keeps the most turns within the budget. */
  compactionTo(budget: number): { keepTurns: number; leaves: number } | undefined {
    let [keepTurns, leaves, index] = [0, SUMMARY_CHARACTERS, this.sizes.length]
    for (; keepTurns < this.starts.length; keepTurns++) {
      const from = this.firstKept(keepTurns + 1)
      const more = this.sizes.slice(from, index).reduce((sum, size) => sum + size, leaves)
      if (more > budget) break
      leaves = more
      index = from
    }
    return leaves < this.total ? { keepTurns, leaves } : undefined
  }

  /** The trim of the fewest large messages that meets the budget, at a round size. */
  trimTo(budget: number): { over: number; messages: number; leaves: number } | undefined {
    const large = this.sizes.filter((size) => size > NOTABLE).sort((a, b) => b - a)
    let [leaves, over, messages] = [this.total, Number.POSITIVE_INFINITY, 0]
    for (const size of large) {
      if (leaves <= budget && size <= over) break
      const unit = 10 ** (String(size - 1).length - 1)
      if (leaves > budget) over = Math.max(NOTABLE, Math.floor((size - 1) / unit) * unit)
      leaves -= size - TRIMMED_CHARACTERS
      messages++
    }
    return messages > 0 && leaves <= budget ? { over, messages, leaves } : undefined
  }

  /** The largest message that the model still sees, from a seq on. */
  heaviest(from: number): Heavy | undefined {
    let [seq, size] = [-1, 0]
    for (const [index, node] of this.replay.surface.nodes.entries()) {
      const own = this.sizes[index] ?? 0
      if (node >= from && own > size) [seq, size] = [node, own]
    }
    if (size === 0) return undefined
    const turn = this.starts.findLast((start) => start.seq < seq)?.turn
    return { seq, turn, characters: size, kind: 'message', words: undefined, ...this.notable.get(seq) }
  }
}
