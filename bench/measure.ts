// Measures the targets of docs/benchmarks.md. `npm run bench -- large many` runs only those groups.
import { execFileSync, execSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { buildSync } from 'esbuild'
import { content } from './content.ts'
import { growth } from './growth.ts'
import { hostOpens } from './host.ts'
import { split } from './split.ts'
import { dsh, homeOf, type Job, logsIn, measure, NODE, node, onCopy, row, TYPESCRIPT, times, work } from './timing.ts'

/** The release that `repair` is compared with. */
const RELEASE = '1129322'
const doctor = (home: string): Job => dsh(home, ['doctor'], [0, 1])

function floor(home: string, threads: number): Job {
  const outfile = path.join(work, 'floor.cjs')
  buildSync({
    entryPoints: ['bench/floor.ts'],
    bundle: true,
    platform: 'node',
    define: { fetch: 'undefined' },
    outfile,
  })
  return node([outfile, String(threads), ...logsIn(home)])
}

async function againstHost(home: string, what: string): Promise<void> {
  const { host, one, all, ours, search } = await measure(7, {
    host: hostOpens(home),
    one: floor(home, 1),
    all: floor(home, os.availableParallelism()),
    ours: doctor(home),
    search: dsh(home, ['search', 'refund ledger tax']),
  })
  const speed = ({ seconds }: { seconds: number }): string => `${times(host.seconds / seconds)} the host's speed`
  row(`The host opens ${what}`, host)
  row('Floor, one thread', one, speed(one))
  row('Floor, all threads', all, speed(all))
  const isFast = ours.seconds <= host.seconds / 3
  const isNearFloor = all.seconds > host.seconds / 3 && ours.seconds <= 1.25 * all.seconds
  const ratios = `${speed(ours)}, ${times(ours.seconds / all.seconds)} the floor's time`
  row(`\`doctor\`, ${what}`, ours, ratios, '3x, 300 MB', (isFast || isNearFloor) && ours.megabytes <= 300)
  const lead = ours.seconds / search.seconds
  row(`\`search\`, ${what}`, search, `${times(lead)} the speed of \`doctor\``, '2x', lead >= 2)
}

function builtRelease(): string {
  const folder = path.join(work, RELEASE)
  if (!fs.existsSync(folder)) {
    fs.mkdirSync(folder)
    execSync(`git archive ${RELEASE} | tar -x -C "$FOLDER" && cd "$FOLDER" && npm ci --no-audit --no-fund`, {
      env: { ...process.env, FOLDER: folder },
      stdio: 'pipe',
    })
  }
  return path.join(folder, 'bin/dsh')
}

const GROUPS: Record<string, () => Promise<void>> = {
  large: () => againstHost(homeOf('large', 100), '100 MB'),
  many: () => againstHost(homeOf('many', 600), '600 sessions'),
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
    row('`doctor`, 2 GB', huge, '', '400 MB', huge.megabytes <= 400)
    row('`doctor`, 100 MB as one frame', single, '', '300 MB', single.megabytes <= 300)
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
    row('`backup`, 600 unchanged sessions', again, `${times(ratio)} the time of \`doctor\``, '0.5x', ratio <= 0.5)
    const huge = homeOf('large', 2000)
    const first = await dsh(huge, ['backup', into(huge)])()
    row('`backup`, 2 GB', first, '', '400 MB', first.megabytes <= 400)
    // Other groups use these homes, and must not find a backup.
    for (const home of [many, huge]) into(home)
  },
  async repair() {
    const repairing = (program?: string): Job =>
      onCopy(homeOf('faulty-sessions', 5000), (copy) => [dsh(copy, ['repair', '--yes'], [0], program)])
    const { before, ours } = await measure(1, { before: repairing(builtRelease()), ours: repairing() })
    const ratio = before.seconds / ours.seconds
    row(`\`repair\` of 5,000 sessions at ${RELEASE}`, before)
    row('`repair` of 5,000 sessions', ours, `${times(ratio)} that speed`, '3x', ratio >= 3)
  },
  async start() {
    const { bare, help, small } = await measure(31, {
      bare: node(['-e', '0']),
      help: node(['bin/dsh', '--help']),
      small: doctor(homeOf('small')),
    })
    row('`node -e 0`', bare)
    row('`--help`', help, `${times(help.seconds / bare.seconds)} a bare node`, '2x', help.seconds <= 2 * bare.seconds)
    const ratio = small.seconds / bare.seconds
    row('`doctor`, one small session', small, `${times(ratio)} a bare node`, '5x', ratio <= 5)
  },
  async plugin() {
    execFileSync(process.execPath, [...TYPESCRIPT, 'bench/plugin-cost.ts'], { stdio: 'inherit' })
  },
  async damage() {
    for (const name of ['random bytes', 'frame magics']) {
      const { tenth, whole } = await measure(3, { tenth: doctor(homeOf(name, 10)), whole: doctor(homeOf(name, 100)) })
      const ratio = whole.seconds / tenth.seconds
      row(`\`doctor\`, 100 MB of ${name}`, whole, `${times(ratio)} the time of a tenth`, '12x', ratio <= 12)
    }
    const { flip } = await measure(3, { flip: onCopy(homeOf('flip'), (copy) => [dsh(copy, ['repair', 'flip'])]) })
    row('`repair` of the last bit tried in a 2 kB frame', flip)
  },
  content,
  split,
  growth,
}

console.log(`${spawnSync(NODE, ['-v']).stdout.toString().trim()}, ${os.cpus().length} x ${os.cpus()[0]?.model}\n`)
console.log('| Work | Time | Peak memory | Ratio | Target | |\n|---|---|---|---|---|---|')
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS))
    await (GROUPS[name] as () => Promise<void>)()
} finally {
  if (!process.env.BENCH_DIR) fs.rmSync(work, { recursive: true, force: true })
}
