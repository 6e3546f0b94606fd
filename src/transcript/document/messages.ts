// What single events say, as parts of a transcript.
import { brief, type Dict, dict, isDict, list, name, parseJson, valueAt } from '../../json.ts'
import {
  dataOf,
  isCheckpoint,
  isFromPerson,
  type LogEvent,
  messageOf,
  pluginOf,
  resultBodyPath,
  resultContent,
  sourceOf,
  textOf,
} from '../../log/events.ts'
import type { Language, Text } from '../../text/text.ts'
import { clipped } from '../../text/words.ts'
import { type Attached, type Content, type DocumentPart, LABELS, type ToolUse } from './parts.ts'

const DETAIL_CHARS = 110
/** Longer arguments are shown as they are stored, without being parsed. */
const PARSED_ARGUMENT_CHARS = 1024 * 1024
/** The arguments that say most about a call of the host's own tools, the most telling first. */
const TELLING_ARGUMENTS = ['command', 'pattern', 'query', 'url', 'file_path', 'path', 'target', 'name', 'subject']
/** The sources of messages that one agent sends to another. */
const AGENT_SOURCES = ['agent-message', 'team-message', 'coordinator', 'subagent-report', 'subagent-settled']
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches the colour codes of a terminal.
const COLOUR_CODES = /\x1b\[[\d;]{0,40}m/g

export function contentOf(blocks: unknown): Content {
  const attached = list(blocks)
    .map(dict)
    .flatMap(({ type, attachment }): Attached[] => {
      if (type !== 'image' && type !== 'file') return []
      const { attachmentId: id, name: fileName, mediaType } = dict(attachment)
      return [{ type, id, name: name(fileName) && brief(fileName), mediaType: name(mediaType) }]
    })
  return { text: textOf(blocks), attached }
}

export function isEmpty({ text, attached }: Content): boolean {
  return attached.length === 0 && !/\S/.test(text)
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, undefined, 2) ?? '')
}

function oneLine(text: string): string {
  return clipped(text.trimStart(), DETAIL_CHARS).trimEnd()
}

/** A message in the user's role: from a person, from another agent, or put there by the host. */
export function userParts(event: LogEvent, language: Language): DocumentPart[] {
  const content = contentOf(messageOf(event).content)
  if (isEmpty(content)) return []
  if (isFromPerson(event)) return [{ kind: 'speech', speaker: 'user', ...content }]
  if (isCheckpoint(event))
    return [{ kind: 'aside', topic: 'summary', label: LABELS.summary[language], detail: '', ...content }]
  const source = sourceOf(event)
  // Before v4 the host's own parts were plugins, under other names.
  const origin = (pluginOf(source) ?? name(source.kind) ?? '').replace(
    '@deepseek-ai/dsh-system-prompt',
    'runtime-context',
  )
  if (AGENT_SOURCES.includes(origin)) {
    const sender = name(source.senderName) && brief(source.senderName)
    const label = sender && { en: `Message from ${sender}`, zh: `来自 ${sender} 的消息` }[language]
    return [{ kind: 'speech', speaker: 'agent', ...(label && { label }), ...content }]
  }
  const detail = oneLine(name(source.summary) ?? origin)
  return [{ kind: 'aside', topic: 'context', label: LABELS.context[language], detail, ...content }]
}

export function blocksOfType(event: LogEvent, type: string): Readonly<Dict>[] {
  return list(messageOf(event).content)
    .map(dict)
    .filter((block) => block.type === type)
}

/** The reasoning and the reply. Tool calls are told with their results. */
export function assistantParts(event: LogEvent, language: Language): DocumentPart[] {
  const reasoning = blocksOfType(event, 'reasoning').map(({ text }) => ({ text: asText(text), attached: [] }))
  const label = LABELS.reasoning[language]
  const reply = contentOf(messageOf(event).content)
  return [
    ...reasoning
      .filter((content) => !isEmpty(content))
      .map((content): DocumentPart => ({ kind: 'aside', topic: 'reasoning', label, detail: '', ...content })),
    ...(isEmpty(reply) ? [] : [{ kind: 'speech', speaker: 'assistant', ...reply } as const]),
  ]
}

/** One argument after another, so that a command or a file's content reads without the escapes of JSON. */
function listedArguments(members: Readonly<Dict>): string {
  const line = ([key, value]: [string, unknown]): string => {
    const text = typeof value === 'string' ? value : JSON.stringify(value)
    return text.includes('\n') ? `${key}:\n${text.trimEnd()}` : `${key}: ${text}`
  }
  return Object.entries(members).map(line).join('\n')
}

function describedArguments(input: unknown): { input: string; detail: string } {
  const parsed = typeof input === 'string' && input.length <= PARSED_ARGUMENT_CHARS ? parseJson(input) : input
  const asStored = (): { input: string; detail: string } => ({ input: asText(input), detail: oneLine(asText(input)) })
  if (!isDict(parsed)) return asStored()
  const subject = TELLING_ARGUMENTS.map((key) => name(parsed[key])).find(Boolean)
  const telling = [name(parsed.description), subject].filter(Boolean).join(' · ')
  try {
    return {
      input: listedArguments(parsed),
      detail: oneLine(telling || (Object.values(parsed).find(name) as string) || ''),
    }
  } catch {
    // Arguments can be nested more deeply than `JSON.stringify` can follow.
    return asStored()
  }
}

export interface Call {
  name?: unknown
  arguments?: unknown
}

export interface Result {
  content: unknown
  isError: boolean
}

export function resultOf(event: LogEvent, format: number): Result {
  const isError = dict(valueAt(event, resultBodyPath(format))).isError === true
  return { content: resultContent(event, format), isError }
}

const TOOL_WORDS = {
  unknownCall: { en: 'Tool result', zh: '工具结果' },
  failed: { en: 'failed', zh: '失败' },
  noResult: { en: 'no result', zh: '没有结果' },
} satisfies Record<string, Text>

/** A call with its result. A hole may have taken either. */
export function toolUse(call: Call | undefined, result: Result | undefined, language: Language): ToolUse {
  const content = result && contentOf(result.content)
  const output = content && { ...content, text: content.text.replace(COLOUR_CODES, '') }
  const status = result ? (result.isError ? TOOL_WORDS.failed[language] : undefined) : TOOL_WORDS.noResult[language]
  const label = call ? clipped(brief(call.name ?? '?'), DETAIL_CHARS) : TOOL_WORDS.unknownCall[language]
  const { input, detail } = call ? describedArguments(call.arguments) : { input: undefined, detail: '' }
  // Where the arguments say nothing in a line, as with a list of tasks, the output usually does.
  return { kind: 'tool', label, detail: detail || oneLine(output?.text ?? ''), status, input, output }
}

const ENDINGS = new Map<unknown, Text>([
  ['aborted', { en: 'The turn was stopped.', zh: '本轮已被停止。' }],
  ['interrupted', { en: 'The turn was interrupted.', zh: '本轮被中断。' }],
  ['max-tokens', { en: 'The reply reached the length limit.', zh: '回复达到了长度上限。' }],
])

/** Nothing for a turn that was completed. */
export function endingParts(event: LogEvent, language: Language): DocumentPart[] {
  const { kind, error } = dict(dataOf(event).reason)
  if (kind === 'completed') return []
  const cause = name(dict(error).message) ?? kind
  const why = cause === undefined ? { en: 'no reason given', zh: '未说明原因' }[language] : clipped(asText(cause), 500)
  const words =
    ENDINGS.get(kind) ??
    (kind === 'error'
      ? { en: `The turn failed: ${why}`, zh: `本轮失败：${why}` }
      : { en: `The turn ended: ${why}.`, zh: `本轮结束：${why}。` })
  return [{ kind: 'notice', tone: 'remark', words: words[language] }]
}

/** A slash command. */
export function commandPart(event: LogEvent, language: Language): DocumentPart {
  const { name: command, args } = dataOf(event)
  const words = clipped(`/${brief(command)} ${name(args) ?? ''}`, 2000).trim()
  return { kind: 'notice', tone: 'remark', label: { en: 'Command', zh: '命令' }[language], words }
}
