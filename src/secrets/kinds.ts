import type { Text } from '../text/text.ts'

/** What a likely secret is, as a person reads it. The keys appear in JSON. */
export const SECRET_KINDS = {
  deepseek: { en: 'DeepSeek API key', zh: 'DeepSeek API 密钥' },
  openai: { en: 'OpenAI API key', zh: 'OpenAI API 密钥' },
  anthropic: { en: 'Anthropic API key', zh: 'Anthropic API 密钥' },
  aws: { en: 'AWS secret access key', zh: 'AWS 访问密钥' },
  github: { en: 'GitHub token', zh: 'GitHub 令牌' },
  npm: { en: 'npm token', zh: 'npm 令牌' },
  slack: { en: 'Slack token or webhook', zh: 'Slack 令牌或 Webhook' },
  sendgrid: { en: 'SendGrid API key', zh: 'SendGrid API 密钥' },
  shopify: { en: 'Shopify API key', zh: 'Shopify API 密钥' },
  linear: { en: 'Linear API key', zh: 'Linear API 密钥' },
  '1password': { en: '1Password token', zh: '1Password 令牌' },
  'private-key': { en: 'Private key', zh: '私钥' },
  'api-key': { en: 'API key', zh: 'API 密钥' },
  'access-token': { en: 'Access token', zh: '访问令牌' },
  'url-password': { en: 'Password in a URL', zh: 'URL 中的密码' },
  password: { en: 'Password', zh: '密码' },
  setting: { en: 'Secret in a setting', zh: '配置项中的密钥' },
} satisfies Record<string, Text>

export type SecretKind = keyof typeof SECRET_KINDS

/** What one rule saw in a text. */
export interface Candidate {
  kind: SecretKind
  value: string
  /** Where the value starts and ends in that text. */
  start: number
  end: number
  /** The setting or URL that holds the value, if the value needs it to be told from ordinary text. */
  withPlace?: string
  /** What may be shown before and after the masked value, such as the name of its setting. */
  label?: [before: string, after: string]
}

/** `text` has spaces in the place of what may touch a secret, and `original` is the same text without that change. */
export type Rule = (text: string, original: string) => Candidate[]
