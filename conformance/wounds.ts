import type { Random } from '../fixtures/builder/random.ts'

const KINDS = ['zero', 'garble', 'remove', 'unreadable'] as const

export interface Wound {
  kind: (typeof KINDS)[number]
  start: number
  end: number
}

export function wounded(healthy: Buffer, wounds: Wound[], random: Random): { bytes: Buffer; unreadable: Wound[] } {
  const bytes = Buffer.from(healthy)
  for (const { kind, start, end } of wounds) {
    if (kind === 'zero') bytes.fill(0, start, end)
    if (kind === 'garble') random.bytes(end - start).copy(bytes, start)
  }
  const kept = (at: number) => !wounds.some(({ kind, start, end }) => kind === 'remove' && at >= start && at < end)
  const now = (offset: number) => bytes.subarray(0, offset).filter((_, at) => kept(at)).length
  const unreadable = wounds
    .filter(({ kind }) => kind === 'unreadable')
    .map((wound) => ({ ...wound, start: now(wound.start), end: now(wound.end) }))
  return {
    bytes: Buffer.from(bytes.filter((_, at) => kept(at))),
    unreadable: unreadable.filter(({ start, end }) => end > start),
  }
}

/** One to three, of one byte to 64 KB, now and then in the header. */
export function randomWounds(size: number, random: Random): Wound[] {
  return Array.from({ length: random.int(1, 3) }, (): Wound => {
    const start = random.chance(0.08) ? random.int(0, 100) : random.int(0, size - 1)
    return { kind: random.pick(KINDS), start, end: Math.min(size, start + Math.round(2 ** (random.next() * 16))) }
  })
}
