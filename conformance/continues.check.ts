import assert from 'node:assert/strict'
import { test } from 'node:test'
import { editLog } from '../fixtures/builder/edits.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import type { Log } from '../fixtures/builder/story.ts'
import { caseNumbers, corpusLogs } from './host.ts'
import { type Case, describeTrial, type Trial, tryCases } from './trial.ts'

const HOMES = ['host-v0', 'host-v1', 'host-v2', 'host-v3', 'host-v4', 'recorded-v0', 'recorded-v2-v4'].map((home) =>
  corpusLogs(home).filter(({ events }) => events.length < 700),
)
/** Users run v4, so it gets half of the cases. */
const FORMATS = [0, 1, 2, 3, 4, 4, 4, 4]

/** A real log under an id of its own, with one edit. Its parent or its children come with it, unedited. */
function editedLog(seed: number): Case {
  const random = new Random(seed)
  const format = random.pick(FORMATS)
  const original = random.pick(HOMES.flat().filter(({ header }) => header.version === format))
  const { id, parentSession, origin } = original.header
  const relatives = (HOMES.find((logs) => logs.includes(original)) as Log[]).filter(({ header }) =>
    header.origin ? header.parentSession === id : origin && header.id === parentSession,
  )
  const ids = new RegExp([original, ...relatives].map(({ header }) => header.id).join('|'), 'g')
  const [log, ...others] = JSON.parse(JSON.stringify([original, ...relatives]).replace(ids, `$&-${seed}`))
  const edit = editLog(log, random)
  return {
    id: log.header.id,
    label: `case ${seed} v${format} ${edit}`,
    write: (home) => [log, ...others].map((member) => writeLog(home, member)),
  }
}

const CLAIMS: Record<string, (trial: Trial) => boolean> = {
  '`opens` is the verdict of the host': ({ ours, before }) => ours.opens === before.opens,
  'doctor has an error exactly when the host cannot continue': ({ errors, before, ours }) =>
    (errors.length === 0) === Boolean(before.continues) && ours.continues === Boolean(before.continues),
  'after repair it continues, with no old prompt run again': ({ before, after }) =>
    after.continues === true && (after === before || !after.replayed),
}

test('the real host agrees on randomly edited logs, and goes on after their repair', async (t) => {
  const trials = await tryCases(caseNumbers(300), editedLog)
  const dead = trials.filter(({ before }) => !before.continues)
  t.diagnostic(`${trials.length} cases, of which the host cannot continue ${dead.length}`)
  for (const [claim, holds] of Object.entries(CLAIMS)) {
    const misses = trials.filter((trial) => !holds(trial))
    t.diagnostic(`${trials.length - misses.length}: ${claim}`)
    for (const miss of misses) t.diagnostic(`  ${describeTrial(miss)}`)
  }
  if (process.env.DUMP) (await import('node:fs')).writeFileSync(process.env.DUMP, JSON.stringify(trials))
  const broken = trials.filter(({ before, after }) => before.continues && !after.continues)
  assert.deepEqual(broken.map(describeTrial), [], 'no repair breaks a session that continued')
  const right = trials.filter((trial) => Object.values(CLAIMS).every((holds) => holds(trial)))
  assert.ok(right.length >= 0.99 * trials.length, `${right.length} of ${trials.length} cases are right in every way`)
})
