// Fits lines to a terminal. Commander's `boxWrap` fills the lines, and this file tells it where they may break.
import { Help } from 'commander'
import { COMMAND_NAMES } from '../groups.ts'
import { displayWidth } from './width.ts'

/** `boxWrap` breaks at white space. To a regular expression this character is white space, and we give it no width. */
const MAY_BREAK = '\ufeff'
/** Stands for a space at which no line may break. `printable` escapes this character, so no log can supply it. */
const FIXED_SPACE = '\uffff'

const OPENING = '（“‘《「『【'
const CLOSING = '，。；：、？！）”’》」』】'
const COLOUR = String.raw`\x1b\[\d+m`

/** One argument of a command: quoted parts, placeholders such as `<that copy>`, and bare characters. */
const ARGUMENT = String.raw`(?![(\[])(?:'[^']*'|"[^"]*"|<[a-z][a-z -]*>|\\.|[^\s\x1b${OPENING}${CLOSING}])+`
/** A full stop or a comma after a word ends a command, unless a flag follows. */
const ARGUMENTS = String.raw`(?:(?:(?<!\w[.,])|(?= -)) ${ARGUMENT})*`
const PATH_CHARACTER = String.raw`[^\s${OPENING}${CLOSING}]`
/** The rest of a path. It goes on after a space if the next word has a separator, as in `Application Support/dsh`. */
const REST_OF_PATH = String.raw`${PATH_CHARACTER}*(?:(?<![.,:;]) [^\s\\/${OPENING}${CLOSING}]+[\\/]${PATH_CHARACTER}*)*`

/** A label that the text of a line hangs under: up to three words before a gap, or one that fills its column. */
const LABEL = new RegExp(
  String.raw`^ *(?:(?:${COLOUR})?(?:warning|to mend)(?:${COLOUR})? |\S+(?: \S+){0,2}? (?:${COLOUR})? (?: |${COLOUR})*)`,
)
const WIDEST_LABEL = 24

/** Chinese, Japanese, Korean and emoji. A line may break on either side of each. */
const WIDE = String.raw`[\u2e80-\ud7a3\uf900-\ufaff\uff01-\uff60\u{1f300}-\u{1faff}\u{20000}-\u{3fffd}]`
/** Punctuation stays with its words, and the parts of one emoji stay together. */
const BESIDE_WIDE = new RegExp(
  String.raw`(?:(?<=${WIDE})|(?=${WIDE}|“))(?<=[^\s${OPENING}("'\u200d])(?=[^\s\x1b${CLOSING}…,.;:?!)"'\]\u200d\ufe0f\u{1f3fb}-\u{1f3ff}\u{e0020}-\u{e007f}])`,
  'gu',
)
/** A line may break between Chinese punctuation and the command or path that follows it. */
const ENDS_IN_SIGN = new RegExp(`[，。；：、](?=(?:${COLOUR})*$)`)
const CHARACTER = new RegExp(String.raw`(?:${COLOUR})*[^\x1b](?:[\u0300-\u036f\ufe0f]|\u200d.|${COLOUR})*`, 'gu')
const SESSION_ID = /session-|[0-9a-f]{8}-[0-9a-f]{4}-/

function anyOf(texts: readonly string[]): string {
  return texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|')
}

const filler = Object.assign(new Help(), {
  minWidthToWrap: 1,
  displayWidth: (text: string): number => displayWidth(text.replaceAll(MAY_BREAK, '')),
})

/** A word that is wider than a whole line, such as a run of base64 from a log, may break anywhere. An id may not. */
function withBreaks(prose: string, width: number): string {
  return prose
    .replace(BESIDE_WIDE, MAY_BREAK)
    .replace(/\S+/g, (word) =>
      displayWidth(word) > width && !SESSION_ID.test(word) ? word.replace(CHARACTER, `$&${MAY_BREAK}`) : word,
    )
}

export class Wrapper {
  /** Matches what a person may want to copy: a command, a text in backticks, or a path. */
  private readonly copyable: RegExp

  /** `program` starts our suggested commands. `paths` are known to be paths, whatever spaces they hold. */
  constructor(program: string, paths: readonly string[] = []) {
    const programs = anyOf([program, 'dsh-surgeon', 'dsh'])
    // `plugin` is the host's command for removing a plugin, which we also suggest.
    // The colour belongs to the match. Otherwise a program that is a path would be taken for only a path.
    const command = String.raw`(?:${COLOUR})*(?:eval "\$\()?(?:${programs}) (?:${COMMAND_NAMES.join('|')}|plugin|--\w+)\b${PATH_CHARACTER}*${ARGUMENTS}`
    const known = paths.toSorted((a, b) => b.length - a.length).map((path) => `${anyOf([path])}|`)
    const pathStart = String.raw`(?<!${PATH_CHARACTER})(?:${COLOUR}|[("'])*(?:${known.join('')}(?:[~.]*|[A-Za-z]:)[\\/])`
    const relativePath = String.raw`(?<![\w.@-])[\w.@-]+[\\/][!-~]*`
    this.copyable = new RegExp(`(${command}|\`[^\`]{1,80}\`|${pathStart}${REST_OF_PATH}|${relativePath})`)
  }

  /** Breaks a text into lines of at most this width, with no indent. Only something to copy can be wider. */
  fill(text: string, width: number, isExcerpt = false): string[] {
    const marked = (isExcerpt ? [text] : text.split(this.copyable)).map((part, index) =>
      index % 2 === 1
        ? part.replaceAll(' ', FIXED_SPACE)
        : withBreaks(part, width).replace(ENDS_IN_SIGN, `$&${MAY_BREAK}`),
    )
    return filler.boxWrap(marked.join(''), width).replaceAll(MAY_BREAK, '').replaceAll(FIXED_SPACE, ' ').split('\n')
  }

  /**
   * Breaks each line that is too wide. What follows hangs under the line's label, or two columns in.
   * An excerpt from a log has nothing to copy, however much it looks like a command or a path.
   */
  wrap(text: string, width: number, isExcerpt = false): string {
    return text.replace(/[^\n]+/g, (line) =>
      displayWidth(line) <= width ? line : this.hanging(line, width, isExcerpt),
    )
  }

  private hanging(line: string, width: number, isExcerpt: boolean): string {
    const label = LABEL.exec(line)?.[0]
    const hasLabel = label !== undefined && displayWidth(label) <= Math.min(WIDEST_LABEL, width / 2)
    const lead = hasLabel ? label : (/^ */.exec(line)?.[0] ?? '')
    const hang = displayWidth(lead) + (hasLabel ? 0 : 2)
    const [first = '', ...rest] = this.fill(line.slice(lead.length), Math.max(1, width - hang), isExcerpt)
    // An id or a command gives up its indent if that makes it fit.
    const indented = (part: string, indent: number): string => {
      const room = width - displayWidth(part)
      return ' '.repeat(room >= 0 ? Math.min(indent, room) : indent) + part
    }
    const fitsLabel = displayWidth(lead + first) <= width
    const start = !hasLabel
      ? [indented(first, lead.length)]
      : fitsLabel
        ? [lead + first]
        : [lead.trimEnd(), indented(first, hang)]
    return [...start, ...rest.map((part) => indented(part, hang))].join('\n')
  }
}
