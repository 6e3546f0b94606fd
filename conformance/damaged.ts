// Real logs with one fault each: those that we make from the recorded logs, and the damaged homes of the corpus.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { FAULTS, withFault } from '../fixtures/builder/faults.ts'
import { Random } from '../fixtures/builder/random.ts'
import type { Log } from '../fixtures/builder/story.ts'
import { FOR_THE_PACKAGES, folderOf, logsForThePackages } from './real-logs.ts'

export interface DamagedLog {
  name: string
  code: string
  log: Log
}

/** No scene runs code that calls tools, or has a plugin that speaks in v4. `repair.check.ts` puts these faults into built logs. */
const NO_PLACE = ['repeated-sub-call-id', 'retired-source']

/** Each log has an id of its own, so that all can share a home. */
export function damagedRecordings(): DamagedLog[] {
  // A parent would miss its children.
  const logs = logsForThePackages(FOR_THE_PACKAGES).filter(
    ({ events }) => !events.some(({ type }) => type === 'subagent/catalog' || type === 'team/member'),
  )
  return FAULTS.filter(({ name }) => !NO_PLACE.includes(name)).map((fault, seed) => {
    const random = new Random(seed)
    for (const healthy of random.shuffled(logs)) {
      const broken = withFault(healthy, fault, random)
      if (!broken) continue
      const log = JSON.parse(JSON.stringify(broken).replaceAll(healthy.header.id, `$&-${seed}`))
      return { name: `${fault.name} in v${log.header.version}`, code: fault.code, log }
    }
    return assert.fail(`No recorded log has a place for the fault ${fault.name}.`)
  })
}

/** The damaged homes, with the code and the host's error that the corpus lists for each. */
export function damagedHomes(): { name: string; folder: string; code: string; error: string }[] {
  const group = folderOf('corpus/damaged')
  const rows = fs
    .readFileSync(path.join(group, 'README.md'), 'utf8')
    .matchAll(/^\| `(.+?)` \| `(.+?)` \| v\d \| `(.+)` \|$/gm)
  const homes = Array.from(rows, ([, name = '', code = '', error = '']) => ({
    name,
    folder: path.join(group, name),
    code,
    error,
  }))
  assert.ok(homes.length > 0)
  assert.equal(homes.length, fs.readdirSync(group).length - 1, 'every damaged home is in the list')
  return homes
}

/** The published v3 rules refuse these, but the real v4 host mends them as it migrates, so they are only warnings. */
export const HOST_MENDS = ['unclosed-turn']
