// From what the user gave to the texts that are looked for.
import { failure } from '../../errors.ts'
import { grouped } from '../../text/words.ts'

export const MASK = '*'
const MAX_SECRET = 16_384

export interface Spelling {
  text: string
  /** What counts besides the whole: any long run of a `key`, either end of `words` where text was cut, nothing of a `wrapping`. */
  kind: 'key' | 'words' | 'wrapping'
}

const isKey = (text: string): boolean => /^[\w+/=.-]+$/.test(text) && /\d|[a-z][A-Z]/.test(text)
const isMixed = (text: string): boolean => /\d/.test(text) && /\p{L}/u.test(text)
const isWeak = (text: string): boolean =>
  text.length < (isMixed(text) ? 10 : 16) || new Set(text).size < 5 || text.includes(MASK.repeat(6))

/** People copy a key with its line: `export API_KEY="…"`, `"token": "…",` or `Bearer …`. */
function unwrapped(line: string): string {
  const value = line
    .replace(/^(?:export |set |\$env:)?(?:[A-Za-z]+_\w*=|["']?[\w-]+["']?(?:: | = ))\s*/, '')
    .replace(/[,;，。]$/, '')
    .replace(/^["'`“‘](.*)["'`”’]$/, '$1')
    .replace(/^Bearer /i, '')
  return isWeak(value) ? line : value
}

/** Encoders differ in what they leave alone, and in the case of their digits. */
function percentEncoded(text: string): string[] {
  const loose = encodeURIComponent(text)
  const strict = loose.replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`)
  return [loose, strict, strict.replaceAll('%2F', '/'), strict.replaceAll('%20', '+')].flatMap((one) => [
    one,
    one.replace(/%../g, (code) => code.toLowerCase()),
  ])
}

function spelledOut(text: string): string[] {
  const inJson = (plain: string): string => JSON.stringify(plain).slice(1, -1)
  const plain = [text, text.replaceAll('\n', '\r\n')]
  return [...plain, ...plain.map(inJson), ...plain.map(inJson).map(inJson), ...percentEncoded(text)]
}

function checked(given: string): string {
  const secret = given.trim().replaceAll('\r\n', '\n').toWellFormed()
  if (isWeak(secret)) {
    throw failure('usage', {
      en: 'That is too short or too plain for a secret, and removing it would shred ordinary text. It needs 16 characters, or 10 with both letters and digits.',
      zh: '这段文字太短或太普通，删除它会破坏正常的文本。密钥至少需要 16 个字符；同时含有字母和数字时至少需要 10 个。',
    })
  }
  if (secret.length > MAX_SECRET)
    throw failure('limit', {
      en: `A secret can have at most ${grouped(MAX_SECRET)} characters.`,
      zh: `密钥最多只能有 ${grouped(MAX_SECRET)} 个字符。`,
    })
  return secret
}

/**
 * Lines count alone too, since a tool shows a file with a number before each, and a user may give several secrets.
 * `plainLines` is how many do not, because they may be ordinary text.
 */
export function spellingsOf(given: string): { spellings: Spelling[]; plainLines: number } {
  const whole = checked(given)
  const lines = whole
    .split('\n')
    .map((line) => unwrapped(line.trim()))
    .filter((line) => /[\p{L}\d]/u.test(line) && !line.startsWith('-----'))
  const isAlone = !whole.includes('\n')
  const secrets = lines.filter((line) => isAlone || (!isWeak(line) && isMixed(line) && !/\s/.test(line)))
  const keys = lines.flatMap((line) => line.match(/[\w+/=.-]+/g) ?? []).filter(isLongKey)
  const kinds = new Map<string, Spelling['kind']>()
  for (const text of spelledOut(whole)) kinds.set(text, 'wrapping')
  for (const text of [...secrets, ...keys].flatMap(spelledOut)) kinds.set(text, isKey(text) ? 'key' : 'words')
  return {
    spellings: Array.from(kinds, ([text, kind]) => ({ text, kind })),
    plainLines: lines.filter((line) => !secrets.includes(line) && !keys.includes(line)).length,
  }
}

/** A host name or a path is none, though it may have a digit. */
function isLongKey(text: string): boolean {
  return isKey(text) && !isWeak(text) && /[\w+-]{20}/.test(text)
}
