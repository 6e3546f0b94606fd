// Each test fails if one of the checks that clean makes before it deletes is taken out.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { bytesOf, put, writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { Story } from '../fixtures/builder/story.ts'
import { clean as cleanHome } from '../src/index.ts'
import { beforeCalls } from './support/disk-hooks.ts'
import { dsh, holdLock, scratch } from './support/harness.ts'

const chat = (format: number, reply = 'Yes.') =>
  new Story(format, 'session-chat').preset('workspace-write').turn('One.', reply)
const clean = (home: string, host = 'v4') => dsh(home, 'clean', '--yes', '--host', host)

function upgraded() {
  const home = scratch()
  return { home, older: writeLog(home, chat(0)), newer: writeLog(home, chat(4)) }
}

type Upgraded = ReturnType<typeof upgraded>

const CHANGES: [string, (files: Upgraded) => unknown][] = [
  ['the older log grows', ({ older }) => put(older, bytesOf(chat(0).turn('Two.', 'Only here.')))],
  ['the newer log is emptied', ({ newer }) => put(newer, '')],
]

test.each(CHANGES)('an older generation stays if %s while the question waits', async (_, change) => {
  const files = upgraded()
  const report = await cleanHome({ home: files.home, host: 'v4', confirm: async () => Boolean(change(files)) })
  expect([report.freed, fs.existsSync(files.older)]).toEqual([[], true])
})

test.each(CHANGES)('an older generation stays if %s just after the two were compared', async (_, change) => {
  const files = upgraded()
  // The search for attachments comes after the comparison, and is the first to open this file.
  const store = put(path.join(files.home, 'storages/other.json'), '{}')
  fs.utimesSync(writeImage(files.home), 0, 0)
  let isChanged = false
  const changeOnce = (_count, _name, [file]) => {
    if (file === store && !isChanged) isChanged = Boolean(change(files))
  }
  await beforeCalls(['openSync'], changeOnce, () => clean(files.home))
  expect([isChanged, fs.existsSync(files.older)]).toEqual([true, true])
})

test.skipIf(process.platform === 'win32')('nothing goes from a session that a host has open', async () => {
  const { home, older, newer } = upgraded()
  const release = await holdLock(newer)
  const { exit, freed } = await clean(home)
  release()
  expect([exit, freed, fs.existsSync(older)]).toEqual([3, [], true])
})

function withSilentTurn(story: Story): Story {
  story.emit('turn/start', { turn: 2 })
  story.emit('turn/end', { turn: 2, reason: { kind: 'completed' } })
  return story
}

test.each<[string, string, string, (files: Upgraded) => unknown]>([
  ['the host cannot read the newer log', 'v3', 'not-read', () => {}],
  [
    'the newer log has a torn tail',
    'v4',
    'unhealthy',
    ({ newer }) => fs.appendFileSync(newer, bytesOf(chat(4)).subarray(0, 20)),
  ],
  [
    'the newer log has the header of another session',
    'v4',
    'unhealthy',
    ({ newer }) => put(newer, bytesOf({ ...chat(4), header: { ...chat(4).header, id: 'session-other' } })),
  ],
  ['it says other words', 'v4', 'has-more', ({ older }) => put(older, bytesOf(chat(0, 'No.')))],
  [
    'it has a further turn without words',
    'v4',
    'has-more',
    ({ older }) => put(older, bytesOf(withSilentTurn(chat(0)))),
  ],
])('an older generation stays if %s', async (_, host, reason, change) => {
  const files = upgraded()
  change(files)
  const { kept } = await clean(files.home, host)
  expect([kept.map((one) => one.reason), fs.existsSync(files.older)]).toEqual([[reason], true])
})

test("a leftover stays while its session's log is damaged, since a repair may need it", async () => {
  const home = scratch()
  const log = writeLog(home, chat(4), bytesOf(chat(4)).fill(0, 300, 400))
  const leftover = put(`${log}.0123456789ab.tmp`, bytesOf(chat(4)))
  fs.utimesSync(leftover, 0, 0)
  expect([(await clean(home)).freed, fs.existsSync(leftover)]).toEqual([[], true])
})

test.each([
  'storages/drafts.json',
  'surgeon/operations/20260101T000000-abcd/0-log',
  'sessions/--tmp--/session-chat/notes.txt',
])('an attachment that only %s names stays', async (name) => {
  const home = scratch()
  writeLog(home, chat(4))
  const image = writeImage(home)
  fs.utimesSync(image, 0, 0)
  const namer = put(path.join(home, name), IMAGE)
  expect([(await clean(home)).freed, fs.existsSync(image)]).toEqual([[], true])
  fs.rmSync(namer)
  expect([(await clean(home)).freed.length, fs.existsSync(image)]).toEqual([1, false])
})
