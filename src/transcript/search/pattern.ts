import { createContext, Script } from 'node:vm'
import { failure, messageOf } from '../../errors.ts'
import { grouped } from '../../text/words.ts'

const MAX_QUERY = 1000
/** Enough to tell a phrase from others that start with the same words. */
const SIEVE_CHARACTERS = 40
/** For this much text. An honest expression needs a thousandth of it. */
const PATIENCE = { milliseconds: 2000, characters: 10_000_000 }

export type Place = [start: number, length: number]

export interface Pattern {
  /** On a stored line read as Latin-1: it matches wherever the line may hold a match. */
  sieve: string | undefined
  /** The first match in each text. */
  find(texts: readonly string[]): (Place | undefined)[]
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
}

/** The characters that `iu` takes for this one. Those with a letter case all lie in these ranges. */
function casesOf(character: string): string[] {
  if (character.toLowerCase() === character.toUpperCase()) return [character]
  const codes = [
    [0x41, 0x2e00],
    [0xa640, 0xac00],
    [0xfb00, 0xff60],
    [0x10400, 0x1e950],
  ] as const
  cased ??= codes
    .flatMap(([first, end]) => Array.from({ length: end - first }, (_, at) => String.fromCodePoint(first + at)))
    .join('')
  return cased.match(new RegExp(character, 'giu')) ?? [character]
}

let cased: string | undefined

/** Each way in which JSON can spell the character, as bytes. */
function spellingsOf(character: string): string[] {
  const digits = (unit: string): string =>
    unit
      .charCodeAt(0)
      .toString(16)
      .padStart(4, '0')
      .replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)
  const usual = escapeRegExp(Buffer.from(JSON.stringify(character).slice(1, -1)).toString('latin1'))
  const escaped = character.split('').map((unit) => `\\\\u${digits(unit)}`)
  return [usual, escaped.join(''), ...(character === '/' ? ['\\\\/'] : [])]
}

function placeOf(match: RegExpExecArray | null): Place | undefined {
  return match ? [match.index, match[0].length] : undefined
}

function literal(text: string): Pattern {
  const expression = new RegExp(escapeRegExp(text), 'iu')
  // A line break may be where two blocks of a message were joined, and then is stored nowhere.
  const longestLine = text.split('\n').reduce((longest, line) => (line.length > longest.length ? line : longest))
  const start = [...longestLine].slice(0, SIEVE_CHARACTERS)
  return {
    sieve: start.map((character) => `(?:${casesOf(character).flatMap(spellingsOf).join('|')})`).join(''),
    find: (texts) => texts.map((one) => placeOf(expression.exec(one))),
  }
}

function compiled(source: string): RegExp {
  try {
    // Only `\p{...}` and `\u{...}` need the strict syntax, which refuses such everyday escapes as `\-`.
    return new RegExp(source, /\\[pPu]\{/.test(source) ? 'imu' : 'im')
  } catch (error) {
    const cause = messageOf(error)
    throw failure('usage', { en: `${cause}.`, zh: `正则表达式无效（${cause}）。` })
  }
}

/** Nothing but the timeout of `vm` can stop an expression that backtracks without end. */
function regexWithTimeout(source: string): Pattern {
  const expression = compiled(source)
  const scope = createContext({ run: undefined })
  const script = new Script('run()')
  return {
    sieve: undefined,
    find(texts) {
      const characters = texts.reduce((sum, { length }) => sum + length, 0)
      const timeout = PATIENCE.milliseconds * Math.ceil((characters + 1) / PATIENCE.characters)
      scope.run = () => texts.map((one) => placeOf(expression.exec(one)))
      try {
        return script.runInContext(scope, { timeout })
      } catch {
        throw failure('usage', {
          en: 'The regular expression ran away, and was stopped. Nested repeats such as (a+)+, or a leading .*, do that: simplify it.',
          zh: '正则表达式迟迟无法结束，已被终止。嵌套的重复（如 (a+)+）或开头的 .* 会导致这种情况，请简化它。',
        })
      }
    },
  }
}

export function patternFor(text: string, isRegex: boolean): Pattern {
  if (text.trim() === '' || text.length > MAX_QUERY) {
    throw failure('usage', {
      en: `Give a text of 1 to ${grouped(MAX_QUERY)} characters to look for.`,
      zh: `请给出要查找的文本，长度为 1 到 ${grouped(MAX_QUERY)} 个字符。`,
    })
  }
  return isRegex ? regexWithTimeout(text) : literal(text)
}
