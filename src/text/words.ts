import type { Language } from './text.ts'
import { windowsWord } from './windows-word.ts'

/** `toLocaleString` would load the locale data, which takes longer than a small diagnosis. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',')
}

export function plural(count: number, noun: string, several = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : several}`
}

export function seqRange([first, last]: readonly [number, number | null]): string {
  if (last === null) return `${first} onward`
  return first === last ? `${first}` : `${first}-${last}`
}

const STEERING = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu
const STEERING_IN_LINES = new RegExp(`(?![\\n\\t])${STEERING.source}`, 'gu')

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
}

/** Control and direction characters as visible escapes, so that text from a log cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(STEERING, escaped)
}

/** The same, keeping line breaks and tabs. */
export function printableLines(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(STEERING_IN_LINES, escaped)
}

/** One word for bash, zsh and fish, or on Windows for cmd.exe and PowerShell. */
export function shellWord(word: string): string {
  if (process.platform === 'win32') return windowsWord(word)
  if (/^[\p{L}\p{N}_./:,@+-][\p{L}\p{N}_./:,@+~=-]*$/u.test(word)) return word
  // fish reads a backslash inside single quotes, so backslashes go outside them too.
  return `'${word.replace(/['\\]/g, "'\\$&'")}'`
}

/** JSON leaves C1 controls and direction marks as they are, and a terminal would obey them. The value stays the same. */
export function printableJson(json: string): string {
  return json.replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, printable).replaceAll('\r', ' ')
}

/** Made on first use, since that loads the locale data. */
let graphemes: Intl.Segmenter | undefined

/** At most `most` UTF-16 units, cut between whole characters: an emoji or an accented letter stays in one piece. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text
  if (most < 1) return ''
  graphemes ??= new Intl.Segmenter()
  const cut = graphemes.segment(text.slice(0, most + 16)).containing(most - 1)?.index ?? 0
  return `${text.slice(0, cut)}…`
}

/** On one line, in at most this many characters. */
export function clipped(text: string, most: number): string {
  if (text.length <= most) return text.replace(/\s+/g, ' ')
  const characters = [...text.slice(0, most * 2 + 2).replace(/\s+/g, ' ')]
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('')
}

/** Words from a log, in quotes. */
export function inQuotes(words: string, most: number, language: Language): string {
  const shown = printable(clipped(words, most))
  return language === 'zh' ? `“${shown}”` : `"${shown}"`
}
