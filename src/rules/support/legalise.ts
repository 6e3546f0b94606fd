import { type Dict, dict, isDict, list, name, type Patch, type Path, patched, startsWith, valueAt } from '../../json.ts'
import { LOST_QUEUED_TEXT, OUR_NAME, pluginSource, textBlocks } from '../../log/drafts.ts'
import { dataOf, isSurfaceType, type LogEvent, NEWEST_FORMAT } from '../../log/events.ts'
import { type ShapeIssue, Shapes } from '../../log/shape/index.ts'
import { SYSTEM_PROMPT_PLUGIN } from '../../log/vocabulary.ts'
import type { Check } from '../problem.ts'

/** Events that hold conversation, structure or a limit on access. They are mended or left, never dropped. */
const INDISPENSABLE =
  /^(turn|step|sandbox|permission|subagent|team|assistant)\/|^(approval\/policy|agent\/inbox\/spliced|tool\/call|feedback\/record)$/

export function isDisposable(type: string): boolean {
  return !isSurfaceType(type, NEWEST_FORMAT) && !INDISPENSABLE.test(type)
}

/** No guess may stand in for these: a wrong one would grant a tool or a model that the user did not choose. */
const NEVER_GUESSED = new Set<unknown>(['toolFilter', 'allowedModels', 'agentProvider', 'agentModel'])

function asBlock(value: unknown): unknown {
  if (typeof value === 'string') return textBlocks(value)[0]
  const { type, text } = dict(value)
  if (typeof text === 'string') return { type: type === 'reasoning' ? type : 'text', text }
  return textBlocks(name(dict(value).content) ?? JSON.stringify(value))[0]
}

export function asBlocks(content: unknown): unknown[] {
  if (Array.isArray(content)) return content
  if (content === undefined || content === null) return []
  return [name(dict(content).type) ? content : asBlock(content)]
}

function sourcesFor(event: LogEvent, stored: unknown, { replay, format }: Check): unknown[] {
  const route = replay.facts.lastRoute ?? { provider: 'unknown', model: 'unknown' }
  const { provider = route.provider, model = route.model } = dict(stored)
  if (event.type === 'assistant/message')
    return [
      { kind: 'model', provider, model },
      { kind: 'model', provider: route.provider, model: route.model },
    ]
  if (event.type === 'system/message') return [pluginSource(format, SYSTEM_PROMPT_PLUGIN, 'system')]
  if (event.type === 'session/title-llm-request') return [pluginSource(format, 'dsh-session-title-llm')]
  // Only the copy in the inbox can say that a person wrote it.
  const queued = replay.inbox.taken.find(({ id }) => id === dataOf(event).id)
  return [
    ...(event.type === 'user/message' && queued ? [dict(queued.message).source] : []),
    pluginSource(format, name(dict(stored).plugin) ?? name(stored) ?? 'unknown'),
    { kind: 'user' },
    { kind: 'fallback' },
  ]
}

/** A message rebuilt around whatever content there is. Its other members follow in later passes. */
function messageFrom(event: LogEvent, stored: unknown): unknown {
  const blocks = asBlocks(stored ?? dataOf(event).content ?? dataOf(event).text)
  return { content: blocks.map((block) => (isDict(block) ? block : asBlock(block))) }
}

/**
 * A message that the host can take from the inbox and send, with all that `stored` has. It is built whole, since the
 * schemas accept far less in a queue than they do once the message is taken.
 */
export function queuedMessageFrom(stored: unknown, spareId: string, format: number): Dict {
  const isMessage = isDict(stored) && ['id', 'role', 'content', 'source'].some((member) => member in stored)
  const message = isMessage ? stored : { content: stored }
  const blocks = asBlocks(message.content ?? message.text)
  return {
    ...message,
    id: name(message.id) ?? spareId,
    role: 'user',
    // A turn that starts with an empty message would ask the model to go on from its own last reply.
    content: blocks.length > 0 ? blocks : textBlocks(LOST_QUEUED_TEXT),
    source: message.source ?? pluginSource(format, 'unknown'),
  }
}

/** Replacements that say something true about this member, best first. `undefined` removes it. */
function fitting(path: Path, stored: unknown, event: LogEvent, check: Check): unknown[] {
  const key = path.at(-1)
  const parent = path.at(-2)
  const seq = check.replay.nextSeq - 1
  if (typeof key === 'number') {
    if (parent === 'tools')
      return typeof stored === 'string'
        ? [{ name: stored, description: '', parameters: { type: 'object' } }]
        : [undefined]
    if (parent === 'inserted') return [queuedMessageFrom(stored, `${OUR_NAME}-${seq}-${key}`, check.format)]
    if (parent === 'messages') return [messageFrom(event, stored)]
    return parent === 'content' || parent === 'summary' || parent === 'rawOutput' ? [asBlock(stored)] : [undefined]
  }
  const { provider = 'unknown', model = 'unknown' } = check.replay.facts.lastRoute ?? {}
  switch (key) {
    case 'data':
      return event.type === 'user/message' ? [messageFrom(event, stored)] : [{}]
    case 'message':
      return [messageFrom(event, stored), 'unknown']
    case 'content':
      return [asBlocks(stored ?? (path.length === 2 ? (dataOf(event).message ?? dataOf(event).text) : undefined)), '']
    case 'inserted':
      return [isDict(stored) || name(stored) ? [queuedMessageFrom(stored, `${OUR_NAME}-${seq}-0`, check.format)] : []]
    case 'block':
      return [asBlock(stored)]
    case 'source':
      return [undefined, ...sourcesFor(event, stored, check)]
    case 'id':
    case 'compactionId':
    case 'commandId':
    case 'retryId':
      return [
        `${OUR_NAME}-${seq}${path
          .filter(Number.isInteger)
          .map((index) => `-${index}`)
          .join('')}`,
      ]
    case 'header':
      return [{ config: { provider, model } }]
    case 'config':
      return [{ provider, model }]
    case 'provider':
      return [event.type === 'subagent/descriptor' ? 'spawn' : provider]
    case 'model':
      return [undefined, model]
    case 'reason':
      return event.type === 'turn/end'
        ? [{ kind: name(stored) }, { kind: 'interrupted' }, { kind: 'legacy' }]
        : ['change']
    case 'maxRetries':
      return [undefined, dataOf(event).retry]
    case 'parameters':
      return [{ type: 'object' }]
    case 'chunk':
      return [{ type: 'text-delta', index: 0, text: '' }]
    case 'target':
      return [check.replay.inbox.bad?.target ?? 'next-turn']
    // The narrowest values: `never` turns down every request for more access.
    case 'policy':
      return ['never']
    case 'mode':
      return event.type === 'sandbox/mode' ? ['read-only'] : []
    default:
      return []
  }
}

function candidates(path: Path, allowed: readonly unknown[], event: LogEvent, check: Check): unknown[] {
  const stored = valueAt(event, path)
  const known = fitting(path, stored, event, check)
  const holdsWords =
    ['data', 'message', 'content', 'inserted'].includes(String(path.at(-1))) || typeof path.at(-1) === 'number'
  if (holdsWords) return known
  const respelled =
    typeof stored === 'string'
      ? [Number(stored)]
      : path.at(-1) === 'arguments' || path.at(-1) === 'text'
        ? [JSON.stringify(stored)]
        : []
  // We must not invent an outcome, so the event is dropped instead.
  const guessable = isDisposable(event.type)
    ? !['outcome', 'stopReason', 'kind', 'decision', 'active'].includes(String(path.at(-1)))
    : true
  return [
    ...known,
    ...respelled,
    undefined,
    ...(guessable ? [...allowed.slice(0, 1), '', 'unknown', [], 0, 1, false] : []),
  ]
}

const MAX_PASSES = 12

/**
 * The smallest change that clears a payload fault: tries values for the member until the schemas accept one, then
 * values for its parent. `undefined` if only an invented fact would do.
 */
export function legalise(issue: ShapeIssue, event: LogEvent, check: Check, passes = MAX_PASSES): Patch[] | undefined {
  if (issue.path.some((key) => NEVER_GUESSED.has(key)) || event.type === 'model/selection') {
    return issue.kind === 'extra' && issue.path.length === 2 ? [{ path: issue.path, value: undefined }] : undefined
  }
  if (issue.kind === 'extra') return [{ path: issue.path, value: undefined }]
  const shapes = Shapes.of(check.format)
  const before = new Set(shapes.issues(event).map(({ path }) => path.join()))
  for (let path = issue.path; path.length >= Math.min(2, issue.path.length); path = path.slice(0, -1)) {
    // Beyond the member itself, only containers without a word of conversation are replaced.
    const key = path.at(-1)
    if (
      path !== issue.path &&
      (key === 'message' || key === 'content' || key === 'inserted' || path.at(-2) === 'inserted')
    )
      break
    for (const value of candidates(path, path === issue.path ? issue.allowed : [], event, check)) {
      const patches = complete([{ path, value }], event, check, passes, before)
      if (patches) return patches
    }
  }
  return undefined
}

/** Accepts a trial if it leaves no fault at its path and causes none elsewhere, filling in what it lacks inside. */
function complete(
  trial: Patch[],
  event: LogEvent,
  check: Check,
  passes: number,
  before: ReadonlySet<string>,
): Patch[] | undefined {
  const { path, value } = trial[0] as Patch
  if (Number.isNaN(value)) return undefined
  const patches = [...trial]
  const removesItem = value === undefined && typeof path.at(-1) === 'number'
  for (let left = passes; left >= 0; left--) {
    const result = patched(event, patches)
    const issues = Shapes.of(check.format).issues(result)
    if (removesItem) return issues.length < before.size ? patches : undefined
    const inside = issues.find((other) => startsWith(other.path, path))
    if (!inside)
      return issues.every((other) => before.has(other.path.join()) || !startsWith(path, other.path))
        ? patches
        : undefined
    const fillable =
      inside.path.length > path.length && (isDict(value) || list(value).length > 0) && inside.kind === 'missing'
    const more =
      fillable && passes > 0 && ['data', 'message'].includes(String(path.at(-1)))
        ? legalise(inside, result, check, 0)
        : undefined
    if (!more) return fillable && typeof path.at(-1) === 'number' ? patches : undefined
    patches.push(...more)
  }
  return undefined
}
