// Which pieces of a secret may be masked. A scrub has no undo and reaches every session, so a piece counts only
// if it could not be ordinary text: "Administrator" is a word, though `Administrator2024` is a password.

export const MASK = '*'
/** So many random characters tell a piece of this key from a prefix that all keys of its maker share. */
const LEAST_RANDOM = 3

/** A URL up to its path: the scheme, the user and password if it has them, and the host with its port. */
const URL_START = /\b([a-z][a-z\d+.-]{0,30}:\/\/)([^\s:@/]*(?::(?!\d+\/)\S*)?@)?([^\s/?#]*)/gi
const HOST_NAME = /(?<![\w.-])(?:[a-z\d-]+\.)+[a-z]{2,12}(?![\w-]|\.\w)/g
const WORD_OR_NUMBER = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g
const LONG_WORD = /[A-Z]?[a-z]{5,}|[A-Z]{6,}/g

const blank = (text: string): string => ' '.repeat(text.length)
export const isMixed = (text: string): boolean => /\d/.test(text) && /\p{L}/u.test(text)

/** Too short or too plain to be told from ordinary text. */
export function isWeak(text: string): boolean {
  return text.length < (isMixed(text) ? 10 : 16) || new Set(text).size < 5 || text.includes(MASK.repeat(6))
}

/** The text with spaces in the place of host names and the starts of URLs, which are no secret. */
export function withoutHosts(text: string): string {
  const keepingLogin = (_: string, scheme: string, login = '', host = ''): string => blank(scheme) + login + blank(host)
  return text.replace(URL_START, keepingLogin).replace(HOST_NAME, blank)
}

/** Whether a run of letters and digits is a few words and numbers, such as `api03` or `MyDogRex2024`. */
function isReadable(run: string): boolean {
  const parts = run.match(WORD_OR_NUMBER) ?? []
  const isSpoken = (part: string): boolean => /\d/.test(part) || (part.length > 1 && /[aeiouy]/i.test(part))
  return parts.length <= 2 || (parts.length <= 6 && parts.every(isSpoken))
}

/** The text with spaces in the place of all but the letters and digits that look random. */
function randomPart(text: string): string {
  return text
    .replace(/[^A-Za-z\d]/g, ' ')
    .replace(/\S+/g, (run) => (isReadable(run) ? blank(run) : run.replace(LONG_WORD, blank)))
}

const countOf = (text: string): number => text.replaceAll(' ', '').length

export function randomCharactersIn(text: string): number {
  return countOf(randomPart(text))
}

/** Judges the pieces of one secret, each given by its first position and the one after its last. */
export class Pieces {
  private readonly text: string
  private readonly random: string

  constructor(secret: string) {
    this.text = withoutHosts(secret)
    this.random = randomPart(this.text)
  }

  isRandom(first: number, last: number): boolean {
    return countOf(this.random.slice(first, last)) >= LEAST_RANDOM
  }

  /** For a secret made of words. Ordinary text ends after a whole word, and only a cut ends inside one. */
  isCutPassword(first: number, last: number): boolean {
    const isInsideWord = (at: number): boolean =>
      at > 0 && /^(\p{L}\p{Ll}|\p{Lu}{2}|\p{Lo}{2}|\d\d)$/u.test(this.text.slice(at - 1, at + 1))
    return (isInsideWord(first) || isInsideWord(last)) && !isWeak(this.text.slice(first, last).trim())
  }
}
