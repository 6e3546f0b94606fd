import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { cli, dsh, scratch } from './support/harness.ts'
import { BIN } from './support/run.ts'

async function homeWithQuarantine() {
  const home = scratch()
  for (const id of ['cart', 'tax']) writeLog(home, new Story(4, `session-${id}`).turn(`Mend the ${id}.`, 'Done.'))
  const { operation } = await dsh(home, 'quarantine', 'cart', '--yes')
  const prune = (answer: (() => string) | undefined, ...flags: string[]) =>
    cli(['history', '--prune', '0s', ...flags, '--home', home], { answer })
  return { home, operation, prune, kept: async () => (await dsh(home, 'history')).operations.length }
}

test('on a terminal, pruning shows what will go, and a no keeps it all', async () => {
  const { home, operation, prune } = await homeWithQuarantine()
  const { exit, stderr } = await prune(() => 'n', '--force')
  expect(exit).not.toBe(0)
  expect(stderr).toMatch(new RegExp(`Would delete 1 operation[^]*${operation}[^]*only copy[^]*session-cart[^]*y/N`))
  expect((await dsh(home, 'undo')).exit).toBe(0)
  expect((await dsh(home, 'doctor')).sessions).toHaveLength(2)
})

test.each([
  ['a yes', () => 'y', [], true],
  ['--yes', () => 'n', ['--yes'], false],
  ['no terminal', undefined, [], false],
])('with %s, pruning goes ahead', async (_, answer, flags, isAsked) => {
  const { prune, kept } = await homeWithQuarantine()
  const { exit, stderr } = await prune(answer, '--force', ...flags)
  expect([exit, stderr.includes('[y/N]'), await kept()]).toEqual([0, isAsked, 0])
})

test.each([[['--force', '--dry-run']], [[]]])('with %j nothing would go, so nothing is asked', async (flags) => {
  const { prune, kept } = await homeWithQuarantine()
  const { exit, stderr } = await prune(() => 'y', ...flags)
  expect([exit, stderr.includes('[y/N]'), await kept()]).toEqual([0, false, 1])
})

test('a yes does not count if the history has changed while the question waited', async () => {
  const { home, prune, kept } = await homeWithQuarantine()
  const { exit, stderr } = await prune(() => {
    execFileSync(process.execPath, [BIN, 'undo', '--home', home])
    return 'y'
  }, '--force')
  expect([exit === 0, stderr.includes('nothing was deleted'), await kept()]).toEqual([false, true, 2])
})
