// Breaks the stores of a home that the real web app wrote, and asks that app whether it goes on.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { put } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { editedStore } from '../fixtures/builder/store-edits.ts'
import { doctor, explain, hasErrors, repair } from '../src/index.ts'
import { ROOT } from '../test/support/run.ts'
import { caseNumbers, copyOf, emptyHome } from './host.ts'
import { promptWeb } from './host-apps.ts'
import { judgeHome } from './real-host.ts'
import { folderOf, testOn } from './real-logs.ts'

const STORE = 'storages/workspace.json'
const PROMPT = 'Are you still there?'

const written = emptyHome('written')
const [shop, blog] = [emptyHome('shop'), emptyHome('blog')]
const writing = await promptWeb({ home: written, profile: 'web', prompt: 'Hello' }, [
  { id: 'session-cart', folder: shop, title: 'The shop' },
  { id: 'session-tax', folder: shop, archive: true },
  { id: 'session-post', folder: blog, title: 'The blog', pin: true },
])
assert.equal(writing.error, undefined)
const healthy = JSON.parse(fs.readFileSync(path.join(written, STORE), 'utf8'))

/** The app runs on a copy, since it rewrites the stores that it accepts. */
async function askApp(home: string): Promise<{ goesOn: boolean; said: string }> {
  const copy = copyOf(home, emptyHome('app'))
  // The host refuses keys that others could read.
  if (fs.existsSync(path.join(copy, '.credentials.yaml'))) fs.chmodSync(path.join(copy, '.credentials.yaml'), 0o600)
  const { error, requests, stderr } = await promptWeb({ home: copy, profile: 'web', prompt: PROMPT }, [
    { id: 'session-cart' },
  ])
  return {
    goesOn: !error && JSON.stringify(requests).includes(PROMPT),
    said: `${error}\n${stderr}`.replaceAll(copy, home),
  }
}

/** `stopped` is the app's verdict on the broken home, and `failure` is where we part from the app. */
async function compare(home: string): Promise<{ stopped: boolean; failure?: string }> {
  // Other checks run hosts of their own, on other homes.
  const options = { home, hostStopped: true }
  const [{ goesOn, said }, report] = [await askApp(home), await doctor([], options)]
  const verdict = (failure?: string) => ({ stopped: !goesOn, failure })
  if (hasErrors(report) === goesOn)
    return verdict(goesOn ? `a false error: ${report.findings[0]?.message}` : `missed: ${said}`)
  if (goesOn) return verdict()
  const quoted = report.findings[0]?.hostError as string
  if (!said.includes(quoted)) return verdict(`we quote "${quoted}", the host says ${said}`)
  if (explain(said).code !== 'broken-store') return verdict(`explain says ${explain(said).code}`)
  if (hasErrors(await repair([], options)) || hasErrors(await doctor([], options))) return verdict('an error is left')
  if ((await repair([], options)).operation) return verdict('a second repair wrote again')
  const after = await askApp(home)
  return verdict(after.goesOn ? undefined : `after the repair: ${after.said}`)
}

test('doctor has an error exactly when an edited workspace.json stops the app, and after a repair it goes on', async (t) => {
  const failures: string[] = []
  const seeds = caseNumbers(8)
  let stoppedCount = 0
  for (const seed of seeds) {
    const random = new Random(seed)
    const { store, edits } = editedStore(healthy, random.pick([1, 1, 1, 2, 3]), random)
    const home = copyOf(written)
    put(path.join(home, STORE), store)
    const { stopped, failure } = await compare(home)
    if (stopped) stoppedCount++
    if (failure) failures.push(`case ${seed}, ${edits.join('; ')}: ${failure}`)
  }
  t.diagnostic(`${seeds.length} stores, of which ${stoppedCount} stopped the app`)
  assert.deepEqual(failures, [])
})

async function goesOnAfterRepair(source: string): Promise<void> {
  const home = copyOf(source)
  const goesOn = async () => (await judgeHome(home, { web: true })).sessions.some(({ continues }) => continues)
  assert.equal(await goesOn(), false)
  await repair([], { home, host: 'v4', hostStopped: true })
  assert.equal(await goesOn(), true)
}

test('a session that two workspaces list goes on after a repair', () =>
  goesOnAfterRepair(path.join(ROOT, 'fixtures/cases/session-in-two-workspaces')))

const REPORTED = 'corpus/stuck/session-in-two-workspaces'
testOn([REPORTED], `${REPORTED} goes on after a repair`, () => goesOnAfterRepair(folderOf(REPORTED)))

test('the app goes on without a broken cache or schedule', async () => {
  const home = copyOf(written)
  fs.rmSync(path.join(home, 'storages/session_projcache'), { recursive: true })
  for (const store of ['session_projcache', 'schedule'])
    put(path.join(home, `storages/${store}.json`), Buffer.alloc(64))
  assert.deepEqual(await compare(home), { stopped: false, failure: undefined })
})

test('a zeroed key file stops the app until it is set aside', async () => {
  const home = copyOf(written)
  put(path.join(home, '.credentials.yaml'), Buffer.alloc(64))
  assert.deepEqual(await compare(home), { stopped: true, failure: undefined })
})
