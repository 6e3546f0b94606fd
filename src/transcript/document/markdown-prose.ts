// Writes a reply's tokens as Markdown again. Nothing is copied from the reply's source: all markup is ours and is closed, and
// all text is escaped, so an open fence or a piece of HTML cannot reach past the reply in any viewer.
import type { Token } from 'markdown-it'
import { escapedLine, escapedText, fenced } from './markdown-text.ts'
import { languageOfCode } from './prose.ts'

const EMPHASIS: Record<string, string> = { em: '*', strong: '**', s: '~~' }
const DIVIDERS: Record<string, string> = { 'text-align:center': ':---:', 'text-align:right': '---:' }
/** Two spaces at the end of a line keep the break. */
export const LINE_BREAK = '  \n'

/** Every backtick in a line is one of a plain pair, so that all parsers agree on what is code. */
function codeSpan(code: string, isInCell: boolean, isInLink: boolean): string {
  // Viewers find the borders of cells and links before they find code, and they disagree about how.
  const isAmbiguous = (isInCell && code.includes('|')) || (isInLink && /[[\]]/.test(code))
  return isAmbiguous || code.includes('`') || !/\S/.test(code) ? escapedText(code) : `\`${code}\``
}

function linesOf(inline: readonly Token[], isInCell = false): string[] {
  const lines: string[] = []
  let pieces: string[] = []
  let text = ''
  let link: { address: string; start: number } | undefined
  // Neighbouring texts are escaped as one, since together they can spell what neither does alone.
  const endText = (): void => {
    if (text !== '') pieces.push(escapedText(text))
    text = ''
  }
  for (const token of inline) {
    const isBreak = token.type.endsWith('break')
    if (token.type === 'text' || (isBreak && link)) {
      text += isBreak ? ' ' : token.content
      continue
    }
    endText()
    if (isBreak) {
      lines.push(pieces.join(''))
      pieces = []
    } else if (token.type === 'code_inline') {
      // The backticks of two spans that touch would read as one run.
      if (pieces.at(-1)?.endsWith('`')) pieces.push(' ')
      // One common parser reads backticks that follow tildes as text.
      const followsTildes = pieces.at(-1) === EMPHASIS.s
      pieces.push(followsTildes ? escapedText(token.content) : codeSpan(token.content, isInCell, link !== undefined))
    } else if (token.type === 'link_open') link = { address: token.attrGet('href') ?? '', start: pieces.length }
    else if (token.type === 'link_close' && link) {
      const words = pieces.splice(link.start).join('')
      const address = link.address.replaceAll('(', '%28').replaceAll(')', '%29').replaceAll('$', '%24')
      pieces.push(words === escapedText(address) ? `<${address}>` : `[${words}](${address})`)
      link = undefined
    } else pieces.push(EMPHASIS[token.tag] ?? '')
  }
  endText()
  return [...lines, pieces.join('')]
}

function indented(text: string, first: string, rest: string): string {
  return text
    .split('\n')
    .map((line, index) => (index === 0 ? first + line : line === '' ? rest.trimEnd() : rest + line))
    .join('\n')
}

export function quoted(text: string): string {
  return indented(text, '> ', '> ')
}

interface Block {
  token: Token
  inside: Block[]
}

function treeOf(tokens: readonly Token[]): Block[] {
  const top: Block[] = []
  const open = [top]
  for (const token of tokens) {
    const block = { token, inside: [] }
    if (token.nesting === -1) open.pop()
    else open.at(-1)?.push(block)
    if (token.nesting === 1) open.push(block.inside)
  }
  return top
}

function inlineOf({ inside }: Block): Token[] {
  return inside[0]?.token.children ?? []
}

function table({ inside: sections }: Block): string {
  const [head = [], ...body] = sections.flatMap(({ inside }) => inside).map(({ inside }) => inside)
  const row = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`
  const written = (cells: readonly Block[]): string => row(cells.map((cell) => linesOf(inlineOf(cell), true).join(' ')))
  const dividers = head.map(({ token }) => DIVIDERS[token.attrGet('style') ?? ''] ?? '---')
  return [written(head), row(dividers), ...body.map(written)].join('\n')
}

function list({ inside: items }: Block): string {
  const isTight = items.every(({ inside }) =>
    inside.every(({ token }) => token.type !== 'paragraph_open' || token.hidden),
  )
  const written = items.map(({ token, inside }) => {
    const marker = token.info === '' ? '- ' : `${token.info}${token.markup} `
    // An empty item could be read as the underline of a heading, or as a rule.
    return indented(blocks(inside, isTight) || '&nbsp;', marker, ' '.repeat(marker.length))
  })
  return written.join(isTight ? '\n' : '\n\n')
}

function block(one: Block): string {
  const { token } = one
  switch (token.type) {
    case 'paragraph_open':
      return linesOf(inlineOf(one)).map(escapedLine).filter(Boolean).join(LINE_BREAK)
    case 'heading_open':
      return `${'#'.repeat(Number(token.tag[1]))} ${linesOf(inlineOf(one)).join(' ')}`
    case 'fence':
    case 'code_block':
      return [...fenced(token.content, languageOfCode(token))].join('')
    case 'blockquote_open':
      return quoted(blocks(one.inside))
    case 'bullet_list_open':
    case 'ordered_list_open':
      return list(one)
    case 'table_open':
      return table(one)
    default:
      return token.type === 'hr' ? '***' : ''
  }
}

function blocks(all: readonly Block[], isTight = false): string {
  let text = ''
  let previous = ''
  for (const one of all) {
    const written = block(one)
    if (written === '') continue
    // Only these may follow a paragraph with no blank line, and still start a block of their own.
    const mayTouch =
      isTight && previous === 'paragraph_open' && one.token.type.endsWith('list_open') && /^(-|1[.)]) /.test(written)
    text += (previous === '' ? '' : mayTouch ? '\n' : '\n\n') + written
    previous = one.token.type
  }
  return text
}

export function proseAsMarkdown(tokens: readonly Token[]): string {
  return blocks(treeOf(tokens))
}
