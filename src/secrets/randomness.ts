// Tells text that could be a secret from words, numbers and host names.

/** What `scrub` puts in the place of each character of a secret. */
export const MASK = '*'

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
export function randomPart(text: string): string {
  return text
    .replace(/[^A-Za-z\d]/g, ' ')
    .replace(/\S+/g, (run) => (isReadable(run) ? blank(run) : run.replace(LONG_WORD, blank)))
}

export const countOf = (text: string): number => text.replaceAll(' ', '').length

export function randomCharactersIn(text: string): number {
  return countOf(randomPart(text))
}
