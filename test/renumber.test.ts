import { expect, test } from 'vitest'
import { Random } from '../fixtures/builder/random.ts'
import { expand } from '../src/log/references.ts'
import { Renumbering } from '../src/plan/renumber.ts'

function mapOf(shifts: number[][], pinned: number[] = []): Renumbering {
  const map = new Renumbering((seq) => pinned.includes(seq))
  for (const [from, to, length] of shifts) map.add(from, to, length)
  return map
}

test('the map agrees with a plain table after seeded drops and insertions', () => {
  for (let seed = 0; seed < 40; seed++) {
    const random = new Random(seed)
    const table = new Map<number, number>()
    const map = mapOf([])
    for (let from = 0, to = 0; from < 16; ) {
      if (random.chance(0.3)) from += random.int(1, 2)
      if (random.chance(0.3)) to += random.int(1, 2)
      const length = random.int(1, 3)
      map.add(from, to, length)
      for (let n = 0; n < length; n++) table.set(from++, to++)
    }
    const old = [...table.keys()]
    const moved = (seqs: number[]) => seqs.map((seq) => table.get(seq))
    const seqs = Array.from({ length: 16 }, (_, seq) => seq)
    expect(
      seqs.map((seq) => [map.nearest(seq, 'before'), map.nearest(seq, 'after'), expand(map.ranges(seq >> 1, seq))]),
      `seed ${seed}`,
    ).toEqual(
      seqs.map((seq) => [
        ...moved([old.findLast((other) => other <= seq) ?? old[0], old.find((other) => other >= seq)]),
        moved(old.filter((other) => other >= seq >> 1 && other <= seq)),
      ]),
    )
  }
})

test('it is the identity only while every seq from 0 on keeps its place', () => {
  const whole = [0, 0, 3]
  const isIdentity = (...shifts: number[][]) => mapOf(shifts).isIdentity
  expect([isIdentity(), isIdentity(whole, [3, 3, 2], [5, 5, 1])]).toEqual([true, true])
  expect([isIdentity([1, 1, 1]), isIdentity(whole, [3, 4, 1]), isIdentity(whole, [4, 4, 1])]).toEqual([
    false,
    false,
    false,
  ])
})

test('events that changed places are found under their old seqs', () => {
  const [late, early] = [
    [4, 0, 2],
    [0, 2, 4],
  ]
  expect(expand(mapOf([late, early, [6, 6, 1]]).ranges(0, 6))).toEqual([2, 3, 4, 5, 0, 1, 6])
})

test('a reference to a later event moves with the last shift, and does not vanish', () => {
  expect(mapOf([[0, 1, 2]]).ranges(7, 8)).toEqual([[8, 9]])
  expect(mapOf([]).nearest(7, 'before')).toBe(7)
})

test('events that were dropped last are not taken for later ones', () => {
  const map = mapOf([[0, 1, 2]])
  map.droppedBefore(4)
  expect([expand(map.ranges(1, 4)), map.nearest(3, 'before'), map.nearest(2, 'after')]).toEqual([[2, 5], 2, 3])
})

test('a pinned seq keeps its number, but a range over it moves', () => {
  const map = mapOf([[0, 10, 5]], [2])
  expect([map.ranges(2, 2), map.ranges(2, 3), map.ranges(3, 3)]).toEqual([[[2, 2]], [[12, 13]], [[13, 13]]])
})
