// After each command that writes, and after its undo, the real web app starts, lists the sessions and saves a setting.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { describe, test } from 'node:test'
import { broken, team } from '../fixtures/builder/cases.ts'
import { put, writeLog } from '../fixtures/builder/files.ts'
import { richStory } from '../fixtures/builder/story.ts'
import { dsh } from '../test/support/run.ts'
import { copyOf, emptyHome, logsIn, readWithHost } from './host.ts'
import { insideWeb, promptWeb, type Visit } from './host-apps.ts'

const PRO = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }
const PRO_NAME = `${PRO.provider}/${PRO.model}`
const [CART, POST] = ['session-cart', 'session-post']

const written = emptyHome('written')
const [shop, moved] = [emptyHome('shop'), emptyHome('moved')]
const visit = async (home: string, ...visits: Visit[]) =>
  assert.equal((await promptWeb({ home, profile: 'web', prompt: 'Hello' }, visits)).error, undefined)
await visit(written, { id: POST, folder: shop }, { id: CART, folder: shop }, { id: POST }, { id: CART })
team(written, 4)
writeLog(written, broken(richStory(4), 'unanswered-call'))
const SESSIONS = [CART, POST, 'session-lead', 'member-reviewer', 'session-rich']

let saves = 0

/** Each start saves a value of its own, since the host writes nothing for one that it has already. */
async function startApp(home: string, sessions: string[], directoryOf?: string): Promise<any> {
  const value = { enabled: true, allowedModels: [{ ...PRO, model: `saved-${saves++}` }] }
  const { error, stderr, seen } = await insideWeb({ home, profile: 'web' }, 'web-after-plugin.mjs', {
    value,
    directoryOf,
  })
  assert.equal(error, undefined, `${error}\n${stderr}`)
  assert.deepEqual(seen.listed.toSorted(), sessions.toSorted())
  assert.deepEqual(seen.saved, value)
  return seen
}

async function run(home: string, ...argv: string[]): Promise<any> {
  // Other checks run hosts of their own, on other homes.
  const report = await dsh(home, ...argv, '--host-stopped')
  assert.ok(report.operation, `${argv.join(' ')}: ${report.error?.message}`)
  return report
}

function homeFor(name: string): string {
  const home = copyOf(written, emptyHome(name.replace(/\W+/g, '-')))
  // The host refuses keys that others could read.
  if (fs.existsSync(path.join(home, '.credentials.yaml'))) fs.chmodSync(path.join(home, '.credentials.yaml'), 0o600)
  return home
}

describe('the web app goes on', { concurrency: 2 }, () => {
  test('after relocate, and after an undo for which the old folder has been opened again', async () => {
    const home = homeFor('relocate')
    await run(home, 'relocate', shop, moved)
    const after = await startApp(home, SESSIONS, CART)
    assert.deepEqual([after.workspaces[moved].toSorted(), after.directory], [[CART, POST], moved])
    await visit(home, { id: 'session-later', folder: shop })
    await run(home, 'undo', '--force')
    const undone = await startApp(home, [...SESSIONS, 'session-later'], CART)
    assert.deepEqual([undone.workspaces[shop].toSorted(), undone.directory], [[CART, 'session-later', POST], shop])
  })

  test('after routes settings, in a home from before its first start and its profiles', async () => {
    const home = homeFor('settings')
    fs.rmSync(path.join(home, 'profiles'), { recursive: true })
    put(path.join(home, 'settings.yaml'), 'subagent-model-selection:\n  enabled: false\n')
    await run(home, 'routes', 'settings', 'enable', PRO_NAME)
    assert.deepEqual((await startApp(home, SESSIONS)).found, { enabled: true, allowedModels: [PRO] })
    // The app has saved to the same file since.
    await run(home, 'undo', '--force')
    assert.equal((await startApp(home, SESSIONS)).found.enabled, false)
  })

  test('after rewind, with the session in its place, and after its undo', async () => {
    const home = homeFor('rewind')
    await run(home, 'rewind', POST, '--to-turn', '1', '--yes')
    const { updatedAt } = await startApp(home, SESSIONS)
    const { events } = readWithHost(logsIn(home).get(POST) as string)
    const prompt = events.findLast(({ type, data }) => type === 'user/message' && data.source.kind === 'user')
    assert.equal(updatedAt[POST], prompt?.time)
    await run(home, 'undo')
    await startApp(home, SESSIONS)
  })

  for (const [argv, sessions] of [
    [['repair', '--yes'], SESSIONS],
    [['quarantine', CART], SESSIONS.filter((id) => id !== CART)],
  ] as [string[], string[]][]) {
    test(`after ${argv[0]}, and after its undo`, async () => {
      const home = homeFor(argv.join(' '))
      await run(home, ...argv)
      await startApp(home, sessions)
      await run(home, 'undo')
      assert.ok((await startApp(home, SESSIONS)).workspaces[shop].includes(CART))
    })
  }

  // A start takes seconds. None of these takes back what another wrote, so they share one.
  test('after the commands for Teams, and after their undos', async () => {
    const home = homeFor('teams')
    const reports: any[] = []
    for (const argv of [
      ['set-preset', CART, 'read-only'],
      ['set-model', CART, PRO_NAME, '--effort', 'low'],
      ['routes', 'set', CART, PRO_NAME],
      ['add-member', 'lead', 'tester', '--description', 'Tests'],
      ['rename-member', 'lead', 'reviewer', 'auditor'],
      ['rename-member', 'lead', 'tester', 'checker', '--in-place'],
    ])
      reports.push(await run(home, ...argv))
    await startApp(home, [...new Set([...SESSIONS, ...reports.flatMap(({ member }) => member?.id ?? [])])])
    for (const { operation } of reports.toReversed()) await run(home, 'undo', operation)
    await startApp(home, SESSIONS)
  })

  test('after install, and after uninstall', async () => {
    const home = homeFor('install')
    for (const command of ['install', 'uninstall']) {
      await run(home, command)
      await startApp(home, SESSIONS)
    }
  })
})
