// `backup` beside a real host, under kills and full disks, and on mutated logs.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { logPath, put, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { mutant } from '../fixtures/builder/fuzz.ts'
import { writeImage } from '../fixtures/builder/image.ts'
import { Random } from '../fixtures/builder/random.ts'
import { PROJECT, richStory } from '../fixtures/builder/story.ts'
import { BIN, dsh, snapshot } from '../test/support/run.ts'
import { caseNumbers, emptyHome, WITH_FAULTS } from './host.ts'
import { liveHost, textIn, until } from './live-host.ts'

const NODE = process.env.PRODUCT_NODE ?? process.execPath
const EVERY = Number(process.env.EVERY ?? 5)

test('the real host continues a backup that was made while it ran', async (t) => {
  const [home, dir, project] = [emptyHome('live'), emptyHome('live-backup'), emptyHome('project')]
  const backUp = async () => {
    const { exit, skipped, copied } = await dsh(home, 'backup', dir)
    assert.deepEqual([exit, skipped], [0, []])
    return copied.map(({ id, result }) => `${id} ${result}`).sort()
  }
  const first = await liveHost({ home })
  t.after(first.stop)
  await first.say('session-idle', 'The word is heron.', project)
  await first.say('session-busy', 'The word is otter.', project)
  assert.deepEqual(await backUp(), ['session-busy added', 'session-idle added'])
  await first.prompt('session-busy', 'HOLD')
  await until(() => first.held.length > 0)
  await until(async () => (await backUp()).includes('session-busy extended'))
  for (const release of first.held) release()
  await first.stop()

  const second = await liveHost({ home: dir })
  t.after(second.stop)
  for (const [id, word] of Object.entries({ 'session-idle': 'heron', 'session-busy': 'otter' }))
    assert.match(textIn((await second.say(id, 'Go on.')).at(-1)), new RegExp(`${word}[^]*Go on`))
  await second.stop()
  assert.equal((await dsh(dir, 'doctor')).exit, 0)
})

/** A home whose next backup is its first, or else has a session to add, one to move and one to rewind. */
async function prepare(isFirst: boolean) {
  const [home, disk] = [emptyHome(), emptyHome('disk')]
  const dir = path.join(disk, 'backup')
  const story = richStory(4)
  writeLog(home, story)
  writeCache(home, story, 'A title')
  writeWorkspace(home, PROJECT, [story.header.id])
  if (!isFirst) {
    for (const argv of [
      ['backup', dir],
      ['rewind', 'rich', '--to-turn', '1'],
      ['relocate', PROJECT, disk],
    ])
      assert.equal((await dsh(home, ...argv, '--host-stopped')).exit, 0)
    writeLog(home, richStory(4, 'session-new'))
  }
  writeImage(home)
  return { home, disk, dir }
}

const filesIn = (dir: string) => (fs.existsSync(dir) ? snapshot(dir) : {})

for (const fault of ['FAULT_KILL', 'FAULT_ENOSPC']) {
  test(`${fault} at the writes of a backup loses nothing, and one rerun finishes`, async (t) => {
    let points = 0
    for (const isFirst of [true, false]) {
      for (let point = 1; ; point += EVERY, points++) {
        const { home, disk, dir } = await prepare(isFirst)
        const [before, wanted] = [filesIn(dir), snapshot(home)]
        const env = { PATH: process.env.PATH, FAULT_UNDER: disk, [fault]: String(point) }
        const argv = [NODE, BIN, 'backup', dir, '--home', home]
        const { status, signal, stderr } = spawnSync(WITH_FAULTS, argv, { env, encoding: 'utf8' })
        const where = `at ${point}: ${stderr}`
        if (status === 0) {
          assert.deepEqual([point > 1, snapshot(dir)], [true, wanted], where)
          break
        }
        if (fault === 'FAULT_KILL') assert.equal(signal, 'SIGKILL', where)
        else assert.deepEqual([status, filesIn(dir), /disk is full/.test(stderr)], [4, before, true], where)
        for (const [name, hash] of Object.entries(filesIn(dir)))
          assert.ok(name.endsWith('.tmp') || hash === before[name] || hash === wanted[name], `${name} ${where}`)
        const rerun = await dsh(home, 'backup', dir)
        assert.deepEqual(
          [rerun.exit, snapshot(dir), snapshot(home)],
          [0, wanted, wanted],
          where + JSON.stringify(rerun),
        )
        assert.equal((await dsh(dir, 'undo')).exit, 0, where)
        assert.deepEqual(snapshot(dir), before, `one undo reverts it ${where}`)
      }
    }
    t.diagnostic(`${points} points`)
  })
}

test('a mutated log causes no crash, gets a copy, and never takes a byte from a sound one', async (t) => {
  let held = 0
  for (const seed of caseNumbers(150)) {
    const { header, bytes, plain } = mutant(new Random(seed))
    const [home, dir, fresh] = [emptyHome(), emptyHome('sound'), emptyHome('fresh')]
    const run = async (into: string) => {
      const report = await dsh(home, 'backup', into, '--host', 'v4')
      assert.ok(report.exit <= 1, `case ${seed}: ${JSON.stringify(report)}`)
      return report
    }
    const sound = richStory(header.version, header.id)
    const file = writeLog(home, sound)
    await run(dir)
    const good = fs.readFileSync(file)
    fs.rmSync(file)
    put(logPath(home, header, plain), bytes)
    held += Number((await run(dir)).exit)
    // A sound log that holds all the events of its copy may replace it, and then the copy is kept.
    const kept = fs.readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((name) => /\.zstd$/.test(name))
    const holdsGood = (name: string) => fs.readFileSync(path.join(dir, name)).subarray(0, good.length).equals(good)
    assert.ok(kept.some(holdsGood), `case ${seed} keeps the good bytes`)
    assert.ok(
      (await dsh(dir, 'doctor', '--host', 'v4')).sessions.every(({ opens }) => opens),
      `case ${seed} opens`,
    )

    const { copied, skipped } = await run(fresh)
    assert.ok(bytes.length === 0 || copied.length > 0 || skipped[0].aside, `case ${seed} has a copy`)
    assert.equal((await run(fresh)).operation, null, `case ${seed}: a second backup does nothing`)
  }
  t.diagnostic(`${held} were held back`)
})
