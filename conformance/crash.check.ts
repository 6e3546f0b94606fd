import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { checkAfterCrash, checkRerun, contentsOf, listIsDown, prepare } from '../test/support/after-crash.ts'
import { copyHome } from '../test/support/copy-home.ts'
import { argvIn, CRASH_SCENARIOS } from '../test/support/crash-scenarios.ts'
import { checkFinishes, finish, IRREVERSIBLE, logsOf, prepareLeak } from '../test/support/irreversible.ts'
import { BIN, dsh, snapshot } from '../test/support/run.ts'
import { KEY } from '../test/support/secrets.ts'
import { emptyHome, judge, refusal, WITH_FAULTS } from './host.ts'
import './crash-backup.ts'

/** The Node that users have, which need not be the one that the judge needs. */
const NODE = process.env.PRODUCT_NODE ?? process.execPath
/** `EVERY=1` tries all points, which takes too long for CI. */
const EVERY = Number(process.env.EVERY ?? 7)

for (const fault of ['FAULT_KILL', 'FAULT_ENOSPC']) {
  test(`${fault} at the writes, syncs and renames of each command loses nothing, and one rerun finishes`, async (t) => {
    let points = 0
    for (const scenario of CRASH_SCENARIOS) {
      const home = emptyHome()
      const list = () => refusal(() => judge.withHost(path.join(home, 'sessions'), (host) => host.list()))
      const argv = argvIn(home, scenario)
      await prepare(home, scenario)
      await dsh(home, ...argv)
      const done = contentsOf(home)
      for (let point = 1; ; point += EVERY) {
        const baseline = await prepare(home, scenario)
        const env = { PATH: process.env.PATH, FAULT_UNDER: home, [fault]: String(point) }
        const { status, signal, stderr } = spawnSync(WITH_FAULTS, [NODE, BIN, ...argv, '--home', home], {
          env,
          encoding: 'utf8',
        })
        const where = `${scenario.argv.join(' ')} at ${point}: ${stderr}`
        if (status === 0) {
          assert.ok(point > 1, where)
          break
        }
        points++
        if (fault === 'FAULT_KILL') assert.equal(signal, 'SIGKILL', where)
        else assert.deepEqual([status, snapshot(home)], [4, baseline.files], where)
        if (!listIsDown(baseline) && !scenario.newerFormats) assert.equal(await list(), undefined, where)
        const fail = (error: Error) => assert.fail(`${where} ${error.message}`)
        const copy = copyHome(home, `${home}-copy`)
        await checkAfterCrash(copy, baseline).catch(fail)
        fs.rmSync(copy, { recursive: true })
        await checkRerun(home, scenario, baseline, done).catch(fail)
      }
    }
    for (const argv of IRREVERSIBLE) {
      const home = emptyHome()
      await prepareLeak(home)
      const before = logsOf(home)
      await finish(home, argv)
      const done = logsOf(home)
      for (let point = 1; ; point += EVERY, points++) {
        await prepareLeak(home)
        const env = { PATH: process.env.PATH, FAULT_UNDER: home, [fault]: String(point) }
        const { status, signal, stderr } = spawnSync(WITH_FAULTS, [NODE, BIN, ...argv, '--home', home], {
          env,
          input: KEY,
        })
        const where = `${argv[0]} at ${point}: ${stderr}`
        assert.ok(status === 0 ? point > 1 : fault === 'FAULT_KILL' ? signal === 'SIGKILL' : status === 4, where)
        if (status === 0) break
        await checkFinishes(home, argv, before, done).catch((error) => assert.fail(`${where} ${error.message}`))
      }
    }
    t.diagnostic(`${points} points in ${CRASH_SCENARIOS.length + IRREVERSIBLE.length} runs`)
  })
}
