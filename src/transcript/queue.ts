import { type Dict, dict, isCount, list } from '../json.ts'
import { textOf } from '../log/events.ts'

/** A message in the host's inbox. */
export interface Queued {
  id: unknown
  /** The event that queued it. */
  seq: number
  /** Only a person's message has content here, and only until the log shows it in the conversation. */
  content?: unknown
  /** How many holes had been passed when it was queued. */
  holesBefore: number
}

/** A person's message that the conversation does not show. */
export interface UnsentPrompt {
  seq: number
  content: unknown
  /** Events are missing after it, and they may have sent it. */
  perhapsSent: boolean
}

/** A position further ahead than this is a wrong value, and not a count of messages that were queued unseen. */
const MAX_UNSEEN = 1000

export function wordsOf(queued: Queued | undefined): string {
  return textOf(queued?.content).trim()
}

/**
 * Follows the inbox through a log with holes, to tell which prompt started which turn. The host takes one message from
 * the head of the queue for each turn. So what waited before a hole started the first turns in it, and what was queued
 * after the hole started none of them.
 */
export class PromptQueue {
  /** `undefined` holds the place of a message that was queued in a hole. */
  private nextTurn: (Queued | undefined)[] = []
  private nextStep: (Queued | undefined)[] = []
  /** What waited at the start of each hole since an event last named its turn. */
  private stranded: (Queued | undefined)[][] = []
  private readonly unsent = new Set<Queued>()
  private readonly sentIds = new Set<unknown>()
  private holes = 0

  splice({ target, inserted, outcome, start, removedCount }: Readonly<Dict>, seq: number): void {
    const queue = target === 'next-turn' ? this.nextTurn : this.nextStep
    const at = isCount(start) && start <= queue.length + MAX_UNSEEN ? start : queue.length
    const added = list(inserted).map(dict)
    // The message that starts a turn has left the queue already, in `take`.
    const isTaking = outcome !== 'canceled' && added.length === 0
    if (isTaking && target === 'next-turn') return
    const removed = queue.splice(at, isCount(removedCount) ? removedCount : 0)
    for (const queued of removed) if (queued && !isTaking) this.unsent.delete(queued)
    if (added.length === 0) return
    // The host adds at the end, so whatever we still have there from before a hole has left the queue unseen.
    const behind = queue.splice(at).filter((queued) => queued?.holesBefore === this.holes)
    while (queue.length < at) queue.push(undefined)
    for (const { id, source, content } of added) {
      const isNewPrompt = dict(source).kind === 'user' && !this.sentIds.has(id)
      const queued = { id, seq, holesBefore: this.holes, ...(isNewPrompt && { content }) }
      if (isNewPrompt) this.unsent.add(queued)
      queue.push(queued)
    }
    for (const queued of behind) queue.push(queued)
  }

  hole(): void {
    if (this.stranded.length === 0 || this.nextTurn.length > 0) this.stranded.push(this.nextTurn)
    this.nextTurn = []
    this.nextStep = []
    this.holes++
  }

  /** A repair has filled a hole here. It put the queue in order, but cannot know what was sent in the hole. */
  filledHole(): void {
    for (const queued of this.unsent) queued.holesBefore = -1
  }

  /** Whether a message waited when the first of the present holes began. */
  get hasStranded(): boolean {
    return this.stranded[0]?.[0] !== undefined
  }

  /**
   * The messages that started the `count` turns whose starts are in the present holes, as far as they are known.
   * `isExact` says that no further turn can have started there.
   */
  takeLost(count: number, isExact: boolean): (Queued | undefined)[] {
    const [first = [], ...between] = this.stranded.splice(0)
    // A message that was queued between two holes can be placed only if there is just one turn that it can have started.
    const isPlaceable = isExact && count <= first.length + 1 && between.length === 1
    const waited = isPlaceable ? [...first, ...between.flat().filter((queued) => queued !== undefined)] : first
    if (this.nextTurn.length === 0) this.nextTurn = waited.slice(count)
    return waited.slice(0, count)
  }

  /** The message for a turn whose start is in the log. */
  take(): Queued | undefined {
    return this.nextTurn.shift()
  }

  /**
   * The conversation shows this message, in a turn that `starter` began. Some old logs have no ids, or give the
   * starter a new one, so there its words decide.
   */
  sent({ id, content }: Readonly<Dict>, starter?: Queued): Queued | undefined {
    if (id) this.sentIds.add(id)
    const all = [...this.unsent]
    const found =
      all.find((queued) => id && queued.id === id) ??
      all.find((queued) => (queued === starter || !queued.id || !id) && wordsOf(queued) === textOf(content).trim())
    if (!found) return undefined
    // A batch that was written twice has queued it twice.
    for (const queued of all) {
      if (queued !== found && (!id || queued.id !== id)) continue
      queued.content = undefined
      this.unsent.delete(queued)
      this.nextTurn = this.nextTurn.filter((other) => other !== queued)
    }
    return found
  }

  /** In the order in which they were queued. What was withdrawn from the queue is not among them. */
  get neverShown(): UnsentPrompt[] {
    return Array.from(this.unsent, ({ seq, content, holesBefore }) => ({
      seq,
      content,
      perhapsSent: holesBefore !== this.holes,
    }))
  }
}
