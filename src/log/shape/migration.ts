import * as z from 'zod'
import { dict, list } from '../../json.ts'
import { DELIVERY_MARKER } from '../vocabulary.ts'
import { type MessageSchemas, messageSchemas, UNCLASSIFIED_BLOCK } from './messages.ts'
import {
  absent,
  anything,
  arrayOf,
  boolean,
  byType,
  closed,
  count,
  type Members,
  nonEmpty,
  number,
  oneOf,
  open,
  positive,
  present,
  route,
  type Schema,
  string,
  tagged,
  turnAndStep,
  where,
} from './parts.ts'
import { PLUGIN_PAYLOADS } from './plugins.ts'
import { adapterDefaultsHold, errorIsFlagged, NON_ERROR_METADATA } from './session.ts'
import { teamSchema } from './team.ts'

/**
 * The closed payloads that migration demands of v0 to v2. Turn and step numbers and references to other events
 * are left open here: the replay knows what they must be.
 */

const usage = (): Schema =>
  closed(
    { inputTokens: count, outputTokens: count },
    { totalTokens: count, cacheReadTokens: count, cacheWriteTokens: count, reasoningTokens: count },
  )

const failure = (): Schema =>
  closed(
    { message: nonEmpty, code: nonEmpty },
    { status: z.int().min(100).max(599), providerRetryAfterMs: number(Number.MIN_VALUE), requestId: nonEmpty },
  )

function turnEnd(): Schema {
  const kind = anything
  const bare = closed({ kind })
  const cause = tagged(
    'kind',
    { hook: closed({ kind, reason: string }) },
    closed({ kind: oneOf('user', 'parent', 'disposed', 'legacy') }),
  )
  const variants = { completed: bare, blocked: bare, 'max-tokens': bare, interrupted: bare }
  const detailed = { aborted: closed({ kind, reason: cause }), error: closed({ kind, error: failure() }) }
  return closed({ turn: anything, reason: tagged('kind', { ...variants, ...detailed }, open({ kind: nonEmpty })) })
}

function requestHeader(): Schema {
  const config = closed(route, {
    reasoningEffort: nonEmpty,
    temperature: number(),
    maxTokens: positive,
    stop: arrayOf(string),
  })
  const tools = arrayOf(closed({ name: nonEmpty, description: string, parameters: open() }))
  const adapterDefaults = closed({}, { reasoningEffort: oneOf(true), maxTokens: oneOf(true) })
  const header = closed({ config }, { adapterDefaults, system: string, tools })
  return closed(
    {
      header: where(header, adapterDefaultsHold, 'lacks config value', 'adapterDefaults'),
      reason: oneOf('initial', 'resume', 'change', 'series'),
    },
    { startsSeries: oneOf(true) },
  )
}

function retry(): Schema {
  const common = {
    ...turnAndStep,
    retryId: nonEmpty,
    provider: nonEmpty,
    mode: oneOf('normal', 'always'),
    policyKey: nonEmpty,
  }
  const shape = (maxRetries: Schema): Schema =>
    closed({ ...common, retry: positive, delayMs: number(0, 2147483647), failure: failure(), maxRetries })
  const normal = where(
    shape(positive),
    (data) => Number(data.retry) <= Number(data.maxRetries),
    'retry exceeds maxRetries',
    'maxRetries',
  )
  return tagged('mode', { normal }, shape(absent('always mode must omit maxRetries')))
}

export function descriptorPayload(): Schema {
  const head = { version: anything, provider: nonEmpty, mode: oneOf('one-shot', 'continuable') }
  const names = arrayOf(nonEmpty)
  const toolFilter = where(
    closed({}, { allow: names, deny: names }),
    (filter) => Boolean(filter.allow ?? filter.deny),
    'toolFilter requires allow or deny',
  )
  const continuable = where(
    closed(
      { ...head, label: nonEmpty },
      { agentProvider: nonEmpty, agentModel: nonEmpty, agentReasoningEffort: nonEmpty, persona: nonEmpty, toolFilter },
    ),
    (data) => (data.agentProvider === undefined) === (data.agentModel === undefined),
    'agentProvider and agentModel must be paired',
  )
  return tagged('mode', { 'one-shot': closed(head, { label: string }) }, continuable)
}

function streamSchema({ block }: MessageSchemas): Schema {
  const blockType = z.literal(['text', 'reasoning', 'image', 'file', 'tool-call', 'tool-result'], UNCLASSIFIED_BLOCK)
  return tagged('type', { 'block-start': open({ blockType }), 'block-end': open({ block }) }, open())
}

/** What migration reads of a v0 or v1 chunk, which it otherwise passes through unchecked. */
function chunkRow(messages: MessageSchemas, classified: boolean): Schema {
  const delta = open({ index: count, text: string })
  const whole = classified ? streamSchema(messages) : open()
  const callDelta = open({ index: count, id: string, argumentsDelta: string }, { name: string })
  const deltas = { 'text-delta': delta, 'reasoning-delta': delta, 'tool-call-delta': callDelta }
  const others = { 'block-start': whole, 'block-end': whole, usage: open(), finish: open() }
  return open({ chunk: tagged('type', { ...deltas, ...others }, z.never('has unknown stream chunk type')) })
}

function corePayloads(format: number, classified: boolean): Record<string, () => Schema> {
  const messages = messageSchemas(classified)
  const { blocks } = messages
  const delegated = { source: oneOf('delegation') }
  const compaction = { compactionId: nonEmpty }
  const command = { sourceCommandId: nonEmpty }
  const shadow = (): Members => ({
    shadowedRange: closed({ start: anything, end: anything }),
    shadowedSeqs: anything,
    shadowedTokenCount: count,
  })
  const dispatch = {
    rootCallId: nonEmpty,
    parentCallId: nonEmpty,
    subCallId: nonEmpty,
    name: nonEmpty,
    arguments: present,
  }
  const stream = (): Members =>
    format === 2 ? { stream: arrayOf(tagged('type', { chunk: open({ chunk: streamSchema(messages) }) }, open())) } : {}
  const team = (type: string): Record<string, () => Schema> => ({ [type]: () => teamSchema(type, 1, blocks) })
  return {
    ...team('team/member'),
    ...team('team/task'),
    ...team('team/message/queued'),
    ...team('team/message/delivered'),
    'agent/inbox/spliced': () =>
      closed(
        { target: oneOf('next-turn', 'next-step'), start: count, inserted: arrayOf(messages.user) },
        { removedCount: count, outcome: oneOf('canceled') },
      ),
    'approval/policy': () => closed({ policy: oneOf('ask', 'never') }, delegated),
    'assistant/attempt': () => closed({ ...turnAndStep, ...stream() }),
    'assistant/chunk': () => chunkRow(messages, classified),
    'assistant/message': () =>
      closed(
        { ...turnAndStep, message: messages.assistant, ...stream() },
        { usage: usage(), interrupted: oneOf(true) },
      ),
    'command/done': () =>
      closed({ commandId: nonEmpty, kind: oneOf('success', 'error') }, { text: string, sourceEventSeq: anything }),
    'command/run': () =>
      closed({ commandId: nonEmpty, name: nonEmpty, source: closed({ kind: oneOf('user') }) }, { args: string }),
    'compaction/start': () => closed({ ...compaction, turn: anything }, command),
    'compaction/end': () => closed({ ...compaction, turn: anything }, { ...command, error: string }),
    'compaction/prune': () => closed(shadow()),
    'compaction/summary': () =>
      where(
        closed(
          { ...compaction, summary: blocks, ...shadow(), ...route },
          { ...command, maxTokens: count, usage: usage(), rawOutput: blocks, llmStreamCall: oneOf(true) },
        ),
        (data) => !data.llmStreamCall || data.rawOutput !== undefined,
        'llmStreamCall requires rawOutput',
        'llmStreamCall',
      ),
    'llm/retry': retry,
    'llm/retry-started': () => closed({ ...turnAndStep, retryId: nonEmpty, retry: positive }),
    'model/selection': () => closed(route, { reasoningEffort: nonEmpty }),
    'permission/preset': () => closed({ preset: nonEmpty }),
    'request/context': () => closed(route, { contextWindow: positive }),
    'request/header': requestHeader,
    'sandbox/mode': () => closed({ mode: oneOf('read-only', 'workspace-write', 'danger-full-access') }, delegated),
    [DELIVERY_MARKER]: () =>
      closed({ sessionId: present, throughSeq: present }, format === 0 ? {} : { sessionFormatVersion: count }),
    'session/end-seed': () => closed({}, format === 2 ? { inherited: oneOf(true) } : {}),
    'session/title': () => {
      const provider = closed({ kind: anything, provider: nonEmpty }, { model: closed(route) })
      return closed({
        title: nonEmpty,
        messageSeqs: anything,
        source: tagged('kind', { provider }, closed({ kind: oneOf('fallback', 'user') })),
      })
    },
    'session/title-llm-request': () =>
      closed({
        titleProvider: nonEmpty,
        messageSeqs: anything,
        route: closed(route),
        system: string,
        messages: arrayOf(messages.message(oneOf('system', 'user', 'assistant'))),
        maxTokens: positive,
      }),
    'step/end': () => closed(turnAndStep),
    'step/start': () => closed(turnAndStep),
    'subagent/descriptor': descriptorPayload,
    'subagent/model-selection-policy': () =>
      where(
        closed({ allowedModels: arrayOf(closed(route), 1) }),
        ({ allowedModels }) =>
          new Set(list(allowedModels).map((item) => `${dict(item).provider}\0${dict(item).model}`)).size ===
          list(allowedModels).length,
        'repeats route',
        'allowedModels',
      ),
    'tool/call': () => closed({ ...turnAndStep, callId: nonEmpty, name: nonEmpty, arguments: string }),
    'tool/code-dispatch-start': () => closed(dispatch),
    'tool/code-dispatch': () => closed({ ...dispatch, isError: boolean, content: blocks }),
    'tool/result': () => {
      const result = closed(
        { ...turnAndStep, message: messages.result },
        { error: closed({ name: nonEmpty, code: nonEmpty }), meta: anything },
      )
      return classified ? where(result, (data) => errorIsFlagged(data, format), NON_ERROR_METADATA, 'error') : result
    },
    'turn/end': turnEnd,
    'turn/start': () => closed({ turn: anything }),
    'user/message': () => messages.user,
  }
}

/** `classified` adds what the step to v3 demands beyond the earlier ones. */
export function migrationSchemas(format: number, classified: boolean): (type: string) => Schema | undefined {
  return byType({ ...PLUGIN_PAYLOADS, ...corePayloads(format, classified) })
}
