import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { withBadSectors } from '../fixtures/builder/bad-sector.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { randomStory } from '../fixtures/builder/story.ts'
import { isMediaError } from '../src/errors.ts'
import { replacing } from './support/disk-hooks.ts'
import { codesOf, dsh, scratch } from './support/harness.ts'

/** As Node builds it, which has no name for some numbers. */
const readError = (errno: number, code = `Unknown system error ${errno}`) =>
  Object.assign(new Error(`${code}: ${code}, read`), { errno, code, syscall: 'read' })

/** Runs `work` on a home whose log has a page that fails with `error`. */
function withBadPage<T>(error: Error, work: (home: string, file: string) => Promise<T>): Promise<T> {
  const home = scratch()
  const file = writeLog(home, randomStory(new Random(3), 4, 40))
  const read = (real: (...args: unknown[]) => number, ...args: unknown[]) => {
    try {
      return real(...args)
    } catch {
      throw error
    }
  }
  return withBadSectors(file, [{ start: 8192, end: 12_288 }], () => replacing('readSync', read, () => work(home, file)))
}

async function salvage(home: string, file: string) {
  const { ino } = fs.statSync(file)
  const found = codesOf(await dsh(home, 'doctor'))
  const { exit, sessions } = await dsh(home, 'repair', '--yes')
  const left = codesOf(await dsh(home, 'doctor'))
  await dsh(home, 'undo')
  return { found, exit, lost: sessions[0].lost, left, undone: fs.statSync(file).ino === ino }
}

describe.runIf(process.platform === 'linux')('a page that fails', () => {
  test.each([
    ['EBADMSG', readError(-74)],
    ['EUCLEAN', readError(-117)],
    ['ENODATA', readError(-61, 'ENODATA')],
  ])('with %s is salvaged as one that fails with EIO', async (_name, error) => {
    const { lost } = await withBadPage(readError(-5, 'EIO'), salvage)
    expect(await withBadPage(error, salvage)).toEqual({ found: ['bad-block'], exit: 0, lost, left: [], undone: true })
  })

  test('for a reason that is not the medium is not given up', async () => {
    const { exit, operation } = await withBadPage(readError(-116, 'ESTALE'), (home) => dsh(home, 'repair', '--yes'))
    expect([exit > 0, operation]).toEqual([true, null])
  })
})

test('only the failure of a system call is a media error', () => {
  const others = [readError(-13, 'EACCES'), Object.assign(new Error('EIO'), { code: 'EIO', errno: -74 }), 'EIO', null]
  expect([readError(-5, 'EIO'), ...others].map(isMediaError)).toEqual([true, false, false, false, false])
})
