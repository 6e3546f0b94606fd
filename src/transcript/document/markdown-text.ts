// Writes text so that no Markdown viewer takes any of it for markup. Viewers differ, so this assumes the most eager one.
import { printable, printableLines } from '../../text/words.ts'
import { slicesOf } from './parts.ts'

/** GitHub's parser stops counting the backticks of a fence at 255, so a longer one could be closed from inside. */
const LONGEST_BACKTICK_RUN = 64
const OVERLONG_RUN = new RegExp(`\`{${LONGEST_BACKTICK_RUN}}(?=\`)`, 'g')

/** Languages that viewers only colour. Others, such as mermaid, math or dataviewjs, are run or drawn, and can fetch. */
const COLOURED = new Set(
  `bash bat c c# c++ cmake console cpp cs csharp css dart diff dockerfile elixir fish go graphql haskell hcl html ini java
  javascript js json json5 jsonc jsonl jsx kotlin lua makefile markdown md nginx perl php powershell proto ps1 py python r rb
  ruby rs rust scala scss sh shell sql svelte swift toml ts tsx typescript vue xml yaml yml zig zsh`.split(/\s+/),
)

/** Marks that can open markup anywhere in a line. A bare address is among them: made a link, it would swallow our escapes. */
const MARKS = /[\\*[\]~|${]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|(?<!\S)#|(?<=\/)\/(?!\s)|(?<=www)\.|!$/giu

/** For text within one line. `<` and the backtick become entities, since some parsers overlook a backslash before them. */
export function escapedText(text: string): string {
  return text
    .replace(MARKS, '\\$&')
    .replace(/&(?=#|\w+;|\w*$)/g, '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('`', '&#96;')
}

/** For a whole line whose text is escaped already: keeps its start from opening a block. */
export function escapedLine(line: string): string {
  return line
    .trim()
    .replace(/^(?:[>+=:-]|~(?=~~)|\*(?=\s|[\s*]*$))/, '\\$&')
    .replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2')
}

/** For a line inside HTML, which a viewer may read as HTML or as Markdown. Entities mean the same in both. */
export function asEntities(text: string): string {
  return printable(text).replace(
    /[<>&\\`*[\]~${]|(?<![\p{L}\p{N}])_|(?<=\/)\/(?!\s)|(?<=www)\./giu,
    (mark) => `&#${mark.charCodeAt(0)};`,
  )
}

function longestBacktickRun(text: string): number {
  let longest = 0
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length)
  return longest
}

/** A code block whose fence is longer than any that it contains. It ends without a line break. */
export function* fenced(text: string, language = ''): Generator<string> {
  const body = text.replace(OVERLONG_RUN, '$& ')
  const fence = '`'.repeat(Math.max(2, longestBacktickRun(body)) + 1)
  yield `${fence}${COLOURED.has(language.toLowerCase()) ? language : 'text'}\n`
  for (const slice of slicesOf(body)) yield printableLines(slice)
  yield body.endsWith('\n') ? fence : `\n${fence}`
}
