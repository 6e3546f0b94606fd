import { createHash } from 'node:crypto'
import type { Token } from 'markdown-it'
import type { Language } from '../../text/text.ts'
import { printable, printableLines } from '../../text/words.ts'
import { type ImageEmbedder, WHY_LEFT_OUT } from './images.ts'
import {
  type Aside,
  type Attached,
  type DocumentPart,
  LABELS,
  type Masthead,
  type Notice,
  type Speech,
  slicesOf,
  type ToolUse,
  type Writer,
} from './parts.ts'
import { languageOfCode, type Prose } from './prose.ts'
import { STYLE } from './style.ts'

/** The second guard: even markup that got past the escaping could run nothing, fetch nothing and restyle nothing. */
function securityPolicy(): string {
  const style = createHash('sha256').update(STYLE).digest('base64')
  return `default-src 'none'; img-src data:; style-src 'sha256-${style}'; base-uri 'none'; form-action 'none'`
}

/** One page with no script, which needs no other file. */
export class HtmlWriter implements Writer {
  private readonly escape: (text: string) => string

  constructor(
    private readonly prose: Prose,
    private readonly images: ImageEmbedder,
    private readonly language: Language,
  ) {
    const { utils, renderer } = prose.parser
    this.escape = utils.escapeHtml
    const code = (tokens: Token[], index: number): string => this.codeInReply(tokens[index] as Token)
    Object.assign(renderer.rules, {
      fence: code,
      code_block: code,
      table_open: () => '<div class="table"><table>\n',
      table_close: () => '</table></div>\n',
      // The title shows where a link leads, whatever its words say.
      link_open: (tokens: Token[], index: number) => {
        const address = this.escape(tokens[index]?.attrGet('href') ?? '')
        const isAddress = tokens[index]?.info === 'auto'
        return `<a href="${address}"${isAddress ? '' : ` title="${address}"`} rel="noopener noreferrer nofollow">`
      },
    })
  }

  start({ title, facts }: Masthead): string {
    return `<!doctype html>
<html lang="${this.language === 'zh' ? 'zh-CN' : 'en'}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${securityPolicy()}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="dsh-surgeon">
<title>${this.line(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<header>
<h1 dir="auto">${this.line(title)}</h1>
<ul>${facts.map((fact) => `<li>${this.line(fact)}</li>`).join('')}</ul>
</header>
<main>
`
  }

  *part(part: DocumentPart): Generator<string> {
    if (part.kind === 'heading') yield `<h2>${this.line(part.words)}</h2>\n`
    else if (part.kind === 'notice') yield this.notice(part)
    else if (part.kind === 'speech') yield* this.speech(part)
    else if (part.kind === 'aside') yield* this.aside(part)
    else yield* this.tool(part)
  }

  end(): string {
    return '</main>\n</body>\n</html>\n'
  }

  private line(text: string): string {
    return this.escape(printable(text))
  }

  private *enclosed(opening: string, text: string, closing: string): Generator<string> {
    if (text === '') return
    yield opening
    for (const slice of slicesOf(text)) yield this.escape(printableLines(slice))
    yield closing
  }

  /** A browser drops the line break that follows the tag, so the text keeps its own. */
  private preformatted(text: string, caption = ''): Generator<string> {
    const opening = `<div class="code">${caption && `<div class="caption">${this.line(caption)}</div>`}<pre>\n`
    return this.enclosed(opening, text, '</pre></div>\n')
  }

  private codeInReply(token: Token): string {
    return [...this.preformatted(token.content, languageOfCode(token))].join('')
  }

  private *formatted(text: string): Generator<string> {
    const tokens = this.prose.tokensOf(text)
    if (!tokens) {
      yield* this.preformatted(text, LABELS.unformatted[this.language])
      return
    }
    // The policy allows no style attribute, so a cell's alignment becomes a class.
    for (const token of tokens) {
      const alignment = token.attrGet('style')?.replace('text-align:', '')
      if (alignment) token.attrs = [['class', alignment]]
    }
    const { renderer, options } = this.prose.parser
    yield `<div class="prose" dir="auto">\n${renderer.render(tokens, options, {})}</div>\n`
  }

  private notice({ tone, label, words }: Notice): string {
    const opening = label ? `<strong>${this.line(label + LABELS.colon[this.language])}</strong>` : ''
    return `<p class="${tone}" role="note">${opening}${this.line(words)}</p>\n`
  }

  private *speech({ speaker, label, text, attached }: Speech): Generator<string> {
    // The layout shows who speaks, so the usual two names are only for screen readers.
    const isObvious = !label && speaker !== 'agent'
    const name = this.line(label ?? LABELS[speaker][this.language])
    yield `<section class="${speaker}">\n<h3${isObvious ? ' class="unseen"' : ''}>${name}</h3>\n`
    yield* speaker === 'user'
      ? this.enclosed('<div class="bubble" dir="auto">', text, '</div>\n')
      : this.formatted(text)
    yield* this.attachments(attached)
    yield '</section>\n'
  }

  private *attachments(attached: readonly Attached[]): Generator<string> {
    const { language } = this
    for (const one of attached) {
      const named = this.line(LABELS[one.type][language] + (one.name ? LABELS.colon[language] + one.name : ''))
      const image = one.type === 'image' ? this.images.embed(one) : undefined
      if (image === undefined) yield `<p class="attached">${named}</p>\n`
      else if (typeof image === 'string') {
        const why = WHY_LEFT_OUT[image][language]
        yield `<p class="attached absent">${named}${{ en: ` (not shown: ${why})`, zh: `（未显示：${why}）` }[language]}</p>\n`
      } else
        yield `<img alt="${named}" width="${Number(image.width)}" height="${Number(image.height)}" src="${image.address}">\n`
    }
  }

  private foldOpening(kind: string, label: string, detail: string, status?: string): string {
    const spans = Object.entries({ label, detail, status }).flatMap(([role, words]) =>
      words ? `<span class="${role}">${this.line(words)}</span>` : [],
    )
    return `<details class="${kind}"><summary>${spans.join(' ')}</summary><div class="fold">\n`
  }

  private *aside({ topic, label, detail, text, attached }: Aside): Generator<string> {
    yield this.foldOpening(topic, label, detail)
    yield* topic === 'context' ? this.preformatted(text) : this.formatted(text)
    yield* this.attachments(attached)
    yield '</div></details>\n'
  }

  private *tool({ label, detail, status, input = '', output }: ToolUse): Generator<string> {
    yield this.foldOpening('tool', label, detail, status)
    yield* this.preformatted(input, LABELS.input[this.language])
    yield* this.preformatted(output?.text ?? '', LABELS.output[this.language])
    yield* this.attachments(output?.attached ?? [])
    yield '</div></details>\n'
  }
}
