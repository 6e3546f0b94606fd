import { dict, isCount, isDict, list, sameJson } from '../../json.ts'
import { pluginSource } from '../../log/drafts.ts'
import { dataOf, type LogEvent, rangesHold } from '../../log/events.ts'
import { drop, type Edit, patchData } from '../../plan/edits.ts'
import { type Check, COSTS, problem } from '../problem.ts'
import { type Circumstances, refusedWhenStrict, rule } from '../rule.ts'

const badTitle = rule<{ hostError: string }>({
  id: 'title-citation/title',
  effect: refusedWhenStrict,
  hostError: ({ hostError }) => hostError,
  message: () => ({
    en: 'The title does not cite the human messages that it was made from',
    zh: '标题没有引用生成它所依据的用户消息',
  }),
})

const badRequest = rule<{ hostError: string }>({
  id: 'title-citation/request',
  effect: refusedWhenStrict,
  hostError: ({ hostError }) => hostError,
  message: () => ({
    en: 'The request for a title does not match the messages that it cites',
    zh: '生成标题的请求与它引用的消息不符',
  }),
})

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
  title: { en: 'A title cites nothing, or the wrong events', zh: '会话标题没有注明出处，或出处有误' },
  cause: {
    en: 'A plugin or an importer wrote a title without the human messages that it was made from.',
    zh: '插件或导入工具写入标题时，没有注明它是根据哪些用户消息生成的。',
  },
  cost: COSTS.refusedWhenStrict,
  remedy: {
    en: '`repair` cites the real human messages. A title whose message is gone stays, as one that was set by hand.',
    zh: '`repair` 会改为引用真实的用户消息。如果对应的消息已不存在，标题仍会保留，并视为手动设置。',
  },
  hostErrors: [/messageSeqs/],
  stage: 'references',
  watch(check, report) {
    const mendedBy = (edit: Edit): Circumstances => ({ follows: check.replay.lastBreak, mend: () => [edit] })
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
          report(badTitle, { hostError }, mendedBy(patchData(row, members)))
        },
        'session/title-llm-request'(event, { row }) {
          const { messageSeqs } = dataOf(event)
          const { sound, seqs } = citable(messageSeqs, check)
          const framed = isFramedRequest(event, check.format)
          if (sound && framed && list(messageSeqs).length > 0) return
          const hostError = sound ? 'session/title-llm-request messages do not represent messageSeqs' : miscited(event)
          const edit = framed && seqs.length > 0 ? patchData(row, { messageSeqs: seqs }) : drop(row)
          report(badRequest, { hostError }, mendedBy(edit))
        },
      },
    }
  },
})
