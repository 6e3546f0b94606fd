// Runs secretlint's rules without its engine. The engine obeys `secretlint-disable` comments in the text, and its
// profiler keeps a record of every call and searches them all on the next.
import type { Candidate, Rule, SecretKind } from './kinds.ts'
import { loadPreset } from './load-preset.ts'

type Creator = Awaited<ReturnType<typeof loadPreset>>['rules'][number]
type RuleContext = Parameters<Creator['create']>[0]
type Report = { message: { data: Record<string, string | undefined> }; range: [number, number] }
type Source = Parameters<NonNullable<ReturnType<Creator['create']>['file']>>[0]

/**
 * The rules that we run, by the end of their id. Left out are the one for comments, the one for Google's key files,
 * which reads the disk, and the two for passwords in URLs, which know fewer schemes and characters than ours.
 */
const KINDS: Record<string, SecretKind> = {
  openai: 'openai',
  anthropic: 'anthropic',
  aws: 'aws',
  github: 'github',
  npm: 'npm',
  slack: 'slack',
  sendgrid: 'sendgrid',
  shopify: 'shopify',
  linear: 'linear',
  '1password': '1password',
  privatekey: 'private-key',
}

/** A key file has the same value however a tool indented it, numbered it or escaped its line breaks. */
function asKeyFile(found: string): string {
  return (found.match(/-----[A-Z ]+-----|[\w+/=]+/g) ?? []).join('\n')
}

function ruleFrom(creator: Creator, kind: SecretKind): Rule {
  let [content, found]: [string, Candidate[]] = ['', []]
  const context = {
    // A rule passes the secret as an argument of its message.
    createTranslator: () => (_id: string, data: object) => ({ data }),
    report({ message, range: [from] }: Report): void {
      const { KEY, TOKEN, ID, URL } = message.data
      const secret = KEY ?? TOKEN ?? ID ?? URL ?? ''
      // The range of the AWS rule starts at the name of the setting.
      const start = content.indexOf(secret, from)
      const value = kind === 'private-key' ? asKeyFile(secret) : secret
      found.push({ kind, value, start, end: start + secret.length })
    },
  } as unknown as RuleContext
  const handler = creator.create(context, {})
  return (text) => {
    content = text
    found = []
    // With no file name, the npm rule would take the text for a package.json.
    handler.file?.({ content, filePath: 'text', ext: '' } as Source)
    return found
  }
}

export async function loadSecretlintRules(): Promise<Rule[]> {
  const { rules } = await loadPreset()
  return rules.flatMap((creator) => {
    const kind = KINDS[creator.meta.id.replace('@secretlint/secretlint-rule-', '')]
    return kind ? ruleFrom(creator, kind) : []
  })
}
