// A part of fuzz.check.ts: `backup` of mutated logs.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { logPath, put, writeLog } from '../fixtures/builder/files.ts'
import { mutant } from '../fixtures/builder/fuzz.ts'
import { Random } from '../fixtures/builder/random.ts'
import { richStory } from '../fixtures/builder/story.ts'
import { dsh } from '../test/support/run.ts'
import { caseNumbers, emptyHome } from './host.ts'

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
