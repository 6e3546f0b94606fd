// Reads the Markdown of a reply into tokens that are safe to write in any format: no HTML, no image, and only web and mail links.
import type MarkdownIt from 'markdown-it'
import type { Token } from 'markdown-it'
import type { Language } from '../../text/text.ts'
import { printable, printableLines } from '../../text/words.ts'
import { readChineseAsMeant } from './chinese.ts'
import { LABELS } from './parts.ts'

/** Several times what a model writes in one reply. The parser needs a few hundred bytes for each token. */
const MOST_CHARS = 200_000
/** A short table can ask for tens of thousands of empty cells, so the count of blocks is limited in proportion to the text. */
const BLOCK_TOKENS_PER_CHAR = 4
/** The parser silently drops what lies deeper than its own limit, which is 100. */
const MOST_LEVELS = 40
const FOLLOWABLE = /^(https?:\/\/|mailto:)/i
/** The title is level 1, a turn 2 and a speaker 3, so no heading in a reply can pass for one of those. */
const HEADING_TAGS: Record<string, string> = { h1: 'h4', h2: 'h4', h3: 'h5' }

class TooComplex extends Error {}

export class Prose {
  private constructor(
    readonly parser: MarkdownIt,
    private readonly language: Language,
  ) {}

  static async load(language: Language): Promise<Prose> {
    const { default: Parser } = await import('markdown-it')
    const parser = new Parser({ html: false, linkify: true, breaks: true })
    // A definition that is used many times would multiply the output, and one that is never used would vanish from it.
    parser.disable('reference')
    // Otherwise a file name such as README.md would become a link.
    parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false }).add('//', null).add('ftp:', null)
    readChineseAsMeant(parser)
    parser.block.ruler.before('table', 'depth', ({ level }) => {
      if (level > MOST_LEVELS) throw new TooComplex()
      return false
    })
    return new Prose(parser, language)
  }

  /** `undefined` for a text that is past the limits, which the writer then shows unformatted. */
  tokensOf(text: string): Token[] | undefined {
    if (text.length > MOST_CHARS) return undefined
    try {
      const tokens = this.parser.parse(printableLines(text), {})
      if (tokens.length > 100 + BLOCK_TOKENS_PER_CHAR * text.length) return undefined
      for (const [index, token] of tokens.entries()) {
        if (token.type.startsWith('heading_')) token.tag = HEADING_TAGS[token.tag] ?? 'h6'
        if (token.children) token.children = this.harmless(token.children)
        if (tokens[index - 2]?.type === 'list_item_open') drawCheckbox(token.children?.[0])
      }
      return tokens
    } catch (error) {
      if (error instanceof TooComplex) return undefined
      throw error
    }
  }

  private harmless(inline: readonly Token[]): Token[] {
    const kept: Token[] = []
    /** For each open link: the words that end it if it is written as text, or `undefined` if it stays a link. */
    const openLinks: (string | undefined)[] = []
    for (const token of inline) {
      if (token.level > MOST_LEVELS) throw new TooComplex()
      if (token.type === 'image') kept.push(...this.inPlaceOfImage(token, openLinks.length > 0))
      else if (token.type === 'link_open') {
        const address = token.attrGet('href') ?? ''
        const stays = FOLLOWABLE.test(address) && openLinks.length === 0
        const isOwnText = token.info === 'auto' || address === ''
        openLinks.push(stays ? undefined : isOwnText ? '' : ` (${this.parser.normalizeLinkText(address)})`)
        if (stays) kept.push(token)
      } else if (token.type === 'link_close') {
        const ending = openLinks.pop()
        kept.push(ending === undefined ? token : like(token, 'text', ending))
      } else kept.push(token)
    }
    // An entity such as &#x202e; has become a character only now.
    for (const token of kept) token.content = printable(token.content.replace(/[\t\n]/g, ' '))
    return kept
  }

  /** Names the image, with a link that the reader may choose to follow. */
  private inPlaceOfImage(image: Token, isInLink: boolean): Token[] {
    const address = image.attrGet('src') ?? ''
    const isFollowable = FOLLOWABLE.test(address) && !isInLink
    const where = isFollowable || /^data:/i.test(address) ? '' : this.parser.normalizeLinkText(address)
    const about = [image.content, where].filter(Boolean).join(', ')
    const words = `[${LABELS.image[this.language]}${about && LABELS.colon[this.language]}${about}]`
    if (!isFollowable) return [like(image, 'text', words)]
    const opening = Object.assign(like(image, 'link_open'), { tag: 'a', nesting: 1, attrs: [['href', address]] })
    return [opening, like(image, 'text', words), Object.assign(like(image, 'link_close'), { tag: 'a', nesting: -1 })]
  }
}

/** A new token. The library gives its class out only through the tokens that it makes. */
function like(token: Token, type: string, content = ''): Token {
  const Made = token.constructor as new (type: string, tag: string, nesting: 0) => Token
  return Object.assign(new Made(type, '', 0), { content })
}

function drawCheckbox(first: Token | undefined): void {
  if (first?.type === 'text') first.content = first.content.replace(/^\[ \] /, '☐ ').replace(/^\[x\] /i, '☑ ')
}

/** The language that a code block names, if it looks like one. */
export function languageOfCode({ info }: Token): string {
  return /^\s*([\w+#.-]{1,24})(\s|$)/.exec(info)?.[1] ?? ''
}
