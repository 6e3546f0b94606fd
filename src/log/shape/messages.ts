import * as z from 'zod'
import { dict, list } from '../../json.ts'
import { SOURCE_KINDS } from '../vocabulary.ts'
import {
  absent,
  anything,
  arrayOf,
  boolean,
  choose,
  closed,
  count,
  type Members,
  mediaType,
  nonEmpty,
  oneOf,
  open,
  positive,
  route,
  type Schema,
  string,
  tagged,
  where,
} from './parts.ts'
import { goalChange } from './plugins.ts'
import { wrapsOneResult } from './session.ts'

/** Messages in v0 to v2, as migration checks them. The step to v3 also closes the lists of blocks and sources. */

export const UNCLASSIFIED_SOURCE = 'cannot safely transform unclassified message source'
export const UNCLASSIFIED_BLOCK = 'cannot safely transform unclassified message content kind'

export interface MessageSchemas {
  block: Schema
  blocks: Schema
  message(role: Schema, source?: Schema): Schema
  user: Schema
  assistant: Schema
  result: Schema
}

function blockSchema(classified: boolean): Schema {
  const type = anything
  const size = { width: positive, height: positive }
  const image = closed(
    { attachmentId: nonEmpty, mediaType, bytes: count, ...size },
    { name: string, originalDimensions: closed(size) },
  )
  const text = closed({ type, text: string })
  const block: Schema = tagged(
    'type',
    {
      text,
      reasoning: text,
      image: closed({ type, attachment: image }),
      'tool-call': closed({ type, id: nonEmpty, name: nonEmpty, arguments: string }),
      'tool-result': closed(
        { type, toolCallId: nonEmpty, content: arrayOf(z.lazy(() => block)) },
        { isError: boolean },
      ),
      ...(classified && {
        file: closed({ type, attachment: closed({ attachmentId: nonEmpty, name: string, bytes: count }) }),
      }),
    },
    classified ? z.never(UNCLASSIFIED_BLOCK) : open({ type: nonEmpty }),
  )
  return block
}

const kind = anything
const form = (name: string): Members => ({ kind, form: oneOf(name) })

function pluginSource(): Schema {
  const forms = oneOf('instructions', 'catalog', 'snapshot', 'notice', 'relay', 'recall')
  const noSections = absent('sections require snapshot form')
  const noSummary = absent('summary requires notice form')
  const byForm = (required: Members, optional: Members): Schema => {
    const shape = (sections: Schema, summary: Schema): Schema =>
      closed({ kind, plugin: nonEmpty, sections, summary, ...required }, { form: forms, ...optional })
    const snapshot = shape(arrayOf(closed({ name: nonEmpty, text: string })), noSummary)
    const formed = tagged('form', { snapshot, notice: shape(noSections, string) }, shape(noSections, noSummary))
    const formless = shape(anything, anything)
    return choose((source) => (source.form === undefined ? formless : formed))
  }
  return tagged(
    'plugin',
    { compact: byForm({ compactionId: nonEmpty }, { sourceCommandId: nonEmpty }) },
    byForm({}, {}),
  )
}

function sessionReference(): Schema {
  const counts = { originalMessages: count, retainedMessages: count, omittedMessages: count, omittedBytes: count }
  const reference = closed(
    {
      sessionId: nonEmpty,
      label: string,
      capturedThroughSeq: count.nullable(),
      compacted: boolean,
      truncated: boolean,
      inputIndex: count,
      ...counts,
    },
    { capturedFormatVersion: positive },
  )
  const consistent = (references: readonly unknown[]): boolean =>
    new Set(references.map((item) => dict(item).sessionId)).size === references.length &&
    references
      .map(dict)
      .every(
        (item, position) =>
          item.inputIndex === position &&
          item.omittedMessages === Number(item.originalMessages) - Number(item.retainedMessages) &&
          item.truncated === Boolean(item.omittedMessages || item.omittedBytes),
      )
  const source = closed({ ...form('recall'), version: oneOf(1), references: arrayOf(reference, 1) })
  return where(source, (value) => consistent(list(value.references)), 'message counts are inconsistent')
}

const modelSource = (): Schema => closed({ kind: oneOf('model'), ...route }, { replayState: anything })
const toolSource = (): Schema => closed({ kind: oneOf('tool'), callId: nonEmpty })

function sourceSchema(classified: boolean): Schema {
  const relay = closed({ ...form('relay'), senderSessionId: nonEmpty })
  const goal = { kind, goalId: nonEmpty, revision: positive }
  const [goalRound, oldGoal] = [
    closed({ ...goal, round: positive }),
    closed({ ...goal, round: oneOf(0), change: goalChange() }),
  ]
  const change = closed({ action: oneOf('set', 'replace', 'remove'), scope: string, path: string }, { digest: string })
  const hook = { provider: nonEmpty, source: nonEmpty, deliveryId: nonEmpty, ruleId: nonEmpty }
  return tagged(
    'kind',
    {
      user: closed({ kind }, { rpcId: nonEmpty, clientTimeZone: nonEmpty }),
      plugin: pluginSource(),
      model: modelSource(),
      tool: toolSource(),
      goal: choose((source) => (source.change === undefined ? goalRound : oldGoal)),
      'team-message': closed({ kind, teamId: nonEmpty, messageId: nonEmpty, senderId: nonEmpty, senderName: string }),
      'skill-invocation': closed({ ...form('instructions'), name: nonEmpty }),
      'skill-catalog': closed(
        { ...form('catalog'), entries: arrayOf(closed({ name: nonEmpty, description: string })) },
        { update: oneOf(true) },
      ),
      'agent-instructions': closed(
        { ...form('instructions'), changes: arrayOf(change) },
        { baseline: oneOf(true), baselineIdentity: nonEmpty },
      ),
      'session-reference': sessionReference(),
      coordinator: relay,
      'subagent-report': relay,
      'subagent-settled': closed({ ...form('notice'), summary: string, senderSessionId: nonEmpty }),
      webhook: closed({ ...form('notice'), ...hook, summary: string }),
      ...(classified && { 'agent-message': relay }),
    },
    open({ kind: classified ? z.literal([...SOURCE_KINDS], UNCLASSIFIED_SOURCE) : nonEmpty }),
  )
}

export function messageSchemas(classified: boolean): MessageSchemas {
  const block = blockSchema(classified)
  const blocks = arrayOf(block)
  const anySource = sourceSchema(classified)
  const message = (role: Schema, source = anySource): Schema => closed({ id: nonEmpty, role, content: blocks, source })
  const result = message(oneOf('user'), toolSource())
  return {
    block,
    blocks,
    message,
    user: message(oneOf('user')),
    assistant: message(oneOf('assistant'), modelSource()),
    result: where(result, wrapsOneResult, 'must contain exactly one tool-result block', 'content'),
  }
}
