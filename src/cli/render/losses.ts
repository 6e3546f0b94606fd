import type { Loss } from '../../index.ts'
import type { Text } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'
import { quoted } from './findings.ts'

const WORDS = 60
/** `--verbose`, `--json` and `export` have them all. */
const MOST_LOSSES = 8

function sentence({ turn, lost, prompt, promptFrom }: Loss, terminal: Terminal): Text {
  const asked = prompt && quoted(prompt, WORDS, terminal)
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

function lossLine(loss: Loss, terminal: Terminal): string {
  const { en, zh } = sentence(loss, terminal)
  const reply = loss.reply && quoted(loss.reply, WORDS, terminal)
  return terminal.say({
    en: `${en}.${reply ? ` The reply began ${reply}.` : ''}`,
    zh: `${zh}。${reply ? `回复的开头是${reply}。` : ''}`,
  })
}

export function lossLines(losses: readonly Loss[], terminal: Terminal, most = MOST_LOSSES): string[] {
  const more = losses.length - most
  const rest = {
    en: `${plural(more, 'more loss', 'more losses')}: see --verbose.`,
    zh: `另有 ${grouped(more)} 处丢失：见 --verbose。`,
  }
  return [...losses.slice(0, most).map((loss) => lossLine(loss, terminal)), ...(more > 0 ? [terminal.say(rest)] : [])]
}
