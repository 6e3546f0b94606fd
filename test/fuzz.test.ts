import path from 'node:path'
import { expect, test } from 'vitest'
import { fuzzCase } from './support/fuzz-case.ts'
import { fuzzContent } from './support/fuzz-content.ts'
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

test('the commands on content make none of 60 mutated logs worse', async () => {
  const folder = path.join(scratch(), 'homes')
  const wrote: string[] = []
  for (let seed = 0; seed < 60; seed++)
    wrote.push(
      ...(await fuzzContent(seed, folder).catch((cause) => Promise.reject(new Error(`Case ${seed}`, { cause })))),
    )
  expect(new Set(wrote)).toEqual(new Set(['trim', 'compact', 'import', 'scrub']))
})

test.each([791, 971, 1217, 1889])('case %i: a cut at a wild seq names the readable events behind it', async (seed) => {
  expect(await fuzzCase(seed, path.join(scratch(), 'home'))).toBe('mended')
})
