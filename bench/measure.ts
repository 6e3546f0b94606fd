// Measures the figures of docs/benchmarks.md. `npm run bench -- cache start` runs only those groups.
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { cache, withoutCache } from './cache.ts'
import { content } from './content.ts'
import { growth } from './growth.ts'
import { hostOpens } from './host.ts'
import { split } from './split.ts'
import { dsh, homeOf, type Job, measure, NODE, node, onCopy, row, TYPESCRIPT, times, work } from './timing.ts'

const doctor = (home: string): Job => withoutCache(home, ['doctor'])

async function searchAgainstDoctor(home: string, what: string): Promise<void> {
  const { ours, search } = await measure(7, { ours: doctor(home), search: dsh(home, ['search', 'refund ledger tax']) })
  const lead = ours.seconds / search.seconds
  row(`\`search\`, ${what}`, search, `${times(lead)} the speed of \`doctor\``)
}

const GROUPS: Record<string, () => Promise<void>> = {
  cache,
  async search() {
    await searchAgainstDoctor(homeOf('large', 100), '100 MB')
    await searchAgainstDoctor(homeOf('many', 600), '600 sessions')
  },
  async upgrade() {
    const home = homeOf('v0', 100)
    const { host, ours } = await measure(3, { host: hostOpens(home), ours: doctor(home) })
    row('The host migrates and opens 100 MB of v0', host)
    row('`doctor`, 100 MB of v0', ours, `${times(host.seconds / ours.seconds)} the host's speed`)
  },
  async huge() {
    const { huge, single } = await measure(1, {
      huge: doctor(homeOf('large', 2000)),
      single: doctor(homeOf('one-frame', 100)),
    })
    row('`doctor`, 2 GB', huge)
    row('`doctor`, 100 MB as one frame', single)
  },
  async backup() {
    const into = (home: string): string => {
      const dir = `${home}-backup`
      for (const earlier of [dir, path.join(home, 'surgeon')]) fs.rmSync(earlier, { recursive: true, force: true })
      return dir
    }
    const many = homeOf('many', 600)
    const backup = dsh(many, ['backup', into(many)])
    row('The first `backup` of 600 sessions', await backup())
    const { check, again } = await measure(7, { check: doctor(many), again: backup })
    const ratio = again.seconds / check.seconds
    row('`backup`, 600 unchanged sessions', again, `${times(ratio)} the time of \`doctor\``)
    const huge = homeOf('large', 2000)
    const first = await dsh(huge, ['backup', into(huge)])()
    row('`backup`, 2 GB', first)
    // Other groups use these homes, and must not find a backup.
    for (const home of [many, huge]) into(home)
  },
  async repair() {
    const ours = onCopy(homeOf('faulty-sessions', 5000), (copy) => [dsh(copy, ['repair', '--yes'])])
    row('`repair` of 5,000 sessions', (await measure(1, { ours })).ours)
  },
  async start() {
    const { bare, help, small } = await measure(31, {
      bare: node(['-e', '0']),
      help: node(['bin/dsh', '--help']),
      small: doctor(homeOf('small')),
    })
    row('`node -e 0`', bare)
    row('`--help`', help, `${times(help.seconds / bare.seconds)} a bare node`)
    const ratio = small.seconds / bare.seconds
    row('`doctor`, one small session', small, `${times(ratio)} a bare node`)
  },
  async plugin() {
    execFileSync(process.execPath, [...TYPESCRIPT, 'bench/plugin-cost.ts'], { stdio: 'inherit' })
  },
  async damage() {
    for (const name of ['random bytes', 'frame magics']) {
      const { tenth, whole } = await measure(3, { tenth: doctor(homeOf(name, 10)), whole: doctor(homeOf(name, 100)) })
      const ratio = whole.seconds / tenth.seconds
      row(`\`doctor\`, 100 MB of ${name}`, whole, `${times(ratio)} the time of a tenth`)
    }
    const { flip } = await measure(3, { flip: onCopy(homeOf('flip'), (copy) => [dsh(copy, ['repair', 'flip'])]) })
    row('`repair` of the last bit tried in a 2 kB frame', flip)
  },
  content,
  split,
  growth,
}

console.log(`${spawnSync(NODE, ['-v']).stdout.toString().trim()}, ${os.cpus().length} x ${os.cpus()[0]?.model}\n`)
console.log('| Work | Time | Peak memory | Ratio |\n|---|---|---|---|')
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS))
    await (GROUPS[name] as () => Promise<void>)()
} finally {
  if (!process.env.BENCH_DIR) fs.rmSync(work, { recursive: true, force: true })
}
