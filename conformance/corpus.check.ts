import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { wordsOf, writeLog } from '../fixtures/builder/files.ts'
import type { Log } from '../fixtures/builder/story.ts'
import { BIN, codesOf, dsh, snapshot } from '../test/support/run.ts'
import { damagedHomes, damagedRecordings, HOST_MENDS } from './damaged.ts'
import {
  copyOf,
  emptyHome,
  loadOnV0,
  logsIn,
  PRESETS,
  readWithHost,
  refusalsIn,
  restoreOnNewest,
  WITH_FAULTS,
} from './host.ts'
import { folderOf, HEALTHY, logsOf, testOn } from './real-logs.ts'

const V0_HOMES = ['recorded/v0-early', 'corpus/host-v0']

const errorCodes = (report: any) => codesOf(report).filter((code) => code !== 'missing-cwd')
const lastWords = (file: string) => wordsOf(readWithHost(file).events).at(-1)

for (const name of HEALTHY) {
  testOn([name], `${name} has no error, and the right event counts`, async () => {
    const home = folderOf(name)
    const { exit, sessions } = await dsh(home, 'doctor', '--presets', PRESETS.join())
    assert.equal(exit, 0)
    assert.deepEqual(
      new Map(sessions.map(({ id, events }) => [id, events])),
      new Map(logsOf(name).map(({ header, events }) => [header.id, events.length])),
    )
  })
}

test('each fault in a recorded log is named, mended by one repair and undone to the byte', async (t) => {
  for (const { name, code, log } of damagedRecordings()) {
    await t.test(name, async () => {
      const home = emptyHome()
      writeLog(home, log)
      const before = snapshot(home)
      const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
      assert.ok(errorCodes(await run('doctor')).includes(code))
      assert.equal((await run('repair', '--yes')).exit, 0)
      assert.deepEqual(await refusalsIn(home), [])
      assert.equal((await run('repair', '--yes')).operation, null)
      assert.equal((await run('undo')).exit, 0)
      assert.deepEqual(snapshot(home), before)
    })
  }
})

testOn(
  ['corpus/damaged', 'corpus/host-v0'],
  'corpus/damaged: each home is named, explained, mended by one repair and undone to the byte',
  async (t) => {
    for (const { name, folder, code, error } of damagedHomes())
      await t.test(name, async () => {
        const home = copyOf(folder)
        const before = snapshot(home)
        const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
        const diagnosis = await run('doctor')
        assert.deepEqual([diagnosis.exit, errorCodes(diagnosis)], [Number(!HOST_MENDS.includes(name)), [code]])
        assert.equal((await run('explain', error)).code, code)
        for (const flags of [[], ['--truncate-frames']]) {
          assert.equal((await run('repair', '--yes', ...flags)).exit, 0)
          assert.deepEqual(await refusalsIn(home), [])
          assert.equal((await run('repair', '--yes')).operation, null)
          if (flags.length === 0 && /^(zeroed|missing)-frame|flipped-bit/.test(name)) {
            const [{ id, path: file }] = diagnosis.sessions
            assert.equal(lastWords(file), lastWords(logsIn(folderOf('corpus/host-v0')).get(id) as string))
          }
          assert.equal((await run('undo')).exit, 0)
          assert.deepEqual(snapshot(home), before)
        }
      })
  },
)

for (const [name, casualties] of [
  ['recorded/v0', 0],
  ['corpus/recorded-v0', 33],
  ['corpus/host-v0', 1],
] as const) {
  testOn(
    [name],
    `${name}: doctor names exactly the sessions that migration refuses, and after one repair all migrate`,
    async () => {
      const home = copyOf(folderOf(name))
      const words = () => [...logsIn(home).values()].map((file) => wordsOf(readWithHost(file).events))
      const [refused, said] = [[] as string[], words()]
      for (const [id, file] of logsIn(home)) if (await restoreOnNewest(file)) refused.push(id)
      const { sessions } = await dsh(home, 'doctor', '--host', 'v4')
      assert.deepEqual(sessions.flatMap(({ id, opens }) => (opens ? [] : id)).sort(), refused.sort())
      assert.equal(refused.length, casualties)
      const report = await dsh(home, 'repair', '--yes', '--host', 'v4')
      assert.equal(report.exit, 0)
      for (const [id, file] of logsIn(home)) {
        assert.equal(await restoreOnNewest(file), undefined, id)
        if (refused.includes(id)) assert.equal(await loadOnV0(home, id), undefined, id)
      }
      const isStandIn = (text: string) => text.startsWith('[An image was here')
      assert.deepEqual(
        words().map((all) => all.filter((text) => !isStandIn(text))),
        said,
      )
    },
  )
}

for (const [name, flags] of V0_HOMES.flatMap((home): [string, string[]][] => [
  [home, []],
  [home, ['--truncate-frames']],
])) {
  testOn(
    [name],
    `${name}: a real bad sector is named, mended by ${['repair', ...flags].join(' ')} and undone`,
    async () => {
      const home = copyOf(folderOf(name))
      const before = snapshot(home)
      const [id, file] = [...logsIn(home)].sort((a, b) => fs.statSync(b[1]).size - fs.statSync(a[1]).size)[0] as [
        string,
        string,
      ]
      const middleSector = 4096 * Math.floor(fs.statSync(file).size / 8192)
      const env = { PATH: process.env.PATH, FAULT_EIO: `${file}:${middleSector}:4096` }
      const run = (...argv: string[]) =>
        JSON.parse(
          spawnSync(WITH_FAULTS, [process.execPath, BIN, ...argv, '--home', home, '--json'], { env, encoding: 'utf8' })
            .stdout,
        )
      assert.deepEqual(errorCodes(run('doctor', id)), ['bad-block'])
      assert.equal(run('repair', id, ...flags).sessions[0].status, 'changed')
      assert.deepEqual([await loadOnV0(home, id), await restoreOnNewest(file)], [undefined, undefined])
      // Under the tool, the fault would now be put on the repaired file.
      await dsh(home, 'undo')
      assert.deepEqual(snapshot(home), before)
    },
  )
}

test('while flock(1) holds session.lock, a write exits 3 and changes nothing', () => {
  const home = emptyHome()
  writeLog(home, damagedRecordings().find(({ code }) => code === 'unanswered-call')?.log as Log)
  const before = snapshot(home)
  const [[id, file]] = [...logsIn(home)] as [[string, string]]
  for (const argv of [
    ['repair', id],
    ['repair', '--yes'],
    ['quarantine', id],
    ['delete', id],
  ]) {
    assert.equal(
      spawnSync('flock', [
        path.join(path.dirname(file), 'session.lock'),
        process.execPath,
        BIN,
        ...argv,
        '--home',
        home,
      ]).status,
      3,
    )
  }
  assert.deepEqual([snapshot(home), fs.readdirSync(home)], [before, ['sessions']])
})

for (const name of V0_HOMES)
  testOn([name], `${name}: the host loads what set-preset, rewind and relocate leave`, async () => {
    const home = copyOf(folderOf(name))
    const logs = logsOf(name)
    const ids = logs.map(({ header }) => header.id)
    const project = logs[0]?.header.cwd
    for (const id of ids) assert.equal((await dsh(home, 'set-preset', id, 'read-only')).exit, 0)
    // A child that is a fork cannot go back into the turns that it inherited.
    const rewindable = logs.filter(({ header }) => !(header.origin && header.seedLength)).map(({ header }) => header.id)
    for (const id of rewindable) assert.equal((await dsh(home, 'rewind', id, '--to-turn', '1')).exit, 0)
    assert.equal((await dsh(home, 'relocate', project, '/usr')).exit, 0)
    await dsh(home, 'repair', '--yes', '--host', 'v4', '--only', 'old-descriptor')
    assert.deepEqual([[...logsIn(home).keys()].sort(), await refusalsIn(home)], [ids.sort(), []])
  })
