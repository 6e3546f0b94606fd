import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { withBadSectors } from '../fixtures/builder/bad-sector.ts'
import { readOperations } from '../src/home/journal.ts'
import { beforeCalls, replacing, systemError, withoutLinks } from './support/disk-hooks.ts'
import { scratch } from './support/scratch.ts'
import { commitTo, fileIn, filesIn, homeWith, keptIn, namesIn } from './support/surgery.ts'

const OLD = { 'p/a/log': 'old a', 'p/b/log': 'old b' }
const NEW = { 'p/a/log': 'new a!', 'p/b/log': 'new b!' }
const operationIn = (home: string) => readOperations(path.join(home, 'surgeon'))[0] as any
const backupIn = (home: string, id: string, name = '0-log') => path.join(home, 'surgeon/operations', id, name)
const contentOf = (text: string) => ({ size: text.length, sha256: createHash('sha256').update(text).digest('hex') })
const modeOf = (file: string) => fs.statSync(file).mode & 0o7777
const failure = (code: string, words: string) => ({ code, message: expect.stringContaining(words) })

/** Calls `then` just after the first rename to this file. */
function afterRenameTo<T>(file: string, then: () => unknown, work: () => Promise<T>): Promise<T> {
  let seen = 0
  return replacing('renameSync', (real, from, to) => [real(from, to), to === file && seen++ === 0 && then()], work)
}

test('a commit replaces, creates and removes, and journals all that an undo needs', async () => {
  const home = homeWith({ ...OLD, 'q/c/log': 'old c' })
  fs.chmodSync(fileIn(home, 'p/a/log'), 0o640)
  const { uid, gid, ino } = fs.statSync(fileIn(home, 'p/a/log'))
  const id = await commitTo(home, { 'p/a/log': 'new', 'r/d/log': 'made', 'q/c/log': undefined }, ([first]) =>
    Object.assign(first as object, { appendOnly: true, session: 'a' }),
  )
  expect(filesIn(home)).toEqual({ ...OLD, 'p/a/log': 'new', 'r/d/log': 'made' })
  expect(fs.readdirSync(fileIn(home, ''))).toEqual(['p', 'r'])
  expect(keptIn(home)).toEqual(['*', '*/0-log', '*/2-log', '*/operation.json'])
  expect(operationIn(home)).toMatchObject({ version: 2, id, command: 'edit' })
  expect(operationIn(home).files).toEqual([
    {
      path: 'sessions/p/a/log',
      session: 'a',
      lock: 'sessions/p/a',
      before: { ...contentOf('old a'), mode: 0o640, uid, gid, backup: '0-log' },
      after: contentOf('new'),
      appendOnly: true,
    },
    { path: 'sessions/r/d/log', lock: 'sessions/r/d', after: contentOf('made') },
    { path: 'sessions/q/c/log', lock: 'sessions/q/c', before: expect.objectContaining(contentOf('old c')) },
  ])
  expect(fs.statSync(backupIn(home, id)).ino).toBe(ino)
  const made = ['p/a/log', 'r/d/log', 'r/d', '../surgeon', `../surgeon/operations/${id}/operation.json`]
  expect(made.map((name) => modeOf(fileIn(home, name)))).toEqual([0o640, 0o600, 0o700, 0o700, 0o600])
})

test('the attributes of a change win over those of the file that it replaces', async () => {
  const home = homeWith(OLD)
  const { uid, gid } = fs.statSync(home)
  await commitTo(home, NEW, ([first]) => Object.assign(first as object, { attributes: { mode: 0o604, uid, gid } }))
  expect(modeOf(fileIn(home, 'p/a/log'))).toBe(0o604)
})

test.runIf(process.getuid?.() === 0)("root gives a file its old owner, and a new one its folder's", async () => {
  const home = homeWith(OLD)
  fs.chownSync(fileIn(home, 'p/a/log'), 1234, 1235)
  fs.chownSync(fileIn(home, 'p'), 1236, 1237)
  await commitTo(home, { 'p/a/log': 'new', 'p/c/log': 'made' })
  const owners = ['p/a/log', 'p/c', 'p/c/log'].map((name) => fs.statSync(fileIn(home, name)))
  expect(owners.map(({ uid, gid }) => `${uid}:${gid}`)).toEqual(['1234:1235', '1236:1237', '1236:1237'])
})

test.runIf(process.getuid?.() === 0)("any other user keeps a file's group if they are in it", async () => {
  const home = homeWith(OLD)
  fs.chownSync(fileIn(home, 'p/a/log'), 1234, 1235)
  fs.chownSync(fileIn(home, 'p/b/log'), 1234, 1236)
  vi.spyOn(process, 'getuid').mockReturnValue(1000)
  vi.spyOn(process, 'getgroups').mockReturnValue([1235])
  onTestFinished(() => void vi.restoreAllMocks())
  await commitTo(home, NEW)
  const owners = Object.keys(NEW).map((name) => fs.statSync(fileIn(home, name)))
  expect(owners.map(({ uid, gid }) => `${uid}:${gid}`)).toEqual(['0:1235', `0:${process.getgid?.()}`])
})

test('a file with a name as long as our suffix allows is backed up under a shorter one', async () => {
  const name = `p/${'n'.repeat(225)}`
  const home = homeWith({ [name]: 'old' })
  await commitTo(home, { [name]: 'new' })
  expect(operationIn(home).files[0].before.backup).toHaveLength(200)
})

test('a symbolic link stays one when it is replaced, and alone goes when it is removed', async () => {
  const [home, real] = [homeWith(OLD), path.join(scratch(), 'real')]
  fs.writeFileSync(real, 'old')
  fs.symlinkSync(real, fileIn(home, 'p/a/link'))
  const id = await commitTo(home, { 'p/a/link': 'new' })
  expect([fs.readlinkSync(fileIn(home, 'p/a/link')), fs.readFileSync(backupIn(home, id, '0-link'), 'utf8')]).toEqual([
    real,
    'old',
  ])
  await commitTo(home, { 'p/a/link': undefined })
  expect([filesIn(home), fs.readFileSync(real, 'utf8')]).toEqual([OLD, 'new'])
})

test('a removal leaves the root, a folder that holds something else, and one that is a link', async () => {
  const [home, elsewhere] = [homeWith({ 'p/a/log': 'old', 'p/a/notes': 'mine' }), scratch()]
  fs.symlinkSync(elsewhere, fileIn(home, 'q'))
  fs.writeFileSync(fileIn(home, 'q/log'), 'old')
  await commitTo(home, { 'p/a/log': undefined, 'q/log': undefined })
  expect([filesIn(home), fs.readdirSync(fileIn(home, ''))]).toEqual([{ 'p/a/notes': 'mine' }, ['p', 'q']])
  fs.unlinkSync(fileIn(home, 'q'))
  await commitTo(home, { 'p/a/notes': undefined })
  expect(fs.readdirSync(fileIn(home, ''))).toEqual([])
})

describe('the read-back', () => {
  test('refuses a file that the disk does not give back as it was written', async () => {
    const home = homeWith(OLD)
    const file = fileIn(home, 'p/b/log')
    const work = afterRenameTo(
      file,
      () => fs.writeFileSync(file, 'new b?'),
      () => commitTo(home, NEW),
    )
    await expect(work).rejects.toMatchObject(failure('verification-failed', `${file} does not read back`))
    expect(filesIn(home)).toEqual(OLD)
  })

  test('leaves a file that someone has made in the place of a removed one', async () => {
    const home = homeWith(OLD)
    const remake = (real: (file: string) => void, file: string) => [real(file), fs.writeFileSync(file, 'his')]
    const work = replacing('unlinkSync', remake, () => commitTo(home, { 'p/a/log': undefined }))
    await expect(work).rejects.toMatchObject({ code: 'verification-failed' })
    expect([filesIn(home)['p/a/log'], keptIn(home)]).toEqual(['his', ['*', '*/0-log', '*/operation.json']])
  })

  test('accepts what a host has appended to the new file', async () => {
    const home = homeWith(OLD)
    const file = fileIn(home, 'p/b/log')
    await afterRenameTo(
      file,
      () => fs.appendFileSync(file, '+'),
      () => commitTo(home, NEW),
    )
    expect(filesIn(home)).toEqual({ ...NEW, 'p/b/log': 'new b!+' })
  })
})

describe('a file that changes under a commit stays as the host left it', () => {
  const changed = failure('changed', 'changed while this command ran')

  test('when it keeps its size', async () => {
    const home = homeWith(OLD)
    const swap = () => {
      fs.writeFileSync(fileIn(home, 'other'), 'his b')
      fs.renameSync(fileIn(home, 'other'), fileIn(home, 'p/b/log'))
    }
    await expect(commitTo(home, NEW, swap)).rejects.toMatchObject(changed)
    expect([filesIn(home), keptIn(home)]).toEqual([{ ...OLD, 'p/b/log': 'his b' }, []])
  })

  test('when it appears where there was none', async () => {
    const home = homeWith(OLD)
    const appear = () => fs.writeFileSync(fileIn(home, 'p/a/other'), 'his')
    await expect(commitTo(home, { 'p/a/other': 'ours' }, appear)).rejects.toMatchObject(changed)
    expect(filesIn(home)).toEqual({ ...OLD, 'p/a/other': 'his' })
  })

  test.each(['linkSync', 'renameSync'])('when it grows just before a %s', async (name) => {
    const home = homeWith(OLD)
    const file = fileIn(home, 'p/b/log')
    let seen = 0
    const grow = (_count: number, _name: string, args: any[]) =>
      args.includes(file) && seen++ === 0 && fs.appendFileSync(file, '+')
    await expect(beforeCalls([name], grow, () => commitTo(home, NEW))).rejects.toMatchObject(changed)
    expect([filesIn(home), keptIn(home)]).toEqual([{ ...OLD, 'p/b/log': 'old b+' }, []])
  })
})

describe('a commit that fails', () => {
  const failingAt = <T>(file: string, first: () => unknown, work: () => Promise<T>) =>
    beforeCalls(
      ['renameSync'],
      (_count, _name, [, to]) => {
        if (to !== file) return
        first()
        throw systemError('EIO', 'rename')
      },
      work,
    )

  test('takes back what it replaced, made and removed', async () => {
    const home = homeWith({ ...OLD, 'q/c/log': 'old c' })
    const work = () => commitTo(home, { 'q/c/log': undefined, 'r/d/log': 'made', ...NEW })
    await expect(failingAt(fileIn(home, 'p/b/log'), () => {}, work)).rejects.toMatchObject(
      failure('write-failed', 'A write failed (EIO). Nothing was changed.'),
    )
    expect([filesIn(home), keptIn(home), fs.readdirSync(fileIn(home, ''))]).toEqual([
      { ...OLD, 'q/c/log': 'old c' },
      [],
      ['p', 'q'],
    ])
  })

  test.each([
    ['a rewrite', 'new'],
    ['an append', 'old a, more'],
    ['a cut', 'old'],
  ])('keeps %s that the host has written behind, with its backup', async (_what, text) => {
    const home = homeWith(OLD)
    const append = () => fs.appendFileSync(fileIn(home, 'p/a/log'), '+')
    const work = () => commitTo(home, { ...NEW, 'p/a/log': text })
    await expect(failingAt(fileIn(home, 'p/b/log'), append, work)).rejects.toThrow('keep the change')
    expect(filesIn(home)).toEqual({ ...OLD, 'p/a/log': `${text}+` })
    expect(operationIn(home).files).toMatchObject([{ path: 'sessions/p/a/log' }])
    expect(keptIn(home)).toEqual(['*', '*/0-log', '*/1-log', '*/operation.json'])
  })

  test('does not take a file that it was about to cut for one that has grown', async () => {
    const home = homeWith(OLD)
    const work = failingAt(
      fileIn(home, 'p/a/log'),
      () => {},
      () => commitTo(home, { 'p/a/log': 'old' }),
    )
    await expect(work).rejects.toThrow('Nothing was changed.')
    expect([filesIn(home), keptIn(home)]).toEqual([OLD, []])
  })

  test('leaves its journal when it cannot roll back either', async () => {
    const home = homeWith(OLD)
    let broken = false
    const fail = (_count: number, _name: string, [, to]: any[]) => {
      broken ||= to === fileIn(home, 'p/b/log')
      if (broken) throw systemError('EROFS', 'rename')
    }
    await expect(beforeCalls(['renameSync'], fail, () => commitTo(home, NEW))).rejects.toThrow(
      'The next command that writes',
    )
    expect(keptIn(home)).toContain('*/pending.json')
  })
})

describe('copies', () => {
  const wrongly = <T>(work: () => Promise<T>) =>
    replacing(
      'writeFileSync',
      (real, to, data, ...rest) => real(to, Buffer.isBuffer(data) ? Buffer.from(data).fill('?', 0, 1) : data, ...rest),
      work,
    )
  const acrossDevices = <T>(work: () => Promise<T>, code = 'EXDEV') =>
    replacing(
      'renameSync',
      (real, from, to) => {
        if (path.basename(path.dirname(from)) === 'work') throw systemError(code, 'rename')
        real(from, to)
      },
      work,
    )

  test.each(['EXDEV', 'EPERM', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS', 'EMLINK', 'EISDIR'])(
    'back a file up, with its mode, where a link fails with %s',
    async (code) => {
      const home = homeWith(OLD)
      fs.chmodSync(fileIn(home, 'p/a/log'), 0o640)
      const id = await replacing(
        'linkSync',
        () => {
          throw systemError(code, 'link')
        },
        () => commitTo(home, NEW),
      )
      expect([filesIn(home), fs.readFileSync(backupIn(home, id), 'utf8'), modeOf(backupIn(home, id))]).toEqual([
        NEW,
        'old a',
        0o640,
      ])
    },
  )

  test('are no answer to a link that fails for another reason', async () => {
    const home = homeWith(OLD)
    const work = replacing(
      'linkSync',
      () => {
        throw systemError('ENOSPC', 'link')
      },
      () => commitTo(home, NEW),
    )
    await expect(work).rejects.toMatchObject({ code: 'write-failed' })
  })

  test('bring a staged file from another device, and only from there', async () => {
    const home = homeWith(OLD)
    await expect(acrossDevices(() => commitTo(home, NEW), 'EIO')).rejects.toMatchObject({ code: 'write-failed' })
    await acrossDevices(() => commitTo(home, NEW))
    expect(filesIn(home)).toEqual(NEW)
  })

  test.each([
    ['backup', withoutLinks],
    ['staged file', acrossDevices],
  ])('are read back: a wrong %s stops the commit', async (_what, copying) => {
    const home = homeWith(OLD)
    await expect(wrongly(() => copying(() => commitTo(home, NEW)))).rejects.toMatchObject(
      failure('verification-failed', 'could not be copied exactly'),
    )
    expect([filesIn(home), keptIn(home)]).toEqual([OLD, []])
  })

  test('are never made of a file with a bad block, whose link has no hash and is not read', async () => {
    const home = homeWith(OLD)
    const failing = ([first]: object[]) => Object.assign(first as object, { failing: true })
    await withBadSectors(fileIn(home, 'p/a/log'), [{ start: 1, end: 2 }], async (failedReads) => {
      await expect(withoutLinks(() => commitTo(home, NEW, failing))).rejects.toMatchObject({
        code: 'verification-failed',
      })
      const reads = failedReads()
      await commitTo(home, NEW, failing)
      expect([failedReads(), operationIn(home).files[0].before]).toMatchObject([reads, { size: 5, sha256: null }])
    })
  })

  test('are not made of a backup that is to be linked back, and it stays', async () => {
    const [home, saved] = [homeWith(OLD), path.join(scratch(), 'saved')]
    fs.writeFileSync(saved, 'saved')
    await commitTo(home, NEW, ([first]) => Object.assign(first as object, { staged: saved, relink: true }))
    expect([fs.statSync(fileIn(home, 'p/a/log')).ino, namesIn(path.dirname(saved))]).toEqual([
      fs.statSync(saved).ino,
      ['saved'],
    ])
  })
})
