// What an import must not do to the home, and what it must not keep quiet about.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, put, readLog, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { replacing, systemError } from './support/disk-hooks.ts'
import { codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const chat = (header = {}, id = 'session-chat', format = 4) => new Story(format, id, header).turn('One.', 'Yes.')
const reasons = ({ skipped }: any) => skipped.map(({ reason }) => reason)

function homes() {
  const [there, here] = [scratch(), scratch()]
  writeLog(here, richStory(4))
  const run = (...argv: string[]) => dsh(here, ...argv, '--host', 'v4')
  return { there, here, run, bring: (...argv: string[]) => run('import', there, ...argv) }
}

test('an emptied log is filled from the copy, and an undo empties it again', async () => {
  const { there, here, run, bring } = homes()
  writeLog(there, chat())
  const file = writeLog(here, chat(), Buffer.alloc(0))
  expect(await bring()).toMatchObject({ exit: 0, imported: [{ result: 'extended', cwd: '/tmp' }] })
  expect([fs.readFileSync(file), codesOf(await run('doctor'))]).toEqual([bytesOf(chat()), []])
  expect([(await run('undo')).exit, fs.statSync(file).size]).toEqual([0, 0])
})

test('an emptied log keeps the project that the host remembers for it', async () => {
  const { there, here, run, bring } = homes()
  const cwd = scratch()
  writeLog(there, chat())
  const file = writeLog(here, chat({ cwd }), Buffer.alloc(0))
  writeCache(here, chat({ cwd }), 'One.')
  await bring()
  expect([readLog(file).header.cwd, codesOf(await run('doctor'))]).toEqual([cwd, []])
})

test.each([
  ['in another project', () => chat({ cwd: scratch() })],
  ['of an older format', () => chat({}, 'session-chat', 3)],
])('an emptied log gives way to a copy %s', async (_what, copy) => {
  const { there, here, run, bring } = homes()
  writeLog(there, copy())
  const file = writeLog(here, chat(), Buffer.alloc(0))
  expect((await bring()).exit).toBe(0)
  expect([fs.existsSync(file), codesOf(await run('doctor'))]).toEqual([false, []])
})

test.each([
  ['a zeroed frame', (bytes: Buffer) => bytes.fill(0, bytes.length - 700, bytes.length - 600)],
  ['a gap', (_: Buffer, story: Story) => bytesOf({ ...story, events: story.events.toSpliced(-4, 1) })],
])('a longer copy with %s gives its readable turns, and leaves the log healthy', async (_what, spoil) => {
  const { there, here, run, bring } = homes()
  writeLog(here, chat())
  const longer = chat().turn('Two.', 'Yes.').turn('Three.', 'Yes.').turn('Four.', 'Yes.')
  writeLog(there, longer, spoil(bytesOf(longer), longer))
  const source = snapshot(there)
  const report = await bring()
  expect(report).toMatchObject({ exit: 0, imported: [{ result: 'extended' }] })
  expect(report.sessions[0].lost).not.toEqual([])
  const { rounds } = await run('recall', 'session-chat', '--rounds', '9')
  expect(rounds.map(({ user }) => user).slice(0, 2)).toEqual(['One.', 'Two.'])
  expect([codesOf(await run('doctor')), (await bring()).operation, snapshot(there)]).toEqual([[], null, source])
})

test('a session that went on is not extended by turns whose image the source lacks', async () => {
  const { there, here, bring } = homes()
  const file = writeLog(here, chat())
  const longer = chat().turn('Look.', 'I see.')
  longer.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  writeLog(there, longer)
  writeLog(there, chat({}, 'session-new'))
  writeImage(there, Buffer.from('not the image'))
  expect((await bring()).error.message).toContain('broken-attachment')
  const report = await bring('--skip-refused')
  expect([report.exit, report.imported.map(({ id }) => id)]).toEqual([1, ['session-new']])
  expect(fs.readFileSync(file)).toEqual(bytesOf(chat()))
  expect(fs.existsSync(path.join(here, 'attachments'))).toBe(false)
})

test('a damaged session that is new here comes as it is, with its finding', async () => {
  const { there, bring } = homes()
  writeLog(there, broken(richStory(4, 'session-bad'), 'unanswered-call'))
  expect(codesOf(await bring())).toEqual(['unanswered-call'])
})

test('the sessions of a second root come too', async () => {
  const { there, bring } = homes()
  writeLog(there, chat())
  const second = path.join(there, 'second')
  writeLog(second, chat({}, 'session-second'))
  put(path.join(there, 'profiles/web/cordis.patch.yml'), '[]\n')
  const patch = `- id: session-persistence-jsonl\n  config:\n    root: ${path.join(second, 'sessions')}\n`
  put(path.join(there, 'profiles/sdk/cordis.patch.yml'), patch)
  const report = await bring()
  expect([report.exit, report.imported.map(({ id }) => id).sort()]).toEqual([0, ['session-chat', 'session-second']])
})

test('a conflicted copy is named if it has turns of its own, and can then be imported by itself', async () => {
  const { there, run, bring } = homes()
  const dir = path.dirname(writeLog(there, chat().turn('Two.', 'Here.')))
  put(path.join(dir, 'session.v4.jsonl.zstd.bak'), bytesOf(chat()))
  const copy = put(path.join(dir, 'session.v4 (conflicted copy).jsonl.zstd'), bytesOf(chat().turn('Two.', 'There.')))
  const report = await bring()
  expect([report.exit, report.skipped]).toMatchObject([1, [{ path: copy, reason: 'other-copy' }]])
  expect(report.notes.join()).toContain(copy)
  expect(await run('import', copy)).toMatchObject({ imported: [{ result: 'beside' }] })
  expect(await bring()).toMatchObject({ exit: 0, skipped: [] })
})

test('a placeholder, an unreadable folder and scheduled tasks are each named', async () => {
  const { there, bring } = homes()
  writeLog(there, chat())
  put(path.join(there, 'sessions/--tmp--/session-cloud/.session.v4.jsonl.zstd.icloud'), 'bplist')
  const closed = path.dirname(writeLog(there, chat({}, 'session-closed')))
  const tasks = { a: { sessionId: 'session-chat' }, b: { sessionId: 'session-chat', status: 'inactive' } }
  put(path.join(there, 'storages/schedule.json'), { unit: { name: 'schedule', version: 1 }, tables: { tasks } })
  const denying = (real, dir, ...rest) => {
    if (dir === closed) throw systemError('EACCES', 'scandir')
    return real(dir, ...rest)
  }
  const report = await replacing('readdirSync', denying, bring)
  expect([report.exit, reasons(report).sort()]).toEqual([1, ['placeholder', 'scheduled-tasks', 'unlistable']])
  expect(report.notes.join()).toContain('1 scheduled task,')
})

test('one named session is not blamed for what lies elsewhere in its home', async () => {
  const { there, run } = homes()
  put(path.join(there, 'sessions/--tmp--/session-cloud/.session.v4.jsonl.zstd.icloud'), 'bplist')
  writeLog(there, chat())
  expect(await run('import', path.dirname(logPath(there, chat().header)))).toMatchObject({ exit: 0, skipped: [] })
})

test('a new session whose image is described wrongly comes too, with its finding', async () => {
  const { there, run, bring } = homes()
  const story = chat()
  const wrong = { ...IMAGE, attachment: { ...IMAGE.attachment, width: 999 } }
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(wrong)
  writeLog(there, story)
  writeImage(there)
  expect([(await bring()).exit, codesOf(await run('doctor'))]).toEqual([0, ['broken-attachment']])
})

const withGap = (story: Story) => ({ ...story, events: story.events.toSpliced(-12, 1) })

test('a damaged log is not rewritten for another project, which would hide its gap', async () => {
  const { there, here, bring } = homes()
  writeLog(there, withGap(chat().turn('Two.', 'Yes.').turn('Three.', 'Yes.')))
  const before = snapshot(here)
  expect((await bring('--map', `/tmp=${scratch()}`)).error.message).toContain('cannot be rewritten')
  expect(snapshot(here)).toEqual(before)
})

const threeTurns = () => chat().turn('Two.', 'Yes.').turn('Three.', 'Yes.')
const withoutFillers = (file: string) => readLog(file).events.filter(({ data }) => data.removedCount !== 0)
const withoutSecondTurn = (story: Story) => ({ ...story, events: story.events.toSpliced(chat().events.length + 2, 5) })

test.each([
  ['as long', threeTurns, false],
  ['longer', () => threeTurns().turn('Four.', 'Yes.'), false],
  ['as long, after a lossy repair', threeTurns, true],
  ['longer, after a lossy repair', () => threeTurns().turn('Four.', 'Yes.'), true],
])('a hole here is filled from a copy that is %s', async (_what, copy, repairs) => {
  const { there, here, run, bring } = homes()
  const file = writeLog(here, withoutSecondTurn(threeTurns()))
  if (repairs) expect((await run('repair', 'session-chat')).sessions[0].lost).not.toEqual([])
  writeLog(there, copy())
  const before = snapshot(here)
  expect(await bring()).toMatchObject({ exit: 0, imported: [{ id: 'session-chat' }] })
  expect([withoutFillers(file), (await bring()).operation]).toEqual([copy().events, null])
  await run('undo')
  expect(snapshot(here)).toEqual(before)
})

test('a shorter copy fills a hole, and the later turns stay', async () => {
  const { there, here, bring } = homes()
  const file = writeLog(here, withoutSecondTurn(threeTurns()))
  writeLog(there, chat().turn('Two.', 'Yes.'))
  expect(await bring()).toMatchObject({ exit: 0, imported: [{ result: 'mended' }], sessions: [{ lost: [] }] })
  expect(readLog(file).events).toEqual(threeTurns().events)
})

test('turns that followed a lossy repair stay when an older copy fills the hole', async () => {
  const { there, here, run, bring } = homes()
  const file = writeLog(here, withoutSecondTurn(threeTurns().turn('Four.', 'Yes.')))
  await run('repair', 'session-chat')
  writeLog(there, threeTurns())
  expect(await bring()).toMatchObject({ exit: 0, imported: [{ id: 'session-chat', result: 'mended' }] })
  expect([withoutFillers(file), (await bring()).operation]).toEqual([threeTurns().turn('Four.', 'Yes.').events, null])
})

test('a longer copy with a hole in the turns that are here loses nothing', async () => {
  const { there, here, bring } = homes()
  const file = writeLog(here, threeTurns())
  const longer = threeTurns().turn('Four.', 'Yes.')
  writeLog(there, withoutSecondTurn(longer))
  expect(await bring()).toMatchObject({ exit: 0, sessions: [{ lost: [] }] })
  expect(readLog(file).events).toEqual(longer.events)
})

test('a log in a format that the host cannot read stays out', async () => {
  const [there, here] = [scratch(), scratch()]
  writeLog(here, richStory(3))
  writeLog(there, chat())
  const before = snapshot(here)
  expect((await dsh(here, 'import', there, '--host', 'v3')).error.message).toContain('Upgrade that first')
  expect(snapshot(here)).toEqual(before)
})
