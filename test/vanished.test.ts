import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { logPath, put, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { BASE, writeProfile } from '../fixtures/builder/home-cases.ts'
import { PROJECT, Story } from '../fixtures/builder/story.ts'
import { dsh, scratch } from './support/harness.ts'

const chat = (id: string) => new Story(4, id).preset('workspace-write').turn('One.', 'Yes.').turn('Two.', 'Again.')

function homeWith(...ids: string[]) {
  const home = scratch()
  for (const id of ['session-stays', ...ids]) {
    writeLog(home, chat(id))
    writeCache(home, chat(id), 'One.')
  }
  writeWorkspace(home, PROJECT, ['session-stays', ...ids])
  const folderOf = (id: string) => path.dirname(logPath(home, chat(id).header))
  const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
  return {
    home,
    run,
    folderOf,
    lose: (id: string) => fs.rmSync(folderOf(id), { recursive: true }),
    alarms: async () => (await run('doctor')).findings.filter(({ code }) => code === 'vanished-session'),
    backUp(dir = scratch()) {
      fs.cpSync(path.join(home, 'sessions'), path.join(dir, 'sessions'), { recursive: true })
      put(path.join(home, 'surgeon/backup.json'), { version: 1, dir })
      return dir
    },
  }
}

const argvOf = (fix: string) => fix.split(' ').slice(1, fix.split(' ').indexOf('--home'))

test('the backup alone shows the loss, and the command restores the session', async () => {
  const { home, run, lose, alarms, backUp } = homeWith('session-a')
  const backup = backUp()
  lose('session-a')
  fs.rmSync(path.join(home, 'storages'), { recursive: true })
  const [{ fix, severity }] = await alarms()
  expect([severity, argvOf(fix)]).toEqual(['warning', ['import', backup, 'session-a']])
  expect((await run(...argvOf(fix))).imported).toMatchObject([{ id: 'session-a', result: 'added' }])
  expect(await alarms()).toEqual([])
})

test('where the journal has the log, the command is an undo that works', async () => {
  const { run, lose, alarms } = homeWith('session-a')
  const { operation } = await run('rewind', 'session-a', '--to-turn', '1', '--yes')
  lose('session-a')
  const [{ fix }] = await alarms()
  expect(argvOf(fix)).toEqual(['undo', operation, '--session', 'session-a', '--force'])
  expect((await run(...argvOf(fix))).exit).toBe(0)
  expect([await alarms(), (await run('recall', 'session-a')).rounds.length]).toEqual([[], 2])
})

test('many are one short finding, also with the backup unmounted, and dismiss ends it', async () => {
  const ids = Array.from({ length: 12 }, (_, index) => `session-n${index + 10}`)
  const { run, lose, alarms, backUp } = homeWith(...ids)
  fs.rmSync(backUp(), { recursive: true })
  ids.forEach(lose)
  const [{ message, fix }, ...more] = await alarms()
  expect([fix, more, message.length < 300]).toEqual([undefined, [], true])
  expect(message).toMatch(/^12 sessions have vanished.*No copy is known/)
  expect((await run('dismiss', 'n1')).error.code).toBe('ambiguous')
  await run('dismiss', 'n10')
  expect((await alarms())[0].message).toMatch(/^11 /)
  expect((await run('dismiss')).sessions).toHaveLength(11)
  expect(await alarms()).toEqual([])
  await run('undo')
  expect((await alarms())[0].message).toMatch(/^11 /)
})

test('a quarantined session is no alarm, even once its operation is pruned, until it is back and lost again', async () => {
  const { run, lose, alarms, backUp } = homeWith('session-a')
  const backup = backUp()
  await run('quarantine', 'session-a')
  expect(await alarms()).toEqual([])
  expect((await run('history', '--prune', '0d', '--force', '--yes')).pruned).toHaveLength(1)
  expect(await alarms()).toEqual([])
  await run('import', backup, '--bring-back')
  lose('session-a')
  expect(await alarms()).toHaveLength(1)
})

test("a workspace's word alone counts only where no older host can have left a blank session", async () => {
  const { home, alarms } = homeWith()
  writeWorkspace(home, PROJECT, ['session-stays', 'session-a'])
  expect(await alarms()).toHaveLength(1)
  writeLog(home, new Story(0, 'session-old').turn('One.', 'Yes.'))
  expect(await alarms()).toEqual([])
})

test('a root that was deleted whole is noticed', async () => {
  const { home, alarms } = homeWith('session-a')
  fs.rmSync(path.join(home, 'sessions'), { recursive: true })
  fs.mkdirSync(path.join(home, 'attachments'))
  expect((await alarms())[0].message).toMatch(/^2 sessions/)
})

const rootRow = (root: string) => JSON.stringify([{ id: 'session-persistence-jsonl', config: { root } }])
const EXPLANATIONS: Record<string, (home: string, folder: string) => unknown> = {
  'in another root': (home) => {
    const other = scratch()
    writeLog(other, chat('session-a'))
    writeProfile(home, 'web', [BASE])
    writeProfile(home, 'work', [BASE], rootRow(path.join(other, 'sessions')))
  },
  'in a root that is not mounted': (home) => {
    writeProfile(home, 'web', [BASE])
    writeProfile(home, 'work', [BASE], rootRow(path.join(scratch(), 'unmounted')))
  },
  'in SQLite': (home) =>
    put(path.join(home, 'sessions/.segments', `${createHash('sha256').update('session-a').digest('hex')}.json`), {}),
  'behind a link that leads nowhere': (_, folder) => fs.symlinkSync('/no/such/disk', folder),
  'in a folder that cannot be listed': (_, folder) => fs.symlinkSync(folder, folder),
  'in a renamed folder': (home, folder) => {
    writeLog(home, chat('session-a'))
    fs.renameSync(folder, `${folder}-old`)
  },
  blank: (home) =>
    put(path.join(home, 'storages/session_projcache/sessions/session-a.json'), {
      record: { identity: {}, rows: { sessionListMetadata: { ver: 1, seq: 0, val: { blank: true } } } },
    }),
}

test.each(Object.keys(EXPLANATIONS))('a session that is %s is no alarm', async (name) => {
  const { home, lose, alarms, folderOf } = homeWith('session-a')
  lose('session-a')
  expect(await alarms()).toHaveLength(1)
  EXPLANATIONS[name]?.(home, folderOf('session-a'))
  expect(await alarms()).toEqual([])
})
