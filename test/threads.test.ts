// Threads run only from the build, so these tests start the real command.
import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import { expect, test } from 'vitest'
import { withFaults } from '../fixtures/builder/faults.ts'
import { bytesOf, logPath, put, readLog, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { randomStory } from '../fixtures/builder/story.ts'
import { openHome } from '../src/home/home.ts'
import { BIN, ROOT, scratch, snapshot } from './support/harness.ts'
import { withVault } from './support/surgery.ts'

function fill(home: string, count: number): string {
  fs.rmSync(home, { recursive: true, force: true })
  for (let seed = 0; seed < count; seed++) {
    const random = new Random(seed)
    const healthy = randomStory(random, seed % 5, 3, `-${seed}`)
    const { log } = withFaults(healthy, seed % 3, random)
    writeCache(home, log, 'A title')
    if (seed % 20 > 0) writeLog(home, log)
    // Two copies that want the same place.
    else for (const cwd of ['/a', '/z']) put(logPath(home, { ...log.header, cwd }), bytesOf(log))
  }
  return home
}

test('no report and no event depends on the number of threads', async () => {
  const home = scratch()
  const started = Date.now()
  async function runWith(threads: string) {
    fill(home, 150)
    const reports = []
    for (const argv of [['doctor'], ['list'], ['check', home], ['repair', '--dry-run'], ['repair', '--yes']]) {
      // Waiting for all ten in one go would starve the worker's calls to vitest on a slow machine.
      await setImmediate()
      const flags = ['--home', home, '--host', 'v4', '--json', '--threads', threads]
      const { stdout } = spawnSync(process.execPath, [BIN, ...argv, ...flags], { encoding: 'utf8', maxBuffer: 1e8 })
      reports.push(JSON.parse(stdout.replace(/\d{8}T\d{6}-\w{4}/g, 'id')))
    }
    // An event that is only appended has the time of the run.
    const timeless = (key: string, value: any) => (key === 'time' && value > started && value <= Date.now() ? 0 : value)
    const files = Object.entries(snapshot(home)).map(([name, hash]) =>
      name.endsWith('.zstd') ? JSON.stringify([name, readLog(path.join(home, name))], timeless) : hash,
    )
    return { reports, files }
  }
  const [one, three] = [await runWith('1'), await runWith('3')]
  expect(one.reports[4].sessions.filter(({ status }) => status === 'changed').length).toBeGreaterThan(80)
  expect(three).toEqual(one)
}, 300_000)

test('a helper does each kind of work, and stages a repair only under the lock of its lender', async () => {
  const home = fill(scratch(), 6)
  const { sessions: entries } = await openHome(home)
  async function delivered(task: string, input?: unknown): Promise<any[]> {
    const next = new Int32Array(new SharedArrayBuffer(4))
    const workerData = { task, input, entries, next, options: { home, host: 'v4' } }
    const results: any[] = []
    const worker = new Worker(path.join(ROOT, 'dist/crew-worker.cjs'), { workerData })
    await once(
      worker.on('message', ([, result]) => result && results.push(result)),
      'exit',
    )
    return results
  }
  for (const [task, input] of [['examine'], ['list'], ['check', ['v4']]] as const)
    expect((await delivered(task, input)).length).toBe(entries.length)
  await withVault(home, async (vault) => {
    const staged = async () =>
      (await delivered('plan', { assumed: [], loan: vault.loan, copies: { bySession: new Map() } })).flatMap(
        ({ changes }) => changes,
      )
    expect([await staged(), fs.existsSync(path.join(home, 'surgeon'))]).toEqual([[], false])
    const work = await vault.open()
    expect((await staged()).map((change) => change.staged.startsWith(work))).toContain(true)
  })
})
