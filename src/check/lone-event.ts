import { type Host, isBeyondTable, releasesAfter } from '../home/host.ts'
import { brief, dict, list } from '../json.ts'
import { isSendable, roleOf } from '../log/content.ts'
import { dataOf, isSurfaceType, type LogEvent, messageOf, NEWEST_FORMAT, resultContent } from '../log/events.ts'
import { hostWording, Shapes } from '../log/shape/index.ts'
import { knownTypes, LATE_V4_TYPES } from '../log/vocabulary.ts'
import { listedIn } from '../releases.ts'
import { CATALOGUE, type ProblemCode } from '../rules/catalogue.ts'
import type { Problem } from '../rules/problem.ts'
import { unknownEvent } from '../rules/problems/unknown-event.ts'
import { unsendableContent } from '../rules/problems/unsendable-content.ts'
import type { Text } from '../text/text.ts'

export interface EventFault {
  code: ProblemCode
  type: string
  /** What is wrong and what to change, for the author of the event. */
  explanation: Text
}

function fault({ code, title, forAuthor }: Problem<ProblemCode>, { type }: LogEvent, hostError?: string): EventFault {
  const { en = '', zh = '' } = forAuthor ?? {}
  const quoted = hostError === undefined ? '' : ` (${hostError})`
  return {
    code,
    type: brief(type),
    explanation: { en: `${title.en}${quoted}. ${en}`.trim(), zh: `${title.zh}${quoted}。${zh}` },
  }
}

function holdsUnsendable(event: LogEvent): boolean {
  const { type } = event
  const isBad = (content: unknown): boolean => list(content).some((block) => !isSendable(block, roleOf(type)))
  if (type === 'agent/inbox/spliced') return list(dataOf(event).inserted).some((item) => isBad(dict(item).content))
  if (!isSurfaceType(type, NEWEST_FORMAT)) return false
  return isBad(type === 'tool/result' ? resultContent(event, NEWEST_FORMAT) : messageOf(event).content)
}

/**
 * Returns a check for events that a v4 host is about to log. It sees one event at a time, so it finds no fault in their
 * order. Without a `host`, every type that some release knows passes.
 */
export function eventChecker(
  host: Host | undefined,
): (event: { type: string; data: unknown }) => EventFault | undefined {
  const tooNew = host?.release === undefined ? [] : listedIn('eventTypes', releasesAfter(host))
  const known = new Set([...knownTypes(NEWEST_FORMAT), ...LATE_V4_TYPES].filter((type) => !tooNew.includes(type)))
  // A host that is newer than our table may know types and members that we do not.
  const knowsMore = host !== undefined && isBeyondTable(host)
  const shapes = Shapes.of(NEWEST_FORMAT)
  return (given) => {
    const event = given as LogEvent
    if (!known.has(event.type)) return event.ignorable === true || knowsMore ? undefined : fault(unknownEvent, event)
    for (const issue of shapes.issues(event)) {
      const problem = CATALOGUE.find(({ shape }) => shape?.claims(issue, event))
      if (problem && !(knowsMore && issue.kind === 'extra'))
        return fault(problem, event, hostWording(issue, event, Number(event.seq)))
    }
    return holdsUnsendable(event) ? fault(unsendableContent, event) : undefined
  }
}
