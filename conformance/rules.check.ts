import assert from 'node:assert/strict'
import { test } from 'node:test'
import { writeLog } from '../fixtures/builder/files.ts'
import { withOwnImage } from '../fixtures/builder/image.ts'
import { BAD_PAGES, STUCK } from '../fixtures/builder/stuck.ts'
import { editedStory, RULES } from '../fixtures/builder/v4-rules.ts'
import { repair } from '../src/index.ts'
import { emptyHome } from './host.ts'
import { judgeHome } from './real-host.ts'
import { describeTrial, quotesHost, type Trial, tryCases } from './trial.ts'

/** The judge publishes a migration without the host's check of it. */
const BEYOND_THE_JUDGE = /^(P1|P2) /
/** A dump of a schema's issues is not worth quoting. */
const isQuoted = (trial: Trial) => quotesHost(trial) || trial.before.error?.startsWith('ZodError')

test('the real host goes on where a rule is kept, stops where it is broken, and goes on after the repair', async (t) => {
  const twins = [...RULES, ...STUCK]
    .filter(([name]) => !BEYOND_THE_JUDGE.test(name))
    .flatMap((rule, index) =>
      [true, false].map((keeps) => ({ rule, keeps, id: `session-${2 * index + Number(keeps)}` })),
    )
  const trials = await tryCases(twins, ({ rule: [name, , format, edit], keeps, id }) => ({
    id,
    label: `${name}, ${keeps ? 'kept' : 'broken'}`,
    write(home) {
      const { header, events } = editedStory(format, (story, last) => edit(story, keeps, last), id)
      // Sessions that ask for one image at the same moment share the host's reading of it, and so its verdict.
      writeLog(home, withOwnImage(home, { header, events }, Number(id.slice('session-'.length))))
    },
  }))
  const isRight = ({ before, after, ours }: Trial, index: number) =>
    Boolean(before.continues) === twins[index]?.keeps &&
    ours.opens === before.opens &&
    ours.continues === Boolean(before.continues) &&
    after.continues
  t.diagnostic(`${twins.length} logs`)
  assert.deepEqual(trials.filter((trial, index) => !isRight(trial, index)).map(describeTrial), [])
  assert.deepEqual(trials.filter((trial) => !trial.before.continues && !isQuoted(trial)).map(describeTrial), [])
})

test('the web app stops at each bad value of a page, and goes on after the repair', async () => {
  const home = emptyHome()
  for (const [name, edit] of Object.entries(BAD_PAGES)) writeLog(home, editedStory(4, edit, `session-${name}`))
  const goingOn = async () =>
    (await judgeHome(home, { web: true })).sessions.filter(({ continues }) => continues).length
  assert.equal(await goingOn(), 0)
  await repair([], { home })
  assert.equal(await goingOn(), Object.keys(BAD_PAGES).length)
})
