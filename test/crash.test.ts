import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { encode, readLog, writeLog } from '../fixtures/builder/files.ts'
import { SCENARIOS } from '../fixtures/builder/scenarios.ts'
import { richStory } from '../fixtures/builder/story.ts'
import { checkAfterCrash, checkRerun, contentsOf, prepare } from './support/after-crash.ts'
import { copyHome } from './support/copy-home.ts'
import { argvIn, CRASH_SCENARIOS, type CrashScenario } from './support/crash-scenarios.ts'
import { beforeCalls, CHANGES, WRITES } from './support/disk-hooks.ts'
import { BIN, cli, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'
import { checkFinishes, finish, IRREVERSIBLE, logsOf, prepareLeak } from './support/irreversible.ts'
import { startHost } from './support/stand-in-host.ts'

/** Runs a command, and returns a copy of the home from before each of its changes to the disk. */
async function crashesOf(home: string, argv: string[]): Promise<string[]> {
  const folder = scratch()
  const crashes: string[] = []
  const crash = (count: number) => crashes.push(copyHome(home, path.join(folder, String(count))))
  expect((await beforeCalls(CHANGES, crash, () => dsh(home, ...argv))).exit).toBe(0)
  return crashes
}

async function crashing(scenario: CrashScenario) {
  const home = path.join(scratch(), 'home')
  const baseline = await prepare(home, scenario)
  return { baseline, crashes: await crashesOf(home, argvIn(home, scenario)), done: contentsOf(home) }
}

const scenarioFor = (command: string) => CRASH_SCENARIOS.findLast(({ argv }) => argv[0] === command) as CrashScenario
const journalsIn = (home: string) => fs.readdirSync(path.join(home, 'surgeon'), { recursive: true }).join()

test.each(CRASH_SCENARIOS)('$argv survives a crash before each of its changes to the disk', async (scenario) => {
  const { baseline, crashes, done } = await crashing(scenario)
  const outcomes = new Set<string>()
  for (const copy of crashes) {
    await checkRerun(copyHome(copy, `${copy}-rerun`), scenario, baseline, done)
    outcomes.add(await checkAfterCrash(copy, baseline))
  }
  expect([...outcomes]).toEqual(['old', 'new'])
})

test.each(IRREVERSIBLE)('%s leaves every log whole at each crash, and a rerun finishes', async (...argv) => {
  const [home, folder] = [path.join(scratch(), 'home'), scratch()]
  await prepareLeak(home)
  const before = logsOf(home)
  const crashes: string[] = []
  const crash = (count: number) => crashes.push(copyHome(home, path.join(folder, String(count))))
  await beforeCalls(CHANGES, crash, () => finish(home, argv))
  expect(logsOf(home)).not.toEqual(before)
  for (const copy of crashes) await checkFinishes(copy, argv, before, logsOf(home))
})

test.each(['quarantine', 'undo'])('%s also survives a crash of the run that recovers', async (command) => {
  const scenario = scenarioFor(command)
  const { baseline, crashes, done } = await crashing(scenario)
  const states = ['rollback.json', 'pending.json'].map((name) =>
    crashes.findLast((copy) => journalsIn(copy).includes(name)),
  )
  for (const home of states as string[])
    for (const copy of await crashesOf(home, argvIn(home, scenario))) await checkRerun(copy, scenario, baseline, done)
})

test.each(['quarantine', 'relocate'])(
  'after a crash, %s --dry-run exits as a real run would and touches nothing',
  async (command) => {
    const scenario = scenarioFor(command)
    for (const home of (await crashing(scenario)).crashes) {
      const changes: string[] = []
      const record = (_count: number, name: string, args: unknown[]) =>
        String(args).includes(home) && changes.push(name)
      const state = () => [snapshot(home), journalsIn(home)]
      const crashed = state()
      const { exit, operation } = await beforeCalls(CHANGES, record, () =>
        dsh(home, ...argvIn(home, scenario), '--dry-run'),
      )
      expect([exit, operation, changes, state()]).toEqual([0, null, [], crashed])
    }
  },
)

describe('an operation that was finished but never reported', () => {
  const unreported = async (command: string) => (await crashing(scenarioFor(command))).crashes.at(-1) as string

  test('is reported once, and then the same command is a new one', async () => {
    const home = await unreported('undo')
    const [{ id }] = (await dsh(home, 'history')).operations
    expect(await dsh(home, 'undo')).toMatchObject({
      operation: id,
      undo: expect.stringContaining(id),
      notes: [expect.stringContaining('cut short'), expect.stringContaining('This reverts')],
    })
    expect((await dsh(home, 'undo')).operation).not.toBe(id)
  })

  test('does not answer for other arguments, nor once another command has run', async () => {
    const home = await unreported('add-member')
    const adding = (name: string) => dsh(home, 'add-member', 'lead', name, '--description', 'Tests', '--host', 'v0')
    expect((await adding('other')).member.name).toBe('other')
    expect((await adding('tester')).exit).toBe(2)
  })

  test('is named by a command that then fails on its result', async () => {
    const { exit, error } = await dsh(await unreported('quarantine'), 'rewind', 'rich', '--to-turn', '1')
    expect([exit, error.message]).toEqual([2, expect.stringMatching(/^quarantine .* was cut short.* No session/)])
  })

  test('answers for an undo even if the session has gone on since', async () => {
    const home = await unreported('undo')
    const [{ id }] = (await dsh(home, 'history')).operations
    writeLog(home, richStory(0).turn('More.', 'Later.'))
    expect((await dsh(home, 'undo')).operation).toBe(id)
  })

  test('does not keep a repair of the whole home from looking again', async () => {
    const home = (await crashing(SCENARIOS[0] as CrashScenario)).crashes.at(-1) as string
    writeLog(home, broken(richStory(0, 'session-later'), 'unanswered-call'))
    await dsh(home, 'repair', '--yes', '--host', 'v0')
    expect((await dsh(home, 'doctor', 'later')).exit).toBe(0)
  })

  test('does not answer for a file that someone has changed since', async () => {
    const home = await unreported('routes')
    const [{ folder }] = (await dsh(home, 'history')).operations
    const settings = path.join(home, 'settings.yaml')
    fs.copyFileSync(path.join(folder, '0-settings.yaml'), settings)
    expect((await dsh(home, ...scenarioFor('routes').argv)).exit).toBe(0)
    expect(fs.readFileSync(settings, 'utf8')).not.toContain('gone')
  })
})

test.runIf(process.platform === 'linux')('recovery waits for a running host that takes no lock', async () => {
  const scenario = scenarioFor('set-preset')
  const home = (await crashing(scenario)).crashes.find((copy) => journalsIn(copy).includes('pending.json')) as string
  await startHost(home, '0.1.1-rc.2')
  const crashed = snapshot(home)
  expect([(await dsh(home, ...scenario.argv)).exit, snapshot(home)]).toEqual([3, crashed])
  expect((await dsh(home, ...scenario.argv, '--host-stopped')).exit).toBe(0)
})

test('history --prune frees every backup when it is run again after a crash', async () => {
  const home = copyOfFixture('demo')
  await dsh(home, 'repair', '--yes')
  for (const copy of await crashesOf(home, ['history', '--prune', '0s'])) {
    expect((await dsh(copy, 'history', '--prune', '0s')).exit).toBe(0)
    expect(journalsIn(copy)).toBe('operations,surgeon.lock')
  }
})

test.each([SCENARIOS[0], ...['repair', 'compact', 'delete', 'routes', 'import'].map(scenarioFor)])(
  '$argv rolls back when the disk fills at any write',
  async (scenario: any) => {
    const home = path.join(scratch(), 'home')
    const baseline = await prepare(home, scenario)
    for (let full = 1; ; full++) {
      const fail = (count: number) => {
        if (count >= full)
          throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC', syscall: 'write' })
      }
      const { exit } = await beforeCalls(WRITES, fail, () => dsh(home, ...argvIn(home, scenario)))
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
  await beforeCalls(['renameSync'], crash, () => dsh(home, 'repair', '--yes'))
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
    const { exit } = await beforeCalls(['renameSync'], fail, () => dsh(home, 'repair', '--yes'))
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
    exits.add((await beforeCalls([...CHANGES, 'fsyncSync'], append, () => dsh(home, 'repair', 'rich'))).exit)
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
      execFile(process.execPath, [BIN, 'set-model', 'rich', `deepseek-official/${model}`, '--home', home], (error) =>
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
