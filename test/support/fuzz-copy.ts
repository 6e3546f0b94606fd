import assert from 'node:assert/strict'
import { logPath, put, readLog, wordsOf, writeLog } from '../../fixtures/builder/files.ts'
import { mutant } from '../../fixtures/builder/fuzz.ts'
import { Random } from '../../fixtures/builder/random.ts'
import { doctor, repair, undo } from '../../src/index.ts'
import { snapshot } from './run.ts'

/** Repairs a log with a hole from a mutated copy of it. Returns whether the copy gave anything. */
export async function fuzzCopy(seed: number, home: string, copy: string): Promise<boolean> {
  const random = new Random(seed)
  const { header, bytes, plain, healthy } = mutant(random)
  put(logPath(copy, header, plain), bytes)
  const events = healthy.events.toSpliced(random.int(0, healthy.events.length - 2), random.int(1, 40))
  const file = writeLog(home, { header: healthy.header, events })
  const options = { home, host: 'v4' }
  // Every other case comes to the copy only after a lossy repair.
  if (seed % 2) await repair([file], options)
  const before = snapshot(home)
  const { operation, sessions } = await repair([file], { ...options, from: [copy] })
  assert.equal(sessions[0]?.error, undefined, `case ${seed}`)
  assert.ok(
    (await doctor([], options)).sessions.every(({ continues }) => continues),
    `case ${seed} goes on`,
  )
  const kept = JSON.stringify(readLog(file).events)
  for (const words of wordsOf(events))
    assert.ok(kept.includes(JSON.stringify(words).slice(1, -1)), `case ${seed} keeps "${words}"`)
  if (operation) await undo(operation, options)
  assert.deepEqual(snapshot(home), before)
  return sessions[0]?.recovered !== undefined
}
