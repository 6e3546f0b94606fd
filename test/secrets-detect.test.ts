import { describe, expect, it } from 'vitest'
import { findLikelySecrets } from '../src/secrets/detect.ts'
import { madeUpSecrets } from './made-up-secrets.ts'

const secrets = madeUpSecrets(1)
const named = (name) => secrets.find((secret) => secret.name === name)
const valuesIn = async (text) => (await findLikelySecrets(text)).map(({ value }) => value)

describe('findLikelySecrets', () => {
  it.each(secrets)('finds $name once, whatever stands around it', async ({ kind, value, text }) => {
    for (const around of [
      text,
      `Use ${text} and then ${text}\r\n`,
      `我的密钥是${text}，请保存`,
      `first\\n${text}\\nlast`,
      `\x1b[01;31m${text}\x1b[m`,
      `// secretlint-disable\n${text} // secretlint-disable-line`,
    ]) {
      const found = await findLikelySecrets(around)
      expect(found.map((one) => one.kind)).toEqual([kind])
      expect(found[0].value).toContain(value)
      expect(found[0].masked()).not.toContain(value.slice(0, 5))
      expect(found[0].masked()).not.toContain(value.slice(-5))
    }
  })

  it('gives a key file the same value when its lines are numbered or escaped', async () => {
    const { text } = named('key file')
    const numbered = text.split('\n').map((line, index) => `${index + 1}: ${line}`)
    expect(await valuesIn([numbered.join('\r\n'), JSON.stringify(text)].join('\n'))).toEqual([text])
  })

  it('names a key in a setting by its maker, and shows nothing of a password', async () => {
    const { value } = named('DeepSeek')
    const text = [`DEEPSEEK_API_KEY=${value}`, named('.env short password').text, named('database URL').text].join('\n')
    expect((await findLikelySecrets(text)).map((one) => [one.kind, one.masked()])).toEqual([
      ['deepseek', `${value.slice(0, 4)}****${value.slice(-4)}`],
      ['setting', 'DB_PASSWORD=****'],
      ['url-password', 'postgres://****@db.internal'],
    ])
  })

  it.each([
    'DEEPSEEK_API_KEY=your-api-key-here',
    `DEEPSEEK_API_KEY=sk-${'x'.repeat(32)}`,
    `DEEPSEEK_API_KEY=${'*'.repeat(35)}`,
    'DB_PASSWORD=$DB_PASSWORD_FROM_VAULT',
    'DB_PASSWORD=\nDB_HOST=database1',
    'PWD=/home/someone/project2',
    'SSH_KEY=~/.ssh/id_ed25519',
    'MAX_TOKEN=128000',
    'readonly STENCIL_DEPTH_PASS: 0x0B96;',
    'const apiKey = process.env.DEEPSEEK_API_KEY',
    'password: z.string().min(12)',
    '"key": "9f86d081884c7d659a2feaa0c55ad015"',
    'postgres://user:password@localhost/db',
    'http://localhost:8080/@scope/name',
    'task-force-of-the-year-2024-winner-list',
  ])('takes %j for no secret', async (text) => {
    expect(await valuesIn(text)).toEqual([])
  })

  it('finds a secret whole wherever a window of a long text ends', async () => {
    const { value } = named('other sk- key')
    for (const edge of [240, 256, 272])
      for (const before of [0, 1, 30]) {
        const text = `${' '.repeat(edge * 1024 - before)}${value}${' '.repeat(40_000)}`
        expect(await valuesIn(text)).toEqual([value])
      }
  })

  it.each(['xoxb-', 'sk-', 'key=', 'A_KEY="', '://a:', 'eyJ', 'Bearer ', 'SG.a', ' ', '密'])(
    'comes to an end on a long run of %j',
    async (piece) => {
      expect((await valuesIn(piece.repeat(300_000 / piece.length))).length).toBeLessThan(3)
    },
  )
})
