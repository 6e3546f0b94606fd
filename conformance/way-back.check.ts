// Logs of releases after 0.2.1, taken back to the real 0.2.1 host.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { writeLog } from '../fixtures/builder/files.ts'
import { namedFamily, newerLogs } from '../fixtures/builder/newer.ts'
import { Story } from '../fixtures/builder/story.ts'
import { codesOf, dsh, snapshot } from '../test/support/run.ts'
import { copyOf, emptyHome } from './host.ts'
import { judgeHome } from './real-host.ts'
import { folderOf, testOn } from './real-logs.ts'

async function stuckIn(home: string, ids: string[]): Promise<string[]> {
  const { sessions } = await judgeHome(home, { ids })
  return ids.filter((id) => !sessions.some((verdict) => verdict.id === id && verdict.continues)).sort()
}

async function goBack(home: string): Promise<void> {
  const before = snapshot(home)
  const healthy = await dsh(home, 'doctor')
  assert.deepEqual([healthy.hostRelease, codesOf(healthy).filter((code) => code !== 'missing-cwd')], ['0.2.3', []])
  assert.equal((await dsh(home, 'repair', '--yes')).operation, null)
  const { sessions } = await dsh(home, 'doctor', '--host', '0.2.1')
  const ids = sessions.map(({ id }) => id)
  const predicted = sessions.flatMap(({ id, continues }) => (continues ? [] : id)).sort()
  assert.ok(predicted.length > 0)
  assert.deepEqual(await stuckIn(home, ids), predicted)
  assert.equal((await dsh(home, 'repair', '--yes', '--host', '0.2.1')).exit, 0)
  assert.deepEqual(await stuckIn(home, ids), [])
  assert.equal((await dsh(home, 'undo')).exit, 0)
  assert.deepEqual(snapshot(home), before)
}

test('built logs of 0.2.2 and 0.2.3 go on in the real 0.2.1 host after a repair for it', async () => {
  const home = emptyHome()
  for (const [, log] of newerLogs('/tmp')) writeLog(home, log)
  await goBack(home)
})

testOn(['corpus/newer'], 'corpus/newer is healthy, and goes on in the real 0.2.1 host after a repair for it', () =>
  goBack(copyOf(folderOf('corpus/newer'))),
)

test('members that were edited for 0.2.3 go on in the real 0.2.1 host after a repair for it', async () => {
  const home = emptyHome()
  for (const log of Object.values(namedFamily('/tmp'))) writeLog(home, log)
  for (const argv of [
    ['rename-member', 'lead', 'reviewer', 'auditor'],
    ['add-member', 'lead', 'tester', '--description', 'Run the tests'],
    ['set-preset', 'lead', 'read-only', '--members'],
    ['set-model', 'lead', '--members', '--follow-lead', '--effort', 'high'],
  ])
    assert.equal((await dsh(home, ...argv)).exit, 0, argv.join(' '))
  await goBack(home)
})

test('the real 0.2.1 host goes on after the endings that 0.2.2 cannot read are mended', async () => {
  const home = emptyHome()
  const ids = [null, { kind: 'error' }].map((reason, index) => {
    const story = new Story(4, `session-${index}`).turn('One.', 'Yes.')
    story.events.at(-1).data.reason = reason
    writeLog(home, story)
    return story.header.id
  })
  const { sessions } = await dsh(home, 'repair', '--yes')
  assert.deepEqual([sessions.map(({ status }) => status), await stuckIn(home, ids)], [['changed', 'changed'], []])
})
