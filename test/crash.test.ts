import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { encode, readLog, writeLog } from '../fixtures/builder/files.ts'
import { SCENARIOS } from '../fixtures/builder/scenarios.ts'
import { richStory } from '../fixtures/builder/story.ts'
import { checkAfterCrash, prepare } from './support/after-crash.ts'
import { BIN, cli, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'

const WRITES = ['writeSync', 'writeFileSync']
const CHANGES = [...WRITES, 'renameSync', 'linkSync', 'unlinkSync', 'rmSync']

/** Calls `hook` before each of these file operations, but not for those that the hook itself makes. */
async function before<T>(names: string[], hook: (count: number) => void, work: () => Promise<T>): Promise<T> {
  const originals = names.map((name) => fs[name])
  let count = 0
  let inside = false
  for (const [index, name] of names.entries()) {
    fs[name] = (...args: unknown[]) => {
      if (inside) return originals[index](...args)
      inside = true
      try {
        hook(++count)
        return originals[index](...args)
      } finally {
        inside = false
      }
    }
  }
  try {
    return await work()
  } finally {
    for (const [index, name] of names.entries()) fs[name] = originals[index]
  }
}

test.each(SCENARIOS)('$argv survives a crash before each of its changes to the disk', async (scenario) => {
  const folder = scratch()
  const home = path.join(folder, 'home')
  const baseline = await prepare(home, scenario)
  const crashes: string[] = []
  const crash = (count: number) => {
    crashes.push(path.join(folder, String(count)))
    fs.cpSync(home, crashes.at(-1) as string, { recursive: true })
  }
  expect((await before(CHANGES, crash, () => dsh(home, ...scenario.argv))).exit).toBe(0)
  const outcomes = new Set<string>()
  for (const copy of crashes) outcomes.add(await checkAfterCrash(copy, baseline))
  expect([...outcomes]).toEqual(['old', 'new'])
})

test.each([0, 5, 8, 13].map((index) => SCENARIOS[index]))(
  '$argv rolls back when the disk fills at any write',
  async (scenario: any) => {
    const home = path.join(scratch(), 'home')
    const baseline = await prepare(home, scenario)
    for (let full = 1; ; full++) {
      const fail = (count: number) => {
        if (count >= full)
          throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC', syscall: 'write' })
      }
      const { exit } = await before(WRITES, fail, () => dsh(home, ...scenario.argv))
      if (exit === 0) return expect(full).toBeGreaterThan(2)
      expect([exit, snapshot(home)]).toEqual([4, baseline.files])
    }
  },
)

test('a move whose waiting file was deleted after the crash is rolled back', async () => {
  const [home, crashed] = [copyOfFixture('cases/moved-folder'), scratch()]
  const original = snapshot(home)
  const crash = () => {
    const names = Object.keys(snapshot(home))
    if (names.every((name) => name.endsWith('.tmp')))
      fs.cpSync(home, crashed, { recursive: true, filter: (name) => !name.endsWith('.tmp') })
  }
  await before(['renameSync'], crash, () => dsh(home, 'repair', '--yes'))
  expect((await dsh(crashed, 'repair', '--yes', '--only', 'missing-cwd')).notes).toEqual([
    expect.stringContaining('rolled back'),
  ])
  expect(snapshot(crashed)).toEqual(original)
})

test('a rename that fails half-way through an operation rolls the others back', async () => {
  for (let failing = 1; ; failing++) {
    const home = copyOfFixture('demo')
    const original = snapshot(home)
    const fail = (count: number) => {
      if (count === failing) throw Object.assign(new Error('EIO'), { code: 'EIO', syscall: 'rename' })
    }
    const { exit } = await before(['renameSync'], fail, () => dsh(home, 'repair', '--yes'))
    if (exit === 0) return expect(failing).toBeGreaterThan(6)
    expect([exit, snapshot(home), (await dsh(home, 'history')).operations]).toEqual([4, original, []])
  }
})

test('what a host with no lock appends at any moment of a repair stays in the log', async () => {
  const appended = encode(Buffer.from('{"type":"feedback/record","seq":9999,"time":1,"data":{"text":"mine"}}\n'))
  const exits = new Set<number>()
  for (let moment = 1, reached = true; reached; moment++) {
    const home = scratch()
    const file = writeLog(home, broken(richStory(0), 'unanswered-call'))
    reached = false
    const append = (count: number) => {
      if (count === moment) fs.appendFileSync(file, appended)
      reached ||= count === moment
    }
    exits.add((await before([...CHANGES, 'fsyncSync'], append, () => dsh(home, 'repair', 'rich'))).exit)
    expect(fs.readFileSync(file).includes(appended), `at change ${moment}`).toBe(reached)
  }
  expect([...exits]).toEqual([3, 0])
})

test('several of our own processes racing lose nothing', async () => {
  const home = scratch()
  const file = writeLog(home, richStory(4))
  const models = ['a', 'b', 'c', 'd', 'e', 'f']
  const exitOf = (model: string) =>
    new Promise((resolve) =>
      execFile(process.execPath, [BIN, 'set-model', 'rich', `p/${model}`, '--home', home], (error) =>
        resolve(error?.code ?? 0),
      ),
    )
  const exits = await Promise.all(models.map(exitOf))
  const winners = models.filter((_, index) => exits[index] === 0)
  expect([winners.length > 0, exits.filter((exit) => exit !== 0 && exit !== 3)]).toEqual([true, []])
  expect(
    readLog(file)
      .events.flatMap(({ type, data }) => (type === 'model/selection' ? data.model : []))
      .sort(),
  ).toEqual(winners)
  expect((await dsh(home, 'doctor')).exit).toBe(0)
})

test('Ctrl-C before the commit changes nothing', async () => {
  const home = copyOfFixture('demo')
  const original = snapshot(home)
  expect((await cli(['repair', '--yes', '--home', home], { signal: AbortSignal.abort() })).exit).toBe(130)
  expect([snapshot(home), fs.readdirSync(path.join(home, 'surgeon'))]).toEqual([original, ['surgeon.lock']])
})
