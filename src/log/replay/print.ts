import type { Dict } from '../../json.ts'

/** The two halves of the fingerprint that was computed last. They are kept here so that nothing is allocated. */
let high = 0
let low = 0

function mixText(text: string, seed: number): void {
  let a = 0x811c9dc5 ^ seed
  let b = 0x9e3779b9 + seed + text.length
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at)
    a = Math.imul(a ^ unit, 0x01000193)
    b = Math.imul(b + unit, 0x85ebca6b) ^ (b >>> 15)
  }
  settle(a, b)
}

function settle(a: number, b: number): void {
  high = Math.imul(a ^ (a >>> 16) ^ (b << 7), 0xc2b2ae35)
  low = Math.imul(b ^ (b >>> 13) ^ (high >>> 11), 0x27d4eb2f)
  high ^= low >>> 16
}

function mix(value: unknown, seed: number, owner: unknown, without: string): void {
  if (typeof value === 'string') mixText(value, seed)
  else if (typeof value !== 'object' || value === null) mixText(String(value), ~seed)
  else if (Array.isArray(value)) {
    let [a, b] = [seed, 1]
    for (const item of value) {
      mix(item, a, owner, without)
      a = high
      b = Math.imul(b, 31) + low
    }
    settle(a + 1, b | 0)
  } else {
    // Members are added up, so that their order does not count.
    let [a, b] = [seed, 2]
    for (const key in value) {
      if (value === owner && key === without) continue
      mixText(key, 0)
      mix((value as Dict)[key], high ^ low, owner, without)
      a = (a + high) | 0
      b = (b + low) | 0
    }
    settle(a, b)
  }
}

/**
 * A 52-bit fingerprint of a JSON value, whatever the order of its keys. The member `without` of the object `owner` is
 * left out. Its results are stored in `surgeon/removed/` and go into the ids of branches, so they must never change.
 */
export function printOf(value: unknown, owner?: unknown, without = ''): number {
  mix(value, 0, owner, without)
  return (high >>> 12) * 2 ** 32 + (low >>> 0)
}
