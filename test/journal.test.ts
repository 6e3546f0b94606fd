import crypto from 'node:crypto'
import { syncBuiltinESMExports } from 'node:module'
import { expect, onTestFinished, test, vi } from 'vitest'
import { copyOfFixture, dsh, snapshot } from './support/harness.ts'

test('two operations that draw the same id in one second keep their own backups', async () => {
  const home = copyOfFixture('demo')
  const before = snapshot(home)
  const draws = [1, 1, 2]
  const { randomBytes } = crypto
  vi.useFakeTimers({ toFake: ['Date'] })
  const spy = vi
    .spyOn(crypto, 'randomBytes')
    .mockImplementation((size) => (size === 2 && draws.length > 0 ? Buffer.alloc(2, draws.shift()) : randomBytes(size)))
  syncBuiltinESMExports()
  onTestFinished(() => {
    vi.useRealTimers()
    spy.mockRestore()
    syncBuiltinESMExports()
  })
  expect([(await dsh(home, 'repair', '--yes')).exit, (await dsh(home, 'undo')).exit, draws]).toEqual([0, 0, []])
  expect(snapshot(home)).toEqual(before)
})
