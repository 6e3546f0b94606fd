import type { Language, Text } from './text.ts'
import { inQuotes } from './words.ts'

/** What a turn has lost, with any of its words that could be recovered elsewhere. */
export interface Loss {
  turn: number
  /** `part` is neither its prompt nor its reply, but tool output or the like. `tail` is all that came after this turn. */
  lost: 'turn' | 'prompt' | 'reply' | 'part' | 'tail'
  /** What the person asked in that turn. If the prompt is lost, this was recovered. */
  prompt?: string
  /** The start of a lost reply, from the host's cache. */
  reply?: string
  /** A prompt from the inbox is whole. The cache holds only its start. */
  promptFrom?: 'inbox' | 'cache'
  /** The remembered backup has this turn, or for a `tail` later ones. */
  inBackup?: true
}

const WORDS = 60

function sentence({ turn, lost, prompt, promptFrom }: Loss, language: Language): Text {
  const asked = prompt && inQuotes(prompt, WORDS, language)
  const known = promptFrom && asked
  switch (lost) {
    case 'turn':
      return {
        en: `Turn ${turn} is lost${known ? `. It began with ${asked}` : ''}`,
        zh: `第 ${turn} 轮已丢失${known ? `，其开头是${asked}` : ''}`,
      }
    case 'prompt':
      return {
        en: `The prompt of turn ${turn} is lost${known ? `. It was ${asked}` : ''}`,
        zh: `第 ${turn} 轮的提问已丢失${known ? `，其内容是${asked}` : ''}`,
      }
    case 'reply':
      return {
        en: `The reply in turn ${turn}${asked ? `, to ${asked},` : ''} is lost`,
        zh: `第 ${turn} 轮${asked ? `对${asked}` : ''}的回复已丢失`,
      }
    case 'part':
      return {
        en: `Part of the work in turn ${turn}${asked ? `, on ${asked},` : ''} is lost`,
        zh: `第 ${turn} 轮${asked ? `（${asked}）` : ''}的部分过程已丢失`,
      }
    case 'tail':
      return turn > 0
        ? { en: `Whatever came after turn ${turn} is lost`, zh: `第 ${turn} 轮之后如果还有内容，也已丢失` }
        : { en: 'Whatever came after the start of the session is lost', zh: '会话开头之后如果还有内容，也已丢失' }
  }
}

function backedUp({ turn, lost }: Loss): Text {
  return lost === 'tail'
    ? {
        en: `What came after turn ${turn} cannot be read here. The backup has later turns, and a repair takes them from there.`,
        zh: `第 ${turn} 轮之后的内容在这里无法读取。备份中有后续的轮次，修复时会从那里取回。`,
      }
    : {
        en: `Turn ${turn} is damaged here. The backup has it, and a repair takes it from there.`,
        zh: `第 ${turn} 轮在这里已损坏。备份中有这一轮，修复时会从那里取回。`,
      }
}

/** A sentence about a loss, quoting the user's prompt where it is known. It is safe to print. */
export function describeLoss(loss: Loss, language: Language = 'en'): string {
  if (loss.inBackup) return backedUp(loss)[language]
  const { en, zh } = sentence(loss, language)
  const reply = loss.reply && inQuotes(loss.reply, WORDS, language)
  return {
    en: `${en}.${reply ? ` The reply began ${reply}.` : ''}`,
    zh: `${zh}。${reply ? `回复的开头是${reply}。` : ''}`,
  }[language]
}
