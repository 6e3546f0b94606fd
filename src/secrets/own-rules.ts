// What secretlint does not look for. Every repeat in these expressions has a bound, so none can run away.
import type { Candidate, Rule, SecretKind } from './kinds.ts'
import { isMixed, isWeak, randomCharactersIn } from './randomness.ts'

/** A value with this many random characters is no word, name or version number. */
const LEAST_RANDOM = 12

const isRandom = (value: string): boolean => randomCharactersIn(value) >= LEAST_RANDOM || /[a-z]{32}/.test(value)

/** A value that refers to a secret, is code, or was left for the reader to fill in. */
const STAND_IN = /^[$<[{(]|^%\w+%$|\$\{|\{\{|\w\(|\.\.\.|…|\*{3}|x{4}|X{4}/
const EXAMPLE_WORD = /your|example|placeholder|change.?(me|this|it)|replace|redacted|dummy|sample|密码|密钥/i
const PLAIN_WORD =
  /^(my|the|test|db)?[_-]?(pass(word|wd)?|pwd|secret|token|key|value)$|^(true|false|null|none|undefined|string|required|optional|\d{1,5}|0x[\da-f]{1,8})$/i
const PATH_OR_URL = /^(~|\.{1,2})?\/[\w.-]+\/|^(~|\.{1,2})\/|^[A-Za-z]:[\\/]|^[a-z][a-z\d+]{0,20}:\/\//

function isStandIn(value: string): boolean {
  return new Set(value).size < 3 || [STAND_IN, EXAMPLE_WORD, PLAIN_WORD].some((pattern) => pattern.test(value))
}

/** A rule for keys that show what they are. The first group of the pattern is the key. */
function byShape(kind: SecretKind, pattern: RegExp, isReal: (value: string) => boolean = isRandom): Rule {
  return (text) =>
    Array.from(text.matchAll(pattern), ({ 0: whole, 1: value = '', index }) => {
      const end = index + whole.length
      return { kind, value, start: end - value.length, end }
    }).filter(({ value }) => isReal(value) && !isStandIn(value))
}

export const KEY_RULES: Rule[] = [
  byShape('deepseek', /(?<![A-Za-z\d])(sk-[\da-f]{32})(?![A-Za-z\d])/g, (value) => new Set(value).size > 7),
  // Most other providers of models start their keys in the same way.
  byShape('api-key', /(?<![\w-])(sk-[\w-]{20,250})(?![\w-])/g),
  byShape('api-key', /(?<![\w-])(AIza[\w-]{35}|(?:[sr]k_live_|glpat-|hf_|gsk_|xai-)[\w-]{20,250})(?![\w-])/g),
  byShape('access-token', /(?<![\w-])(eyJ[\w-]{10,1000}\.eyJ[\w-]{10,8000}\.[\w-]{20,1400})(?![\w-])/g),
  byShape('access-token', /\b(?:Bearer|Authorization: Basic) ([\w.~+/=-]{19,2000}[\w=])/g),
]

/** A password may hold `@` unescaped, so it ends at the last one before the host. */
const LOGIN = /:\/\/[^\s:@/"'`]{0,100}:([^\s/"'`]{4,200})@([\w.-]{1,200})/g

export const passwordsInUrls: Rule = (text) =>
  Array.from(text.matchAll(LOGIN)).flatMap(({ 0: login, 1: value = '', 2: host = '', index }): Candidate[] => {
    const scheme = /[a-z][a-z\d+]*$/i.exec(text.slice(Math.max(0, index - 20), index))?.[0]
    if (!scheme || isStandIn(value)) return []
    const end = index + login.length - host.length - 1
    // The user's name is not shown, since some services take a token there.
    const label: Candidate['label'] = [`${scheme}://`, `@${host}`]
    return [{ kind: 'url-password', value, start: end - value.length, end, withPlace: scheme + login, label }]
  })

/** It reads the original text, since the words that announce the secret may be Chinese. */
export const secretsInSentences: Rule = (_, original) => SENTENCE_RULES.flatMap((rule) => rule(original, original))

const SENTENCE_RULES: Rule[] = [
  byShape(
    'password',
    /(?:\bpassword is:? |(?:密码|口令)(?:[是为][:：]?|[:：]) ?)["'`“]?([\w!#%&+=@^~.-]{9,200}[\w!#])/gi,
    isMixed,
  ),
  byShape(
    'api-key',
    /(?:\b(?:key|token) is:? |(?:密钥|令牌|key ?)(?:[是为][:：]?|：) ?)["'`“]?([\w+/.-]{19,250}[\w=]=?)/gi,
  ),
]

/** The end of a name that announces a secret, and what joins it to its value. */
const ANNOUNCEMENT =
  /(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?)(?:_base|_?\d{1,2})?(["']? {0,20}[=:] {0,20})/gi
const LONG_VALUE = 100
const VALUE = /^(?:"([^"\n]{1,2000})"|'([^'\n]{1,2000})'|([^\s"'`\\]{1,2000}))/
/** Outside a `.env` file more signs end a value. Inside one they may be part of a password. */
const VALUE_IN_CODE = /^(?:"([^"\n]{1,2000})"|'([^'\n]{1,2000})'|([^\s"'`\\&,;)}\]]{1,2000}))/
/** In code, `key` and `token` alone mostly name something that is no secret. */
const SECRET_NAME_IN_CODE = /(api|app|access|auth|secret|private|refresh|bot)[_-]?(key|token)|secret|passw|pwd/i
const HARMLESS_NAME = /^(OLD)?PWD$|(BY|COM)PASS$|PUBLI(C|SHABLE)|(CACHE|SORT|PRIMARY|IDEMPOTENCY|GPG)_?KEY/i

/** `isVariable` says that it is written as in a `.env` file, where even a short password counts. */
function isSecretSetting(name: string, value: string, isVariable: boolean): boolean {
  if (HARMLESS_NAME.test(name) || isStandIn(value) || (PATH_OR_URL.test(value) && !/^\/[\w+/=]{30,}$/.test(value)))
    return false
  const isPassword = /pass|pwd/i.test(name)
  if (isVariable && (isPassword || /SECRET/.test(name))) return value.length >= 6
  if (/\s/.test(value)) return false
  // As in a Compose file. A dot would make it code, such as `config.db2`.
  if (isPassword && name === name.toUpperCase() && isMixed(value) && !value.includes('.')) return value.length >= 6
  if (isVariable) return !isWeak(value) && (isMixed(value) || isRandom(value))
  return SECRET_NAME_IN_CODE.test(name) && (isRandom(value) || (isPassword && isMixed(value) && !isWeak(value)))
}

const LONGEST_NAME = 60

function nameBefore(text: string, end: number): string {
  let start = end
  while (start > end - LONGEST_NAME && /[\w-]/.test(text.charAt(start - 1))) start--
  return text.slice(start, end)
}

/** What `cat .env` or `env` prints, and the same in YAML, JSON, code and the query of a URL. */
export const secretSettings: Rule = (text, original) => {
  const found: Candidate[] = []
  let reached = 0
  for (const { 0: announcement, 1: joint = '', index } of text.matchAll(ANNOUNCEMENT)) {
    const from = index + announcement.length
    const nameEnd = from - joint.length
    if (index < reached) continue
    const name = nameBefore(text, nameEnd)
    const isVariable = joint === '=' && name === name.toUpperCase()
    if (name !== name.toUpperCase() && !SECRET_NAME_IN_CODE.test(name)) continue
    const [written = '', double, single, bare] = (isVariable ? VALUE : VALUE_IN_CODE).exec(text.slice(from)) ?? []
    const unquoted = bare?.replace(/[,;]$/, '')
    const start = bare === undefined ? from + 1 : from
    const value = original.slice(start, start + (double ?? single ?? unquoted ?? '').length)
    // A long run of `key=key=…` must not be judged again from each of its names.
    if (bare !== undefined && value.length > LONG_VALUE) reached = start + value.length
    if (!isSecretSetting(name, value, isVariable)) continue
    reached = start + value.length
    const withPlace = original.slice(nameEnd - name.length, bare === undefined ? from + written.length : reached)
    found.push({ kind: 'setting', value, start, end: reached, withPlace, label: [`${name}=`, ''] })
  }
  return found
}
