// What the cache of verdicts saves, against the time that the real host takes to open the same sessions.
import fs from 'node:fs'
import path from 'node:path'
import { hostOpens } from './host.ts'
import { dsh, homeOf, type Job, type Measure, measure, row, times } from './timing.ts'

function dropCache(home: string): void {
  fs.rmSync(path.join(home, 'surgeon', 'cache'), { recursive: true, force: true })
}

/** Plain `doctor` reads a cache if there is one, so one that an interrupted run has left must go first. */
export function withoutCache(home: string, argv: string[]): Job {
  return () => {
    dropCache(home)
    return dsh(home, argv, [0, 1])()
  }
}

async function coldAndWarm(home: string, what: string): Promise<void> {
  // The jobs run in this order, so the last two find the cache that `cold` has made.
  const { host, plain, cold, warm, list } = await measure(5, {
    host: hostOpens(home),
    plain: withoutCache(home, ['doctor']),
    cold: withoutCache(home, ['doctor', '--cache']),
    warm: dsh(home, ['doctor', '--cache'], [0, 1]),
    list: dsh(home, ['list']),
  })
  dropCache(home)
  const speed = ({ seconds }: Measure): string => `${times(host.seconds / seconds)} the host's speed`
  row(`The host opens ${what}`, host)
  row(`\`doctor\` with no cache, ${what}`, plain, speed(plain))
  row(`The first \`doctor --cache\`, ${what}`, cold, speed(cold))
  row(`A second \`doctor --cache\`, ${what}`, warm, speed(warm))
  row(`\`list\` with a warm cache, ${what}`, list, speed(list))
}

export async function cache(): Promise<void> {
  await coldAndWarm(homeOf('many', 600), '600 sessions')
  await coldAndWarm(homeOf('large', 100), '100 MB')
}
