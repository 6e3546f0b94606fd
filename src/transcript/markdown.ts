import { brief, dict, list, valueAt } from '../json.ts'
import { isLossNote } from '../log/drafts.ts'
import {
  dataOf,
  isCheckpoint,
  isFromPerson,
  isReplacement,
  type LogEvent,
  messageOf,
  resultBodyPath,
  resultContent,
  textOf,
} from '../log/events.ts'
import type { Loss } from '../text/losses.ts'
import type { Language, Text } from '../text/text.ts'
import { printable, printableLines, seqRange } from '../text/words.ts'
import { turnNamedBy } from './outline.ts'
import type { UnsentPrompt } from './queue.ts'
import { type Passage, Repeats, type StoredEvent } from './read.ts'

/** In a fence longer than any that it contains, text from a log cannot become a link, an image or HTML. */
function fenced(text: string): string {
  let longest = 2
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length)
  const fence = '`'.repeat(longest + 1)
  return `${fence}text\n${printableLines(text).replace(/\n$/, '')}\n${fence}\n\n`
}

/** For a heading or a summary line. */
export function inline(text: string): string {
  return printable(text).replace(
    /[<>&"\\`*[\]#|~!@:$]|(?<![\p{L}\p{N}])_|(?<=www)\./gu,
    (mark) => `&#${mark.charCodeAt(0)};`,
  )
}

function folded(summary: string, text: string): string {
  return `<details><summary>${summary}</summary>\n\n${fenced(text)}</details>\n\n`
}

const LABELS = {
  user: { en: 'User', zh: '用户' },
  assistant: { en: 'Assistant', zh: '助手' },
  reasoning: { en: 'Reasoning', zh: '思考过程' },
  call: { en: 'Tool call', zh: '工具调用' },
  result: { en: 'Tool result', zh: '工具结果' },
  error: { en: 'Tool error', zh: '工具错误' },
  summary: { en: 'Summary that replaced the above', zh: '取代以上内容的摘要' },
  injected: { en: 'Injected context', zh: '注入的上下文' },
} satisfies Record<string, Text>

function speech(speaker: string, content: unknown): string {
  const attached = list(content)
    .map(dict)
    .filter(({ type }) => type === 'image' || type === 'file')
  const text = textOf(content)
  const notes = attached.map(
    ({ type, attachment }) => `*(${type} ${inline(brief(dict(attachment).name ?? 'attached'))})*\n\n`,
  )
  return text === '' && notes.length === 0
    ? ''
    : `### ${speaker}\n\n${text === '' ? '' : fenced(text)}${notes.join('')}`
}

function assistant(event: LogEvent, language: Language): string {
  const { content } = messageOf(event)
  const blocks = list(content).map(dict)
  const each = (type: string, show: (block: Readonly<Record<string, unknown>>) => string): string =>
    blocks
      .filter((block) => block.type === type)
      .map(show)
      .join('')
  const asText = (value: unknown): string => (typeof value === 'string' ? value : String(JSON.stringify(value)))
  return (
    each('reasoning', ({ text }) => folded(LABELS.reasoning[language], asText(text))) +
    speech(LABELS.assistant[language], content) +
    each('tool-call', ({ name, arguments: input }) =>
      folded(`${LABELS.call[language]}: ${inline(brief(name))}`, asText(input)),
    )
  )
}

function heading(turn: unknown, language: Language): string {
  const number = inline(brief(turn))
  return `## ${{ en: `Turn ${number}`, zh: `第 ${number} 轮` }[language]}\n\n`
}

function notice(label: Text, words: Text, language: Language): string {
  return `> **${label[language]}${language === 'zh' ? '：' : ':'}** ${words[language]}\n\n`
}

const MISSING = { en: 'Missing', zh: '缺失' }
const LOST_HERE = { en: 'part of the conversation was lost here.', zh: '此处有一部分对话已丢失。' }
const LOST_END = {
  en: 'the log once went on from here, and that end was lost.',
  zh: '日志在此之后原本还有内容，这部分已丢失。',
}

function section(event: LogEvent, format: number, language: Language): string {
  if (isLossNote(event)) return notice(MISSING, LOST_HERE, language)
  const { turn, reason } = dataOf(event)
  const ending = inline(brief(dict(reason).kind ?? { en: 'no reason given', zh: '未说明原因' }[language]))
  switch (event.type) {
    case 'turn/start':
      return heading(turn, language)
    case 'turn/end':
      return ending === 'completed'
        ? ''
        : { en: `*(The turn ended: ${ending}.)*\n\n`, zh: `*（本轮结束：${ending}。）*\n\n` }[language]
    case 'assistant/message':
      return assistant(event, language)
    case 'user/message':
      if (isFromPerson(event)) return speech(LABELS.user[language], messageOf(event).content)
      return folded(LABELS[isCheckpoint(event) ? 'summary' : 'injected'][language], textOf(messageOf(event).content))
    case 'tool/result': {
      const failed = dict(valueAt(event, resultBodyPath(format))).isError === true
      return isReplacement(event)
        ? ''
        : folded(LABELS[failed ? 'error' : 'result'][language], textOf(resultContent(event, format)))
    }
    default:
      return ''
  }
}

function recoveredPrompt({ prompt, promptFrom }: Loss, language: Language): string {
  const label =
    promptFrom === 'inbox'
      ? { en: 'User (recovered from the queue of messages)', zh: '用户（从消息队列中找回）' }
      : {
          en: "User (recovered from the host's cache, perhaps only its start)",
          zh: '用户（从宿主的缓存中找回，可能只有开头）',
        }
  return promptFrom ? speech(label[language], prompt) : ''
}

function recoveredReply({ reply }: Loss, language: Language): string {
  const label = {
    en: "Assistant (recovered from the host's cache, perhaps only its start)",
    zh: '助手（从宿主的缓存中找回，可能只有开头）',
  }
  return reply ? speech(label[language], reply) : ''
}

const QUEUE = {
  heading: { en: 'Left in the queue', zh: '留在队列中的消息' },
  neverSent: { en: 'User (queued, and never sent)', zh: '用户（已排队，从未发送）' },
  perhapsSent: {
    en: 'User (queued; a missing part of the log may have sent it)',
    zh: '用户（已排队；可能已在日志缺失的部分中发送）',
  },
} satisfies Record<string, Text>

/** The end of a transcript: what a person typed that no turn shows. */
export function unsentSection(prompts: readonly UnsentPrompt[], language: Language): string {
  const text = prompts
    .map(({ content, perhapsSent }) => speech(QUEUE[perhapsSent ? 'perhapsSent' : 'neverSent'][language], content))
    .join('')
  return text && `## ${QUEUE.heading[language]}\n\n${text}`
}

/** Turns passages into Markdown, one at a time. Only a hole shows seqs, so one session reads the same in every format. */
export class MarkdownWriter {
  private readonly repeats = new Repeats()
  private unverified = false
  private turn = 0
  private endsInHole = false
  /** The next loss to tell, and the latest whose prompt has been told. */
  private next = 0
  private opened: Loss | undefined

  /** `losses` are in the order of their turns. */
  constructor(
    private readonly losses: readonly Loss[],
    private readonly language: Language,
  ) {}

  write(passage: Passage): string {
    const { language } = this
    this.endsInHole = passage.kind === 'hole'
    if (passage.kind === 'header') return ''
    if (passage.kind === 'branch') {
      const words = {
        en: `the numbering steps back to seq ${passage.seq}, so what follows may be another writer's.`,
        zh: `序号退回到 ${passage.seq}，以下内容可能是另一个进程写入的。`,
      }
      return notice({ en: 'Overlap', zh: '重叠' }, words, language)
    }
    if (passage.kind === 'event') return this.event(passage)
    const { first, last } = passage
    const words = {
      en: `seq ${seqRange([first, last])} could not be read.`,
      zh: `序号 ${last === null ? `${first} 之后的内容` : `${seqRange([first, last])} `}无法读取。`,
    }
    return notice(MISSING, words, language)
  }

  end(): string {
    return this.lossesBefore(Number.POSITIVE_INFINITY)
  }

  private event(passage: StoredEvent): string {
    const { event, format } = passage
    const turn = turnNamedBy(event)
    const earlier = turn === undefined ? '' : this.lossesBefore(turn + Number(event.type === 'turn/end'))
    const own = section(event, format, this.language)
    const text = own === '' || this.repeats.has(passage) ? '' : this.vouching(passage) + own
    if (event.type === 'turn/start') this.turn = turn ?? this.turn
    const opening = turn === undefined ? '' : this.opening(turn)
    return earlier + (event.type === 'turn/start' ? text + opening : opening + text)
  }

  private vouching({ unverified }: StoredEvent): string {
    if (unverified === this.unverified) return ''
    this.unverified = unverified
    if (!unverified)
      return `> ${{ en: 'The unverified part ends here.', zh: '未经校验的部分到此结束。' }[this.language]}\n\n`
    const words = { en: 'what follows came from a broken frame.', zh: '以下内容来自损坏的帧。' }
    return notice({ en: 'Unverified', zh: '未经校验' }, words, this.language)
  }

  /** The heading of a turn that has lost its start, and its prompt if that was recovered. */
  private opening(turn: number): string {
    const loss = this.losses[this.next]
    if (loss?.turn !== turn || loss === this.opened || loss.lost === 'tail') return ''
    const title = turn > this.turn ? heading(turn, this.language) : ''
    this.turn = Math.max(this.turn, turn)
    this.opened = loss
    return title + recoveredPrompt(loss, this.language)
  }

  private lossesBefore(turn: number): string {
    let text = ''
    for (let loss = this.losses[this.next]; loss && loss.turn < turn; loss = this.losses[++this.next]) {
      const isUnmarkedEnd = loss.lost === 'tail' && !this.endsInHole
      text +=
        this.opening(loss.turn) +
        recoveredReply(loss, this.language) +
        (isUnmarkedEnd ? notice(MISSING, LOST_END, this.language) : '')
    }
    return text
  }
}
