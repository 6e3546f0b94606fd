import { dict, list } from '../json.ts'
import { dataOf, isSurfaceType, type LogEvent, messageOf, resultContent, textOf } from '../log/events.ts'
import { isPacked, packedMembers } from '../log/packed.ts'

/** What an event says, in a few words. */
export function gist(event: LogEvent, format: number): string {
  if (isPacked(event, format))
    return packedMembers(event.type, dataOf(event))
      .filter((member) => typeof member === 'string')
      .join('')
  if (event.type === 'tool/result') return textOf(resultContent(event, format))
  if (!isSurfaceType(event.type, format)) return String(JSON.stringify(event.data))
  const { content } = messageOf(event)
  const calls = list(content)
    .map(dict)
    .filter(({ type }) => type === 'tool-call')
  return [textOf(content), ...calls.map(({ name }) => `[calls ${JSON.stringify(name)}]`)].join(' ').trim()
}
