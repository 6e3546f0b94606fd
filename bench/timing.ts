// Runs jobs as processes of their own, and prints rows of the table.
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

const MB = 1_000_000
export const TYPESCRIPT = ['--experimental-transform-types', '--no-warnings']
export const NODE = process.env.BENCH_NODE ?? process.execPath
export const work = process.env.BENCH_DIR ?? fs.mkdtempSync(path.join(os.tmpdir(), 'dsh-bench-'))

export interface Measure {
  seconds: number
  megabytes: number
}

export type Job = () => Measure | Promise<Measure>

/** `exits` are the codes that count as a finished job. */
export function node(argv: string[], exits = [0], input = ''): Job {
  return () => {
    const start = performance.now()
    const result = spawnSync(NODE, ['-r', './bench/peak-memory.cjs', ...argv], {
      // Variables such as NODE_EXTRA_CA_CERTS slow every start of node, which would flatter the ratios.
      env: {},
      input,
      stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    })
    if (!exits.includes(result.status as number))
      throw new Error(`${argv.join(' ')} exited ${result.status}: ${result.stderr}`)
    return { seconds: (performance.now() - start) / 1000, megabytes: (Number(result.output[3]) * 1024) / MB }
  }
}

export function dsh(home: string, argv: string[], exits = [0]): Job {
  return node(['bin/dsh', ...argv, '--home', home, ...(argv.includes('--host') ? [] : ['--host', 'v4'])], exits)
}

/** The median time and the highest peak of each job. The jobs take turns, so that a busy spell slows them all alike. */
export async function measure<Name extends string>(
  runs: number,
  jobs: Record<Name, Job>,
): Promise<Record<Name, Measure>> {
  const all = Object.entries<Job>(jobs).map(([name, job]) => ({ name, job, taken: [] as Measure[] }))
  const count = Number(process.env.BENCH_RUNS ?? runs)
  for (let run = 0; run < count; run++) for (const { job, taken } of all) taken.push(await job())
  const results = all.map(({ name, taken }) => {
    const { seconds } = taken.sort((a, b) => a.seconds - b.seconds)[count >> 1] as Measure
    return [name, { seconds, megabytes: Math.max(...taken.map(({ megabytes }) => megabytes)) }]
  })
  return Object.fromEntries(results)
}

export const times = (ratio: number): string => `${ratio.toFixed(2)}x`

export function row(name: string, { seconds, megabytes }: Measure, against = ''): void {
  console.log(`| ${name} | ${seconds.toFixed(seconds < 1 ? 3 : 2)} s | ${megabytes.toFixed(0)} MB | ${against} |`)
}

/** A home is made once, and kept if BENCH_DIR names a folder. `size` is in the home's own unit. */
export function homeOf(name: string, size = 1): string {
  const home = path.join(work, `${name}-${size}`)
  if (!fs.existsSync(home))
    execFileSync(process.execPath, [...TYPESCRIPT, 'bench/homes.ts', name, home, String(size)], { stdio: 'inherit' })
  return home
}

/** Runs the jobs on a fresh copy of a home, and times the last. */
export function onCopy(home: string, jobs: (copy: string) => Job[]): Job {
  const copy = path.join(work, 'copy')
  return async () => {
    fs.rmSync(copy, { recursive: true, force: true })
    fs.cpSync(home, copy, { recursive: true })
    // Otherwise the job's first fsync would pay for the copy.
    execFileSync('sync')
    let last!: Measure
    for (const job of jobs(copy)) last = await job()
    return last
  }
}
