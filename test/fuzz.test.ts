import path from 'node:path'
import { expect, test } from 'vitest'
import { fuzzCase } from './support/fuzz-case.ts'
import { scratch } from './support/harness.ts'

test('300 mutated logs cause no crash, and none is made worse', async () => {
  const home = path.join(scratch(), 'home')
  let mended = 0
  for (let seed = 0; seed < 300; seed++) {
    const outcome = await fuzzCase(seed, home).catch((cause) => Promise.reject(new Error(`Case ${seed}`, { cause })))
    mended += Number(outcome === 'mended')
  }
  expect(mended).toBeGreaterThan(200)
})
