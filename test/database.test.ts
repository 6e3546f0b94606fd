import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { BASE, writeProfile } from '../fixtures/builder/home-cases.ts'
import { writeImage } from '../fixtures/builder/image.ts'
import { Story } from '../fixtures/builder/story.ts'
import { recall } from '../src/index.ts'
import { cli, codesOf, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'
import { leaky, scrub } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

const talk = (id: string, format = 4, header = {}) =>
  new Story(format, id, header).preset('workspace-write').turn('One.', 'First.').turn('Two.', 'Second.')
const broken = (id: string) => talk(id).preset('gone')
const REFUSED = { exit: 2, error: { code: 'unsupported', message: expect.stringContaining('SQLite') } }

/** Leaves what the host is read to leave. The database is a stand-in, since nothing may open it. */
function takeOver(home: string, id: string, root = path.join(home, 'sessions')): string {
  const database = put(path.join(root, '.segments/sessions.sqlite'), 'SQLite format 3\0')
  return put(path.join(root, '.segments', `${createHash('sha256').update(id).digest('hex')}.json`), { id, database })
}

function mixedHome() {
  const home = scratch()
  const log = writeLog(home, broken('session-old'))
  writeLog(home, broken('session-plain'))
  const marker = takeOver(home, 'session-old')
  takeOver(home, 'session-pl')
  return { home, log, marker }
}

test('a stale log gets one warning and no verdict, and the other sessions are mended', async () => {
  const { home, log } = mixedHome()
  const bytes = fs.readFileSync(log)
  expect(await dsh(home, 'doctor', 'old')).toMatchObject({
    exit: 0,
    hostRelease: '0.2.3',
    hostEvidence: path.join('sessions', '.segments'),
    sessions: [{ opens: null, continues: null, findings: [{ code: 'stale-log', rule: 'taken-over' }] }],
  })
  expect(await dsh(home, 'doctor')).toMatchObject({ exit: 1, onlyInDatabase: 1 })
  const repair = await dsh(home, 'repair', '--yes')
  expect([repair.exit, repair.sessions.map(({ status }) => status)]).toEqual([0, ['unchanged', 'changed']])
  expect(codesOf(await dsh(home, 'doctor'))).toEqual(['stale-log'])
  expect((await cli(['repair', '--yes', '--home', home])).stdout).toMatch(/stale.*Left out: 1 session/s)
  expect(fs.readFileSync(log)).toEqual(bytes)
})

test.each([
  ['repair', 'old'],
  ['repair', 'old', '--host', '0.2.1'],
  ['set-preset', 'old', 'read-only'],
  ['rewind', 'old', '--to-turn', '1'],
  ['compact', 'old', '--keep-turns', '1'],
  ['trim', 'old', '--turn', '1'],
  ['quarantine', 'old'],
  ['members', 'old'],
  ['relocate', '/tmp', '/var'],
  // The whole id of a session with no log, and the start of another's.
  ['quarantine', 'session-pl'],
])('%s %s is refused', async (...argv) => {
  const { home } = mixedHome()
  const before = snapshot(home)
  expect(await dsh(home, ...argv)).toMatchObject(REFUSED)
  expect(snapshot(home)).toEqual(before)
})

test.each([
  ['repair', 'old'],
  ['quarantine', 'old'],
])('a %s cannot be undone once the database has the session', async (...argv) => {
  const home = scratch()
  writeLog(home, broken('session-old'))
  expect((await dsh(home, ...argv)).exit).toBe(0)
  takeOver(home, 'session-old')
  const before = snapshot(home)
  expect(await dsh(home, 'undo')).toMatchObject(REFUSED)
  expect(snapshot(home)).toEqual(before)
})

test('a session that is taken over while the question waits is left alone', async () => {
  const home = scratch()
  const log = writeLog(home, broken('session-old'))
  const bytes = fs.readFileSync(log)
  const answer = () => takeOver(home, 'session-old') && 'y'
  expect((await cli(['repair', '--home', home], { answer })).stdout).toContain('SQLite')
  expect(fs.readFileSync(log)).toEqual(bytes)
})

test('import writes over no such session, and says when its source is stale', async () => {
  const { home } = mixedHome()
  const source = scratch()
  writeLog(source, talk('session-pl'))
  const before = snapshot(home)
  expect(await dsh(home, 'import', source)).toMatchObject({ exit: 2, error: { message: REFUSED.error.message } })
  expect(snapshot(home)).toEqual(before)
  const { sessions, skipped } = await dsh(scratch(), 'import', home)
  expect(sessions.map(({ notes }) => notes.join().includes('is stale'))).toEqual([true, false])
  expect(skipped).toMatchObject([{ reason: 'database' }])
})

test('a workspace does not move away from a session that only the database has', async () => {
  const [home, from, to] = [scratch(), scratch(), scratch()]
  writeLog(home, talk('session-plain', 4, { cwd: from }))
  writeWorkspace(home, from, ['session-plain', 'session-new'])
  takeOver(home, 'session-new')
  expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  const before = snapshot(home)
  expect(await dsh(home, 'relocate', from, to, '--host-stopped')).toMatchObject(REFUSED)
  expect(snapshot(home)).toEqual(before)
})

test('a member in the database is not missing', async () => {
  const home = copyOfFixture('cases/missing-member')
  const [lead] = (await dsh(home, 'doctor')).sessions.filter(({ findings }) => findings.length > 0)
  const members = async () => (await dsh(home, 'members', lead.id, '--host', '0.2.1')).members
  const gone = (await members()).filter(({ resumable }) => !resumable)
  for (const { id } of gone) takeOver(home, id)
  expect(codesOf(await dsh(home, 'doctor', '--host', '0.2.1'))).toEqual([])
  expect((await members()).filter(({ resumable }) => resumable === null)).toHaveLength(gone.length)
})

test('reading commands say that the log is stale, and call no later turn lost', async () => {
  const home = scratch()
  writeLog(home, talk('session-old'))
  writeCache(home, talk('session-old').turn('Three.', 'Third.'), 'Later title')
  await dsh(home, 'list')
  takeOver(home, 'session-old')
  for (const command of ['show', 'recall', 'export']) {
    expect(await dsh(home, command, 'old')).toMatchObject({ exit: 0, stale: expect.stringContaining('is stale') })
    expect((await cli([command, 'old', '--home', home])).stderr).toMatch(/^The log of session-old is stale.*\n$/)
  }
  expect(await dsh(home, 'search', 'second')).toMatchObject({ total: 1, stale: ['session-old'] })
  expect((await dsh(home, 'list')).sessions).toMatchObject([{ title: 'Later title', codes: ['stale-log'] }])
  await expect(recall('old', { home, live: {} })).rejects.toMatchObject({ code: 'unsupported' })
})

test('clean keeps attachments and older generations, also once the database is set aside', async () => {
  const home = scratch()
  for (const format of [3, 4]) writeLog(home, talk('session-old', format))
  fs.utimesSync(writeImage(home), 1, 1)
  expect((await dsh(home, 'clean', '--dry-run')).freed).toHaveLength(2)
  takeOver(home, 'session-old')
  const unseen = [{ reason: 'database' }]
  expect(await dsh(home, 'clean', '--yes')).toMatchObject({
    exit: 1,
    freed: [],
    kept: [{ reason: 'stale-log' }],
    unseen,
  })
  fs.renameSync(path.join(home, 'sessions/.segments'), path.join(home, '.segments'))
  expect(await dsh(home, 'clean', '--yes')).toMatchObject({ freed: [{ kind: 'older-generations' }], unseen })
})

test.each([[[]], [['leak']]])('scrub %j masks the stale log, and lists the database as left', async (named) => {
  const home = scratch()
  writeLog(home, leaky(4))
  takeOver(home, 'session-leak')
  expect(holders(KEY, home)).toHaveLength(1)
  expect(await scrub(home, named)).toMatchObject({
    exit: 1,
    cleaned: [{ kind: 'logs' }],
    left: [{ path: 'sessions/.segments', reason: 'database' }],
  })
  expect(holders(KEY, home)).toEqual([])
})

test('a marker counts whatever it holds, and a folder out of reach puts every log in doubt', async () => {
  const { home, marker } = mixedHome()
  const rules = async () => (await dsh(home, 'doctor')).sessions.map(({ findings }) => findings[0].rule)
  fs.writeFileSync(marker, '\0')
  expect((await rules())[0]).toBe('taken-over')
  fs.rmSync(path.dirname(marker), { recursive: true })
  fs.symlinkSync(path.join(home, 'unmounted'), path.dirname(marker), 'junction')
  expect(await rules()).toEqual(['marker-unseen', 'marker-unseen'])
  expect(await dsh(home, 'repair', 'plain')).toMatchObject(REFUSED)
})

test('an older host is told what it reads, and the way back that it is given works', async () => {
  const { home } = mixedHome()
  const [{ rule }] = (await dsh(home, 'doctor', 'old', '--host', '0.2.1')).sessions[0].findings
  expect(rule).toBe('older-host')
  fs.renameSync(path.join(home, 'sessions/.segments'), path.join(home, '.segments'))
  expect(await dsh(home, 'repair', 'old')).toMatchObject({ exit: 0, sessions: [{ status: 'changed' }] })
})

test("the root of the SQLite plugin is found, and a log's path is no way around the marker", async () => {
  const [home, elsewhere] = [scratch(), scratch()]
  const root = path.join(elsewhere, 'logs')
  const log = path.relative(path.join(elsewhere, 'sessions'), writeLog(elsewhere, broken('session-old')))
  fs.renameSync(path.join(elsewhere, 'sessions'), root)
  const row = { id: 'sqlite', name: '@deepseek-ai/dsh-session-persistence-sqlite', config: { root } }
  writeProfile(
    home,
    'web',
    [BASE],
    JSON.stringify([{ id: 'session-persistence-jsonl', disabled: true }, { insert: [row] }]),
  )
  expect(codesOf(await dsh(home, 'doctor'))).toEqual(['bad-payload'])
  takeOver(home, 'session-old', root)
  expect(codesOf(await dsh(home, 'doctor'))).toEqual(['stale-log'])
  expect(await dsh(home, 'repair', path.join(root, log))).toMatchObject(REFUSED)
})
