import assert from 'node:assert/strict'
import { test } from 'node:test'
import { fuzzCase } from '../test/support/fuzz-case.ts'
import { fuzzContent } from '../test/support/fuzz-content.ts'
import { fuzzCopy } from '../test/support/fuzz-copy.ts'
import { caseNumbers, emptyHome } from './host.ts'
import './fuzz-backup.ts'

test('mutated logs cause no crash, and none is made worse', async (t) => {
  const tally = new Map<string, number[]>()
  const failures: string[] = []
  for (const seed of caseNumbers(2000)) {
    try {
      const outcome = await fuzzCase(seed, emptyHome())
      tally.get(outcome)?.push(seed) ?? tally.set(outcome, [seed])
    } catch (error: any) {
      failures.push(
        `case ${seed}: ${error.message.replace(/\s+/g, ' ').slice(0, 150)} ${error.stack.match(/src\/\S+/)?.[0] ?? ''}`,
      )
    }
  }
  for (const [outcome, seeds] of tally)
    t.diagnostic(`${seeds.length} ${outcome}, such as ${seeds.slice(0, 12).join(' ')}`)
  assert.deepEqual(failures, [])
})

test('the commands on content cause no crash, and make no mutated log worse', async (t) => {
  const wrote: string[] = []
  const failures: string[] = []
  for (const seed of caseNumbers(600)) {
    const failed = (error: Error) =>
      void failures.push(
        `case ${seed}: ${error.message.replace(/\s+/g, ' ').slice(0, 200)} ${error.stack?.match(/src\/\S+/)?.[0] ?? ''}`,
      )
    wrote.push(...((await fuzzContent(seed, emptyHome()).catch(failed)) ?? []))
  }
  for (const name of new Set(wrote)) t.diagnostic(`${name} wrote ${wrote.filter((one) => one === name).length} times`)
  assert.deepEqual(failures, [])
})

test('a mutated copy causes no crash, and takes nothing from the log that is repaired from it', async (t) => {
  let gave = 0
  for (const seed of caseNumbers(200)) gave += Number(await fuzzCopy(seed, emptyHome(), emptyHome('copy')))
  t.diagnostic(`${gave} copies gave events`)
})
