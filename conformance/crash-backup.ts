// A part of crash.check.ts. `backup` writes to a second home, so the faults are put there.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { writeImage } from '../fixtures/builder/image.ts'
import { PROJECT, richStory } from '../fixtures/builder/story.ts'
import { BIN, dsh, snapshot } from '../test/support/run.ts'
import { emptyHome, WITH_FAULTS } from './host.ts'

const NODE = process.env.PRODUCT_NODE ?? process.execPath
const EVERY = Number(process.env.EVERY ?? 7)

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
