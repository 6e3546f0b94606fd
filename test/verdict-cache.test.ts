import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { bytesOf, put, writeLog } from '../fixtures/builder/files.ts'
import { richStory } from '../fixtures/builder/story.ts'
import * as diagnosis from '../src/check/diagnose.ts'
import { openContext } from '../src/context/targets.ts'
import { doctor, Notebook } from '../src/index.ts'
import * as scanning from '../src/log/layout.ts'
import { examineFile } from '../src/report/examination.ts'
import { settingsKey, VerdictInputs } from '../src/report/verdict-inputs.ts'
import { systemError } from './support/disk-hooks.ts'
import { BIN, codesOf, copyOfFixture, dsh, ROOT, scratch, snapshot } from './support/harness.ts'
import { leaky, scrub } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

const FIXTURES = ['demo', ...fs.readdirSync(path.join(ROOT, 'fixtures/cases')).map((name) => `cases/${name}`)]
/** A repair gives a branch that it saves a random id. */
const NEW_ID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g
const cacheOf = (home: string) => path.join(home, 'surgeon/cache/list.json')
const logsIn = async (home: string) => (await openContext({ home })).home.sessions.map(({ log }) => log.path)

afterEach(() => {
  vi.restoreAllMocks()
  vi.unstubAllGlobals()
})

async function uncached<T>(home: string, run: () => Promise<T>): Promise<T> {
  const kept = fs.readFileSync(cacheOf(home))
  fs.rmSync(cacheOf(home))
  const result = await run()
  put(cacheOf(home), kept)
  return result
}

/** How many logs the rules were run over. */
async function examinedBy(run: () => Promise<unknown>): Promise<number> {
  const spy = vi.spyOn(diagnosis, 'diagnoseLog')
  await run()
  const { length } = spy.mock.calls
  spy.mockRestore()
  return length
}

function healthyHome(): string {
  const home = scratch()
  writeLog(home, richStory(4))
  return home
}

function flipBit(file: string): void {
  const { atime, mtime } = fs.statSync(file)
  const bytes = fs.readFileSync(file)
  bytes[bytes.length - 30] ^= 4
  fs.writeFileSync(file, bytes)
  fs.utimesSync(file, atime, mtime)
}

test.each(FIXTURES)('%s: doctor and repair say the same with a warm cache', async (name) => {
  const home = copyOfFixture(name)
  const plans = async () => JSON.stringify(await dsh(home, 'repair', '--dry-run')).replace(NEW_ID, '')
  const expected = [await dsh(home, 'doctor'), await plans()]
  expect(await dsh(home, 'doctor', '--cache')).toEqual(expected[0])
  const before = snapshot(home)
  expect(JSON.stringify([await dsh(home, 'doctor'), await plans()])).toBe(JSON.stringify(expected))
  expect(snapshot(home)).toEqual(before)
})

describe('a change to an input of a verdict gives the uncached result', () => {
  type Change = (home: string) => unknown
  const remove = (name: string) => (home: string) => fs.rmSync(path.join(home, name), { recursive: true })
  const write = (name: string, text: string) => (home: string) => put(path.join(home, name), text)
  const nothing = () => {}
  const marker = (id: string) => (home: string) => {
    put(path.join(home, `sessions/.segments/${createHash('sha256').update(id).digest('hex')}.json`), '{}')
  }
  const removeLog = (part: string) => async (home: string) =>
    fs.rmSync(path.dirname((await logsIn(home)).find((log) => log.includes(`${part}/`)) as string), { recursive: true })
  const noPatches: Change = (home) => {
    for (const name of fs.readdirSync(home, { recursive: true }) as string[])
      if (name.endsWith('cordis.patch.yml')) put(path.join(home, name), '[]')
  }
  const AUTO_REVIEW = '- insert:\n    - id: auto-review\n      name: auto-review\n'
  const PLUGIN = '- insert:\n    - id: other\n      name: some-plugin\n'
  const ROUTE = { provider: 'deepseek-official', model: 'expensive' }
  const SETTING = `- id: subagent-model-selection-settings\n  config: ${JSON.stringify({ enabled: true, allowedModels: [ROUTE] })}\n`
  const override = (home: string) =>
    put(path.join(home, 'storages/dsh_session_conductor.json'), {
      unit: { name: 'dsh_session_conductor', version: 1 },
      global: { memberModelOverrides: { 'session-lead': ROUTE } },
      tables: {},
    })

  test.each<[string, string, Change, { before?: string[]; after?: string[] }?]>([
    [
      'a bit of the log, with the same size and times',
      'cases/healthy',
      async (home) => flipBit((await logsIn(home))[0]),
    ],
    [
      "the log's name",
      'cases/healthy',
      async (home) => {
        const [log] = await logsIn(home)
        fs.renameSync(log, log.replace('.zstd', ''))
      },
    ],
    ["the host's format", 'cases/unauthorised-route', nothing, { after: ['--host', 'v3'] }],
    [
      "the host's release",
      'cases/unauthorised-route',
      nothing,
      { before: ['--host', '0.2.1'], after: ['--host', '0.2.3'] },
    ],
    [
      'the presets on the command line',
      'cases/dangling-auto',
      nothing,
      { after: ['--presets', 'auto,workspace-write'] },
    ],
    ['the presets of the home', 'cases/dangling-auto', write('cordis.patch.yml', AUTO_REVIEW)],
    ['the offered models', 'cases/own-preset-and-provider', noPatches],
    ['an installed plugin', 'cases/provider-gone', write('cordis.patch.yml', PLUGIN)],
    [
      'the folders of agent presets',
      'cases/agent-preset-gone',
      write('.agent-presets/other/preset.yml', ''),
      { before: ['--host', 'v3'], after: ['--host', 'v3'] },
    ],
    [
      'the allowed routes',
      'cases/unauthorised-route',
      write('cordis.patch.yml', SETTING),
      { before: ['--host', '0.2.3'], after: ['--host', '0.2.3'] },
    ],
    ["another plugin's override", 'cases/unauthorised-route', override],
    [
      'our own override',
      'cases/unauthorised-route',
      (home) => new Notebook(home, 'overrides').write('session-lead', ROUTE),
    ],
    [
      "the parent's log",
      'cases/unauthorised-route',
      (home) => dsh(home, 'set-model', 'lead', 'deepseek-official/expensive'),
    ],
    ['a parent that is gone', 'cases/unauthorised-route', removeLog('session-lead')],
    ['a parent that the database took over', 'cases/unauthorised-route', marker('session-lead')],
    ['a member that is gone', 'demo', removeLog('b52e')],
    ["the host's stores", 'cases/stale-cache', remove('storages')],
  ])('%s', async (_input, fixture, change, { before = [], after = [] } = {}) => {
    const home = copyOfFixture(fixture)
    const first = await dsh(home, 'doctor', '--cache', ...before)
    await change(home)
    const run = (...argv: string[]) => dsh(home, ...argv, ...after)
    const expected = await uncached(home, () => run('doctor'))
    expect(expected.sessions).not.toEqual(first.sessions)
    expect(await run('doctor')).toEqual(expected)
    expect(await run('doctor', '--cache')).toEqual(expected)
    expect(await run('list')).toEqual(await uncached(home, () => run('list')))
  })

  test('an image that rots', async () => {
    const home = copyOfFixture('cases/broken-attachment')
    await dsh(home, 'repair', '--yes')
    expect(codesOf(await dsh(home, 'doctor', '--cache'))).toEqual([])
    const files = fs.readdirSync(path.join(home, 'attachments'), { recursive: true, withFileTypes: true })
    for (const file of files.filter((one) => one.isFile())) flipBit(path.join(file.parentPath, file.name))
    expect(codesOf(await dsh(home, 'doctor'))).toEqual(['broken-attachment'])
  })

  test('a project folder that appears', async () => {
    const home = scratch()
    const story = richStory(4)
    story.header.cwd = path.join(scratch(), 'project')
    writeLog(home, story)
    expect(codesOf(await dsh(home, 'doctor', '--cache'))).toEqual(['missing-cwd'])
    fs.mkdirSync(story.header.cwd)
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })

  test('a block that goes bad, and then reads again', async () => {
    const home = healthyHome()
    await dsh(home, 'doctor', '--cache')
    const { ino, size } = fs.statSync((await logsIn(home))[0])
    const read = fs.readSync
    const failing = vi.spyOn(fs, 'readSync').mockImplementation(((fd, target, index, length, at) => {
      if (fs.fstatSync(fd).ino === ino && at + length > size - 10) throw systemError('EIO', 'read')
      return read(fd, target, index, length, at)
    }) as any)
    expect(codesOf(await dsh(home, 'doctor', '--cache'))).toContain('bad-block')
    failing.mockRestore()
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })

  test('another build of this tool', async () => {
    const home = healthyHome()
    await dsh(home, 'doctor', '--cache')
    vi.stubGlobal('SOURCE_HASH', 'another')
    expect(await examinedBy(() => dsh(home, 'doctor'))).toBe(1)
  })

  test('the meaning of a preset in a running host', async () => {
    const home = healthyHome()
    const keyFor = async (sandbox: string) =>
      settingsKey(await openContext({ home, live: { presets: { mine: { sandbox, approval: 'ask' } } } }))
    expect(await keyFor('read-only')).not.toBe(await keyFor('workspace-write'))
  })
})

describe('a rule cannot use an input that the key misses', () => {
  test('what is not recorded keeps the verdict out of the cache', async () => {
    const context = await openContext({ home: healthyHome() })
    const record = async (use) =>
      (await new VerdictInputs(context).record(context.home.sessions[0], async (around) => use(around))).dependencies
    expect(await record(({ home }) => home.stores.override('x'))).toEqual([['override', 'x', expect.any(Number)]])
    expect(await record(({ home }) => home.stores.cachedTitle('x'))).toBeUndefined()
    expect(await record(({ isInPlace, entry }) => isInPlace(entry))).toBeUndefined()
  })

  test('on every fixture, the rules touch only files that the key or a recorded question covers', async () => {
    const COVERED =
      /^(sessions|attachments\/v1\/objects|profiles|\.agent-presets|surgeon\/plugin\/overrides)(\/|$)|^(cordis\.patch\.yml|settings\.yaml|redacted-offer\.json|storages\/dsh_session_conductor\.json)$/
    const touched = new Set<string>()
    for (const name of FIXTURES) {
      const home = path.join(ROOT, 'fixtures', name)
      const context = await openContext({ home })
      const calls = ['existsSync', 'statSync', 'lstatSync', 'openSync', 'readFileSync', 'readdirSync', 'realpathSync']
      const spies = calls.map((call) => vi.spyOn(fs, call as any))
      for (const entry of context.home.sessions)
        await context.read(entry, (file) => examineFile(file, context.around(entry))).catch(() => {})
      for (const [file] of spies.flatMap((spy) => spy.mock.calls))
        if (typeof file === 'string' && !file.includes('node_modules')) touched.add(path.relative(home, file))
      vi.restoreAllMocks()
    }
    expect(touched).toContain('settings.yaml')
    expect([...touched].filter((file) => !COVERED.test(file))).toEqual([])
  })
})

describe('the commands share one cache', () => {
  test('what list or doctor --cache has examined, no command examines again', async () => {
    for (const fill of [['list'], ['doctor', '--cache']]) {
      const home = healthyHome()
      expect(await examinedBy(() => dsh(home, ...fill))).toBe(1)
      for (const argv of [['doctor'], ['doctor', '--cache'], ['list'], ['repair', '--yes']])
        expect(await examinedBy(() => dsh(home, ...argv))).toBe(0)
    }
  })

  test('plain doctor and a dry run create nothing', async () => {
    const home = healthyHome()
    await dsh(home, 'doctor')
    await dsh(home, 'repair', '--dry-run')
    expect(fs.readdirSync(home)).toEqual(['sessions'])
  })

  test('a run for one session or another host keeps the other verdicts', async () => {
    const home = copyOfFixture('demo')
    await dsh(home, 'doctor', '--cache', '51f0')
    await dsh(home, 'doctor', '--cache', '31aa')
    await dsh(home, 'doctor', '--cache', '--host', 'v3')
    expect(await examinedBy(() => dsh(home, 'doctor', '51f0', '31aa'))).toBe(0)
  })

  test('verdicts from other threads are kept too', async () => {
    const home = healthyHome()
    for (let n = 0; n < 100; n++)
      writeLog(home, Object.assign(richStory(4), { header: { ...richStory(4).header, id: `session-${n}` } }))
    const script = `import(${JSON.stringify(path.join(ROOT, 'dist/index.js'))}).then((library) => library.doctor([], { home: process.argv[1], cache: true, threads: 2 }))`
    execFileSync(process.execPath, ['-e', script, home])
    const text = fs.readFileSync(cacheOf(home), 'utf8')
    expect(JSON.parse(text.split('\n')[1])).toHaveLength(101)
    // The command is another bundle of the same build, and finds nothing to add.
    execFileSync(process.execPath, [BIN, 'list', '--home', home])
    expect(fs.readFileSync(cacheOf(home), 'utf8')).toBe(text)
  })

  test('repair plans from the log itself, for a session that is named or has a finding', async () => {
    const home = copyOfFixture('cases/unanswered-call')
    await dsh(home, 'doctor', '--cache')
    const plan = () => dsh(home, 'repair', '--dry-run')
    expect(await examinedBy(plan)).toBe(await uncached(home, () => examinedBy(plan)))
    const healthy = healthyHome()
    await dsh(healthy, 'list')
    expect(await examinedBy(() => dsh(healthy, 'repair', richStory(4).header.id))).toBeGreaterThan(0)
  })

  test('repair still continues a healthy log from a backup that has more', async () => {
    const home = scratch()
    const story = richStory(4)
    const shorter = bytesOf(story)
    writeLog(home, story.turn('One more question', 'One more answer'))
    await dsh(home, 'backup', path.join(scratch(), 'backup'))
    writeLog(home, story, shorter)
    expect(codesOf(await dsh(home, 'doctor', '--cache'))).toEqual([])
    expect((await dsh(home, 'repair', '--yes')).sessions[0].applied).toContain('from-copy')
  })

  test('backup --verify decodes no healthy log, and still sees rot on either side', async () => {
    const [home, dir] = [healthyHome(), path.join(scratch(), 'backup')]
    await dsh(home, 'backup', dir)
    await dsh(home, 'list')
    const scans = vi.spyOn(scanning, 'scanLog')
    expect((await dsh(home, 'backup', '--verify')).unchanged).toBe(1)
    expect(scans).not.toHaveBeenCalled()
    flipBit((await logsIn(dir))[0])
    expect((await dsh(home, 'backup', '--verify')).copied).toMatchObject([{ result: 'healed' }])
    flipBit((await logsIn(home))[0])
    expect((await dsh(home, 'backup', '--verify')).skipped).toMatchObject([{ reason: 'damaged' }])
  })
})

describe('the file', () => {
  test.each<[string, (text: string) => string | Buffer]>([
    ['edited', (text) => text.replace('"turns":', '"turns":9')],
    ['cut short', (text) => text.slice(0, -40)],
    ['of a newer version', (text) => text.replace(/^\[\d+/, '[99')],
    ['of the last release', (text) => text.replace(/^.*/, '[[4,"0.1.0",4,null,"zstd",[],1],1]')],
    ['not text', () => Buffer.from([0xff, 0, 0xfe])],
    ['empty', () => ''],
  ])('counts as empty when it is %s', async (_how, spoil) => {
    const home = healthyHome()
    const expected = await dsh(home, 'doctor', '--cache')
    fs.writeFileSync(cacheOf(home), spoil(fs.readFileSync(cacheOf(home), 'utf8')))
    expect(await examinedBy(async () => expect(await dsh(home, 'doctor', '--cache')).toEqual(expected))).toBe(1)
    expect(await examinedBy(() => dsh(home, 'doctor'))).toBe(0)
  })

  test('counts as empty in another home', async () => {
    const [home, other] = [healthyHome(), healthyHome()]
    await dsh(home, 'list')
    put(cacheOf(other), fs.readFileSync(cacheOf(home)))
    expect(await examinedBy(() => dsh(other, 'doctor'))).toBe(1)
  })

  test.each([
    ['scrub', (home: string) => scrub(home)],
    ['delete --forever', (home: string) => dsh(home, 'delete', 'leak', '--forever', '--yes')],
  ])('%s reaches the words in all its sections', async (_command, erase) => {
    const home = healthyHome()
    const story = leaky(4)
    story.emit('session/title', { title: `Key ${KEY}`, messageSeqs: [], source: { kind: 'user' } })
    writeLog(home, story)
    for (const host of ['v4', '0.2.3']) await doctor([], { home, host, cache: true })
    expect(fs.readFileSync(cacheOf(home), 'utf8').split(KEY)).toHaveLength(3)
    await erase(home)
    await dsh(home, 'doctor', '--cache')
    expect(holders(KEY, home)).toEqual([])
  })
})
