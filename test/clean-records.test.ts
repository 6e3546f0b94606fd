import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { plainOf, put, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { clean as cleanHome } from '../src/operations/clean.ts'
import { cli, codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const chat = (id, format = 4) => new Story(format, id).preset('workspace-write').turn('One.', 'Yes.')
const clean = (home, ...argv) => dsh(home, 'clean', '--yes', ...argv)
const freedIn = async (home) => (await clean(home)).freed.map(({ session }) => session)
const gone = chat('session-gone')

/** One session with its record, and the record of one that has no log. */
function homeWithOrphan() {
  const home = scratch()
  const log = writeLog(home, chat('session-here'))
  writeCache(home, chat('session-here'), 'Here')
  return { home, log, record: writeCache(home, gone, 'Gone') }
}

test('the record of a session that no longer exists goes, after a plan that says what is lost', async () => {
  const { home, record } = homeWithOrphan()
  const before = snapshot(home)
  const { exit, stdout } = await cli(['clean', '--home', home])
  expect(stdout).toMatch(/in 1 record: .*last trace of 1 session.*cannot be undone/s)
  const plan = await clean(home, '--dry-run')
  expect([exit, snapshot(home)]).toEqual([2, before])

  const report = await clean(home)
  expect([report.exit, report.freed]).toEqual([0, plan.freed])
  expect(report.freed).toMatchObject([{ kind: 'caches', session: 'session-gone' }])
  expect(Object.keys(before).filter((name) => !snapshot(home)[name])).toEqual([path.relative(home, record)])
  expect([codesOf(await dsh(home, 'doctor')).includes('vanished-session'), await freedIn(home)]).toEqual([false, []])
})

test('a dismissed session is not spoken of again', async () => {
  const { home } = homeWithOrphan()
  await dsh(home, 'dismiss', 'session-gone')
  expect(await clean(home)).toMatchObject({ freed: [{ session: 'session-gone' }], notes: [] })
})

test('in the file that a v0 host shares, only that entry goes, and our journal keeps none of it', async () => {
  const home = scratch()
  writeLog(home, chat('session-here', 0))
  const entry = (title) => ({ identity: { createdAt: 1 }, rows: { title: { ver: 1, seq: 1, val: title } } })
  const store = (sessions) => ({ unit: { name: 'session_projcache', version: 3 }, global: null, tables: { sessions } })
  const file = path.join(home, 'storages/session_projcache.json')
  put(file, store({ 'session-here': entry('Here'), 'session-gone': entry('A private title') }))
  const { freed, operation } = await clean(home)
  expect(freed).toMatchObject([{ session: 'session-gone', path: 'storages/session_projcache.json' }])
  expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toEqual(store({ 'session-here': entry('Here') }))
  const journal = path.join(home, 'surgeon/operations', operation, 'operation.json')
  expect(fs.readFileSync(journal, 'utf8')).not.toContain('private')
  expect((await cli(['history', operation, '--home', home])).exit).toBe(0)
})

test('a quarantined session keeps its title for an undo, until its backup is pruned', async () => {
  const { home } = homeWithOrphan()
  writeLog(home, gone)
  const { operation } = await dsh(home, 'quarantine', 'session-gone')
  expect(await freedIn(home)).toEqual([])
  expect((await dsh(home, 'undo', operation)).exit).toBe(0)
  expect((await dsh(home, 'usage')).sessions.find(({ id }) => id === 'session-gone').title).toBe('Gone')
  await dsh(home, 'quarantine', 'session-gone')
  await dsh(home, 'history', '--prune', '0s', '--force', '--yes')
  expect(await freedIn(home)).toEqual(['session-gone'])
})

test.each(
  Object.entries({
    'in a root that was set aside': (home) =>
      put(path.join(home, 'sessions.bak/--p--/session-gone/session.jsonl'), 'x'),
    'under another name': (home) => put(path.join(home, 'saved/chat.jsonl'), plainOf(gone)),
    'in a renamed folder': (home) => {
      const folder = path.dirname(writeLog(home, gone))
      fs.renameSync(folder, `${folder} (1)`)
    },
    'blank, and in a workspace': (home, record) => {
      writeWorkspace(home, gone.header.cwd, ['session-here', 'session-gone'])
      put(record, { version: 7, record: { identity: {}, rows: {} } })
    },
  }),
)('a session that is %s keeps its record', async (_, arrange) => {
  const { home, record } = homeWithOrphan()
  arrange(home, record)
  expect([await clean(home), fs.existsSync(record)]).toMatchObject([{ exit: 0, freed: [] }, true])
})

test.each(
  Object.entries({
    'a link that leads nowhere': (home) => {
      fs.symlinkSync(path.join(scratch(), 'unmounted'), path.join(home, 'sessions/--away--'), 'junction')
      return '--away--'
    },
    'an archive': (home) => path.basename(put(path.join(home, 'sessions.zip'), 'PK')),
    'a database': (home) =>
      path.basename(path.dirname(put(path.join(home, 'sessions/.segments/sessions.sqlite'), 'x'))),
    'a damaged journal': (home) => {
      put(path.join(home, 'surgeon/operations/20260101T000000-abcd/operation.json'), '{')
      return 'operations'
    },
  }),
)('with %s, no record goes, and the place is named', async (_, arrange) => {
  const { home, record } = homeWithOrphan()
  const place = arrange(home)
  const { exit, freed, recordsHeldBack, notes } = await clean(home)
  expect([exit, freed, recordsHeldBack, fs.existsSync(record)]).toEqual([1, [], 1, true])
  expect(notes.filter((note) => note.includes(`${place}: `))).toHaveLength(1)
})

test('a session in the remembered backup keeps its record, also while that is not mounted', async () => {
  const { home } = homeWithOrphan()
  const [log, backup] = [writeLog(home, gone), path.join(scratch(), 'backup')]
  await dsh(home, 'backup', backup)
  fs.rmSync(path.dirname(log), { recursive: true })
  expect(await clean(home)).toMatchObject({ exit: 0, freed: [] })
  fs.renameSync(backup, `${backup}.away`)
  expect(await clean(home)).toMatchObject({ exit: 1, freed: [], recordsHeldBack: 1 })
})

test('a record that the host writes to during the question stays, and the rest is still freed', async () => {
  const { home, record } = homeWithOrphan()
  const leftover = put(path.join(home, 'attachments/v1/tmp/upload'), 'x')
  fs.utimesSync(leftover, 0, 0)
  const confirm = async () => Boolean(writeCache(home, gone, 'Back again'))
  const { freed, notWritten } = await cleanHome({ home, confirm })
  expect([freed.map(({ kind }) => kind), notWritten !== undefined]).toEqual([['leftovers'], true])
  expect([fs.existsSync(record), fs.existsSync(leftover)]).toEqual([true, false])
})

test('a deleted session comes back with its title after a clean', async () => {
  const { home } = homeWithOrphan()
  writeLog(home, gone)
  const { operation } = await dsh(home, 'delete', 'session-gone', '--yes')
  expect(await freedIn(home)).toEqual([])
  expect((await dsh(home, 'undo', operation)).exit).toBe(0)
  expect((await dsh(home, 'usage')).sessions.find(({ id }) => id === 'session-gone').title).toBe('Gone')
})
