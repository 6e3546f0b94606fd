// From what the user gave to the texts that are looked for.
import { failure } from '../../errors.ts'
import { isMixed, isWeak, randomCharactersIn, withoutHosts } from '../../secrets/randomness.ts'
import { grouped } from '../../text/words.ts'
import { formsAlone, isPlainLogin, type Password, passwordsIn } from './passwords.ts'

const MAX_SECRET = 16_384

export interface Spelling {
  text: string
  /**
   * Which pieces can count besides the whole, if they are not ordinary text: any long run of a `key`, either end of
   * `words` where text was cut, the start of a `password` behind the text that announces it, and nothing of a `wrapping`.
   */
  kind: 'key' | 'words' | 'password' | 'wrapping'
  /** The part to mask, where the rest only shows the place. */
  secretPart?: [first: number, last: number]
}

export interface Spellings {
  spellings: Spelling[]
  /** How many lines are looked for only together with the others, because they may be ordinary text. */
  plainLines: number
  /** How many passwords are looked for only in their URL or setting, for the same reason. */
  plainPasswords: number
}

const isKey = (text: string): boolean => /^[\w+/=.-]+$/.test(text) && /\d|[a-z][A-Z]/.test(text)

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

function requireUsable(given: string): string {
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

function inItsPlace({ before, value, after }: Password): Spelling[] {
  const [starts, ends] = [spelledOut(before), spelledOut(after)]
  return spelledOut(value).map((text, index) => {
    const start = starts[index] as string
    return {
      text: start + text + ends[index],
      kind: 'password',
      secretPart: [start.length, start.length + text.length],
    }
  })
}

/** A host name or a path is none, though it may have a digit. */
function isLongKey(text: string): boolean {
  return isKey(text) && !isWeak(text) && /[\w+-]{20}/.test(text)
}

function longKeysIn(line: string): string[] {
  const keys = (withoutHosts(line).match(/[\w+/=.-]+/g) ?? []).filter(isLongKey)
  // Beside a password, a long name made of words is that of a user or a database.
  return passwordsIn(line).length > 0 ? keys.filter((key) => randomCharactersIn(key) > 0) : keys
}

/** For one line of several. */
function looksSecret(line: string): boolean {
  const rest = withoutHosts(line).trim()
  return !/\s/.test(line) && !isWeak(rest) && isMixed(rest)
}

/** Lines count alone too, since a tool shows a file with a number before each, and a user may give several secrets. */
export function spellingsOf(given: string): Spellings {
  const whole = requireUsable(given)
  const lines = whole
    .split('\n')
    .map((line) => unwrapped(line.trim()))
    .filter((line) => /[\p{L}\d]/u.test(line) && !line.startsWith('-----'))
  const isAlone = !whole.includes('\n')
  const passwords = lines.flatMap(passwordsIn)
  const logins = lines.filter((line) => passwordsIn(line).length > 0)
  const secrets = lines.filter((line) => !logins.includes(line) && (isAlone || looksSecret(line)))
  const keys = lines.flatMap(longKeysIn)
  const wrappings = isAlone && logins.some(isPlainLogin) ? [] : [whole]

  const byText = new Map<string, Spelling>()
  for (const text of wrappings.flatMap(spelledOut)) byText.set(text, { text, kind: 'wrapping' })
  for (const spelling of passwords.flatMap(inItsPlace)) byText.set(spelling.text, spelling)
  for (const text of [...secrets, ...keys, ...passwords.flatMap(formsAlone)].flatMap(spelledOut))
    byText.set(text, { text, kind: isKey(text) ? 'key' : 'words' })
  return {
    spellings: [...byText.values()],
    plainLines: lines.filter((line) => ![secrets, keys, logins].some((counted) => counted.includes(line))).length,
    plainPasswords: passwords.filter((password) => formsAlone(password).length === 0).length,
  }
}
