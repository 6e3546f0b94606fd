// Random sequences of every writing command, `undo` in any order, damage and real host turns. The parts are in sequences/.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { caseNumbers } from './host.ts'
import { recordMachines } from './sequences/machines.ts'
import { playSequence, type Story } from './sequences/sequence.ts'
import { describeFailure, summaryOf } from './sequences/summary.ts'

/** A sequence keeps about one core busy. */
const AT_ONCE = 2

test('no sequence of commands breaks a session, or loses a word without saying so', async (t) => {
  const machines = await recordMachines()
  const seeds = caseNumbers(6).values()
  const stories: Story[] = []
  const playRest = async (): Promise<void> => {
    for (const seed of seeds) {
      const story = await playSequence(seed, machines)
      stories.push(story)
      // At once, since a long run takes many minutes.
      if (story.fault) console.error(`${describeFailure(story)}\n`)
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, playRest))
  for (const line of summaryOf(stories)) t.diagnostic(line)
  const failed = stories.filter(({ fault }) => fault).map(({ seed }) => seed)
  assert.deepEqual(failed, [], `These sequences failed, as printed above: ${failed.join(', ')}`)
  // A product that refused everything would keep every invariant.
  const effects = stories.flatMap(({ steps }) => steps.flatMap(({ effect }) => effect ?? []))
  assert.ok(effects.filter((effect) => effect === 'wrote').length >= effects.length / 4, 'Too few commands wrote.')
})
