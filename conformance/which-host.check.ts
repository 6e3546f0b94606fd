// With no flags, beside real v0, v3 and v4 hosts: we name the one that last started, and refuse only the unsafe writes.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { after, test } from 'node:test'
import { writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { dsh, snapshot } from '../test/support/run.ts'
import { emptyHome } from './host.ts'
import { until } from './live-host.ts'
import { RELEASES, startHost } from './tools/host.ts'
import { startModel } from './tools/mock-model.ts'

type Format = keyof typeof RELEASES

const model = await startModel()
after(() => model.close())

/** Runs `work` beside a host that has written the session `id`, if one is given. */
async function beside(home: string, format: Format, id: string | undefined, work: () => Promise<void>) {
  const host = startHost({ home, modelUrl: model.url, release: RELEASES[format] })
  let said = ''
  for (const stream of [host.stdout, host.stderr]) stream.on('data', (chunk: Buffer) => (said += chunk))
  const call = (method: string, params: object, answer: string) => {
    host.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`)
    return until(() => {
      assert.equal(host.exitCode, null, said)
      return said.includes(answer)
    })
  }
  try {
    await call('initialize', { cwd: home, provider: 'deepseek-official', model: 'deepseek-flash' }, '"id":"initialize"')
    if (id) {
      await call('session/prompt', { sessionId: id, contentBlocks: [{ type: 'text', text: 'Hello' }] }, '"turn/end"')
      await until(async () => (await dsh(home, 'doctor', id)).sessions?.[0].turns === 1)
    }
    await work()
  } finally {
    host.kill('SIGTERM')
    await until(() => host.exitCode !== null || host.signalCode !== null)
  }
}

/** A home with one closed v0 session, in a workspace. */
function usedHome(name = 'used'): { home: string; move: string[] } {
  const home = emptyHome(name)
  const [from, to] = [path.join(home, 'before'), path.join(home, 'after')]
  fs.mkdirSync(to)
  writeLog(home, new Story(0, 'session-closed', { cwd: from }).preset('workspace-write').turn('One', 'Two'))
  writeWorkspace(home, from, ['session-closed'])
  return { home, move: ['relocate', from, to, '--yes'] }
}

const hostOf = async (home: string) => {
  const { host, hostRelease, hostEvidence } = await dsh(home, 'doctor')
  assert.ok(fs.existsSync(path.join(home, hostEvidence)), hostEvidence)
  return hostRelease ?? host
}
const NAMES = { v0: '0.1.2-rc.1', v3: '0.1.5-rc.1', v4: 'v4' }
const EDIT = ['set-preset', 'closed', 'read-only']

test('one home, through upgrades and downgrades', async () => {
  const { home, move } = usedHome()
  const scratch = usedHome('scratch')
  const exits = async () => [(await dsh(home, ...EDIT, '--dry-run')).exit, (await dsh(home, ...move, '--dry-run')).exit]
  // With no id the host writes no log, so only its start can tell.
  const steps: [Format, string?][] = [['v0', 'a'], ['v4'], ['v3', 'b'], ['v3'], ['v4', 'c'], ['v0']]
  for (const [format, id] of steps) {
    await beside(home, format, id && `session-${id}`, async () => {
      assert.equal(await hostOf(home), NAMES[format])
      assert.deepEqual(await exits(), [format === 'v0' ? 3 : 0, 3], format)
      assert.equal((await dsh(scratch.home, ...scratch.move, '--dry-run')).exit, 0)
    })
    assert.equal(await hostOf(home), NAMES[format])
    assert.deepEqual(await exits(), [0, 0], format)
  }
  const { causes } = await dsh(home, 'doctor')
  assert.deepEqual(causes.find(({ code }: any) => code === 'newer-format').sessions.sort(), ['session-b', 'session-c'])
})

test('a v0 host still blocks every write after a v4 host has started beside it', async () => {
  const { home } = usedHome()
  await beside(home, 'v0', undefined, async () => {
    await beside(home, 'v4', undefined, async () => {})
    const before = snapshot(path.join(home, 'sessions'))
    assert.equal(await hostOf(home), 'v4')
    assert.match((await dsh(home, ...EDIT)).error.message, /0\.1\.2-rc\.1, process \d+\) is serving.*takes no lock/)
    assert.deepEqual(snapshot(path.join(home, 'sessions')), before)
  })
  assert.equal((await dsh(home, ...EDIT)).exit, 0)
})
