// Undo in another order than the operations were made in. It may bring back what its operation mended, and nothing else.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { broken, team } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, plainOf, put, writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { codesOf, dsh, scratch, snapshot } from './support/harness.ts'

function setUp() {
  const [home, there] = [scratch(), scratch()]
  const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
  const done = async (...argv: string[]) => {
    const report = await run(...argv)
    expect(report, argv.join(' ')).toMatchObject({ exit: 0, operation: expect.any(String) })
    return report.operation
  }
  const refused = async (...argv: string[]) => {
    const before = snapshot(home)
    const report = await run(...argv)
    expect([report.exit, snapshot(home)]).toEqual([2, before])
    return report.error.message
  }
  return { home, there, run, done, refused }
}

const chat = (cwd: string, id = 'session-chat') =>
  new Story(4, id, { cwd }).turn('One.', 'Yes. '.repeat(400)).turn('Two.', 'No.')

function withImage(id: string) {
  const story = new Story(4, id).turn('Look.', 'I see.')
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  return story
}

test('a quarantined session does not come back beside its import in another project', async () => {
  const { home, there, done, refused, run } = setUp()
  const [old, now] = [scratch(), scratch()]
  for (const dir of [home, there]) writeLog(dir, chat(old))
  const quarantine = await done('quarantine', 'chat')
  const imported = await done('import', there, '--bring-back', '--map', `${old}=${now}`)
  const message = await refused('undo', quarantine, '--force')
  expect(message).toContain('two folders')
  expect(message).toContain(imported)
  await done('undo', imported)
  await done('undo', quarantine)
  expect(codesOf(await run('doctor'))).toEqual([])
})

test('--force does not put a trimmed log back in the project that its session has left', async () => {
  const { home, done, refused } = setUp()
  const [old, now] = [scratch(), scratch()]
  writeLog(home, chat(old))
  const trim = await done('trim', 'chat', '--turn', '1')
  await done('relocate', old, now)
  expect(await refused('undo', trim, '--force')).toContain('two folders')
})

test('nor in a project that the user moved it out of by hand', async () => {
  const { home, done, refused } = setUp()
  const file = writeLog(home, chat(scratch()))
  const edit = await done('set-preset', 'chat', 'read-only')
  fs.rmSync(path.dirname(file), { recursive: true })
  writeLog(home, chat(scratch()))
  expect(await refused('undo', edit, '--force')).toContain('two folders')
})

test('the second of two folders comes back if it was that which the operation took away', async () => {
  const { home, done } = setUp()
  writeLog(home, chat(scratch()))
  const second = writeLog(home, chat(scratch()))
  const before = snapshot(home)
  await done('quarantine', second)
  await done('undo')
  expect(snapshot(home)).toEqual(before)
})

test('an undo does not bring back a fault that a later repair mended', async () => {
  const { home, done, refused, run } = setUp()
  writeLog(home, withImage('session-pic'))
  const edit = await done('set-preset', 'pic', 'read-only')
  const repair = await done('repair', 'pic')
  expect(await refused('undo', edit, '--force')).toContain('broken-attachment')
  await done('undo', repair)
  expect(codesOf(await run('doctor'))).toEqual(['broken-attachment'])
})

test('nor one that its own repair left for a later one', async () => {
  const { home, done, refused, run } = setUp()
  writeLog(home, broken(broken(richStory(4), 'unanswered-call'), 'unknown-event'))
  const { operation } = await run('repair', 'rich', '--only', 'unknown-event')
  await done('repair', 'rich')
  expect(await refused('undo', operation, '--force')).toContain('unanswered-call')
})

test('the undo of an import leaves an attachment that another session has come to use', async () => {
  const { home, there, done, run } = setUp()
  writeLog(home, richStory(4))
  const imported = withImage('session-theirs')
  writeLog(there, imported)
  const image = writeImage(there).replace(there, home)
  await done('import', there)
  writeLog(home, withImage('session-ours'))
  const report = await run('undo')
  expect([report.exit, report.notes.join()]).toEqual([0, expect.stringContaining('This leaves 1 attachment')])
  expect([fs.existsSync(image), fs.existsSync(logPath(home, imported.header))]).toEqual([true, false])
  expect(codesOf(await run('doctor'))).toEqual([])
})

test('and one that a session in quarantine uses', async () => {
  const { home, there, done, run } = setUp()
  writeLog(home, richStory(4))
  writeLog(there, withImage('session-theirs'))
  writeImage(there)
  const imported = await done('import', there)
  writeLog(home, withImage('session-ours'))
  const quarantine = await done('quarantine', 'ours')
  await done('undo', imported)
  await done('undo', quarantine)
  expect(codesOf(await run('doctor'))).toEqual([])
})

test('--force takes back an import whose session has been rewound since, with the title that it brought', async () => {
  const { home, there, done } = setUp()
  writeLog(home, richStory(4))
  writeLog(there, chat('/tmp'))
  const before = snapshot(home)
  const imported = await done('import', there)
  await done('rewind', 'chat', '--to-turn', '1')
  await done('undo', imported, '--force')
  expect(snapshot(home)).toEqual(before)
})

test('a quarantined session stays away from its import even after that has been pruned from the history', async () => {
  const { home, there, done, refused, run } = setUp()
  const [old, now] = [scratch(), scratch()]
  for (const dir of [home, there]) writeLog(dir, chat(old))
  const quarantine = await done('quarantine', 'chat')
  await done('import', there, '--bring-back', '--map', `${old}=${now}`)
  await new Promise((resolve) => setTimeout(resolve, 5))
  expect((await run('history', '--prune', '0s')).operations).toHaveLength(1)
  expect(await refused('undo', quarantine)).toContain('two folders')
})

test('a quarantined log does not come back into a root that has changed its encoding since', async () => {
  const { home, there, done, refused } = setUp()
  put(logPath(home, chat('/tmp').header, true), plainOf(chat('/tmp')))
  writeLog(there, richStory(4))
  const quarantine = await done('quarantine', 'chat')
  await done('import', there)
  expect(await refused('undo', quarantine)).toContain('frame-layout')
})

test('a log that was quarantined for its encoding comes back', async () => {
  const { home, done } = setUp()
  writeLog(home, richStory(4))
  put(logPath(home, chat('/tmp').header, true), plainOf(chat('/tmp')))
  const before = snapshot(home)
  await done('quarantine', 'chat')
  await done('undo')
  expect(snapshot(home)).toEqual(before)
})

test('turns that a rewind dropped come back, though one of them has lost its image', async () => {
  const { home, done } = setUp()
  const story = new Story(4, 'session-pic').turn('One.', 'Yes.').turn('Look.', 'I see.')
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  writeLog(home, story)
  const before = snapshot(home)
  await done('rewind', 'pic', '--to-turn', '1')
  await done('undo')
  expect(snapshot(home)).toEqual(before)
})

test('an import is not half undone after its sessions have moved', async () => {
  const { home, there, done, refused } = setUp()
  const [old, now] = [scratch(), scratch()]
  writeLog(home, richStory(4))
  writeLog(there, chat(old))
  const imported = await done('import', there)
  await done('relocate', old, now)
  expect(await refused('undo', imported, '--force')).toContain('Undo that move first')
})

test('a new member does not go without its place on the roster, unless that is forced', async () => {
  const { home, done, refused, run } = setUp()
  team(home, 4)
  const { member } = await run('add-member', 'lead', 'bob', '--description', 'Tests')
  expect(await refused('undo', '--session', member.id)).toContain('would still list')
  await done('undo', '--session', member.id, '--force')
})

test('the repair of a doubled session can be undone in a copy of the home', async () => {
  const { home, done } = setUp()
  const folder = path.dirname(writeLog(home, richStory(4)))
  fs.cpSync(folder, path.join(home, 'sessions/--old--/session-rich'), { recursive: true })
  const before = snapshot(home)
  await done('repair', '--yes')
  const copy = path.join(scratch(), 'home')
  fs.cpSync(home, copy, { recursive: true })
  expect([(await dsh(copy, 'undo')).exit, snapshot(copy)]).toEqual([0, before])
})

test('a stray log that a repair has renamed gets its name back', async () => {
  const file = put(path.join(scratch(), 'session.v4.jsonl.zstd'), bytesOf(richStory(3)))
  const repaired = await dsh(file, 'repair', file, '--host', 'v4')
  expect([repaired.exit, fs.existsSync(file)]).toEqual([0, false])
  expect((await dsh(file, 'undo', '--host', 'v4')).exit).toBe(0)
  expect(fs.readFileSync(file)).toEqual(bytesOf(richStory(3)))
  expect(fs.existsSync(file.replace('v4', 'v3'))).toBe(false)
})

test('a rewind leaves a plain log plain in a root that wants zstd', async () => {
  const { home, done } = setUp()
  writeLog(home, richStory(4))
  const file = put(logPath(home, chat('/tmp').header, true), plainOf(chat('/tmp')))
  await done('rewind', 'chat', '--to-turn', '1')
  expect(fs.readFileSync(file, 'utf8')).toMatch(/^\{"type":"session"/)
})
