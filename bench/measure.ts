// Measures the targets of docs/benchmarks.md. `npm run bench -- large home` runs only those groups.
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

const MB = 1_000_000
const TYPESCRIPT = ['--experimental-transform-types', '--no-warnings']
/** Variables such as NODE_EXTRA_CA_CERTS slow every start of node, which would flatter the ratios. */
const ENV = { JUDGE: process.env.JUDGE }
const NODE = process.env.BENCH_NODE ?? process.execPath
const work = process.env.BENCH_DIR ?? fs.mkdtempSync(path.join(os.tmpdir(), 'dsh-bench-'))

interface Measure {
  seconds: number
  megabytes: number
}

interface Job {
  argv: string[]
  exit?: number
  node?: string
  before?(): void
}

function once({ argv, exit = 0, node = NODE, before }: Job): Measure {
  before?.()
  const start = performance.now()
  const result = spawnSync(node, ['-r', './bench/peak-memory.cjs', ...argv], {
    env: ENV,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  })
  if (result.status !== exit) throw new Error(`${argv.join(' ')} exited ${result.status}: ${result.stderr}`)
  return { seconds: (performance.now() - start) / 1000, megabytes: (Number(result.output[3]) * 1024) / MB }
}

/** The median time and the highest peak of each job. The jobs take turns, so that a busy spell slows them all alike. */
function measure<Name extends string>(runs: number, jobs: Record<Name, Job>): Record<Name, Measure> {
  const rounds = Array.from({ length: runs }, () => Object.values<Job>(jobs).map(once))
  const results = Object.keys(jobs).map((name, index) => {
    const all = rounds.map((round) => round[index] as Measure).sort((a, b) => a.seconds - b.seconds)
    return [name, { seconds: all[runs >> 1]?.seconds, megabytes: Math.max(...all.map(({ megabytes }) => megabytes)) }]
  })
  return Object.fromEntries(results)
}

const dsh = (home: string, ...argv: string[]): Job => ({ argv: ['bin/dsh', ...argv, '--home', home] })
const doctor = (name: string) => dsh(homeOf(name), 'doctor', '--host', 'v4')
const hostLoad = (name: string): Job => ({
  argv: ['--max-old-space-size=8000', 'bench/host-load.mjs', homeOf(name)],
  node: process.execPath,
})
const times = (ratio: number) => `${ratio.toFixed(2)}x`

function row(name: string, { seconds, megabytes }: Measure, against = '', target = '', met?: boolean): void {
  const verdict = met === undefined ? '' : met ? 'met' : 'MISSED'
  console.log(
    `| ${name} | ${seconds.toFixed(seconds < 1 ? 3 : 2)} s | ${megabytes.toFixed(0)} MB | ${against} | ${target} | ${verdict} |`,
  )
}

/** A home is made once, and kept if BENCH_DIR names a folder. */
function homeOf(name: string): string {
  const home = path.join(work, name)
  if (!fs.existsSync(home))
    execFileSync(process.execPath, [...TYPESCRIPT, 'bench/homes.ts', name, home], { stdio: 'inherit' })
  return home
}

/** Runs a writing command on a fresh copy each time. */
function onCopy(name: string, ...argv: string[]): Job {
  const home = path.join(work, 'copy')
  const before = () => {
    fs.rmSync(home, { recursive: true, force: true })
    fs.cpSync(homeOf(name), home, { recursive: true })
  }
  return { ...dsh(home, ...argv), before }
}

const GROUPS: Record<string, () => void> = {
  large() {
    const log = `${homeOf('large')}/sessions/--tmp--/session-large/session.jsonl.zstd`
    const { host, decode, ours, single, recall } = measure(9, {
      host: hostLoad('large'),
      decode: { argv: [...TYPESCRIPT, 'bench/decode-only.ts', log], node: process.execPath },
      ours: doctor('large'),
      single: doctor('one-frame'),
      recall: dsh(homeOf('large'), 'recall', 'large'),
    })
    row("Baseline: the host's `load`, 200 MB", host)
    row('Baseline: decode and parse on one thread', decode, `${times(host.seconds / decode.seconds)} the host's speed`)
    row(
      '`doctor`, 200 MB',
      ours,
      `${times(host.seconds / ours.seconds)} the host's speed`,
      '2x, 200 MB',
      host.seconds >= 2 * ours.seconds && ours.megabytes <= 200,
    )
    row('`doctor`, 200 MB as one frame', single, '', '200 MB', single.megabytes <= 200)
    row('`recall`, 200 MB', recall)
  },
  huge() {
    const { large, huge } = measure(3, { large: doctor('large'), huge: doctor('huge') })
    const ratio = huge.seconds / large.seconds
    row(
      '`doctor`, 2 GB',
      huge,
      `${times(ratio)} the time of 200 MB`,
      '11x, 400 MB',
      ratio <= 11 && huge.megabytes <= 400,
    )
  },
  writes() {
    const { large, mend } = measure(3, {
      large: doctor('large'),
      mend: onCopy('mismatch', 'repair', 'large', '--host', 'v4'),
    })
    row(
      '`repair` of one fault, 200 MB',
      mend,
      `${times(mend.seconds / large.seconds)} the time of \`doctor\``,
      '3x',
      mend.seconds <= 3 * large.seconds,
    )
    const { insert, rename } = measure(3, {
      insert: onCopy('unanswered', 'repair', 'large', '--host', 'v4'),
      rename: onCopy('team', 'rename-member', 'lead', 'reviewer', 'auditor'),
    })
    row('`repair` that inserts an event near the start, 200 MB', insert, '', '250 MB', insert.megabytes <= 250)
    row('`rename-member`, 200 MB', rename, '', '200 MB', rename.megabytes <= 200)
  },
  home() {
    const home = homeOf('many')
    const forget = () => fs.rmSync(path.join(home, 'surgeon'), { recursive: true, force: true })
    const { host, ours, cold, warm } = measure(9, {
      host: hostLoad('many'),
      ours: doctor('many'),
      cold: { ...dsh(home, 'list'), before: forget },
      warm: dsh(home, 'list'),
    })
    row('Baseline: the host loads 2,000 sessions', host)
    row(
      '`doctor`, 2,000 sessions',
      ours,
      `${times(host.seconds / ours.seconds)} the host's speed`,
      '2x',
      host.seconds >= 2 * ours.seconds,
    )
    row('`list`, cold', cold)
    row(
      '`list`, warm',
      warm,
      `${times(cold.seconds / warm.seconds)} the speed of cold`,
      '10x',
      cold.seconds >= 10 * warm.seconds,
    )
  },
  start() {
    const { bare, help, small } = measure(31, {
      bare: { argv: ['-e', '0'] },
      help: { argv: ['bin/dsh', '--help'] },
      small: doctor('small'),
    })
    row('Baseline: `node -e 0`', bare)
    row('`--help`', help, `${times(help.seconds / bare.seconds)} a bare node`, '2x', help.seconds <= 2 * bare.seconds)
    row(
      '`doctor`, one small session',
      small,
      `${times(small.seconds / bare.seconds)} a bare node`,
      '5x',
      small.seconds <= 5 * bare.seconds,
    )
  },
  plugin() {
    execFileSync(process.execPath, [...TYPESCRIPT, 'bench/plugin-cost.ts'], { stdio: 'inherit' })
  },
  damage() {
    for (const name of ['random bytes', 'frame magics']) {
      const { tenth, whole } = measure(3, {
        tenth: { ...doctor(`${name} 10`), exit: 1 },
        whole: { ...doctor(`${name} 100`), exit: 1 },
      })
      row(
        `\`doctor\`, 100 MB of ${name}`,
        whole,
        `${times(whole.seconds / tenth.seconds)} the time of 10 MB`,
        '11x',
        whole.seconds <= 11 * tenth.seconds,
      )
    }
    row('`repair` of the last bit tried in a 2 kB frame', measure(3, { flip: onCopy('flip', 'repair', 'flip') }).flip)
  },
}

console.log(`${spawnSync(NODE, ['-v']).stdout.toString().trim()}, ${os.cpus().length} x ${os.cpus()[0]?.model}\n`)
console.log('| Work | Time | Peak memory | Ratio | Target | |\n|---|---|---|---|---|---|')
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS))
    (GROUPS[name] as () => void)()
} finally {
  if (!process.env.BENCH_DIR) fs.rmSync(work, { recursive: true, force: true })
}
