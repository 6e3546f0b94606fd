import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import path from 'node:path'
import { test } from 'node:test'
import { SCENARIOS } from '../fixtures/builder/scenarios.ts'
import { checkAfterCrash, prepare } from '../test/support/after-crash.ts'
import { BIN, snapshot } from '../test/support/run.ts'
import { emptyHome, judge, refusal, WITH_FAULTS } from './host.ts'

/** The Node that users have, which need not be the one that the judge needs. */
const NODE = process.env.PRODUCT_NODE ?? process.execPath

for (const fault of ['FAULT_KILL', 'FAULT_ENOSPC']) {
  test(`${fault} at each write, sync and rename of each command loses nothing`, async (t) => {
    let points = 0
    for (const scenario of SCENARIOS) {
      const home = emptyHome()
      const list = () => refusal(() => judge.withHost(path.join(home, 'sessions'), (host) => host.list()))
      for (let point = 1; ; point++) {
        const baseline = await prepare(home, scenario)
        const env = { PATH: process.env.PATH, FAULT_UNDER: home, [fault]: String(point) }
        const { status, signal, stderr } = spawnSync(WITH_FAULTS, [NODE, BIN, ...scenario.argv, '--home', home], {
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
        if (!baseline.codes.includes('dual-format')) assert.equal(await list(), undefined, where)
        await checkAfterCrash(home, baseline).catch((error) => assert.fail(`${where} ${error.message}`))
      }
    }
    t.diagnostic(`${points} points in ${SCENARIOS.length} runs`)
  })
}
