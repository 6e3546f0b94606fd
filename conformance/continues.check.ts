import assert from 'node:assert/strict'
import type { TestContext } from 'node:test'
import { editLog } from '../fixtures/builder/edits.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import type { Log } from '../fixtures/builder/story.ts'
import { caseNumbers } from './host.ts'
import { RECORDED, smallLogsOf, testOn } from './real-logs.ts'
import { type Obstacle, secondLook } from './second-look.ts'
import { type Case, describeTrial, quotesHost, type Trial, tryCases } from './trial.ts'

const IN_CORPUS = ['host-v0', 'host-v1', 'host-v2', 'host-v3', 'host-v4', 'recorded-v0', 'recorded-v2-v4'].map(
  (name) => `corpus/${name}`,
)
/** Users run v4, so it gets half of the cases. */
const FORMATS = [0, 1, 2, 3, 4, 4, 4, 4]

/** A real log under an id of its own, with one edit. Its parent or its children come with it, unedited. */
function editedLog(homes: Log[][], seed: number): Case & { log: Log } {
  const random = new Random(seed)
  const format = random.pick(FORMATS)
  const original = random.pick(homes.flat().filter(({ header }) => header.version === format))
  const { id, parentSession, origin } = original.header
  const relatives = (homes.find((logs) => logs.includes(original)) as Log[]).filter(({ header }) =>
    header.origin ? header.parentSession === id : origin && header.id === parentSession,
  )
  const ids = new RegExp([original, ...relatives].map(({ header }) => header.id).join('|'), 'g')
  const [log, ...others] = JSON.parse(JSON.stringify([original, ...relatives]).replace(ids, `$&-${seed}`))
  const edit = editLog(log, random)
  return {
    log,
    id: log.header.id,
    label: `case ${seed} v${format} ${edit}`,
    write: (home) => [log, ...others].map((member) => writeLog(home, member)),
  }
}

/** A prompt that a cut left in the queue has never run, so the host is right to run it. */
function promptsNeverRun({ events }: Log): number {
  const sent = new Set(events.filter(({ type }) => type === 'user/message').map(({ data }) => data?.id))
  const queued = events.flatMap(({ data }) => (Array.isArray(data?.inserted) ? data.inserted : []))
  return queued.filter((message) => message?.source?.kind === 'user' && !sent.has(message.id)).length
}

type Judged = Trial & { log(): Log; obstacle: Obstacle }

const CLAIMS: Record<string, (trial: Judged) => boolean> = {
  '`opens` is the verdict of the host': ({ ours, before }) => ours.opens === before.opens,
  'doctor has an error exactly when the host cannot continue': ({ errors, before, obstacle }) =>
    (errors.length === 0) === (before.continues === true && !obstacle),
  '`continues` is the verdict of the host': ({ ours, before, obstacle }) =>
    ours.continues === (before.continues === true && (!obstacle || obstacle === 'drops events')),
  'after repair it continues, with no old prompt run again': ({ log, after }) =>
    after.continues === true && (!after.replayed || after.replayed <= promptsNeverRun(log())),
}

async function tryEdits(t: TestContext, names: string[], usualCount: number): Promise<void> {
  const homes = names.map(smallLogsOf)
  const seeds = caseNumbers(usualCount)
  const tried = (await tryCases(seeds, (seed) => editedLog(homes, seed))).map((trial, at) => ({
    ...trial,
    // Thousands of logs would not fit into the heap, so each is made again when it is needed.
    log: () => editedLog(homes, seeds[at] as number).log,
  }))
  const disputed = tried.filter(({ before, errors }) => before.continues && errors.length > 0)
  const obstacles = await secondLook(disputed.map(({ log }) => log()))
  const trials = tried.map((trial): Judged => ({ ...trial, obstacle: obstacles[trial.before.id] ?? null }))
  const dead = trials.filter(({ before }) => !before.continues)
  t.diagnostic(
    `${trials.length} cases. The host cannot continue ${dead.length}, and we quote its error for ${dead.filter(quotesHost).length}`,
  )
  t.diagnostic(
    `The judge passes ${disputed.length} that have an error. A second look: ${Object.values(obstacles).sort().join()}`,
  )
  for (const [claim, holds] of Object.entries(CLAIMS)) {
    const misses = trials.filter((trial) => !holds(trial))
    t.diagnostic(`${trials.length - misses.length}: ${claim}`)
    for (const miss of misses) t.diagnostic(`  ${describeTrial(miss)}`)
  }
  const broken = trials.filter(({ before, after }) => before.continues && !after.continues)
  assert.deepEqual(broken.map(describeTrial), [], 'no repair breaks a session that continued')
  const right = trials.filter((trial) => Object.values(CLAIMS).every((holds) => holds(trial)))
  t.diagnostic(`${right.length} are right in every way`)
  assert.ok(right.length >= 0.99 * trials.length)
}

testOn(RECORDED, 'the real host agrees on randomly edited recorded logs, and goes on after their repair', (t) =>
  tryEdits(t, RECORDED, 300),
)
testOn(IN_CORPUS, 'the real host agrees on randomly edited logs of the corpus, and goes on after their repair', (t) =>
  tryEdits(t, IN_CORPUS, 100),
)
