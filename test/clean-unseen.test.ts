import fs from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { bytesOf, put, writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { Story } from '../fixtures/builder/story.ts'
import { openContext } from '../src/context/targets.ts'
import { attachmentUse } from '../src/inventory/attachment-use.ts'
import { cli, dsh, scratch } from './support/harness.ts'

const DIGEST = IMAGE.attachment.attachmentId.slice('sha256:'.length)
const chat = (id = 'session-chat') => new Story(4, id).preset('workspace-write').turn('One.', 'Yes.')
const clean = (home: string, ...argv: string[]) => dsh(home, 'clean', '--yes', '--host', 'v4', ...argv)

function withImage(id = 'session-image') {
  const story = chat(id)
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  return story
}

/** A home with an old image that none of its sessions uses. */
function homeWithImage() {
  const home = scratch()
  const image = writeImage(home)
  fs.utimesSync(image, 0, 0)
  return { home, image, log: writeLog(home, chat()), root: path.join(home, 'sessions') }
}

/** Makes a root whose one session uses the image. */
function rootWithImage(root: string): string {
  const other = scratch()
  writeLog(other, withImage())
  fs.cpSync(path.join(other, 'sessions'), root, { recursive: true })
  return root
}

function giveProfile(home: string, root: string): string {
  const folder = path.join(home, 'profiles/work')
  put(path.join(folder, 'package.json'), JSON.stringify({ dsh: { profile: { bundles: ['@deepseek-ai/dsh-base'] } } }))
  put(path.join(folder, 'cordis.patch.yml'), `- id: session-persistence-jsonl\n  config:\n    root: ${root}\n`)
  return folder
}

function dangling(link: string): string {
  fs.symlinkSync(path.join(scratch(), 'unmounted'), link, 'junction')
  return link
}

function unlistable(folder: string): string {
  fs.mkdirSync(folder)
  const list = fs.readdirSync
  const spy = vi.spyOn(fs, 'readdirSync').mockImplementation((place, options) => {
    if (place === folder) throw Object.assign(new Error('EACCES'), { code: 'EACCES', syscall: 'scandir' })
    return list(place, options as never)
  })
  onTestFinished(() => spy.mockRestore())
  return folder
}

type Places = ReturnType<typeof homeWithImage>

test.each<[string, string, (places: Places) => string]>([
  ['a project on an unmounted disk', 'dangling-link', ({ root }) => dangling(path.join(root, '--far--'))],
  ['a session on an unmounted disk', 'dangling-link', ({ log }) => dangling(path.join(log, '../../session-far'))],
  ['an old root on an unmounted disk', 'dangling-link', ({ root }) => dangling(`${root}.old`)],
  [
    'a root on an unmounted disk',
    'dangling-link',
    ({ root }) => {
      fs.rmSync(root, { recursive: true })
      return dangling(root)
    },
  ],
  [
    'a root that was moved away',
    'absent-root',
    ({ root }) => {
      fs.renameSync(root, path.join(scratch(), 'moved'))
      return root
    },
  ],
  [
    "a profile's absent root",
    'absent-root',
    ({ home }) => {
      const root = path.join(scratch(), 'absent')
      giveProfile(home, root)
      return root
    },
  ],
  [
    'an empty mount point as a root',
    'empty-root',
    ({ home }) => {
      const root = scratch()
      giveProfile(home, root)
      return root
    },
  ],
  ['a root that a script chooses', 'unknown-root', ({ home }) => giveProfile(home, '!!js process.env.ROOT')],
  ['a folder that cannot be listed', 'unlistable', ({ root }) => unlistable(path.join(root, '--closed--'))],
  ['a folder of backups that cannot be listed', 'unlistable', ({ home }) => unlistable(path.join(home, 'surgeon'))],
  ['a damaged log', 'unreadable', ({ home }) => writeLog(home, chat(), bytesOf(chat()).fill(0, 300, 400))],
  ['a log in iCloud', 'placeholder', ({ log }) => put(path.join(log, '../../x/.session.v4.jsonl.zstd.icloud'), 'x')],
  ['an archive of sessions', 'archive', ({ root }) => put(`${root}.tar.gz`, 'x')],
])('with %s, clean deletes no attachment, says why, and exits 1', async (_, reason, hide) => {
  const places = homeWithImage()
  const hidden = hide(places)
  const { exit, freed, unseen, notes } = await clean(places.home)
  expect([exit, freed, fs.existsSync(places.image)]).toEqual([1, [], true])
  expect(unseen.map((place) => [path.resolve(places.home, place.path), place.reason])).toEqual([[hidden, reason]])
  expect(notes.join()).toContain(hidden)
  expect((await clean(places.home, '--dry-run')).exit).toBe(1)
})

test.each<[string, (places: Places) => unknown]>([
  ['sessions.bak', ({ root }) => rootWithImage(`${root}.bak`)],
  ['a folder of any name in the home', ({ home }) => rootWithImage(path.join(home, 'old/2025/chats'))],
  ["another profile's root", ({ home }) => giveProfile(home, rootWithImage(path.join(scratch(), 'logs')))],
  ['a linked folder', ({ root }) => fs.symlinkSync(rootWithImage(scratch()), `${root}-2025`, 'junction')],
  [
    'a copy beside a root outside the home',
    ({ home, root }) => {
      const outside = path.join(scratch(), 'logs')
      fs.renameSync(root, outside)
      giveProfile(home, outside)
      rootWithImage(`${outside}.bak`)
    },
  ],
])('an attachment that is used in %s stays', async (_, use) => {
  const places = homeWithImage()
  use(places)
  const { exit, freed } = await clean(places.home)
  expect([exit, freed, fs.existsSync(places.image)]).toEqual([0, [], true])
})

test("with --root elsewhere, the home's own root still counts", async () => {
  const { home, image } = homeWithImage()
  const user = writeLog(home, withImage())
  const elsewhere = path.join(homeWithImage().home, 'sessions')
  expect([(await clean(home, '--root', elsewhere)).exit, fs.existsSync(image)]).toEqual([0, true])
  fs.rmSync(user)
  expect([(await clean(home, '--root', elsewhere)).exit, fs.existsSync(image)]).toEqual([0, false])
})

test('an attachment that a session starts to use while the question waits stays', async () => {
  const { home, image } = homeWithImage()
  const answer = vi.fn(() => writeLog(home, withImage()) && 'y')
  const { exit } = await cli(['clean', '--home', home, '--host', 'v4'], { answer })
  expect([answer.mock.calls.length, fs.existsSync(image), exit === 0]).toEqual([1, true, false])
})

test('the use of attachments is read afresh, without the logs that go and with those that come', async () => {
  const { home, root } = homeWithImage()
  const context = await openContext({ home })
  const users = async (options = {}) => (await attachmentUse(context, options)).namedBy.get(DIGEST)
  expect(await users()).toBeUndefined()
  const log = writeLog(home, withImage())
  fs.symlinkSync(root, path.join(root, 'loop'), 'junction')
  expect(await users()).toEqual([log])
  const staged = put(path.join(scratch(), '0'), bytesOf(withImage()))
  const byLink = path.join(root, 'loop', path.relative(root, log))
  expect(await users({ without: new Set([byLink]), extra: [staged] })).toEqual([staged])
})
