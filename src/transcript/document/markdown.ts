import type { Language } from '../../text/text.ts'
import { printable, printableLines } from '../../text/words.ts'
import { LINE_BREAK, proseAsMarkdown, quoted } from './markdown-prose.ts'
import { asEntities, escapedLine, escapedText, fenced } from './markdown-text.ts'
import {
  type Aside,
  type Attached,
  type DocumentPart,
  LABELS,
  type Masthead,
  type Notice,
  type Speech,
  type ToolUse,
  type Writer,
} from './parts.ts'
import type { Prose } from './prose.ts'

/** A longer prompt is most often a pasted file or log. */
const QUOTED_PROMPT_CHARS = 10_000
/** Indented lines and fences, whose layout a quote would lose. */
const LOOKS_LIKE_CODE = /^([ \t]|```)|\t/m

function line(text: string): string {
  return escapedText(printable(text))
}

function* codeBlock(text: string): Generator<string> {
  if (text === '') return
  yield* fenced(text)
  yield '\n\n'
}

export class MarkdownWriter implements Writer {
  /** Whether the latest heading names the assistant, so that its next step needs no other. */
  private isUnderAssistant = false

  constructor(
    private readonly prose: Prose,
    private readonly language: Language,
  ) {}

  start({ title, facts }: Masthead): string {
    return `# ${line(title)}\n\n${escapedLine(line(facts.join(' · ')))}\n\n`
  }

  *part(part: DocumentPart): Generator<string> {
    if (part.kind === 'heading') {
      this.isUnderAssistant = false
      yield `## ${line(part.words)}\n\n`
    } else if (part.kind === 'notice') yield this.notice(part)
    else if (part.kind === 'speech') yield* this.speech(part)
    else if (part.kind === 'aside') yield* this.aside(part)
    else yield* this.tool(part)
  }

  end(): string {
    return ''
  }

  private notice({ tone, label, words }: Notice): string {
    const colon = LABELS.colon[this.language]
    if (tone === 'remark') return `*${line(label ? label + colon + words : words).trim()}*\n\n`
    return `> ${label ? `**${label}${colon.trim()}** ` : ''}${line(words)}\n\n`
  }

  private assistantHeading(): string {
    const heading = this.isUnderAssistant ? '' : `### ${LABELS.assistant[this.language]}\n\n`
    this.isUnderAssistant = true
    return heading
  }

  private *speech({ speaker, label, text, attached, isUnsent }: Speech): Generator<string> {
    if (speaker === 'assistant' && !label) yield this.assistantHeading()
    else {
      this.isUnderAssistant = false
      yield `### ${line(label ?? LABELS[speaker][this.language])}\n\n`
    }
    if (speaker !== 'user') yield* this.formatted(text)
    // A prompt that was never sent is there to be copied, so it keeps every character.
    else if (isUnsent || text.length > QUOTED_PROMPT_CHARS || LOOKS_LIKE_CODE.test(text)) yield* codeBlock(text)
    else if (/\S/.test(text)) yield this.quotedPrompt(text)
    yield this.attachments(attached)
  }

  /** As the host does, this shows a prompt as it was typed and not as Markdown. */
  private quotedPrompt(text: string): string {
    const paragraphs = printableLines(text)
      .trim()
      .split(/\n\s*\n/)
    const escaped = (paragraph: string): string =>
      paragraph.split('\n').map(escapedText).map(escapedLine).join(LINE_BREAK)
    return `${quoted(paragraphs.map(escaped).join('\n\n'))}\n\n`
  }

  private *formatted(text: string): Generator<string> {
    const tokens = this.prose.tokensOf(text)
    if (tokens) yield tokens.length > 0 ? `${proseAsMarkdown(tokens)}\n\n` : ''
    else {
      yield `*${LABELS.unformatted[this.language]}*\n\n`
      yield* codeBlock(text)
    }
  }

  private attachments(attached: readonly Attached[]): string {
    const { language } = this
    const note = ({ type, name }: Attached): string =>
      `*(${LABELS[type][language]}${name ? LABELS.colon[language] + line(name) : ''})*\n\n`
    return attached.map(note).join('')
  }

  private foldOpening(label: string, detail: string, status?: string): string {
    const summary = label + (detail && LABELS.colon[this.language] + detail) + (status ? ` (${status})` : '')
    return `<details><summary>${asEntities(summary)}</summary>\n\n`
  }

  private *aside({ topic, label, detail, text, attached }: Aside): Generator<string> {
    if (topic === 'reasoning') yield this.assistantHeading()
    yield this.foldOpening(label, detail)
    yield* topic === 'context' ? codeBlock(text) : this.formatted(text)
    yield `${this.attachments(attached)}</details>\n\n`
  }

  private *tool({ label, detail, status, input = '', output }: ToolUse): Generator<string> {
    yield this.assistantHeading() + this.foldOpening(label, detail, status)
    yield* codeBlock(input)
    if (output?.text) yield `${LABELS.output[this.language]}${LABELS.colon[this.language].trim()}\n\n`
    yield* codeBlock(output?.text ?? '')
    yield `${this.attachments(output?.attached ?? [])}</details>\n\n`
  }
}
