import { type Dict, dict, isCount, isDict, list, sameJson } from '../../json.ts'
import { dataOf, type LogEvent } from '../events.ts'

export interface Queued {
  id: unknown
  /** The splice that queued it. */
  seq: number
  message: unknown
}

/** A splice that the host cannot replay, and the nearest one that it can. */
export interface BadSplice {
  target: string
  start: number
  removedCount: number
  /** How many entries it removes that are not there. */
  shortfall: number
  /** Positions in `inserted` of messages whose id is pending already. The `copies` among them are that very message. */
  repeats: number[]
  copies: number[]
}

/** Messages that wait to be sent to the model. */
export class Inbox {
  readonly lists = new Map<unknown, Queued[]>([
    ['next-turn', []],
    ['next-step', []],
  ])
  /** Set if the latest splice was wrong. */
  bad: BadSplice | undefined
  /** The prompts that were last taken from the queue to start a turn. */
  taken: Queued[] = []
  private readonly pending = new Map<unknown, unknown>()

  splice(event: LogEvent, seq: number): void {
    const data = dataOf(event)
    const removes = data.removedCount ?? 0
    const wanted = isCount(removes) ? removes : 0
    const target = this.lists.has(data.target) ? String(data.target) : this.likelyTarget(data, wanted)
    const queue = this.lists.get(target) as Queued[]
    const removedCount = Math.min(wanted, queue.length)
    const start = Math.min(isCount(data.start) ? data.start : 0, queue.length - removedCount)
    const removed = queue.splice(start, removedCount)
    for (const { id } of removed) this.pending.delete(id)
    if (target === 'next-turn' && removedCount > 0) this.taken = removed
    const repeats: number[] = []
    const copies: number[] = []
    let at = start
    for (const [position, message] of list(data.inserted).entries()) {
      const { id } = dict(message)
      // To the host, two messages with no id have the same one.
      const isRepeat = isDict(message) && this.pending.has(id)
      if (isRepeat) repeats.push(position)
      if (isRepeat && id !== undefined && sameJson(this.pending.get(id), message)) copies.push(position)
      else queue.splice(at++, 0, { id, seq, message })
      this.pending.set(id, message)
    }
    const isSound = target === data.target && start === data.start && removedCount === removes && repeats.length === 0
    this.bad = isSound ? undefined : { target, start, removedCount, shortfall: wanted - removedCount, repeats, copies }
  }

  /** A person's prompt waits for the next turn, and what the host injects for the next step. */
  private likelyTarget({ inserted }: Readonly<Dict>, removes: number): string {
    if (removes > 0) return list(this.lists.get('next-step')).length >= removes ? 'next-step' : 'next-turn'
    return dict(dict(list(inserted)[0]).source).kind === 'user' ? 'next-turn' : 'next-step'
  }
}
