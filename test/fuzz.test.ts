import path from 'node:path'
import { expect, test } from 'vitest'
import { fuzzCase } from './support/fuzz-case.ts'
import { scratch } from './support/harness.ts'

test.each([0, 50, 100])('50 mutated logs from case %i cause no crash, and none is made worse', async (first) => {
  const home = path.join(scratch(), 'home')
  let mended = 0
  for (let seed = first; seed < first + 50; seed++) {
    const outcome = await fuzzCase(seed, home).catch((cause) => Promise.reject(new Error(`Case ${seed}`, { cause })))
    mended += Number(outcome === 'mended')
  }
  expect(mended).toBeGreaterThan(33)
})
