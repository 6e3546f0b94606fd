// The real host writes a home under each of its profiles. None of them may look broken to us.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { encode, put } from '../fixtures/builder/files.ts'
import { BASE, MINIMAL, writeProfile } from '../fixtures/builder/home-cases.ts'
import { STALE_BUNDLES, writeStaleHome } from '../fixtures/builder/stale-homes.ts'
import { doctor, hasErrors, repair } from '../src/index.ts'
import { readPastedError } from '../src/rules/host-errors.ts'
import { codesOf, dsh, ROOT, snapshot } from '../test/support/run.ts'
import { emptyHome, logsIn } from './host.ts'
import { insideWeb, type Launch, promptAcp, promptHeadless, promptSdk, promptWeb, type Run } from './host-apps.ts'
import { RELEASES } from './tools/host.ts'

const PROMPT = 'Which profile is this?'
const IDS = ['session-first', 'session-second', 'session-third']

interface Usage {
  name: string
  profile: string
  plain?: boolean
  write(launch: Launch): Promise<Run>
}

const USAGES: Usage[] = [
  { name: 'sdk', profile: 'sdk', write: promptSdk },
  { name: 'sdk-minimal', profile: 'sdk-minimal', plain: true, write: (launch) => promptSdk(launch, { ids: IDS }) },
  { name: 'headless', profile: 'headless', write: promptHeadless },
  { name: 'acp', profile: 'acp', write: promptAcp },
  { name: 'web', profile: 'web', write: (launch) => promptWeb(launch, [{ id: 'session-web', folder: launch.home }]) },
  {
    name: 'Teams',
    profile: 'teams',
    async write(launch) {
      writeProfile(launch.home, 'teams', [
        BASE,
        '@deepseek-ai/dsh-sdk-app',
        '@deepseek-ai/dsh-experimental-agent-team-profile',
      ])
      const run = await promptSdk(launch)
      assert.match(JSON.stringify(run.requests[0].tools), /spawn_teammate/)
      return run
    },
  },
  {
    name: 'sdk made plain by --patch',
    profile: 'sdk',
    plain: true,
    write(launch) {
      const config = { root: path.join(launch.home, 'sessions'), compression: 'none' }
      return promptSdk({ ...launch, rows: [{ id: 'session-persistence-jsonl', config }] })
    },
  },
  {
    name: 'a custom profile on the minimal bundle, which a patch for the base row misses',
    profile: 'bot',
    plain: true,
    write(launch) {
      const config = { root: path.join(launch.home, 'sessions'), compression: 'zstd' }
      writeProfile(launch.home, 'bot', [MINIMAL], JSON.stringify([{ id: 'session-persistence-jsonl', config }]))
      return promptSdk(launch)
    },
  },
]

const homes = new Map<string, string>()
// Other checks run hosts of their own, on other homes.
const optionsFor = (home: string) => ({ home, hostStopped: true })

for (const [index, { name, profile, plain = false, write }] of USAGES.entries()) {
  test(`${name}: the home is healthy, and a repair leaves every byte alone`, async () => {
    const home = emptyHome(`home-${index}`)
    homes.set(name, home)
    const { error, requests } = await write({ home, profile, prompt: PROMPT })
    assert.equal(error, undefined)
    assert.ok(JSON.stringify(requests).includes(PROMPT))
    assert.deepEqual(new Set([...logsIn(home).values()].map((log) => log.endsWith('.jsonl'))), new Set([plain]))
    const before = snapshot(home)
    const report = await doctor([], { home })
    assert.deepEqual([codesOf(report), report.sessions.every(({ opens, turns }) => opens && turns === 1)], [[], true])
    assert.equal((await repair([], optionsFor(home))).operation, null)
    assert.deepEqual(snapshot(home), before)
  })
}

test('sdk-minimal goes on after its home is damaged and repaired', async () => {
  const home = homes.get('sdk-minimal') as string
  const [holed, garbled, compressed] = IDS.map((id) => logsIn(home).get(id)) as [string, string, string]
  const edit = (log: string, replacement: string) =>
    fs.writeFileSync(log, fs.readFileSync(log, 'utf8').replace(/^.*"type":"step\/start".*\n/m, replacement))
  edit(holed, '')
  edit(garbled, `${'\0'.repeat(80)}\n`)
  fs.writeFileSync(`${compressed}.zstd`, encode(fs.readFileSync(compressed)))
  fs.rmSync(compressed)
  const goOn = () => promptSdk({ home, profile: 'sdk-minimal', prompt: 'Go on.' }, { resume: true, ids: IDS })

  const { sessions } = await doctor([], { home })
  assert.deepEqual(
    sessions.map((session) => hasErrors({ sessions: [session] })),
    [true, true, true],
  )
  const quoted = sessions.flatMap(({ findings }) => findings).find(({ rule }) => rule === 'wrong-encoding')?.hostError
  assert.ok((await goOn()).error?.includes(quoted as string))

  assert.equal(hasErrors(await repair([], optionsFor(home))), false)
  const { error, requests } = await goOn()
  assert.equal(error, undefined)
  const remembers = requests.map(({ messages }) =>
    [PROMPT, 'Go on.'].every((words) => JSON.stringify(messages).includes(words)),
  )
  assert.deepEqual(remembers, [true, true, true])
  const after = await doctor([], { home })
  assert.deepEqual([codesOf(after), after.sessions.map(({ turns }) => turns)], [[], [2, 2, 2]])
})

function meaningOf(text: string): string | undefined {
  const { meaning } = readPastedError(text)
  return meaning && ('code' in meaning ? meaning.code : meaning.name)
}

/** What the web host makes of a home with one session. */
async function webOutcome(home: string, release: string): Promise<{ outcome: string; stderr: string }> {
  const { error, seen, stderr } = await insideWeb({ home, profile: 'web', release }, 'web-list-plugin.mjs', {})
  return { outcome: error === 'the host stopped' ? 'stops' : seen.listed?.length === 1 ? 'lists' : 'no list', stderr }
}

// Each start takes seconds. ALL_BUNDLES=1 also tries those that repeat a mechanism with another row or fault.
for (const variant of STALE_BUNDLES.filter(({ repeats }) => !repeats || process.env.ALL_BUNDLES)) {
  const { name, host = 'v4', outcome, finds, explains } = variant
  test(`${host}, a bundle ${name}: doctor and the host agree`, async () => {
    const home = emptyHome()
    writeStaleHome(home, variant)
    const { findings } = await dsh(home, 'doctor', '--host', host)
    const run = await webOutcome(home, RELEASES[host])
    assert.equal(run.outcome, outcome, run.stderr)
    assert.deepEqual(
      findings.map(({ rule, takesDown }) => [rule, takesDown]),
      run.outcome === 'lists' ? [] : [[finds, run.outcome === 'stops' ? 'root' : 'list']],
    )
    if (explains) assert.equal(meaningOf(run.stderr), explains)
  })
}

test('after install, the host loads our copy in the place of an older one in the profile, and after undo the older', async () => {
  const home = emptyHome()
  writeProfile(home, 'sdk', [BASE, '@deepseek-ai/dsh-sdk-app', 'dsh-surgeon'])
  const older = path.join(home, 'profiles/sdk/node_modules/dsh-surgeon')
  const bundle = { patch: './cordis.patch.yml' }
  put(path.join(older, 'package.json'), { name: 'dsh-surgeon', version: '0.1.0', type: 'module', dsh: { bundle } })
  put(path.join(older, 'cordis.patch.yml'), '[{ insert: [{ id: dsh-surgeon, name: ./dist/older.js }] }]')
  put(path.join(older, 'dist/older.js'), "export function apply() { console.error('The older copy is loaded.') }")
  const loaded = async (id: string) => {
    const { error, stderr, requests } = await promptSdk({ home, profile: 'sdk', prompt: PROMPT }, { ids: [id] })
    assert.equal(error, undefined)
    return { older: stderr.includes('The older copy'), ours: JSON.stringify(requests).includes('recall_session') }
  }
  const run = (command: string) =>
    execFileSync(process.env.PRODUCT_NODE as string, [path.join(ROOT, 'bin/dsh'), command, '--yes', '--home', home])
  run('install')
  assert.deepEqual(await loaded('session-first'), { older: false, ours: true })
  run('undo')
  assert.deepEqual(await loaded('session-second'), { older: true, ours: false })
})
