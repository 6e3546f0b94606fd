import path from 'node:path'
import { expect, test } from 'vitest'
import { put } from '../fixtures/builder/files.ts'
import { backupOf, isUndone, readOperations, sessionsOf } from '../src/home/journal.ts'
import { scratch } from './support/scratch.ts'

const ID = '20260101T000000-abcd'
const record = (id: string, more = {}): any => ({ version: 1, id, time: '1', sessions: [], files: [], ...more })

function reading(...journals: [folder: string, content: any][]) {
  const vault = scratch()
  for (const [folder, content] of journals) put(path.join(vault, 'operations', folder, 'operation.json'), content)
  return () => readOperations(vault).map(({ id }) => id)
}

test('operations come in the order of their times, and a folder that is not ours is passed over', () => {
  const later = '20260101T000000-0000'
  const read = reading([later, record(later, { time: '2' })], [ID, record(ID)], [`old-${ID}`, '?'], [`${ID} copy`, '?'])
  expect(read()).toEqual([ID, later])
})

test.each([
  ['newer dsh-surgeon', record(ID, { version: 3 })],
  ['is damaged', '{"version'],
  ['is damaged', record('another')],
  ['is damaged', record(ID, { files: null })],
  ['is damaged', record(ID, { sessions: null })],
])('a journal is refused with "%s": %j', (words, content) => {
  expect(reading([ID, content])).toThrow(words)
})

test("a backup is never looked for outside its operation's folder", () => {
  const file: any = { before: { backup: '../../elsewhere' } }
  expect(backupOf('vault', record(ID), file)).toBe(path.join('vault/operations', ID, 'elsewhere'))
})

const repair = record('repair', { files: [{ session: 'a' }, { storeEdits: [{ session: 'a' }, { session: 'b' }] }] })
const undo = (id: string, of: string, session?: string) => record(id, { undoes: { id: of, session } })

test('a store counts for the sessions whose entries changed', () => {
  expect(sessionsOf(repair)).toEqual(['a', 'b'])
  expect(sessionsOf(record('edit', { files: [{ session: 'c' }, {}] }))).toEqual(['c', undefined])
})

test.each([
  ['no undo', [], false],
  ['an undo of another', [undo('1', 'other')], false],
  ['a whole undo', [undo('1', 'repair')], true],
  ['an undo of one session', [undo('1', 'repair', 'a')], false],
  ['an undo of each session', [undo('1', 'repair', 'a'), undo('2', 'repair', 'b')], true],
  ['an undo that was undone', [undo('1', 'repair'), undo('2', '1')], false],
])('whether an operation is undone after %s', (_what, later, undone) => {
  expect(isUndone(repair, [repair, ...later])).toBe(undone)
})
