// Splits every session that the real host recorded. Its web app must then show each with the state that it had, list the
// archives as archived, and go on with all of them. The same holds after the undo.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { compact, list, undo } from '../src/index.ts'
import { snapshot } from '../test/support/run.ts'
import { copyOf, emptyHome } from './host.ts'
import { insideWeb } from './host-apps.ts'
import { judgeHome } from './real-host.ts'
import { folderOf } from './real-logs.ts'
import { TEAM_ROWS } from './tools/host.ts'

/** These count or outline the turns that are in the log, so a split has to change them. */
const ABOUT_TURNS = [
  'turnOutline',
  'sessionStats',
  'tokenUsage',
  'contextPressure',
  'contextBreakdown',
  'subagentTiming',
  'sessionListMetadata',
]

async function page(home: string): Promise<any> {
  const { error, stderr, seen } = await insideWeb({ home, profile: 'web', rows: TEAM_ROWS }, 'split-plugin.mjs', {})
  assert.equal(error, undefined, `${error}\n${stderr}`)
  for (const state of Object.values<any>(seen.state)) for (const key of ABOUT_TURNS) delete state[key]
  // A child's descriptor gets a new seq.
  for (const { subagent } of Object.values<any>(seen.state)) delete subagent?.seq
  return seen
}

/** Returns the operations, and the archives that they made. */
async function splitAll(home: string, keepTurns: number) {
  // Other checks run hosts of their own, on other homes.
  const options = { home, host: 'v4', hostStopped: true }
  const reports = []
  for (const { id } of (await list(options)).sessions.filter((session) => !session.id.startsWith('archive-')))
    reports.push(await compact(id, keepTurns, { ...options, split: true, archiveSize: 200_000 }))
  return {
    operations: reports.flatMap(({ operation }) => operation ?? []),
    archives: reports.flatMap(({ split }) => split?.archives ?? []),
  }
}

/** Every session goes on, and no old prompt runs again. Returns what the model was sent. */
async function requireContinued(home: string): Promise<any[]> {
  const { sessions, requests } = await judgeHome(home)
  assert.deepEqual(
    sessions.filter(({ listed, continues, replayed }) => !listed || !continues || replayed),
    [],
  )
  return requests
}

describe('compact --split', { concurrency: 2 }, () => {
  test('the page shows each session as it was, after two splits and after their undos', async () => {
    const home = copyOf(folderOf('recorded/v4'), emptyHome('v4'))
    const before = await page(home)
    const states = JSON.stringify(before.state)
    for (const shown of [/"goal":\{/, /"agentTeam":\{/, /"childId"|"subagentCatalog":\[\{/]) assert.match(states, shown)
    const logs = snapshot(`${home}/sessions`)
    const [first, second] = [await splitAll(home, 1), await splitAll(home, 0)]
    const archives = [...first.archives, ...second.archives]
    const ids = archives.map(({ id }) => id)
    const [after, requests] = await Promise.all([page(home), requireContinued(home)])
    assert.deepEqual(after.archived.toSorted(), [...before.archived, ...ids].sort())
    assert.deepEqual(Object.keys(after.state).sort(), [...Object.keys(before.state), ...ids].sort())
    for (const [id, state] of Object.entries(before.state)) assert.deepEqual(after.state[id], state, id)
    for (const { id, title } of archives) {
      assert.equal(after.titles[id], title)
      assert.deepEqual(after.state[id].subagentCatalog, [])
      assert.ok(
        after.state[id].agentTeam.members.every(({ role }: any) => role === 'lead'),
        id,
      )
    }
    assert.match(JSON.stringify(requests), /moved the earlier part of this conversation away/)

    for (const operation of [...first.operations, ...second.operations].reverse())
      await undo(operation, { home, hostStopped: true })
    assert.deepEqual(snapshot(`${home}/sessions`), logs)
    const undone = await page(home)
    assert.deepEqual([undone.state, undone.archived], [before.state, before.archived])
  })

  test('logs of the oldest format are migrated and go on, and so do their archives', async () => {
    const home = copyOf(folderOf('recorded/v0'), emptyHome('v0'))
    assert.ok((await splitAll(home, 1)).archives.length > 5)
    await requireContinued(home)
  })
})
