import { dict, list, name } from '../json.ts'
import { isFromPerson, type LogEvent, messageOf, textOf } from '../log/events.ts'
import type { Replay } from '../log/replay/index.ts'
import { printOf } from '../log/replay/print.ts'
import type { Row } from '../log/rows.ts'

/** One number for what a message says and calls. Any other event has none. */
export function speechPrint(event: LogEvent): number | undefined {
  if (event.type !== 'assistant/message' && !isFromPerson(event)) return undefined
  const { content } = messageOf(event)
  const calls = list(content).flatMap((block) => name(dict(block).arguments) ?? [])
  const words = textOf(content)
  return words !== '' || calls.length > 0 ? printOf([event.type, words, calls]) : undefined
}

/** What was said and called in a log, as one number for each message. It is the same in every format. */
export class Speech {
  readonly prints: number[] = []

  readonly visit = (_row: Row, { event }: Replay): void => {
    const print = speechPrint(event)
    if (print !== undefined) this.prints.push(print)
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
