import type { Candidate, Rule, SecretKind } from './kinds.ts'
import { KEY_RULES, passwordsInUrls, secretSettings, secretsInSentences } from './own-rules.ts'
import { isWeak, MASK } from './randomness.ts'
import { loadSecretlintRules } from './secretlint.ts'

export interface LikelySecret {
  /** `SECRET_KINDS` has its name in both languages. */
  kind: SecretKind
  /** The secret itself. It belongs in no report. */
  value: string
  /** What to give to `scrub`: the value, with its URL or setting where it could be ordinary text alone. */
  toScrub: string
  /** Enough for its owner to know it by. It is printable ASCII, but may hold signs that Markdown reads. */
  masked(): string
}

/** A rule sees a long text in windows, which bounds its time and memory. */
const WINDOW = 256 * 1024
/** Each window sees this much of its neighbours, which is more than the longest secret that a rule knows. */
const MARGIN = 16 * 1024

/**
 * What can touch a secret without being part of it: a colour code, an escaped line break, the number that a tool puts
 * before a line, or a Chinese word, which has no space after it.
 */
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with the escape character
const AROUND_SECRETS = /\x1b\[[\d;]{0,20}[mK]|\\[nr]|^ {0,8}\d{1,7}(?:: |\t|→)|[\u2000-\uffff]/gm

/** The result is as long as the text, so a place in one is the same place in the other. */
function setApart(text: string): string {
  return text.replace(AROUND_SECRETS, (found) => ' '.repeat(found.length))
}

/** A long key shows its ends, which are at most a third of it. A password shows nothing. */
function maskedForm({ kind, value, label: [before, after] = ['', ''] }: Candidate): string {
  const stars = MASK.repeat(4)
  const isLongKey = value.length >= 24 && !/pass|pwd/i.test(kind + before) && !/\s/.test(value)
  const ends = isLongKey ? value.slice(0, 4) + stars + value.slice(-4) : stars
  const shown = kind === 'private-key' ? `${value.slice(0, value.indexOf('\n'))} ${stars}` : before + ends + after
  return shown.replace(/[^ -~]/g, '?')
}

/** A slice of a text would keep all of that text in memory. */
const copyOf = (text: string): string => Buffer.from(text).toString()

function likelySecret(candidate: Candidate): LikelySecret {
  const { kind, value, withPlace = value } = candidate
  const masked = copyOf(maskedForm(candidate))
  const toScrub = kind === 'url-password' || isWeak(value) ? withPlace : value
  return { kind, value: copyOf(value), toScrub: copyOf(toScrub), masked: () => masked }
}

/** Of two rules that see the same stretch, the earlier one knows better what it is. */
function candidatesIn(window: string, rules: readonly Rule[]): Candidate[] {
  const text = setApart(window)
  const candidates = rules.flatMap((rule) => rule(text, window))
  if (candidates.length === 0) return []
  const taken = new Uint8Array(text.length)
  return candidates
    .filter(({ start, end }) => !taken.subarray(start, end).includes(1) && taken.fill(1, start, end))
    .sort((a, b) => a.start - b.start)
}

/** Gives each likely secret of a text once, in the order in which they appear. */
export type Detector = (text: string) => LikelySecret[]

let loadedRules: Promise<Rule[]> | undefined

/** For a caller that has many texts, and does not want to wait for each. */
export async function loadDetector(): Promise<Detector> {
  loadedRules ??= loadSecretlintRules()
  const rules = [...(await loadedRules), ...KEY_RULES, passwordsInUrls, secretSettings, secretsInSentences]
  return (text) => {
    const found = new Map<string, LikelySecret>()
    for (let start = 0; start < text.length; start += WINDOW) {
      const from = Math.max(0, start - MARGIN)
      for (const candidate of candidatesIn(text.slice(from, start + WINDOW + MARGIN), rules)) {
        const isInWindow = from + candidate.start >= start && from + candidate.start < start + WINDOW
        const secret = likelySecret(candidate)
        // What `scrub` would refuse as too plain is no secret worth a warning either.
        if (isInWindow && !isWeak(secret.toScrub) && !found.has(secret.toScrub)) found.set(secret.toScrub, secret)
      }
    }
    return [...found.values()]
  }
}

/** Each likely secret of a text once, in the order in which they appear. Nothing in the text can switch a rule off. */
export async function findLikelySecrets(text: string): Promise<LikelySecret[]> {
  return (await loadDetector())(text)
}
