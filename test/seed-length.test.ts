import { expect, test } from 'vitest'
import { draft } from '../src/log/drafts.ts'
import { drop, type Edit, insert } from '../src/plan/edits.ts'
import { applyTo, headerOf, notes, upTo } from './support/apply-edits.ts'

// Before v2 only this number in the header says which events a fork inherited.
const header = headerOf(1, { seedLength: 3 })
const ours = draft('ours', {})

test.each<[string, Edit[], number, unknown[]]>([
  ['an event is put among the inherited', [insert(1, ours)], 4, [0, 'ours', 1, 2, 3, 4]],
  ['an inherited event is dropped', [drop(0)], 2, [1, 2, 3, 4]],
  ['the last inherited event is dropped', [drop(2)], 2, [0, 1, 3, 4]],
  ['every inherited event is dropped', [{ kind: 'drop', row: 0, through: 2 }], 0, [3, 4]],
  ['the log is cut among the inherited', [{ kind: 'drop', row: 2, through: 4 }], 2, [0, 1]],
  ['ours follow such a cut', [{ kind: 'drop', row: 2, through: 4 }, insert(5, ours)], 2, [0, 1, 'ours']],
])('seedLength moves when %s', async (_when, edits, seedLength, order) => {
  for (const encoding of ['zstd', 'plain'] as const) {
    const result = await applyTo([upTo(5)], edits, { header, encoding })
    expect([result.header, result.order]).toEqual([{ ...header, seedLength }, order])
  }
})

test.each<[string, Edit[]]>([
  ['an event is put before the first own one', [insert(3, ours)]],
  ['an own event is dropped', [drop(3)]],
])('the header keeps its bytes when %s', async (_when, edits) => {
  expect((await applyTo([upTo(5)], edits, { header })).copied).toEqual([0])
})

test('a seed that is longer than its log is not hidden by a rewrite', async () => {
  expect((await applyTo([notes(0)], [{ kind: 'rewrite' }], { header })).header).toEqual(header)
})

test('a log with no seed gets none, and a new header is taken as it is', async () => {
  expect((await applyTo([upTo(5)], [drop(0)], { header: headerOf(1) })).header).toEqual(headerOf(1))
  const given = headerOf(1, { seedLength: 4 })
  expect((await applyTo([upTo(5)], [drop(0), { kind: 'header', header: given }], { header })).header).toEqual(given)
})
