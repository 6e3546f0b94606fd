import { dict, isCount, list } from '../../json.ts'
import { dataOf, type LogEvent } from '../events.ts'

export interface Queued {
  id: unknown
  /** The splice that queued it. */
  seq: number
}

/** A splice that the host cannot replay, and the nearest one that it can. */
export interface BadSplice {
  start: number
  removedCount: number
  /** How many entries it removes that are not there. */
  shortfall: number
  /** Positions in `inserted` of messages that are pending already. */
  repeats: number[]
}

/** Messages that wait to be sent to the model. */
export class Inbox {
  readonly lists = new Map<unknown, Queued[]>([
    ['next-turn', []],
    ['next-step', []],
  ])
  /** Set if the latest splice was wrong. */
  bad: BadSplice | undefined
  private readonly ids = new Set<unknown>()

  splice(event: LogEvent, seq: number): void {
    const data = dataOf(event)
    const queue = this.lists.get(data.target)
    this.bad = undefined
    if (!queue) return
    const removes = data.removedCount ?? 0
    const wanted = isCount(removes) ? removes : 0
    const removedCount = Math.min(wanted, queue.length)
    const start = Math.min(isCount(data.start) ? data.start : 0, queue.length - removedCount)
    for (const { id } of queue.splice(start, removedCount)) this.ids.delete(id)

    const repeats: number[] = []
    let at = start
    list(data.inserted).forEach((message, position) => {
      const { id } = dict(message)
      if (id !== undefined && this.ids.has(id)) repeats.push(position)
      this.ids.add(id)
      queue.splice(at++, 0, { id, seq })
    })
    if (start !== data.start || removedCount !== removes || repeats.length > 0) {
      this.bad = { start, removedCount, shortfall: wanted - removedCount, repeats }
    }
  }
}
