// What can be shown without Windows. `conformance/windows` runs the rest under Wine.
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { loadLock } from '../src/home/lock.ts'
import { spellingsOf } from '../src/home/spellings.ts'
import { fromWindowsWord } from '../src/text/windows-word.ts'
import { shellWord } from '../src/text/words.ts'
import { replacing, systemError, withoutLinks } from './support/disk-hooks.ts'
import { scratch } from './support/scratch.ts'
import { commitTo, type Files, fileIn, filesIn, homeWith, keptIn } from './support/surgery.ts'

async function asOnWindows() {
  // The lock is chosen once, and has to be this system's.
  await loadLock()
  vi.spyOn(process, 'platform', 'get').mockReturnValue('win32')
  onTestFinished(() => void vi.restoreAllMocks())
}

test.each([
  ['--home', '--home'],
  ['--', '"--"'],
  ['a,b', '"a,b"'],
  ["C:\\Mia's 项目", `"C:\\Mia's 项目"`],
  ['\\\\wsl$\\Ubuntu', '"\\\\wsl$\\Ubuntu"'],
  ['C:\\', '"C:{U+005C}"'],
  ['%OS% $x', '"{U+0025}OS{U+0025} {U+0024}x"'],
  ['"&”', '"{U+0022}{U+0026}{U+201D}"'],
  ['{U+0025}', '"{U+007B}U+0025}"'],
])('%s is suggested as %s, and read back', async (word, shown) => {
  await asOnWindows()
  expect([shellWord(word), fromWindowsWord(shown.replaceAll('"', ''))]).toEqual([shown, word])
})

test('a lock is known by its real path, by each link on the way, and through the usual homes', () => {
  const at = path.join.bind(path, scratch())
  for (const dir of ['logs/p/s', 'home', 'unrelated']) fs.mkdirSync(at(dir), { recursive: true })
  fs.symlinkSync(at('logs'), at('home/sessions'), 'junction')
  for (const link of ['typed', 'usual']) fs.symlinkSync(at('home'), at(link), 'junction')
  const locks = (...roots: string[]) => roots.map((root) => at(root, 'p/s/session.lock'))
  const from = (root: string) =>
    spellingsOf(at(root, 'p/s/session.lock'), [at('usual'), at('unrelated'), at('absent')]).sort()
  expect(from('typed/sessions')).toEqual(locks('home/sessions', 'logs', 'typed/sessions', 'usual/sessions'))
  expect(from('logs')).toEqual(locks('logs', 'usual/sessions'))
})

describe.each([
  ['replaced', 'renameSync', 'new b!'],
  ['removed', 'unlinkSync', undefined],
])('a log that another program has open, and that is to be %s,', (_, call, text) => {
  const OLD: Files = { 'p/a/log': 'old a', 'p/b/log': 'old b' }
  const NEW: Files = { 'p/a/log': 'new a!', 'p/b/log': text }

  /** The first `refusals` tries fail. `meanwhile` takes the place of each pause. */
  function commitHeld(home: string, refusals: number, meanwhile?: () => void) {
    let tries = 0
    vi.spyOn(Atomics, 'wait').mockImplementation(() => {
      meanwhile?.()
      return 'timed-out'
    })
    onTestFinished(() => void vi.restoreAllMocks())
    const held = (real: (...files: string[]) => void, ...files: string[]) => {
      if (files.at(-1) === fileIn(home, 'p/b/log') && tries++ < refusals) throw systemError('EPERM', call)
      real(...files)
    }
    return replacing(call, held, () => commitTo(home, NEW))
  }

  test('is waited for', async () => {
    await asOnWindows()
    const home = homeWith(OLD)
    await commitHeld(home, 3)
    expect(filesIn(home)).toEqual(NEW)
  })

  test('is named with a hint in the end, and the other files are put back', async () => {
    await asOnWindows()
    const home = homeWith(OLD)
    await expect(commitHeld(home, 100)).rejects.toThrow(/b.log be changed \(EPERM\)\. Close any.*Nothing was changed/)
    expect([filesIn(home), keptIn(home)]).toEqual([OLD, []])
  })

  test('keeps what is appended during the wait, though the backup is a copy', async () => {
    await asOnWindows()
    const home = homeWith(OLD)
    const work = withoutLinks(() => commitHeld(home, 1, () => fs.appendFileSync(fileIn(home, 'p/b/log'), ' more')))
    await expect(work).rejects.toMatchObject({ code: 'changed' })
    expect(filesIn(home)).toEqual({ ...OLD, 'p/b/log': 'old b more' })
  })

  test.skipIf(process.platform === 'win32')('is not waited for elsewhere, where EPERM lasts', async () => {
    await expect(commitHeld(homeWith(OLD), 1)).rejects.toThrow('A write failed (EPERM)')
  })
})
