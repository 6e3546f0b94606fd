// Keys are built at run time, so that no file in the repository looks like a real credential.
import { createHash } from 'node:crypto'
import type { SecretKind } from '../src/secrets/kinds.ts'

const LOWER = 'abcdefghijklmnopqrstuvwxyz'
const MIXED = `${LOWER}${LOWER.toUpperCase()}0123456789`
const HEX = '0123456789abcdef'

export interface MadeUp {
  name: string
  kind: SecretKind
  /** What has to be gone after a scrub. */
  value: string
  /** The value as people paste it. */
  text: string
}

/** One secret of each shape. The same seed gives the same ones. */
export function madeUpSecrets(seed: number): MadeUp[] {
  let drawn = 0
  function random(length: number, alphabet = MIXED): string {
    const bytes = createHash('shake256', { outputLength: length }).update(`${seed} ${drawn++}`).digest()
    return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('')
  }
  const base64 = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url')
  const made = (name: string, kind: SecretKind, value: string, before = '', after = '') => ({
    name,
    kind,
    value,
    text: before + value + after,
  })
  const edge = (word: string) => `-----${word} ${'PRIVATE'} KEY-----`
  const keyLines = [`MII${random(61)}`, ...Array.from({ length: 5 }, () => random(64, `${MIXED}+/`))]
  return [
    made('DeepSeek', 'deepseek', `sk-${random(32, HEX)}`),
    made('OpenAI', 'openai', `sk-proj-${random(74)}${btoa('OpenAI')}${random(74)}`),
    made('Anthropic', 'anthropic', `sk-ant-api03-${random(93)}AA`),
    made('AWS', 'aws', random(39, `${MIXED}+/`) + random(1), 'aws_secret_access_key = '),
    made('GitHub', 'github', `ghp_${random(36)}`),
    made('npm', 'npm', `npm_${random(36)}`),
    made('Slack', 'slack', `xoxb-${random(12, '0123456789')}-${random(24)}`),
    made('SendGrid', 'sendgrid', `SG.${random(22)}.${random(43)}`),
    made('Shopify', 'shopify', `shpat_${random(32, HEX)}`),
    made('Linear', 'linear', `lin_api_${random(40)}`),
    made('1Password', '1password', `ops_${btoa(JSON.stringify({ secretKey: random(120) }))}`),
    made('key file', 'private-key', keyLines.join('\n'), `${edge('BEGIN')}\n`, `\n${edge('END')}`),
    made('other sk- key', 'api-key', `sk-${random(48)}`),
    made('sk- key of letters', 'api-key', `sk-${random(48, LOWER)}`),
    made('Google', 'api-key', `AIza${random(35)}`),
    made('JWT', 'access-token', `${base64({ alg: 'HS256' })}.${base64({ sub: random(12) })}.${random(43)}`),
    made('bearer token', 'access-token', random(40), 'Authorization: Bearer '),
    made('database URL', 'url-password', random(16), 'postgres://app:', '@db.internal:5432/shop'),
    made('short URL password', 'url-password', `tiger${random(3, '123456789')}`, 'redis://:', '@cache.internal'),
    made('.env key', 'setting', random(32, HEX), 'MAPS_API_KEY='),
    made('.env quoted secret', 'setting', random(44, `${MIXED}+/`), 'export SESSION_SECRET="', '"'),
    made('.env password with signs', 'setting', `${random(6)}#!${random(6)}`, 'SMTP_PASS='),
    made('.env short password', 'setting', `otter${random(3, '123456789')}`, 'DB_PASSWORD='),
    made('Compose password', 'setting', `badger${random(2, '123456789')}`, 'POSTGRES_PASSWORD: '),
    made('password in a sentence', 'password', `Heron${random(6)}7`, 'The password is '),
    made('key in a Chinese sentence', 'api-key', random(32), '密钥是'),
    made('YAML', 'setting', random(32), 'apiKey: '),
    made('JSON', 'setting', random(32), '{"client_secret": "', '"}'),
  ]
}
