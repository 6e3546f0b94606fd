import assert from 'node:assert/strict'
import { type TestContext, test } from 'node:test'
import { FAULTS, withFault, withFaults } from '../fixtures/builder/faults.ts'
import { wordsOf, writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { type Log, randomStory, richStory } from '../fixtures/builder/story.ts'
import { doctor, hasErrors, repair } from '../src/index.ts'
import { caseNumbers, emptyHome, PRESETS, readWithHost, refusalsIn } from './host.ts'
import { CORPUS_FOR_THE_PACKAGES, FOR_THE_PACKAGES, logsForThePackages, testOn } from './real-logs.ts'

const FORMATS = [0, 1, 2, 3, 4]

/** What is wrong after one repair, if anything is. */
async function afterRepair(healthy: Log, broken: Log): Promise<string | undefined> {
  const home = emptyHome()
  const file = writeLog(home, broken)
  const options = { home, host: 'v4', presets: PRESETS }
  const report = await repair([], options)
  const [outcome] = report.sessions
  if (outcome?.error || hasErrors(report))
    return `left: ${outcome?.error?.message ?? outcome?.findings.find(({ severity }) => severity === 'error')?.message}`
  const [refused] = await refusalsIn(home)
  if (refused) return `the host says: ${refused}`
  if (JSON.stringify(wordsOf(readWithHost(file).events)) !== JSON.stringify(wordsOf(healthy.events)))
    return 'the words changed'
  return (await repair([], options)).operation ? 'a second repair wrote again' : undefined
}

test('the host accepts the logs that the builder calls healthy', async () => {
  for (const seed of caseNumbers(50)) {
    const home = emptyHome()
    writeLog(home, seed < 5 ? richStory(seed) : randomStory(new Random(seed), seed % 5))
    assert.deepEqual(await refusalsIn(home), [], `case ${seed}`)
    assert.deepEqual((await doctor([], { home, host: 'v4' })).sessions[0]?.findings, [], `case ${seed}`)
  }
})

test('each fault, in each format where it occurs, gets its code alone and is mended', async () => {
  const failures: string[] = []
  for (const fault of FAULTS) {
    for (const format of FORMATS.filter((one) => fault.formats.includes(one))) {
      const healthy = richStory(format)
      if (fault.code === 'old-descriptor') healthy.descriptor('Help')
      const broken = withFault(healthy, fault, new Random(format)) as Log
      const home = emptyHome()
      writeLog(home, broken)
      const codes = new Set((await doctor([], { home, host: 'v4' })).sessions[0]?.findings.map(({ code }) => code))
      const failure = [...codes].join() === fault.code ? await afterRepair(healthy, broken) : `found ${[...codes]}`
      if (failure) failures.push(`${fault.name} v${format}: ${failure}`)
    }
  }
  assert.deepEqual(failures, [])
})

/** Every third seed takes a real log, and the others a built one. */
async function mendFaults(t: TestContext, homes: string[], seeds: number[]): Promise<void> {
  const recorded = logsForThePackages(homes)
  const failures: string[] = []
  let faultCount = 0
  for (const seed of seeds) {
    const random = new Random(seed)
    const healthy = seed % 3 === 0 ? random.pick(recorded) : randomStory(random, random.pick(FORMATS))
    const { log, faults } = withFaults(healthy, random.int(1, 5), random)
    faultCount += faults.length
    const failure = await afterRepair(healthy, log)
    if (failure) failures.push(`case ${seed}, v${log.header.version}, ${faults.map(({ name }) => name)}: ${failure}`)
  }
  t.diagnostic(`${seeds.length} logs, ${faultCount} faults`)
  assert.deepEqual(failures, [])
}

const TITLE = 'one to five faults at random places are mended by one repair, with every word kept'
test(TITLE, (t) => mendFaults(t, FOR_THE_PACKAGES, caseNumbers(1000)))
testOn(CORPUS_FOR_THE_PACKAGES, `corpus: ${TITLE}`, (t) =>
  mendFaults(
    t,
    CORPUS_FOR_THE_PACKAGES,
    caseNumbers(1000).filter((seed) => seed % 3 === 0),
  ),
)
