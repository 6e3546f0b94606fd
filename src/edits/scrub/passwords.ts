import { orNothing } from '../../errors.ts'
import { isWeak, MASK, randomCharactersIn } from '../../secrets/randomness.ts'

/** A password inside a URL or a connection string, with the text around it that shows what it is. */
export interface Password {
  before: string
  value: string
  after: string
}

/** A password may hold `@` or `/` unescaped. Digits and a slash after the colon are a port. */
const IN_URL = /(:\/\/[^\s:@/]*:)(?!\d+\/)(\S+)(@)/g
const IN_SETTING = /((?:password|passwd|pwd)=)([^\s;&"']+)/gi
const LEAST_RANDOM_PASSWORD = 8

export function passwordsIn(line: string): Password[] {
  return [...line.matchAll(IN_URL), ...line.matchAll(IN_SETTING)]
    .map(([, before = '', value = '', after = '']) => ({ before, value, after }))
    .filter(({ value }) => value.replaceAll(MASK, '') !== '')
}

/** Whether the line is one URL in which nothing but the password can be secret. */
export function isPlainLogin(line: string): boolean {
  return /^[a-z][\w+.:-]*:\/\/[^\s:@/]*:\S+@[^\s@/?#]*(\/[\w-]*)?$/i.test(line) && passwordsIn(line).length > 0
}

/** The forms of a password that may be masked wherever they stand. One such as `postgres` has none. */
export function formsAlone({ value }: Password): string[] {
  const decoded = orNothing(() => decodeURIComponent(value)) ?? value
  const isOrdinary = isWeak(decoded) && randomCharactersIn(decoded) < LEAST_RANDOM_PASSWORD
  return isOrdinary ? [] : [value, decoded]
}
