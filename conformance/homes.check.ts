import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { writeLog } from '../fixtures/builder/files.ts'
import { dsh } from '../test/support/run.ts'
import { damagedHomes, damagedRecordings, HOST_MENDS } from './damaged.ts'
import { copyOf } from './host.ts'
import { judgeHome } from './real-host.ts'
import { folderOf, testOn } from './real-logs.ts'
import { describeTrial, tryCases } from './trial.ts'

/** choices.check.ts and stores.check.ts judge these with the web app. */
const FOR_THE_WEB_APP = ['agent-preset-gone', 'provider-gone', 'context-overflow', 'session-in-two-workspaces']

/** The real host goes on with these. One stops only a newer release, and the other only the reporter's provider. */
const ONLY_WARNINGS = ['null-reason-top-level', 'text-after-tool-call']

test('each fault in a recorded log is found, and the session goes on on the real host after one repair', async (t) => {
  const trials = await tryCases(damagedRecordings(), ({ name, log }) => ({
    id: log.header.id,
    label: name,
    write: (home) => writeLog(home, log),
  }))
  const stopped = trials.filter(({ before }) => !before.continues)
  t.diagnostic(`${trials.length} logs, of which ${stopped.length} stopped the host`)
  assert.ok(stopped.length > trials.length / 2)
  assert.deepEqual(stopped.filter(({ errors }) => errors.length === 0).map(describeTrial), [])
  assert.deepEqual(
    trials.filter(({ after, left }) => !after.continues || after.replayed || left.length > 0).map(describeTrial),
    [],
  )
})

async function goesOnAfterRepair(folder: string): Promise<void> {
  const name = path.basename(folder)
  const home = copyOf(folder)
  const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
  assert.equal((await run('doctor')).exit, Number(![...HOST_MENDS, ...ONLY_WARNINGS].includes(name)))
  assert.equal((await run('repair', '--yes')).exit, 0)
  const { root, sessions, requests } = await judgeHome(home)
  assert.ok(root.list && sessions.length > 0, root.error)
  assert.deepEqual(
    sessions.filter(({ continues, replayed }) => !continues || replayed),
    [],
  )
  if (name.includes('undo-marker')) {
    const [, , withdrawn] = (await dsh(folderOf('corpus/host-v0'), 'recall', 'session-843d7188')).rounds
    assert.ok(
      !JSON.stringify(requests.map(({ messages }) => messages)).includes(JSON.stringify(withdrawn.user).slice(1, -1)),
    )
  }
  if (name.includes('plugin-kind')) assert.equal((await run('recall', 'session-case-0')).rounds.length, 3)
}

testOn(['corpus/damaged'], 'corpus/damaged: each home goes on on the real host after one repair', async (t) => {
  for (const { name, folder } of damagedHomes()) await t.test(name, () => goesOnAfterRepair(folder))
})

testOn(
  ['corpus/stuck', 'corpus/host-v0'],
  'corpus/stuck: each home goes on on the real host after one repair',
  async (t) => {
    const group = folderOf('corpus/stuck')
    const names = fs.readdirSync(group).filter((name) => name !== 'README.md' && !FOR_THE_WEB_APP.includes(name))
    assert.ok(names.length > 0)
    for (const name of names) await t.test(name, () => goesOnAfterRepair(path.join(group, name)))
  },
)
