// How an event is recognised in another copy of its log, where it may have another seq and another format.

import { dict, list } from '../json.ts'
import { dataOf, type LogEvent, messageOf, resultContent, textOf } from '../log/events.ts'
import { printOf } from '../log/replay/print.ts'

/** What no migration, renumbering or edit of ours changes about an event. */
export function stampOf(event: LogEvent): number {
  const { callId, target, removedCount, inserted, reason } = dataOf(event)
  const type = event.type.replace('code-dispatch', 'ptc-dispatch').replace(/^plugin:/, '')
  // The id of a stand-in for a tool result ends in its seq.
  const id = String(messageOf(event).id).replace(/^(\w+-tool-result-.*-)\d+$/s, '$1')
  const queued = list(inserted).map((message) => dict(message).id)
  return printOf([type, event.time, id, callId, target, removedCount, queued, dict(reason).kind])
}

/** What the event says, as one number. */
export function wordsIn(event: LogEvent, format: number): number {
  const { inserted, chunk, arguments: input } = dataOf(event)
  const content = event.type === 'tool/result' ? resultContent(event, format) : messageOf(event).content
  const calls = list(content).flatMap((block) => dict(block).arguments ?? [])
  return printOf([textOf(content), calls, input, chunk, list(inserted).map((message) => textOf(dict(message).content))])
}

/** The same event with the same words. */
export function markOf(event: LogEvent, format: number): number {
  return printOf([stampOf(event), wordsIn(event, format)])
}
