import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { placesToUnpack } from '../scripts/executable/places.ts'
import { unpack } from '../scripts/executable/unpack.ts'

const CONTENT = { 'package.json': '{}', 'dist/main.cjs': 'ours', 'node_modules/a/index.js': 'library' }
const payload = (id = 'aa') => ({
  id,
  files: Object.entries(CONTENT).map(([name, text]) => ({ name, bytes: Buffer.from(text), isProgram: false })),
})
const contentOf = (folder: string) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => !fs.lstatSync(path.join(folder, name)).isDirectory())
      .map((name) => [name.replaceAll(path.sep, '/'), fs.readFileSync(path.join(folder, name), 'utf8')]),
  )

let work: string
let place: string
beforeEach(() => {
  work = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'unpack-')))
  place = path.join(work, 'cache', 'dsh-surgeon')
})
afterEach(() => {
  vi.restoreAllMocks()
  fs.rmSync(work, { recursive: true })
})

test('a file that was changed, cut, removed or added is put right, even with its old size and time', () => {
  const folder = unpack(place, payload())
  const main = path.join(folder, 'dist/main.cjs')
  const { atime, mtime } = fs.statSync(main)
  fs.writeFileSync(main, 'evil')
  fs.utimesSync(main, atime, mtime)
  fs.truncateSync(path.join(folder, 'package.json'))
  fs.renameSync(path.join(folder, 'node_modules'), path.join(folder, 'dist/node_modules'))
  expect(contentOf(unpack(place, payload()))).toEqual(CONTENT)
})

test('a link is replaced, and what it points to is left alone', () => {
  const folder = unpack(place, payload())
  const elsewhere = path.join(work, 'elsewhere')
  fs.mkdirSync(elsewhere)
  fs.writeFileSync(path.join(elsewhere, 'main.cjs'), 'mine')
  fs.rmSync(path.join(folder, 'dist'), { recursive: true })
  fs.symlinkSync(elsewhere, path.join(folder, 'dist'), 'junction')
  expect([contentOf(unpack(place, payload())), contentOf(elsewhere)]).toEqual([CONTENT, { 'main.cjs': 'mine' }])
})

test('builds and drafts go after a day without use, and nothing else does', () => {
  const [old, , current] = ['01', '02', 'aa'].map((id) => unpack(place, payload(id)))
  const others = ['draft-0b', 'notes'].map((name) => path.join(place, name))
  for (const file of others) fs.writeFileSync(file, '')
  for (const entry of [old, current, ...others]) fs.utimesSync(entry, 1, 1)
  unpack(place, payload())
  expect(fs.readdirSync(place).sort()).toEqual(['build-02', 'build-aa', 'notes'])
})

test('a full disk is left as it is', () => {
  vi.spyOn(fs, 'statfsSync').mockReturnValue({ bavail: 2, bsize: 4096 } as never)
  expect(() => unpack(place, payload())).toThrow('the disk is full')
  expect(fs.readdirSync(place)).toEqual([])
})

test('a disk that has become read-only serves what is whole, and nothing that is not', () => {
  const folder = unpack(place, payload())
  const main = path.join(folder, 'dist/main.cjs')
  const { writeFileSync } = fs
  for (const call of ['writeFileSync', 'lutimesSync'] as const)
    vi.spyOn(fs, call).mockImplementation(() => {
      throw Object.assign(new Error('read-only'), { code: 'EROFS' })
    })
  expect(unpack(place, payload())).toBe(folder)
  writeFileSync(main, 'evil')
  expect(() => unpack(place, payload())).toThrow('read-only')
})

test('a folder that the user names is the only one tried', () => {
  expect(placesToUnpack({ DSH_SURGEON_UNPACK_DIR: work })).toEqual([path.join(work, 'dsh-surgeon')])
})

describe.skipIf(process.platform === 'win32')('a folder that is not private', () => {
  test.each([
    ['cache/dsh-surgeon', 0o1777],
    ['cache', 0o770],
    ['.', 0o777],
  ])('%s with mode %d is refused', (name, mode) => {
    unpack(place, payload())
    fs.chmodSync(path.join(work, name), mode)
    expect(() => unpack(place, payload())).toThrow(`another user can write to ${path.join(work, name)}`)
  })

  test('a shared folder with the sticky bit may hold ours', () => {
    fs.chmodSync(work, 0o1777)
    expect(contentOf(unpack(place, payload()))).toEqual(CONTENT)
  })

  test('one that belongs to another user is refused', () => {
    unpack(place, payload())
    vi.spyOn(process, 'getuid').mockReturnValue(54321)
    expect(() => unpack(place, payload())).toThrow('another user')
  })

  test('a link in the place of ours is refused', () => {
    fs.symlinkSync(work, path.join(work, 'link'))
    expect(() => unpack(path.join(work, 'link'), payload())).toThrow('is a link')
  })
})
