import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { bytesOf, put, writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { cli, dsh, scratch, snapshot } from './support/harness.ts'

const chat = (format: number, id = 'session-chat') =>
  new Story(format, id).preset('workspace-write').turn('One.', 'Yes.', { calls: [1] })
const clean = (home: string, host = 'v4') => dsh(home, 'clean', '--yes', '--host', host)

function aged(file: string): string {
  fs.utimesSync(file, 0, 0)
  return file
}

test('usage counts every byte once, by kind and by session', async () => {
  const home = scratch()
  const files = [writeLog(home, chat(4)), writeLog(home, chat(0)), writeImage(home)]
  fs.linkSync(files[0], `${files[0]}.bak`)
  const [log, older, image] = files.map((file) => fs.statSync(file).size)
  const { bytes, kinds, sessions } = await dsh(home, 'usage')
  expect(Object.fromEntries(kinds.map((one) => [one.kind, one.bytes]))).toEqual({
    logs: log,
    'older-generations': older,
    attachments: image,
  })
  expect([bytes, sessions[0].bytes]).toEqual([log + older + image, log + older])
  await dsh(home, 'quarantine', 'chat')
  expect((await dsh(home, 'usage')).sessions[0].kinds[0].kind).toBe('quarantine')
})

test('an older generation goes only if the newer is healthy, is read by this host, and holds all its turns', async () => {
  const home = scratch()
  const gone = writeLog(home, chat(0))
  writeLog(home, chat(4).turn('Two.', 'More.'))
  for (const log of [
    chat(0, 'session-more').turn('Two.', 'Old host.'),
    chat(4, 'session-more').turn('Two.', 'New host.'),
  ])
    writeLog(home, log)
  for (const log of [richStory(0), broken(richStory(4), 'unanswered-call')]) writeLog(home, log)
  writeLog(home, chat(0, 'session-torn'), bytesOf(chat(0, 'session-torn')).subarray(0, -9))
  writeLog(home, chat(4, 'session-torn'))
  const before = snapshot(home)
  expect((await clean(home, 'v0')).freed).toEqual([])
  const { exit, stdout } = await cli(['clean', '--home', home, '--host', 'v4'])
  expect([exit, /downgrade.*cannot be undone/s.test(stdout), snapshot(home)]).toEqual([2, true, before])

  const { freed, kept, undo } = await clean(home)
  expect([freed.map((file) => path.join(home, file.path)), undo]).toEqual([[gone], undefined])
  expect(kept.map(({ session, reason }) => `${session} ${reason}`)).toEqual([
    'session-more has-more',
    'session-rich unhealthy',
    'session-torn unreadable',
  ])
  expect(Object.keys(snapshot(home))).toEqual(Object.keys(before).filter((name) => name !== path.relative(home, gone)))
  expect((await dsh(home, 'usage')).kinds.find(({ kind }) => kind === 'backups').files).toBe(1)
  expect([(await dsh(home, 'undo')).exit, (await clean(home)).operation]).toEqual([2, null])
})

test("the host's leftovers go once they are old, and a person's own copies never", async () => {
  const home = scratch()
  const log = writeLog(home, chat(4))
  const [old] = [`${log}.0123456789ab.tmp`, `${log}.bak`].map((file) => aged(put(file, 'x')))
  put(`${log}.ba9876543210.tmp`, 'x')
  expect((await clean(home)).freed.map((file) => path.join(home, file.path))).toEqual([old])
})

test('an attachment goes only if it is old, and no log or backup names it or might', async () => {
  const home = scratch()
  const story = chat(4)
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  writeLog(home, story)
  const image = aged(writeImage(home))
  expect((await clean(home)).freed).toEqual([])
  await dsh(home, 'quarantine', 'chat')
  expect((await clean(home)).freed).toEqual([])
  await dsh(home, 'history', '--prune', '0s', '--force')
  writeLog(home, chat(4), bytesOf(chat(4)).fill(0, 300, 400))
  expect((await clean(home)).freed).toEqual([])
  writeLog(home, chat(4))
  fs.utimesSync(image, new Date(), new Date())
  expect((await clean(home)).freed).toEqual([])
  aged(image)
  expect([(await clean(home)).freed.length, fs.existsSync(image)]).toEqual([1, false])
})
