// What can be shown without a host. conformance/plugin.check.ts shows the rest in the real one.
import path from 'node:path'
import { expect, test } from 'vitest'
import { put } from '../fixtures/builder/files.ts'
import { Notebook } from '../src/index.ts'
import { quotedRounds } from '../src/plugin/auto-recall.ts'
import { parseConfig } from '../src/plugin/config.ts'
import { quotedLines } from '../src/plugin/events.ts'
import { copyOfFixture, dsh, scratch } from './support/harness.ts'

const ROUTE = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }

test.each([
  [{ recal: {} }, /Unrecognized key: "recal"/],
  [{ recall: { dropPercent: 0 } }, /recall\.dropPercent: Too small/],
  [{ recall: { maxChars: '9' } }, /recall\.maxChars: Invalid input/],
])('the config %j is refused by its key', (config, message) => {
  expect(() => parseConfig(config)).toThrow(message)
})

test('no kind of line break ends a quotation', () => {
  expect(quotedLines('a\r\nb\rc\u2028d\x85e').split('\n')).toEqual(['> a', '> b', '> c', '> d', '> e'])
})

test('quoted rounds keep to their limit, and the newest stays', () => {
  const rounds = ['old', 'new'].map((word) => ({ turn: 1, user: `${word}\n`.repeat(10), assistant: 'ok' }))
  const text = quotedRounds(rounds, 100)
  expect([text.length <= 100, text.includes('old'), text.includes('> new')]).toEqual([true, false, true])
})

test('a stored override of version 1 is read, and a newer one is refused', () => {
  const home = scratch()
  const file = put(path.join(home, 'surgeon/plugin/overrides/a~002Fb.json'), { version: 1, entry: ROUTE })
  expect(new Notebook(home, 'overrides').read('a/b')).toEqual(ROUTE)
  put(file, { version: 2, entry: ROUTE })
  expect(() => new Notebook(home, 'overrides').read('a/b')).toThrow(/newer dsh-surgeon/)
})

test('the CLI shows an override, carries it through a rename, changes it and undoes that', async () => {
  const home = copyOfFixture('demo')
  const overrides = new Notebook(home, 'overrides')
  await dsh(home, 'repair', 'b52e')
  overrides.write('b52e', ROUTE)
  expect((await dsh(home, 'members', '31aa')).members[0].override).toEqual(ROUTE)
  expect(overrides.read((await dsh(home, 'rename-member', '31aa', 'reviewer', 'auditor')).member.id)).toEqual(ROUTE)
  await dsh(home, 'set-model', 'b52e', '--follow-lead')
  expect(overrides.read('b52e').model).toBe('deepseek-v4-flash')
  await dsh(home, 'undo')
  expect(overrides.read('b52e')).toEqual(ROUTE)
})
