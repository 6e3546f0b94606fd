import * as z from 'zod'
import { type Dict, dict, isDict, list } from '../../json.ts'
import { SYSTEM_PROMPT_PLUGIN } from '../vocabulary.ts'
import { messageSchemas } from './messages.ts'
import {
  absent,
  anything,
  arrayOf,
  byType,
  choose,
  closed,
  count,
  type Members,
  mediaType,
  nonEmpty,
  oneOf,
  open,
  positive,
  type Schema,
  string,
  tagged,
  turnAndStep,
  where,
  worded,
} from './parts.ts'
import { errorIsFlagged, NON_ERROR_METADATA } from './session.ts'

/** Payload rules of v3 and v4, whose objects are open. */

type Schemas = (type: string) => Schema | undefined

export const RETIRED_SOURCE = 'format v4 message requires a producer-owned source kind'

function canonicalHeader(format: number, tools: Schema): Schema {
  const [emptyTools, emptyDefaults] =
    format === 3
      ? ['empty optional header fields must be omitted', 'empty optional header fields must be omitted']
      : ['must omit empty tools', 'must omit empty adapterDefaults']
  const noTools = z.never(emptyTools)
  const header = open(
    { system: absent(`format v${format} request/header rejects retired header.system`) },
    {
      tools: choose((_, value) => (Array.isArray(value) ? (value.length === 0 ? noTools : tools) : anything)),
      adapterDefaults: z.any().refine((value) => !isDict(value) || Object.keys(value).length > 0, emptyDefaults),
    },
  )
  return open({ header })
}

function flaggedResult(format: number, message: Schema): Schema {
  return where(open({ message }), (data) => errorIsFlagged(data, format), NON_ERROR_METADATA, 'error')
}

/** What the v3 reader checks on every row. */
export function v3RowSchemas(): Schemas {
  return byType({
    'request/header': () => canonicalHeader(3, anything),
    'tool/result': () => flaggedResult(3, anything),
    'system/message': () => {
      const { message } = messageSchemas(false)
      const fromPlugin = (data: Readonly<Dict>): boolean => dict(dict(data.message).source).kind === 'plugin'
      const system = closed({
        ...turnAndStep,
        message: message(worded(oneOf('system'), 'system message requires an id and system role')),
      })
      return where(system, fromPlugin, 'system message requires plugin source', 'message', 'source')
    },
  })
}

/** A block in any message that is not a developer's. */
function ordinaryBlock(): Schema {
  const change = (type: string): Schema => z.never(`format v4 ${type} requires developer role`)
  const refused = {
    'tool-result': z.never('content must not contain a released tool-result wrapper'),
    'tool-addition': change('tool-addition'),
    'tool-removal': change('tool-removal'),
  }
  return tagged('type', refused, anything)
}

function streamRecords(block: Schema): Schema {
  const blockType = z
    .any()
    .refine((type) => type !== 'tool-result', 'content must not contain a released tool-result wrapper')
    .refine(
      (type) => type !== 'tool-addition' && type !== 'tool-removal',
      'format v4 tool-change blocks require developer role',
    )
  const chunk = tagged('type', { 'block-end': open({}, { block }), 'block-start': open({}, { blockType }) }, anything)
  return arrayOf(tagged('type', { chunk: open({ chunk }) }, anything))
}

function systemBlock(): Schema {
  const size = { width: positive, height: positive }
  const attachment = open(
    { attachmentId: nonEmpty, mediaType, bytes: count, ...size },
    { name: string, originalDimensions: open(size) },
  )
  const text = open({ text: string })
  const variants = {
    text,
    reasoning: text,
    'tool-call': open({ id: nonEmpty, name: nonEmpty, arguments: string }),
    image: open({ attachment }),
    'tool-result': z.never('format v4 system content rejects retired tool-result wrappers'),
    'tool-addition': ordinaryBlock(),
    'tool-removal': ordinaryBlock(),
  }
  return tagged('type', variants, open({ type: nonEmpty }))
}

function developerMessage(source: Schema): Schema {
  const toolName = worded(nonEmpty, 'format v4 tool-change block requires a nonempty toolName')
  const addition = open({ toolName, tool: absent('format v4 tool-addition must omit inline tool definitions') })
  const block = tagged('type', { 'tool-addition': addition, 'tool-removal': open({ toolName }) }, ordinaryBlock())
  const incomplete = 'format v4 developer message requires id, role, content, and a producer-owned source'
  const role = worded(oneOf('developer'), 'format v4 developer/message requires turn, step, and a developer message')
  const message = open({ id: worded(nonEmpty, incomplete), role, content: arrayOf(block), source })
  const adding = open({ message })
  const plain = open({
    message,
    headerSeq: absent('format v4 developer/message must omit headerSeq without tool additions'),
  })
  return choose((data) =>
    list(dict(data.message).content).some((item) => dict(item).type === 'tool-addition') ? adding : plain,
  )
}

/** What a v4 host checks, on a stored v4 log or on what the step from v3 makes of an older one. */
export function v4Schemas(format: number): Schemas {
  const native = format === 4
  const ownKind = z.string(RETIRED_SOURCE).refine((kind) => kind !== '' && kind !== 'plugin', RETIRED_SOURCE)
  const plugin = open({ plugin: z.string('plugin source is not canonical: plugin requires a string') })
  const source = native
    ? open({ kind: ownKind }, {}, RETIRED_SOURCE)
    : tagged('kind', { plugin }, worded(open({ kind: nonEmpty }), 'message source requires a nonempty kind'))
  // Migration renames block types that it does not know, so only a stored v4 log can hold a tool-change block.
  const block = native
    ? ordinaryBlock()
    : tagged(
        'type',
        { 'tool-result': ordinaryBlock() },
        worded(open({ type: string }), 'requires content blocks with string type tags'),
      )
  const content = arrayOf(block)
  const role = z
    .any()
    .refine((value) => value !== 'developer', 'format v4 developer/message and developer role must occur together')
  const message = open({ source, content }, { role })
  const stream = (): Members => ({ stream: streamRecords(block).optional() })
  const deferLoading = native
    ? worded(oneOf(true), 'format v4 tool deferLoading must be true when present')
    : z.never('contains deferLoading, which is only defined in V4')
  const tool = (): Schema => {
    const flagged = open({}, { deferLoading })
    return choose((_, value) => (isDict(value) ? flagged : anything))
  }
  const subCall = { rootCallId: nonEmpty, parentCallId: nonEmpty, subCallId: nonEmpty }
  return byType({
    'user/message': () => message,
    'assistant/message': () => {
      const anObject = open()
      const blocks = arrayOf(choose((_, value) => (isDict(value) ? block : anObject)))
      return open({ message: open({ source, content: blocks }), ...stream() })
    },
    'assistant/attempt': () => open(stream()),
    'agent/inbox/spliced': () => {
      // The reader looks into the content of a queued message only if it is a list.
      const ifList = choose((_, value) => (Array.isArray(value) ? content : anything))
      const queued = native ? open({ source }, { role, content: ifList }) : message
      const noMessage = z.never('agent/inbox/spliced requires message objects')
      const entry = choose((_, value) => (isDict(value) ? queued : noMessage))
      const splice = open({ inserted: z.array(entry, 'agent/inbox/spliced requires message array') })
      // The reader passes over data that is no object, and the replay of the inbox then fails on it.
      return choose((_, value) => (isDict(value) || !native ? splice : anything))
    },
    'session/title-llm-request': () => open({ messages: arrayOf(message) }),
    'team/message/queued': () => open({}, { message: open({}, { content }) }),
    'compaction/summary': () => open({}, { summary: content, rawOutput: content }),
    'compaction/start': () => open({ compactionId: nonEmpty }),
    'command/run': () => open({ commandId: nonEmpty }),
    'llm/retry': () => open({ retryId: nonEmpty }),
    'tool/ptc-dispatch-start': () => open(subCall),
    'tool/ptc-dispatch': () => open(subCall, { content }),
    'tool/result': () => {
      if (native) return flaggedResult(4, message)
      const nested = tagged(
        'type',
        { 'tool-result': z.never('contains a nested tool-result unsupported by this converter') },
        block,
      )
      const wrapper = open({ content: arrayOf(nested) }, { isError: z.boolean('tool-result isError must be boolean') })
      return open({ message: open({ content: arrayOf(wrapper) }) })
    },
    'request/header': () => {
      const tools = arrayOf(tool())
      if (native) return canonicalHeader(4, tools)
      return open({ header: open({}, { tools: choose((_, value) => (Array.isArray(value) ? tools : anything)) }) })
    },
    'system/message': () => {
      const prompt = native ? open({ kind: oneOf('system-prompt') }) : open({ plugin: oneOf(SYSTEM_PROMPT_PLUGIN) })
      const checked = worded(prompt, 'message must have system-prompt source')
      const id = worded(nonEmpty, 'format v4 system message id requires a string with content')
      const systemRole = worded(oneOf('system'), 'format v4 system message requires system role')
      const own = choose((value) => (native && (value.kind ?? 'plugin') === 'plugin' ? source : checked))
      return open({ message: open({ id, role: systemRole, content: arrayOf(systemBlock()), source: own }) })
    },
    'developer/message': () => developerMessage(source),
  })
}
