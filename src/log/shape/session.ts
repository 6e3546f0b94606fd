import * as z from 'zod'
import { type Dict, dict, isDict, list } from '../../json.ts'
import {
  anything,
  arrayOf,
  byType,
  choose,
  type Members,
  nonEmpty,
  oneOf,
  open,
  route,
  type Schema,
  string,
  where,
  worded,
} from './parts.ts'

/** What every host demands of a log in its own format, when it restores the session. */

export const NON_ERROR_METADATA = 'carries error metadata for a non-error tool result'

export function errorIsFlagged(data: Readonly<Dict>, format: number): boolean {
  const message = dict(data.message)
  return data.error === undefined || (format >= 4 ? message : dict(list(message.content)[0])).isError === true
}

export function adapterDefaultsHold({ adapterDefaults, config }: Readonly<Dict>): boolean {
  if (adapterDefaults === undefined) return true
  const backed = ([key, flag]: [string, unknown]): boolean =>
    (key === 'reasoningEffort' || key === 'maxTokens') && flag === true && dict(config)[key] !== undefined
  return isDict(adapterDefaults) && Object.entries(adapterDefaults).every(backed)
}

/** A v0 to v3 result holds one block that wraps the output and names the same call as the source. */
export function wrapsOneResult(message: Readonly<Dict>): boolean {
  const [block, ...others] = list(message.content)
  const { type, toolCallId, content } = dict(block)
  return (
    type === 'tool-result' &&
    others.length === 0 &&
    Array.isArray(content) &&
    toolCallId === dict(message.source).callId
  )
}

function message(role: string, source: Schema, extra: Members = {}): Schema {
  const unidentified = 'lacks an identified message'
  const members = {
    id: worded(nonEmpty, unidentified),
    role: z.literal(role, `message must have role "${role}"`),
    content: worded(arrayOf(anything), 'message has invalid content'),
  }
  return open({ ...members, source, ...extra }, {}, unidentified)
}

function result(format: number): Schema {
  const source = worded(open({ kind: oneOf('tool'), callId: nonEmpty }), 'message must have tool source')
  if (format <= 3)
    return where(message('user', source), wrapsOneResult, 'message must contain one tool-result block', 'content')
  const flat = message('tool', source, { isError: z.boolean('isError must be boolean when present').optional() })
  const namesCall = (value: Readonly<Dict>): boolean => value.toolCallId === dict(value.source).callId
  return where(flat, namesCall, 'requires toolCallId matching its tool source', 'toolCallId')
}

function notFallback(message: string): Schema {
  return z.any().refine((reason) => reason !== 'fallback', message)
}

export function restoredHeader(format: number): Schema {
  const effort = worded(nonEmpty, 'has an invalid reasoningEffort')
  const named = { provider: worded(nonEmpty, 'lacks provider/model'), model: worded(nonEmpty, 'lacks provider/model') }
  const config = open(named, { reasoningEffort: effort }, 'lacks provider/model')
  const header = where(
    open({ config }, {}, 'lacks provider/model'),
    adapterDefaultsHold,
    'has invalid adapterDefaults',
    'adapterDefaults',
  )
  if (format === 0)
    return open({ header }, { reason: notFallback('uses unsupported legacy request/header reason "fallback"') })
  const reason = worded(oneOf('initial', 'resume', 'change', 'series'), 'has an invalid reason')
  return open({ header, reason }, { startsSeries: worded(oneOf(true), 'has an invalid startsSeries marker') })
}

/** The v0 host converts old `turn/end` reasons, and refuses one that fits no spelling. */
function oldTurnEnd(): Schema {
  const fits = ({ kind, ...detail }: Readonly<Dict>): boolean => {
    if (kind === 'aborted') return 'reason' in detail
    if (kind === 'error') return 'error' in detail
    return (
      !['completed', 'blocked', 'max-tokens', 'interrupted', 'disposed'].includes(kind as string) ||
      Object.keys(detail).length === 0
    )
  }
  const reason = z.looseObject({ kind: string }).refine(fits)
  return worded(z.strictObject({ turn: anything, reason }), 'contains malformed pre-react-loop turn/end')
}

const notNull = z.any().refine((value) => value !== null, 'must not be null')

function ifObject(schema: Schema, otherwise: Schema = anything): Schema {
  return choose((_, value) => (isDict(value) ? schema : otherwise))
}

export function sessionSchemas(format: number): (type: string) => Schema | undefined {
  const anySource = (): Schema => worded(open({ kind: nonEmpty }), 'message has invalid source')
  // From v3 the stream and the request header are checked only on resume.
  const stream: Members = format === 2 ? { stream: worded(arrayOf(anything), 'has invalid settlement fields') } : {}
  return byType({
    'user/message': () => message('user', anySource()),
    'assistant/message': () => {
      const source = worded(open({ kind: oneOf('model'), ...route }), 'message must have model source')
      // The host looks at the type of every block when it searches for calls that a crash left open.
      const content = worded(arrayOf(notNull), 'message has invalid content')
      return open({ message: message('assistant', source, { content }), ...stream })
    },
    'assistant/attempt': () => open(stream),
    'tool/result': () => open({ message: result(format) }),
    'request/header': () =>
      format <= 2
        ? restoredHeader(format)
        : open({}, { reason: notFallback('with the unsupported legacy reason "fallback"') }),
    ...(format === 0 && {
      'turn/end': () => ifObject(oldTurnEnd()),
      'turn/start': () =>
        ifObject(open({}, { trigger: z.never('contains malformed pre-react-loop turn/start') }), notNull),
      'step/start': () => notNull,
      'tool/call': () => notNull,
    }),
  })
}
