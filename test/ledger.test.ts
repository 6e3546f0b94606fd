// The report on a repair is only as true as the ledger is, over several rounds.
import { expect, test } from 'vitest'
import { Random } from '../fixtures/builder/random.ts'
import { draft } from '../src/log/drafts.ts'
import { expand } from '../src/log/references.ts'
import { append, drop, type Edit, insert, patchData } from '../src/plan/edits.ts'
import { Ledger } from '../src/plan/ledger.ts'
import { applyTo, notes, upTo } from './support/apply-edits.ts'

const ours = draft('ours', {})

test('after seeded rounds of edits, the ledger says what the events themselves show', async () => {
  for (let seed = 0; seed < 12; seed++) {
    const random = new Random(seed)
    const editAt = (row: number): Edit[] =>
      random.chance(0.3) ? [random.pick([drop(row), insert(row, ours), patchData(row, { edited: true })])] : []
    let result: any = await applyTo([upTo(14)], [])
    for (let round = 0; round < 3; round++) result = await result.next(result.seqs.flatMap(editAt))
    const { events, ledger, order } = result
    const where = (holds: (data: any, seq: number) => unknown) =>
      events.flatMap(({ data, seq }) => (holds(data, seq) ? seq : []))
    expect(
      {
        invented: expand(ledger.invented),
        changed: expand(ledger.changed),
        dropped: expand(ledger.dropped).sort((a, b) => a - b),
        middle: expand(ledger.whereNow([[4, 9]])),
        renumberedFrom: ledger.renumberedFrom,
      },
      `seed ${seed}`,
    ).toEqual({
      invented: where(({ was }) => was === undefined),
      changed: where(({ was, edited }) => was !== undefined && edited),
      dropped: upTo(14).flatMap(({ seq }) => (order.includes(seq) ? [] : seq)),
      middle: where(({ was }) => was >= 4 && was <= 9),
      renumberedFrom: where(({ was }, seq) => was !== undefined && was !== seq)[0],
    })
  }
})

test('a bridge takes in the events of ours that touch its end, and no others', async () => {
  const filled = await applyTo([notes(0, 3, 4)], [{ kind: 'fill', row: 1, lost: [1, 2] }, insert(1, ours)])
  expect([filled.ledger.lost, filled.ledger.bridges]).toEqual([[[1, 2]], [{ at: [1, 3], lost: [1, 2] }]])
  const { ledger } = await filled.next([insert(1, ours), insert(4, ours), append(ours)])
  expect([ledger.lost, ledger.bridges]).toEqual([[[1, 2]], [{ at: [2, 5], lost: [1, 2] }]])
  const replaced = await filled.next([{ kind: 'drop', row: 1, through: 3 }, insert(4, ours)])
  expect([replaced.ledger.dropped, replaced.ledger.bridges]).toEqual([[], [{ at: [1, 1], lost: [1, 2] }]])
})

test('a copy has all that was recorded, and what is added to it stays out of the original', () => {
  const recorded = () => ({ lost: [[1, 1]], lostFrom: 9, dropped: [[2, 2]], unverified: [[3, 3]] })
  const ledger = Object.assign(new Ledger(), recorded())
  ledger.add({ origin: undefined, changed: false, hole: undefined }, 2)
  const copy = Ledger.copyOf(ledger)
  expect(copy).toEqual(ledger)
  for (const ranges of [copy.lost, copy.dropped, copy.unverified]) ranges.push([7, 7])
  expect(ledger).toMatchObject(recorded())
  expect(new Ledger()).toMatchObject({ lost: [], dropped: [], unverified: [], invented: [] })
})

test('a round that keeps every seq keeps the ledger too', async () => {
  const { ledger: previous } = await applyTo([upTo(3)], [drop(0), append(ours)])
  expect((await applyTo([upTo(3)], [], { keepSeqs: true, previous })).ledger).toBe(previous)
})
