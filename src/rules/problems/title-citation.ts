import { dict, isCount, isDict, list, sameJson } from '../../json.ts'
import { pluginSource } from '../../log/drafts.ts'
import { dataOf, type LogEvent, rangesHold } from '../../log/events.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'

/** The cited seqs that are human messages; failing those, the first human message, unless the real one was lost. */
function citable(cited: unknown, { replay: { humans, holes, lastBreak } }: Check): { sound: boolean; seqs: number[] } {
  const valid = [...new Set(list(cited))].filter((seq): seq is number => isCount(seq) && rangesHold(humans, seq))
  const lost = lastBreak && (holes.length > 0 || list(cited).length === 0)
  const first = lost ? [] : humans.slice(0, 1).map(([seq]) => seq)
  return { sound: sameJson(valid, cited), seqs: valid.length > 0 ? valid : first }
}

function isFramedRequest(event: LogEvent, format: number): boolean {
  const [message, ...others] = list(dataOf(event).messages)
  const { role, content, source } = dict(message)
  const { kind, plugin } = dict(source)
  const expected = pluginSource(format, 'dsh-session-title-llm')
  // The retired spelling of the source is another problem's finding.
  const fromTitler =
    (kind === expected.kind && plugin === expected.plugin) || (kind === 'plugin' && plugin === 'dsh-session-title-llm')
  return (
    others.length === 0 &&
    role === 'user' &&
    fromTitler &&
    list(content).length === 1 &&
    dict(list(content)[0]).type === 'text'
  )
}

export const titleCitation = problem({
  code: 'title-citation',
  title: 'A title cites nothing, or the wrong events',
  cause: 'A plugin or an importer wrote a title without the human messages that it was made from.',
  cost: 'A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` cites the real human messages. A title whose message is gone stays, as one that was set by hand.',
  hostErrors: [/messageSeqs/],
  phase: 'references',
  watch(check, report) {
    const raise = (rule: string, message: string, hostError: string, edit: Edit): void =>
      report({ rule, message, hostError, since: check.strict, echo: check.replay.lastBreak, mend: () => [edit] })
    const miscited = (event: LogEvent): string => {
      const { messageSeqs: cited } = dataOf(event)
      if (check.format >= 3 && !Array.isArray(cited)) return 'title messageSeqs requires an array'
      if (check.format >= 3 && list(cited).some((seq) => isCount(seq) && seq >= check.replay.nextSeq - 1))
        return 'title messageSeqs must name an earlier event'
      return `${event.type} messageSeqs must cite distinct earlier human user/message events`
    }
    return {
      on: {
        'session/title'(event, { row }) {
          const { messageSeqs, source } = dataOf(event)
          const { sound, seqs } = citable(messageSeqs, check)
          const byUser = dict(source).kind === 'user'
          if (sound && isDict(source) && byUser === (list(messageSeqs).length === 0)) return
          const members =
            byUser || seqs.length === 0
              ? { messageSeqs: [], source: { kind: 'user' } }
              : { messageSeqs: seqs, source: isDict(source) ? source : { kind: 'fallback' } }
          const hostError = sound ? 'session/title messageSeqs must be empty exactly for a user title' : miscited(event)
          raise(
            'title',
            'The title does not cite the human messages that it was made from',
            hostError,
            patchData(row, members),
          )
        },
        'session/title-llm-request'(event, { row }) {
          const { messageSeqs } = dataOf(event)
          const { sound, seqs } = citable(messageSeqs, check)
          const framed = isFramedRequest(event, check.format)
          if (sound && framed && list(messageSeqs).length > 0) return
          const hostError = sound ? 'session/title-llm-request messages do not represent messageSeqs' : miscited(event)
          const edit = framed && seqs.length > 0 ? patchData(row, { messageSeqs: seqs }) : drop(row)
          raise('request', 'The request for a title does not match the messages that it cites', hostError, edit)
        },
      },
    }
  },
})
