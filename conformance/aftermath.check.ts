// What `repair` makes of fuzzed and of wounded logs, put before the real host.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { type TestContext, test } from 'node:test'
import { withBadSectors } from '../fixtures/builder/bad-sector.ts'
import { logPath, put, writeLog } from '../fixtures/builder/files.ts'
import { mutant } from '../fixtures/builder/fuzz.ts'
import { Random } from '../fixtures/builder/random.ts'
import { PROJECT, randomStory } from '../fixtures/builder/story.ts'
import { doctor, repair, SurgeonError } from '../src/index.ts'
import { hostFrames } from './frames.ts'
import { caseNumbers, emptyHome } from './host.ts'
import { judgeHome } from './real-host.ts'
import { randomWounds, wounded } from './wounds.ts'

const OPTIONS = { host: 'v4', cwd: PROJECT }
const BATCH = 150

/** Repairs each case in a home of its own. Whatever we then say goes on has to go on. */
async function judgeRepairs(t: TestContext, repairCase: (seed: number, home: string) => Promise<unknown>) {
  const seeds = caseNumbers(100)
  const failures: string[] = []
  let judged = 0
  for (let at = 0; at < seeds.length; at += BATCH) {
    const all = emptyHome('all')
    const ids: string[] = []
    for (const seed of seeds.slice(at, at + BATCH)) {
      const home = emptyHome()
      await repairCase(seed, home).catch((error) => assert.ok(error instanceof SurgeonError, error))
      for (const { id, continues, path: file } of (await doctor([], { home, host: 'v4' })).sessions) {
        // An edit of the header may have taken the seed out of the id.
        if (!continues || ids.includes(id) || !file.endsWith('.zstd')) continue
        put(path.join(all, path.relative(home, file)), fs.readFileSync(file))
        ids.push(id)
      }
    }
    const { sessions } = await judgeHome(all, { ids })
    judged += sessions.length
    failures.push(...sessions.filter(({ continues }) => !continues).map(({ id, error }) => `${id}: ${error}`))
  }
  t.diagnostic(`${seeds.length} cases, ${judged} sessions judged, ${failures.length} cannot go on`)
  assert.ok(judged > seeds.length * 0.7)
  assert.deepEqual(failures, [])
}

test('a fuzzed log goes on after its repair', (t) =>
  judgeRepairs(t, (seed, home) => {
    const random = new Random(seed)
    const { header, bytes } = mutant(random, `-${seed}`)
    const file = put(logPath(home, header), bytes)
    return repair([file], { ...OPTIONS, truncateFrames: random.chance(0.15) })
  }))

test('a wounded log goes on after it is salvaged or cut', (t) =>
  judgeRepairs(t, (seed, home) => {
    const random = new Random(seed)
    const healthy = randomStory(random, random.int(0, 4), random.int(4, 12), `-${seed}`)
    const whole = Buffer.concat(hostFrames(healthy, random).map(({ bytes }) => bytes))
    const { bytes, unreadable } = wounded(whole, randomWounds(whole.length, random), random)
    const file = writeLog(home, healthy, bytes)
    return withBadSectors(file, unreadable, () => repair([file], { ...OPTIONS, truncateFrames: seed % 4 === 0 }))
  }))
