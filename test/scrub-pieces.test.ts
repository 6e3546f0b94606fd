import { expect, test } from 'vitest'
import { Random } from '../fixtures/builder/random.ts'
import { Secret } from '../src/edits/scrub/secret.ts'
import { KEY } from './support/secrets.ts'

const stars = (text: string) => '*'.repeat(text.length)

/** A text is judged alike in a log and in the bytes of a file. */
function masked(secret: string, text: string): string {
  const result = Secret.from(secret).masked(text)
  const inBytes = Secret.from(secret).inBytes().masked(Buffer.from(text).toString('latin1'))
  expect(Buffer.from(inBytes, 'latin1').toString()).toBe(result)
  return result
}

/** The places in which a piece of text is most easily taken for a cut copy. */
const placesOf = (words: string) => [
  words,
  `Ask ${words}`,
  `${words} is here`,
  `a ${words} b`,
  `${words}…`,
  `…${words}`,
]

test.each([
  ['Administrator2024', ['Administrator', 'Admini', 'Administrator2023', 'ator']],
  ['2024Administrator', ['Administrator', 'strator']],
  ['AdminPassword2024!', ['AdminPassword', 'Password', 'AdminPassword2024']],
  ['Administrator9xQ2mK7v', ['Administrator']],
  ['production-database-2024', ['production', 'production-database', 'database-2024']],
  ['correct horse battery staple', ['correct', 'staple', 'horse battery staple']],
  [`sk-ant-api03-${KEY.slice(3)}`, ['sk-ant', 'sk-ant-api03-']],
  [`github_pat_${KEY.slice(3)}`, ['github', 'github_pat_']],
  [
    `https://hooks.example.com/services/${KEY.slice(3)}`,
    ['https://', 'hooks.example.com', 'https://hooks.example.com/services/'],
  ],
  [`DB_HOST=db1.internal.example.com\nAPI_KEY=${KEY}`, ['db1.internal.example.com']],
])('scrubbing %j leaves the ordinary text in it alone', (secret, ordinary) => {
  expect(masked(secret, `a ${secret} b`)).toBe(`a ${stars(secret)} b`)
  for (const text of ordinary.flatMap(placesOf)) expect(masked(secret, text)).toBe(text)
})

test.each([
  ['Administrator2024', 'Administrator20'],
  ['correct horse battery staple', 'correct horse battery sta'],
  [KEY, KEY.slice(0, 6)],
])('a title that cuts %j to %j is masked', (secret, cut) => {
  expect(masked(secret, `Use ${cut}`)).toBe(`Use ${stars(cut)}`)
})

test.each(['hex', 'base64', 'base64url'] as const)('a run of 16 from the middle of a %s key is masked', (encoding) => {
  for (let seed = 1; seed <= 200; seed++) {
    const key = `sk-${new Random(seed).bytes(30).toString(encoding)}`
    expect(masked(key, `( ${key.slice(14, 30)} )`), key).toBe(`( ${'*'.repeat(16)} )`)
  }
})

const HOSTS = [
  'db.internal.example.com',
  'ep-cool-darkness-123456.us-east-2.aws.example.tech',
  'shop-db-c9akc3iq32xy7z41:5432',
]

test.each(HOSTS)('of a URL with a password on %s, the password goes and the host stays', (host) => {
  for (const password of ['x7Kp2mQ9vL4z', 'xKqPzRtvWmNa', 'Sunshine2024', 'p@ss/w0rd#12']) {
    const url = `postgres://app:${password}@${host}/db`
    for (const given of [url, `DATABASE_URL="${url}"`]) {
      expect(masked(given, `psql ${url}`)).toBe(`psql ${url.replace(password, stars(password))}`)
      expect(masked(given, `It is ${password}.`)).toBe(`It is ${stars(password)}.`)
      expect(masked(given, `Use ${url.slice(0, 19)}`)).toBe('Use postgres://app:****')
      for (const text of [host, `${host}/db`, host.slice(3), 'postgres://app'].flatMap(placesOf))
        expect(masked(given, text)).toBe(text)
    }
  }
})

test('a password that is a word is masked only in its place', () => {
  const url = 'postgres://postgres:postgres@localhost/shop'
  expect(masked(url, `postgres at ${url}`)).toBe('postgres at postgres://postgres:********@localhost/shop')
  const setting = 'Server=db.example.com;User=app;Password=sunshine'
  expect(masked(setting, 'sunshine, Password=sunshine;Server=db.example.com')).toBe(
    'sunshine, Password=********;Server=db.example.com',
  )
  expect([url, setting, KEY].map((secret) => Secret.from(secret).plainPasswords)).toEqual([1, 1, 0])
})

test('the name of a database is no secret, however long', () => {
  const url = 'postgres://app:x7Kp2mQ9vL4z@db.example.com/shop_production_2024_eu'
  expect(masked(url, url)).toBe(url.replace('x7Kp2mQ9vL4z', stars))
})

test('a password that is percent-encoded in its URL is found decoded too', () => {
  expect(masked('redis://:p%40ss%2Fw0rd12@cache.example.com', 'AUTH p@ss/w0rd12')).toBe('AUTH ***********')
})

test('a masked text holds nothing more to mask', () => {
  const secret = Secret.from('postgres://app:**ab@db.example.com/db')
  const once = secret.masked('Use postgres://app:**a')
  expect([once, secret.spansIn(once)]).toEqual(['Use postgres://app:***', []])
})

test('a text file in UTF-16 follows the same rules', () => {
  const found = (text: string) =>
    Secret.from('Administrator2024').inBytes().spansIn(Buffer.from(text, 'utf16le').toString('latin1'))
  expect([found('as Administrator'), found('as Administrator2024.')]).toEqual([[], [[6, 40]]])
})
