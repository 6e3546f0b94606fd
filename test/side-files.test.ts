import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { logPath, plainOf, put, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { BIN, cli, codesOf, copyOfFixture, dsh, scratch } from './support/harness.ts'

const GBK = Buffer.from([0xcf, 0xee, 0xc4, 0xbf])
const inGbk = (bytes, word) => Buffer.from(bytes.toString('latin1').replaceAll(word, GBK.toString('latin1')), 'latin1')

function healthy() {
  const home = scratch()
  writeLog(home, richStory(4))
  return { home, store: writeWorkspace(home, '/tmp', ['session-rich']) }
}
const messages = async (home) => (await dsh(home, 'doctor')).findings.map(({ message }) => message).join('\n')

describe('a store', () => {
  test('with a byte-order mark loses only that, and undo brings it back', async () => {
    const { home, store } = healthy()
    const clean = fs.readFileSync(store, 'utf8')
    put(store, `\ufeff${clean}`)
    expect(await dsh(home, 'doctor')).toMatchObject({
      exit: 1,
      findings: [{ message: expect.stringContaining('byte-order mark') }],
    })
    await dsh(home, 'repair', '--yes')
    expect(fs.readFileSync(store, 'utf8')).toBe(clean)
    await dsh(home, 'undo')
    expect(fs.readFileSync(store, 'utf8')).toBe(`\ufeff${clean}`)
  })

  test.each([
    ['GBK', (bytes) => inGbk(bytes, 'tmp'), 0],
    ['UTF-16', (bytes) => Buffer.from(`\ufeff${bytes}`, 'utf16le'), 1],
  ])('in %s is named with its line, and keeps its bytes', async (_, save, exit) => {
    const { home, store } = healthy()
    const saved = save(fs.readFileSync(store))
    put(store, saved)
    expect(await messages(home)).toMatch(/workspace\.json is not UTF-8 text at line \d+/)
    expect([(await dsh(home, 'repair', '--yes')).exit, fs.readFileSync(store)]).toEqual([exit, saved])
  })

  test('with a trailing comma is named with its position, and is not set aside', async () => {
    const { home, store } = healthy()
    put(store, fs.readFileSync(store, 'utf8').replace('"version": 2', '"version": 2,'))
    expect(await messages(home)).toMatch(/workspace\.json is not valid JSON: .* position \d+/)
    expect([(await dsh(home, 'repair', '--yes')).exit, fs.existsSync(store)]).toEqual([1, true])
  })

  test('of schedules that is zeroed is found, and set aside', async () => {
    const { home } = healthy()
    put(path.join(home, 'storages/schedule.json'), Buffer.alloc(64))
    expect(await messages(home)).toContain('no scheduled task runs')
    await dsh(home, 'repair', '--yes')
    expect(await messages(home)).toBe('')
  })
})

test.each([
  ['a: &x\n  b: *x\n', /holds itself at line 2/],
  ['a: 1\nb: 2\na: 3\n', /must be unique at line 3/],
  [`${Array.from({ length: 20_000 }, (_, n) => `k${n}: 1`).join('\n')}\n`, /^$/],
])('settings.yaml number %#', async (text, message) => {
  const { home } = healthy()
  put(path.join(home, 'settings.yaml'), text)
  expect(await messages(home)).toMatch(message)
})

test('a plain log in GBK is not healthy', async () => {
  const home = scratch()
  const log = new Story(4, 'session-gbk').preset('workspace-write').turn('PROMPT', 'Done.')
  put(logPath(home, log.header, true), inGbk(plainOf(log), 'PROMPT'))
  expect((await cli(['doctor', '--home', home])).stdout).toContain('Some text is not UTF-8')
  expect((await cli(['recall', 'gbk', '--home', home])).stderr).toContain('garbled')
})

test('a line of too many values is refused under a small heap, with a fix and no file at the top', () => {
  const home = scratch()
  const log = richStory(4)
  put(logPath(home, log.header, true), `${plainOf(log)}{"type":"x/y","seq":0,"data":[${'{},'.repeat(1e7)}{}]}\n`)
  const { status, stdout } = spawnSync(process.execPath, ['--max-old-space-size=256', BIN, 'doctor', '--home', home], {
    encoding: 'utf8',
    env: {},
  })
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/could not be examined.*2,000,000 values.*quarantine session-rich/s),
  ])
})

test('a headless session that no workspace lists is no fault', async () => {
  const { home } = healthy()
  const log = richStory(4, 'session-headless')
  writeLog(home, log)
  const file = writeCache(home, log, 'Task')
  const stored = JSON.parse(fs.readFileSync(file, 'utf8'))
  stored.record.rows.turnBoundary = stored.record.rows.title
  put(file, stored)
  expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
})

test("doctor covers each profile's root, and says where one cannot be known", async () => {
  const { home } = healthy()
  const profile = (name, root) => {
    put(path.join(home, `profiles/${name}/package.json`), { dsh: { profile: { bundles: ['@deepseek-ai/dsh-base'] } } })
    if (root)
      put(
        path.join(home, `profiles/${name}/cordis.patch.yml`),
        `- id: session-persistence-jsonl\n  config:\n    root: !!js ${root}\n`,
      )
  }
  profile('sdk')
  profile('acp', "dshHomePath('logs')")
  profile('headless', 'process.env.LOGS')
  const other = scratch()
  writeLog(other, broken(richStory(4, 'session-other'), 'unanswered-call'))
  fs.cpSync(path.join(other, 'sessions'), path.join(home, 'logs'), { recursive: true })
  const { exit, causes, remarks } = await dsh(home, 'doctor')
  expect([exit, remarks.join()]).toEqual([
    1,
    expect.stringContaining('profile headless keeps its sessions cannot be known'),
  ])
  expect((await cli(causes[0].fix.split(' ').slice(1))).exit).toBe(0)
  expect((await dsh(home, 'doctor')).exit).toBe(0)
})

describe.skipIf(process.platform !== 'linux')('the shell around us', () => {
  const shell = (home, line) =>
    spawnSync('bash', ['-o', 'pipefail', '-c', line.replace('dsh', `"${process.execPath}" "${BIN}"`)], {
      env: { DSH_HOME: home, PATH: process.env.PATH },
      encoding: 'utf8',
      timeout: 50_000,
      killSignal: 'SIGKILL',
    })

  test.each([
    ['settings.yaml', 'doctor'],
    ['cordis.patch.yml', 'doctor'],
    ['profiles/web/package.json', 'doctor'],
    ['storages/workspace.json', 'doctor'],
    ['sessions/--tmp--/session-90af/session.lock', 'repair 90af'],
    ['surgeon/surgeon.lock', 'repair 90af'],
    ['surgeon/operations/20260101T000000-abcd/operation.json', 'history'],
    ['sessions/--tmp--/session-90af/session.v4.jsonl.zstd.expected.json', 'check "$DSH_HOME"'],
  ])('a FIFO at %s is named', (file, command) => {
    const home = copyOfFixture('demo')
    fs.mkdirSync(path.dirname(path.join(home, file)), { recursive: true })
    execFileSync('mkfifo', [path.join(home, file)])
    expect(shell(home, `dsh ${command} 2>&1`).stdout).toContain(`${file} is not a regular file`)
  })

  test('a project folder that is a link is an error', async () => {
    const { home } = healthy()
    const project = path.join(home, 'sessions/--tmp--')
    fs.renameSync(project, path.join(home, 'moved'))
    fs.symlinkSync(path.join(home, 'moved'), project)
    expect((await dsh(home, 'doctor')).sessions[0]).toMatchObject({ opens: false, findings: [{ rule: 'linked' }] })
  })

  test.each([
    ['dsh doctor | true', 1],
    ['dsh check "$DSH_HOME" | true', 1],
    ['dsh export 7d1c | true', 0],
    ['dsh export 7d1c >/dev/full', 4],
    ['dsh list >/dev/full', 4],
    ['dsh repair --yes >/dev/full', 0],
  ])('%s exits %i', (line, exit) => {
    expect(shell(copyOfFixture('demo'), line).status).toBe(exit)
  })
})
