import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { logPath, put, readLog, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { codesOf, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'

const readJson = (file: string) => JSON.parse(fs.readFileSync(file, 'utf8'))

test.each([
  ['/home/mia/shop', '/home/mia/shop', '/home/mia/shop/api', '/home/mia/shopping'],
  ['C:\\src\\shop', 'c:\\SRC\\shop\\', 'C:\\src\\shop\\api', 'C:\\src\\shopping'],
])('relocate follows %s with headers, folders, workspace and cache', async (cwd, typed, below, beside) => {
  const home = scratch()
  const to = path.join(scratch(), '商店 2')
  fs.mkdirSync(path.join(to, 'api'), { recursive: true })
  const story = (id: string, dir: string, format = 4) =>
    new Story(format, id, { cwd: dir }).preset('read-only').turn('Hello', 'Hi')
  const lead = story('session-lead', cwd)
  const child = lead.spawn('child', 'helper')
  const logs = [lead, child, story('session-lead', cwd, 0), story('session-below', below)]
  for (const log of [...logs, story('session-beside', beside)]) writeLog(home, log)
  put(path.join(path.dirname(logPath(home, lead.header)), 'notes/todo.txt'), 'mine')
  const [workspace, cache] = [writeWorkspace(home, cwd, []), writeCache(home, lead, 'Hello')]
  const before = snapshot(home)

  expect((await dsh(home, 'relocate', typed, to)).exit).toBe(0)
  for (const { header, events } of logs) {
    const moved = { ...header, cwd: header.cwd === cwd ? to : path.join(to, 'api') }
    expect(readLog(logPath(home, moved))).toEqual({ header: moved, events })
  }
  expect(Object.keys(snapshot(home)).filter((file) => file.endsWith('todo.txt'))).toEqual([
    expect.stringContaining('~5546~5E97'),
  ])
  expect(readJson(workspace).tables.workspaces.w1).toMatchObject({ path: to, sessionIds: ['session-lead'] })
  expect(readJson(cache).record).toMatchObject({ identity: { cwd: to }, rows: { title: { val: 'Hello' } } })
  expect(
    (await dsh(home, 'doctor')).sessions.filter(({ findings }) => findings.length > 0).map(({ id }) => id),
  ).toEqual(['session-beside'])
  await dsh(home, 'undo')
  expect(snapshot(home)).toEqual(before)
})

test('relocate into a subfolder keeps each session with its own workspace, and undo brings back no deleted one', async () => {
  const home = scratch()
  for (const [id, cwd] of [
    ['outer', '/p'],
    ['inner', '/p/app'],
  ])
    writeLog(home, new Story(4, id as string, { cwd }))
  const file = writeWorkspace(home, '/p', ['outer'])
  const store = readJson(file)
  store.tables.workspaces.w2 = { ...store.tables.workspaces.w1, path: '/p/app', sessionIds: ['inner'] }
  store.global.workspaceIds.push('w2')
  put(file, store)
  await dsh(home, 'relocate', '/p', '/p/app')
  const { w1, w2 } = readJson(file).tables.workspaces
  expect([w1, w2]).toMatchObject([
    { path: '/p/app', sessionIds: ['outer'] },
    { path: '/p/app/app', sessionIds: ['inner'] },
  ])
  put(file, { ...store, global: { ...store.global, workspaceIds: ['w2'] }, tables: { workspaces: { w2 } } })
  await dsh(home, 'undo')
  expect(readJson(file).tables.workspaces).toEqual({ w2: store.tables.workspaces.w2 })
})

test('history --prune spares the only copy of a quarantined session', async () => {
  const home = copyOfFixture('demo')
  const { operation } = await dsh(home, 'quarantine', '51f0')
  expect(await dsh(home, 'history', '--prune', '0s')).toMatchObject({ pruned: [], spared: [operation] })
  expect((await dsh(home, 'history', '--prune', '0s', '--force')).operations).toEqual([])
})

test('quarantine lets the others load, and undo brings the session back', async () => {
  const home = copyOfFixture('cases/left-plain')
  const before = snapshot(home)
  expect((await dsh(home, 'doctor', 'other')).sessions).toMatchObject([{ opens: false, findings: [] }])
  await dsh(home, 'quarantine', 'rich')
  expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  expect(fs.readdirSync(path.join(home, 'sessions/--tmp--'))).toEqual(['session-other'])
  await dsh(home, 'undo')
  expect(snapshot(home)).toEqual(before)
})
