// After `delete` and after its undo, the real web app lists the right sessions, and they go on.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { dsh } from '../test/support/run.ts'
import { copyOf, emptyHome, logsIn } from './host.ts'
import { type LiveHost, liveHost, textIn } from './live-host.ts'
import { startModel } from './tools/mock-model.ts'
import { openWeb } from './tools/web.ts'

const [home, project] = [emptyHome('written'), emptyHome('project')]
const REVIEWER = { name: 'reviewer', description: 'Reviews the cart', prompt: 'Review the rounding.' }

async function inHost(place: string, work: (host: LiveHost) => Promise<void>): Promise<void> {
  const host = await liveHost({ home: place, teams: true })
  await work(host).finally(host.stop)
}

async function run(...argv: string[]): Promise<any> {
  // Other checks run hosts of their own, on other homes.
  const report = await dsh(home, ...argv, '--host-stopped')
  assert.ok(report.exit === 0 && report.operation, `${argv.join(' ')}: ${report.error?.message}`)
  return report
}

async function goesOn(host: LiveHost, id: string): Promise<void> {
  assert.match(textIn((await host.say(id, 'Go on.'))[0]), new RegExp(`Start of ${id}`))
}

await inHost(home, async (host) => {
  for (const id of ['lead', 'solo', 'kept']) await host.say(id, `Start of ${id}.`, project)
  await host.use('lead', 'spawn_teammate', REVIEWER)
  await host.use('lead', 'team_task_create', { subject: 'Rounding', description: 'Round only once' })
  const handOver = { task_id: 'task-1', expected_revision: 1, action: 'reassign', owner: 'reviewer' }
  assert.match(JSON.stringify(await host.use('lead', 'team_task_update', handOver)), /in_progress/)
  await host.remote('schedule', 'solo')
  await host.remote('pin', 'solo')
})
const ALL = [...logsIn(home).keys()].sort()
const operations: string[] = []

test('after delete, the host has no trace of the session, and the lead can use the name and the task again', async () => {
  for (const argv of [['solo'], ['lead', '--member', 'reviewer']])
    operations.push((await run('delete', ...argv)).operation)
  const copy = copyOf(home, emptyHome('deleted'))
  // The host refuses keys that others could read.
  fs.chmodSync(path.join(copy, '.credentials.yaml'), 0o600)
  await inHost(copy, async (host) => {
    const { ids, workspaces } = await host.remote('listed')
    assert.deepEqual(
      [ids.sort(), workspaces[project].sort()],
      [
        ['kept', 'lead'],
        ['kept', 'lead'],
      ],
    )
    assert.deepEqual(await host.remote('scheduled'), [])
    for (const id of ids) await goesOn(host, id)
    const board = JSON.stringify(await host.use('lead', 'team_task_list', { owner: 'unowned', status: 'pending' }))
    assert.match(board, /Rounding/)
    const spawned = await host.use('lead', 'spawn_teammate', { ...REVIEWER, prompt: 'Review it afresh.' })
    assert.equal(spawned.error, undefined)
    assert.ok(
      spawned.requests.some((request: any) => !textIn(request).includes('Start of lead')),
      'the new member works',
    )
  })
  const { members } = await dsh(copy, 'members', 'lead')
  assert.deepEqual(
    members.map(({ name, resumable }) => [name, resumable]),
    [['reviewer', true]],
  )
})

test('after its undo, the session and the member are back, with the schedule and the task', async () => {
  for (const operation of operations) await run('undo', operation)
  await inHost(home, async (host) => {
    const { ids, workspaces } = await host.remote('listed')
    assert.deepEqual([ids.sort(), workspaces[project].sort()], [ALL, ['kept', 'lead', 'solo']])
    assert.deepEqual(await host.remote('scheduled'), ['solo'])
    await goesOn(host, 'solo')
    assert.match(JSON.stringify(await host.use('lead', 'team_task_list', { owner: 'reviewer' })), /Rounding/)
    assert.match((await host.use('lead', 'spawn_teammate', REVIEWER)).error, /reviewer/)
    const { requests } = await host.use('lead', 'send_message', { target: 'reviewer', message: 'Once more.' })
    const isMembers = (request: any) => !textIn(request).includes('Start of lead')
    assert.match(textIn(requests.find(isMembers)), /Review the rounding/)
  })
})

test('after --forever, the page shows only the sessions that stay, and one of them answers', async () => {
  await run('delete', 'lead', '--forever', '--yes')
  const model = await startModel(() => [{ text: 'I am still here.' }])
  const web = await openWeb({ home, modelUrl: model.url })
  try {
    // The host may have asked the model for a title by now.
    const rows = web.page.getByRole('treeitem').getByText(/^(Start of \w+|Noted)\.$/)
    await rows.nth(1).click()
    assert.equal(await rows.count(), 2)
    await web.page.getByRole('paragraph').getByText('Noted.').first().waitFor()
    await web.type('Are you there?')
    await web.page.getByText('I am still here.').waitFor()
  } finally {
    await web.close()
    model.close()
  }
})
