import { dict, list, name } from '../json.ts'
import { isFromPerson, messageOf, textOf } from '../log/events.ts'
import type { Replay } from '../log/replay/index.ts'
import { printOf } from '../log/replay/print.ts'
import type { Row } from '../log/rows.ts'

/** What was said and called in a log, as one number for each message. It is the same in every format. */
export class Speech {
  readonly prints: number[] = []

  readonly visit = (_row: Row, { event }: Replay): void => {
    if (event.type !== 'assistant/message' && !isFromPerson(event)) return
    const { content } = messageOf(event)
    const calls = list(content).flatMap((block) => name(dict(block).arguments) ?? [])
    const words = textOf(content)
    if (words !== '' || calls.length > 0) this.prints.push(printOf([event.type, words, calls]))
  }
}

/** How many items the two lists start with in common. */
export function commonStart(a: readonly number[], b: readonly number[]): number {
  const first = a.findIndex((print, index) => print !== b[index])
  return first < 0 ? a.length : first
}

export function isStartOf(start: readonly number[], whole: readonly number[]): boolean {
  return commonStart(start, whole) === start.length
}
