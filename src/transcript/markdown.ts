import { brief, dict, list, valueAt } from '../json.ts'
import {
  dataOf,
  isCheckpoint,
  isHumanMessage,
  isReplacement,
  type LogEvent,
  messageOf,
  resultBodyPath,
  resultContent,
  textOf,
} from '../log/events.ts'
import { printable, printableLines, seqRange } from '../text/words.ts'
import { type Passage, Repeats } from './read.ts'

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

function spoken(speaker: string, content: unknown): string {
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

function assistant(event: LogEvent): string {
  const { content } = messageOf(event)
  const blocks = list(content).map(dict)
  const each = (type: string, show: (block: Readonly<Record<string, unknown>>) => string): string =>
    blocks
      .filter((block) => block.type === type)
      .map(show)
      .join('')
  const asText = (value: unknown): string => (typeof value === 'string' ? value : String(JSON.stringify(value)))
  return (
    each('reasoning', ({ text }) => folded('Reasoning', asText(text))) +
    spoken('Assistant', content) +
    each('tool-call', ({ name, arguments: input }) => folded(`Tool call: ${inline(brief(name))}`, asText(input)))
  )
}

function section(event: LogEvent, format: number): string {
  const { turn, reason } = dataOf(event)
  switch (event.type) {
    case 'turn/start':
      return `## Turn ${inline(brief(turn))}\n\n`
    case 'turn/end':
      return dict(reason).kind === 'completed'
        ? ''
        : `*(The turn ended: ${inline(brief(dict(reason).kind ?? 'no reason given'))}.)*\n\n`
    case 'assistant/message':
      return assistant(event)
    case 'user/message':
      if (isHumanMessage(event)) return spoken('User', messageOf(event).content)
      return folded(
        isCheckpoint(event) ? 'Summary that replaced the above' : 'Injected context',
        textOf(messageOf(event).content),
      )
    case 'tool/result': {
      const failed = dict(valueAt(event, resultBodyPath(format))).isError === true
      return isReplacement(event)
        ? ''
        : folded(failed ? 'Tool error' : 'Tool result', textOf(resultContent(event, format)))
    }
    default:
      return ''
  }
}

/** Turns passages into Markdown, one at a time. It shows no seqs, so one session reads the same in every format. */
export function markdownWriter(): (passage: Passage) => string {
  const repeats = new Repeats()
  let unverified = false
  return (passage) => {
    if (passage.kind === 'header') return ''
    if (passage.kind === 'branch')
      return `> **Overlap:** the numbering steps back to seq ${passage.seq}, so what follows may be another writer's.\n\n`
    if (passage.kind === 'hole')
      return `> **Missing:** seq ${seqRange([passage.first, passage.last])} could not be read.\n\n`
    const text = section(passage.event, passage.format)
    if (text === '' || repeats.has(passage)) return ''
    const warning = passage.unverified
      ? '> **Unverified:** what follows came from a broken frame.\n\n'
      : '> The unverified part ends here.\n\n'
    const changed = passage.unverified !== unverified
    unverified = passage.unverified
    return changed ? warning + text : text
  }
}
