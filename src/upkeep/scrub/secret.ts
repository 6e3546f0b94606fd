import { failure } from '../../errors.ts'
import { grouped } from '../../text/words.ts'
import { escapeRegExp } from '../../transcript/search/pattern.ts'

export const MASK = '*'
const MAX_SECRET = 16_384
/** A copy that a title or a preview has cut short counts from this length on. */
const LEAST_CUT = 6
/** Any run this long of a key counts, wherever it stands. It is sure to hold one whole seed. */
const LEAST_RUN = 2 * LEAST_CUT
const LEAST_LINE = 20

export type Span = [start: number, end: number]

interface Spelling {
  text: string
  /** It has no words, so that a part of it is no ordinary text. */
  isKey: boolean
}

function refuseWeak(secret: string): void {
  const isMixed = /\d/.test(secret) && /\p{L}/u.test(secret)
  if (secret.length < (isMixed ? 10 : 16) || new Set(secret).size < 5 || secret.includes(MASK.repeat(LEAST_CUT))) {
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
}

/** Where text was cut: at its edge, at an ellipsis, or where the host puts its note about a long output. */
const endsAt = (text: string, end: number): boolean => /^(?:$|…|\.\.\.|\n+\[)/.test(text.slice(end, end + 4))
const startsAt = (text: string, start: number): boolean =>
  start === 0 || /(?:…|\.\.\.|\]\n+)$/.test(text.slice(Math.max(0, start - 4), start))

/** Finds a secret, and the pieces of it that the host's titles, previews and shortened outputs hold. */
export class Secret {
  private readonly seeds = new Map<string, { spelling: Spelling; offset: number }[]>()
  private readonly anySeed: RegExp
  /** The longest stretch that one find can cover. */
  readonly reach: number

  private constructor(private readonly spellings: readonly Spelling[]) {
    for (const spelling of spellings) {
      const last = spelling.text.length - LEAST_CUT
      const inner = Array.from(
        { length: spelling.isKey ? Math.ceil(last / LEAST_CUT) : 1 },
        (_, index) => index * LEAST_CUT,
      )
      for (const offset of [...inner, last]) {
        const seed = spelling.text.slice(offset, offset + LEAST_CUT)
        this.seeds.set(seed, [...(this.seeds.get(seed) ?? []), { spelling, offset }])
      }
    }
    this.anySeed = new RegExp([...this.seeds.keys()].map(escapeRegExp).join('|'), 'g')
    this.reach = Math.max(...spellings.map(({ text }) => text.length))
  }

  /** White space around it does not count, and neither does the kind of line break in it. */
  static from(given: string): Secret {
    const secret = given.trim().replaceAll('\r\n', '\n').toWellFormed()
    refuseWeak(secret)
    const isKey = (text: string): boolean => /^[\w+/=.-]+$/.test(text) && /\d|[a-z][A-Z]/.test(text)
    // A tool shows a file with a number before each line.
    const lines = secret
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line.length >= LEAST_LINE && isKey(line))
    const inJson = (text: string): string => JSON.stringify(text).slice(1, -1)
    const plain = [secret, secret.replaceAll('\n', '\r\n'), ...lines]
    const texts = new Set([
      ...plain,
      ...plain.map(inJson),
      ...plain.map(inJson).map(inJson),
      encodeURIComponent(secret),
    ])
    return new Secret(Array.from(texts, (text) => ({ text, isKey: isKey(text) })))
  }

  /** The same secret in the bytes of a file that are read as Latin-1. */
  inBytes(): Secret {
    const as = (encoding: BufferEncoding, { text, isKey }: Spelling): Spelling => ({
      text: Buffer.from(text, encoding).toString('latin1'),
      isKey: isKey && encoding === 'utf8',
    })
    return new Secret([...this.spellings.map((one) => as('utf8', one)), as('utf16le', this.spellings[0] as Spelling)])
  }

  /** In order, and without overlaps. */
  spansIn(text: string, wholeOnly = false): Span[] {
    const spans: Span[] = []
    const { anySeed } = this
    anySeed.lastIndex = 0
    for (let seed = anySeed.exec(text); seed; seed = anySeed.exec(text)) {
      const at = seed.index
      const found = (this.seeds.get(seed[0]) ?? []).flatMap((place) => spanAround(text, at, place, wholeOnly))
      anySeed.lastIndex = at + 1
      if (found.length === 0) continue
      const [start, end] = [Math.min(...found.map(([from]) => from)), Math.max(...found.map(([, to]) => to))]
      spans.push([Math.max(start, spans.at(-1)?.[1] ?? 0), end])
      anySeed.lastIndex = end
    }
    return spans
  }

  /** The result is as long as the text, so the chunks of a stream still add up to their message. */
  masked(text: string, wholeOnly = false): string {
    let [result, from] = ['', 0]
    for (const [start, end] of this.spansIn(text, wholeOnly)) {
      result += text.slice(from, start) + MASK.repeat(end - start)
      from = end
    }
    return from === 0 ? text : result + text.slice(from)
  }
}

function spanAround(
  text: string,
  at: number,
  { spelling, offset }: { spelling: Spelling; offset: number },
  wholeOnly: boolean,
): Span[] {
  const origin = at - offset
  let [first, last] = [offset, offset + LEAST_CUT]
  while (first > 0 && text[origin + first - 1] === spelling.text[first - 1]) first--
  while (last < spelling.text.length && text[origin + last] === spelling.text[last]) last++
  const [start, end] = [origin + first, origin + last]
  const [hasStart, hasEnd] = [first === 0, last === spelling.text.length]
  if (hasStart && hasEnd) return [[start, end]]
  const isCut = (hasStart && endsAt(text, end)) || (hasEnd && startsAt(text, start))
  if (wholeOnly || !(isCut || (spelling.isKey && end - start >= LEAST_RUN))) return []
  // The `n` of a `\n` may match by chance, and the JSON around it has to stay JSON.
  return [[text[start - 1] === '\\' ? start + 1 : start, end]]
}
