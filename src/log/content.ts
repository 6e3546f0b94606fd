import { brief, type Dict, dict, isDict } from '../json.ts'
import { LIMITS } from '../limits.ts'

const isCharacter = (value: unknown): value is string => typeof value === 'string' && value.length <= 2

/** Spreading a string into a list leaves one item for each character. This joins such runs again. */
export function joinCharacters(items: readonly unknown[]): unknown[] {
  const joined: unknown[] = []
  for (const [index, item] of items.entries()) {
    if (isCharacter(item) && isCharacter(items[index - 1])) joined[joined.length - 1] += item
    else joined.push(item)
  }
  return joined
}

/** Text and reasoning, wherever a well-formed or a malformed message keeps them. */
export function wordsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value.toWellFormed()]
  if (Array.isArray(value)) return joinCharacters(value).flatMap(wordsIn)
  return isDict(value) ? [value.message, value.content, value.text].flatMap(wordsIn) : []
}

/** The block types that the host's model adapter can put into a request, or leaves out by itself, for each role. */
const SENDABLE = {
  user: ['text', 'reasoning', 'tool-call', 'image', 'file'],
  assistant: ['text', 'reasoning', 'tool-call', 'file'],
  system: ['text'],
  developer: ['text', 'tool-addition', 'tool-removal'],
} satisfies Record<string, string[]>

export type Role = keyof typeof SENDABLE

/** A tool result follows the rules of a user message. */
export function roleOf(type: string): Role {
  if (type === 'assistant/message') return 'assistant'
  return type === 'system/message' ? 'system' : type === 'developer/message' ? 'developer' : 'user'
}

/** The host measures every message that it ever stored, hidden ones too, and such a block makes that throw. */
export function isUnmeasurable(block: unknown): boolean {
  const { type, text, name: tool, arguments: input } = dict(block)
  if (type === 'text' || type === 'reasoning') return text === undefined || text === null
  return block === null || (type === 'tool-call' && ((tool ?? null) === null || (input ?? null) === null))
}

export function isSendable(block: unknown, role: Role): boolean {
  const { type, text, attachment } = dict(block)
  if (!SENDABLE[role].includes(type as string)) return false
  if (type === 'text' || type === 'reasoning') return typeof text === 'string'
  if (type === 'image' || type === 'file') return isDict(attachment)
  // The calls of an assistant message are paired with their results elsewhere.
  return role === 'assistant' || !isUnmeasurable(block)
}

/** A block up to this size is quoted in its stand-in. A larger one is most often encoded bytes. */
const QUOTED_CHARACTERS = 500

/** What the model is sent in place of a block. It keeps every word. */
export function standIn(block: unknown): Dict {
  const { type, text } = dict(block)
  const words = wordsIn(block).join('\n')
  const isOnlyWords = typeof block === 'string' || (typeof text === 'string' && text.toWellFormed() === words)
  const lacksText = block === null || ((type === 'text' || type === 'reasoning') && (text ?? null) === null)
  if (isOnlyWords || lacksText) return { type: 'text', text: words }
  const json = JSON.stringify(block)
  if (json.length <= QUOTED_CHARACTERS) return { type: 'text', text: json }
  return {
    type: 'text',
    text: `[A block of type ${brief(type)} could not be sent to the model.]${words && `\n${words}`}`,
  }
}

/** Nested lists flattened, and runs of characters joined. Sections name their blocks by index, so those stay in place. */
export function flattened(content: readonly unknown[], hasSections: boolean): readonly unknown[] {
  return hasSections ? content : joinCharacters(content.flat(LIMITS.nesting))
}

/** The same content, flattened, with a stand-in for whatever is still unsendable. */
export function sendableBlocks(content: readonly unknown[], role: Role, hasSections = false): unknown[] {
  return flattened(content, hasSections).map((block) => (isSendable(block, role) ? block : standIn(block)))
}
