import { MASK } from '../../secrets/randomness.ts'
import { escapeRegExp } from '../../transcript/search/pattern.ts'
import { Pieces } from './pieces.ts'
import type { Spelling } from './spellings.ts'
import { spellingsOf } from './spellings.ts'

/** A copy that a title or a preview has cut short counts from this length on. */
const LEAST_CUT = 6
/** A run this long of a key can count wherever it stands. It is sure to hold one whole seed. */
const LEAST_RUN = 2 * LEAST_CUT

export type Span = [start: number, end: number]

/** A spelling as it is looked for: in text, or in the bytes of one encoding. */
interface Sought extends Spelling {
  /** Whether this piece of it cannot be ordinary text. `isCut` says that the text around it was cut there. */
  counts: (first: number, last: number, isCut: boolean) => boolean
}

function sought(spelling: Spelling): Sought {
  const { text, kind, secretPart } = spelling
  const pieces = new Pieces(text)
  function counts(first: number, last: number, isCut: boolean): boolean {
    if (kind === 'wrapping') return false
    if (secretPart) return isCut && first === 0 && last > secretPart[0]
    if (isCut) return pieces.isRandom(first, last) || pieces.isCutPassword(first, last)
    return kind === 'key' && last - first >= LEAST_RUN && pieces.isRandom(first, last)
  }
  return { ...spelling, counts }
}

/** The same spelling in the bytes of a file that are read as Latin-1. */
function encoded({ text, kind, secretPart, counts }: Sought, encoding: 'utf8' | 'utf16le'): Sought {
  const bytes = Buffer.from(text, encoding)
  const inBytes = (position: number): number => Buffer.byteLength(text.slice(0, position), encoding)
  const inText = (position: number): number => bytes.toString(encoding, 0, position).length
  return {
    text: bytes.toString('latin1'),
    kind: kind === 'key' && encoding !== 'utf8' ? 'words' : kind,
    ...(secretPart && { secretPart: [inBytes(secretPart[0]), inBytes(secretPart[1])] }),
    counts: (first, last, isCut) => counts(inText(first), inText(last), isCut),
  }
}

/** Where text was cut: at its edge, at an ellipsis, or where the host puts its note about a long output. */
const endsAt = (text: string, end: number): boolean => /^(?:$|…|\.\.\.|\n+\[)/.test(text.slice(end, end + 4))
const startsAt = (text: string, start: number): boolean =>
  start === 0 || /(?:…|\.\.\.|\]\n+)$/.test(text.slice(Math.max(0, start - 4), start))

/** Finds a secret, and the pieces of it that the host's titles, previews and shortened outputs hold. */
export class Secret {
  private readonly seeds = new Map<string, { spelling: Sought; offset: number }[]>()
  private readonly anySeed: RegExp
  /** The longest stretch that one find can cover. */
  readonly reach: number

  private constructor(
    private readonly spellings: readonly Sought[],
    /** How many of its lines are looked for only together with the others. */
    readonly plainLines = 0,
    /** How many of its passwords are looked for only in their URL or setting. */
    readonly plainPasswords = 0,
  ) {
    for (const spelling of spellings) {
      const last = Math.max(0, spelling.text.length - LEAST_CUT)
      const inner = Array.from(
        { length: spelling.kind === 'key' ? Math.ceil(last / LEAST_CUT) : 1 },
        (_, index) => index * LEAST_CUT,
      )
      for (const offset of [...inner, last]) {
        const seed = spelling.text.slice(offset, offset + LEAST_CUT)
        const places = this.seeds.get(seed) ?? []
        places.push({ spelling, offset })
        this.seeds.set(seed, places)
      }
    }
    this.anySeed = new RegExp([...this.seeds.keys()].map(escapeRegExp).join('|'), 'g')
    this.reach = spellings.reduce((longest, { text }) => Math.max(longest, text.length), 0)
  }

  /** One secret, or several at once. White space around one does not count, nor does the kind of line break in it. */
  static from(given: string | readonly string[]): Secret {
    if (typeof given === 'string') {
      const { spellings, plainLines, plainPasswords } = spellingsOf(given)
      return new Secret(spellings.map(sought), plainLines, plainPasswords)
    }
    // An empty list is refused as an empty text is.
    const each = (given.length > 0 ? given : ['']).map(spellingsOf)
    const plainPasswords = each.reduce((sum, one) => sum + one.plainPasswords, 0)
    return new Secret(each.flatMap(({ spellings }) => spellings).map(sought), 0, plainPasswords)
  }

  /** The same secret in the bytes of a file that are read as Latin-1. */
  inBytes(): Secret {
    return new Secret(this.spellings.flatMap((one) => [encoded(one, 'utf8'), encoded(one, 'utf16le')]))
  }

  /** In order, and without overlaps. */
  spansIn(text: string, wholeOnly = false): Span[] {
    const spans: Span[] = []
    const { anySeed } = this
    anySeed.lastIndex = 0
    for (let seed = anySeed.exec(text); seed; seed = anySeed.exec(text)) {
      const at = seed.index
      const found = (this.seeds.get(seed[0]) ?? [])
        .flatMap((place) => spanAround(text, at, place, wholeOnly))
        // A password that starts with asterisks also fits its own mask.
        .filter(([from, to]) => to > (spans.at(-1)?.[1] ?? 0) && text.slice(from, to) !== MASK.repeat(to - from))
      anySeed.lastIndex = at + 1
      if (found.length === 0) continue
      const [start, end] = [Math.min(...found.map(([from]) => from)), Math.max(...found.map(([, to]) => to))]
      spans.push([Math.max(start, spans.at(-1)?.[1] ?? 0), end])
      anySeed.lastIndex = Math.max(end, at + 1)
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
  { spelling, offset }: { spelling: Sought; offset: number },
  wholeOnly: boolean,
): Span[] {
  const origin = at - offset
  let [first, last] = [offset, Math.min(offset + LEAST_CUT, spelling.text.length)]
  while (first > 0 && text[origin + first - 1] === spelling.text[first - 1]) first--
  while (last < spelling.text.length && text[origin + last] === spelling.text[last]) last++
  const [hasStart, hasEnd] = [first === 0, last === spelling.text.length]
  const [from, to] = spelling.secretPart ?? [first, last]
  const [start, end] = [origin + from, origin + Math.min(to, last)]
  if (hasStart && hasEnd) return [[start, end]]
  const isCut = (hasStart && endsAt(text, origin + last)) || (hasEnd && startsAt(text, origin + first))
  if (wholeOnly || !spelling.counts(first, last, isCut)) return []
  // The `n` of a `\n` may match by chance, and the JSON around it has to stay JSON.
  return [[text[start - 1] === '\\' ? start + 1 : start, end]]
}
