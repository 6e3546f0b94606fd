// The gate, put to changes that no command of ours would propose. Each test stands for one of its promises.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { broken, team } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, plainOf, put, readLog, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { PROJECT, richStory, Story } from '../fixtures/builder/story.ts'
import { diagnoseLog } from '../src/check/diagnose.ts'
import { KindSet } from '../src/check/kinds.ts'
import { openContext } from '../src/context/targets.ts'
import { currentRevision } from '../src/home/file-state.ts'
import { addedErrors } from '../src/write/gate/harm.ts'
import { write } from '../src/write/write.ts'
import { scratch, snapshot } from './support/harness.ts'

/** New content by path. `null` removes the file. */
type Files = Record<string, Buffer | string | null>

function propose(home: string, parts: Files[], { part = {}, change = {}, options = {}, ...proposal }: any = {}) {
  return write({ command: 'test' }, { home, host: 'v4', ...options }, async (_targets, vault) => {
    const staged = []
    for (const files of parts) {
      const changes = []
      for (const [file, content] of Object.entries(files)) {
        const made = content === null ? undefined : put(await vault.scratchFile(), content)
        changes.push({ path: file, expected: currentRevision(file), staged: made, ...change })
      }
      staged.push({ changes, storeEdits: [], ...part })
    }
    return { parts: staged, ...proposal }
  })
}

/** Refused in a dry run as in a real one, with no byte changed. */
async function expectRefusal(home: string, files: Files, words: string, more: any = {}) {
  const before = snapshot(home)
  await expect(propose(home, [files], { ...more, options: { dryRun: true } })).rejects.toThrow(words)
  await expect(propose(home, [files], more)).rejects.toThrow(words)
  expect(snapshot(home)).toEqual(before)
}

function homeWith(story = richStory(4)) {
  const home = scratch()
  return { home, story, file: writeLog(home, story) }
}

function withImage(id = 'session-pic') {
  const story = new Story(4, id).turn('Look.', 'I see.')
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  return story
}

test('a sound change passes', async () => {
  const { home, file } = homeWith()
  const longer = bytesOf(richStory(4).turn('More.', 'Yes.'))
  await propose(home, [{ [file]: longer }])
  expect(fs.readFileSync(file)).toEqual(longer)
})

test.each([
  ['emptied', () => Buffer.alloc(0), 'bad-header'],
  ['left with a call that has no result', () => bytesOf(broken(richStory(4), 'unanswered-call')), 'unanswered-call'],
  [
    'given another project',
    () => bytesOf({ ...richStory(4), header: { ...richStory(4).header, cwd: '/' } }),
    'misplaced',
  ],
])('a healthy log is not %s', async (_what, content, code) => {
  const { home, file } = homeWith()
  await expectRefusal(home, { [file]: content() }, code)
})

test('what a change says it was copied from does not excuse it where the session exists', async () => {
  const { home, file } = homeWith()
  const bad = bytesOf(broken(richStory(4), 'unanswered-call'))
  const copyOf = { path: put(path.join(scratch(), 'log'), bad), encoding: 'zstd', format: 4 }
  await expectRefusal(home, { [file]: bad }, 'unanswered-call', { change: { copyOf } })
})

test('a log that opened still opens, even if the fault that would stop it is of a kind that was seen before', async () => {
  const { home } = homeWith(broken(richStory(4), 'unanswered-call') as Story)
  const context = await openContext({ home, host: 'v4' })
  const [entry] = context.home.sessions
  const after = await context.read(entry, (file) => diagnoseLog(file, context.around(entry)))
  const hitKinds = new KindSet(after.verdict.hits)
  expect(addedErrors({ hitKinds, verdict: { hits: [], opens: true } }, after)).toMatchObject([{ blocks: true }])
  expect(addedErrors({ hitKinds, verdict: { hits: [], opens: false } }, after)).toEqual([])
})

test('a log that opened is not replaced by one of a format that the host cannot read', async () => {
  const { home } = homeWith(richStory(3))
  const newer = richStory(4)
  const refused = propose(home, [{ [logPath(home, newer.header)]: bytesOf(newer) }], { options: { host: 'v3' } })
  await expect(refused).rejects.toThrow('newer-format')
})

test('removing the newest generation may not uncover a broken one', async () => {
  const { home, file } = homeWith()
  writeLog(home, richStory(3), Buffer.alloc(0))
  await expectRefusal(home, { [file]: null }, 'bad-header')
})

test('a session leaves the home only if that was the request', async () => {
  const { home, file } = homeWith()
  await expectRefusal(home, { [file]: null }, 'nobody asked for')
  await propose(home, [{ [file]: null }], { part: { removes: true } })
  expect(fs.existsSync(file)).toBe(false)
})

test('a session that moves is compared with what it was in its old place', async () => {
  const { home, file } = homeWith()
  const header = { ...richStory(4).header, cwd: scratch() }
  const moved = (log) => ({ [file]: null, [logPath(home, header)]: bytesOf({ ...log, header }) })
  await expectRefusal(home, moved(broken(richStory(4), 'unanswered-call')), 'unanswered-call')
  expect((await propose(home, [moved(richStory(4))])).operation).not.toBeNull()
})

test("nothing is added that fails the host's list", async () => {
  const { home, story } = homeWith()
  const elsewhere = { ...story, header: { ...story.header, cwd: scratch() } }
  await expectRefusal(home, { [logPath(home, elsewhere.header)]: bytesOf(elsewhere) }, 'two folders')
  const other = richStory(4, 'session-other')
  const copyOf = { path: put(path.join(scratch(), 'log'), plainOf(other)), encoding: 'plain', format: 4 }
  await expectRefusal(home, { [logPath(home, other.header, true)]: plainOf(other) }, 'frame-layout', {
    change: { copyOf },
  })
  await expectRefusal(home, { [path.join(home, 'sessions/--tmp--/loose.jsonl.zstd')]: bytesOf(other) }, 'misplaced')
})

test('a new session is sound, or no worse than the log that it is a copy of', async () => {
  const { home } = homeWith()
  const bad = broken(richStory(4, 'session-new'), 'unanswered-call')
  const files = { [logPath(home, bad.header)]: bytesOf(bad) }
  await expectRefusal(home, files, 'unanswered-call')
  const copyOf = { path: put(path.join(scratch(), 'log'), bytesOf(bad)), encoding: 'zstd', format: 4 }
  expect((await propose(home, [files], { change: { copyOf } })).operation).not.toBeNull()
})

test('a log in another root is judged too', async () => {
  const [{ home }, { file }] = [homeWith(), homeWith()]
  await expectRefusal(home, { [file]: Buffer.alloc(0) }, 'bad-header')
})

test('a change to a child may not stop the migration of its parent', async () => {
  const home = scratch()
  team(home, 3)
  const [lead, member] = ['session-lead', 'member-reviewer'].map((id) =>
    logPath(home, { id, cwd: PROJECT, version: 3 }),
  )
  const [parent, child] = [readLog(lead), readLog(member)]
  const { mode, label } = child.events.find(({ type }) => type === 'subagent/descriptor').data
  const data = { version: 0, childId: child.header.id, childCreatedAt: child.header.createdAt, mode, label }
  if (!parent.events.some(({ type, data }) => type === 'subagent/catalog' && data.childId === child.header.id))
    writeLog(home, {
      ...parent,
      events: [...parent.events, { type: 'subagent/catalog', seq: parent.events.length, time: 9e12, data }],
    })
  const older = { ...child, header: { ...child.header, createdAt: 5 } }
  await expectRefusal(home, { [member]: bytesOf(older) }, 'child-catalog')
})

test('an attachment that a log names stays, under its own hash', async () => {
  const { home, file } = homeWith(withImage())
  const image = writeImage(home)
  await expectRefusal(home, { [image]: null }, 'A session uses the attachment')
  await expectRefusal(home, { [image]: 'other bytes' }, 'hash')
  await propose(home, [{ [image]: null, [file]: bytesOf(new Story(4, 'session-pic').turn('Look.', 'No.')) }])
  expect(fs.existsSync(image)).toBe(false)
})

test('an attachment stays while a session is out of sight, and one that is taken up during the question too', async () => {
  const { home } = homeWith()
  const image = writeImage(home)
  const link = path.join(home, 'sessions/--away--')
  fs.symlinkSync(path.join(home, 'not-mounted'), link)
  await expect(propose(home, [{ [image]: null }])).rejects.toThrow('could not be read')
  fs.rmSync(link)
  const confirm = async () => Boolean(writeLog(home, withImage()))
  await expect(propose(home, [{ [image]: null }], { asks: true, options: { confirm } })).rejects.toThrow('uses')
  expect(fs.existsSync(image)).toBe(true)
})

test('a log may name a new image only if the image comes with it', async () => {
  const { home, file } = homeWith(new Story(4, 'session-pic').turn('Look.', 'No.'))
  const there = scratch()
  const image = writeImage(there)
  const bytes = fs.readFileSync(image)
  expect(image).toContain(createHash('sha256').update(bytes).digest('hex'))
  await expectRefusal(home, { [file]: bytesOf(withImage()) }, 'broken-attachment')
  await propose(home, [{ [file]: bytesOf(withImage()), [image.replace(there, home)]: bytes }])
})

test.each([
  ['storages/workspace.json', '{"unit":1}'],
  ['storages/workspace.json', '{'],
  ['cordis.patch.yml', '- [unclosed'],
  ['profiles/web/package.json', '{'],
])('%s is not made into %s', async (name, content) => {
  const { home } = homeWith()
  writeWorkspace(home, PROJECT, ['session-rich'])
  put(path.join(home, 'cordis.patch.yml'), '[]')
  put(path.join(home, 'profiles/web/package.json'), {})
  await expectRefusal(home, { [path.join(home, name)]: content }, 'The host would refuse the result')
})

test('a profile does not come to name a package that is not there', async () => {
  const { home } = homeWith()
  const [manifest, bundle] = ['web', 'node_modules/extra'].map((dir) =>
    path.join(home, 'profiles', dir, 'package.json'),
  )
  const naming = JSON.stringify({ dsh: { profile: { bundles: ['@deepseek-ai/dsh-base', 'extra'] } } })
  await expectRefusal(home, { [manifest]: naming }, 'would not be installed')
  await propose(home, [{ [manifest]: naming, [bundle]: '{}' }])
  await expectRefusal(home, { [bundle]: null }, 'would not be installed')
})

test('of independent parts only the harmful one drops out, and with it any that needed it', async () => {
  const { home, file } = homeWith()
  const [plain, pictured] = [richStory(4, 'session-b'), withImage()]
  const there = scratch()
  const image = writeImage(there)
  const parts = [
    { [file]: Buffer.alloc(0), [image.replace(there, home)]: fs.readFileSync(image) },
    { [logPath(home, pictured.header)]: bytesOf(pictured) },
    { [logPath(home, plain.header)]: bytesOf(plain) },
  ]
  const before = snapshot(home)
  expect((await propose(home, parts, { partial: true })).notWritten?.code).toBe('not-allowed')
  expect(Object.keys(snapshot(home)).filter((name) => snapshot(home)[name] !== before[name])).toEqual([
    path.relative(home, logPath(home, plain.header)),
  ])
})

test('the plan that a question shows says that nothing has been written yet', async () => {
  const { home, file } = homeWith()
  const plans = []
  const confirm = async (plan) => plans.push(plan) > 0
  const report = await propose(home, [{ [file]: bytesOf(richStory(4), 2) }], { asks: true, options: { confirm } })
  expect([plans[0].dryRun, report.dryRun]).toEqual([true, false])
})
