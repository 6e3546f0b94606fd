// Which pieces of a secret may be masked. A scrub has no undo and reaches every session, so a piece counts only
// if it could not be ordinary text: "Administrator" is a word, though `Administrator2024` is a password.
import { countOf, isWeak, randomPart, withoutHosts } from '../../secrets/randomness.ts'

/** So many random characters tell a piece of this key from a prefix that all keys of its maker share. */
const LEAST_RANDOM = 3

/** Judges the pieces of one secret, each given by its first position and the one after its last. */
export class Pieces {
  private readonly text: string
  private readonly random: string

  constructor(secret: string) {
    this.text = withoutHosts(secret)
    this.random = randomPart(this.text)
  }

  isRandom(first: number, last: number): boolean {
    return countOf(this.random.slice(first, last)) >= LEAST_RANDOM
  }

  /** For a secret made of words. Ordinary text ends after a whole word, and only a cut ends inside one. */
  isCutPassword(first: number, last: number): boolean {
    const isInsideWord = (at: number): boolean =>
      at > 0 && /^(\p{L}\p{Ll}|\p{Lu}{2}|\p{Lo}{2}|\d\d)$/u.test(this.text.slice(at - 1, at + 1))
    return (isInsideWord(first) || isInsideWord(last)) && !isWeak(this.text.slice(first, last).trim())
  }
}
