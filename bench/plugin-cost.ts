// What the plugin adds to a model request when no override is set and no recall is due, and to opening a healthy
// session. Both are measured inside the real host.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { liveHost } from '../conformance/live-host.ts'
import { grow, hostWritten } from './grow.ts'

const home = fs.mkdtempSync(path.join(os.tmpdir(), 'dsh-bench-'))

async function milliseconds(id: string): Promise<number> {
  const host = await liveHost({ home, profile: 'sdk', teams: true })
  try {
    for (let turn = 0; turn < 20; turn++) await host.say(id, 'Some words. '.repeat(200))
    const runs: number[] = []
    for (let run = 0; run < 7; run++) runs.push(await host.remote('timeRequests', id, 500))
    return runs.sort((a, b) => a - b)[3] as number
  } finally {
    await host.stop()
  }
}

const OPENS = Number(process.env.BENCH_OPENS ?? 9)

/** Each open is of another session, since the host keeps what it has read. The first only warms the host up. */
async function openMilliseconds(withPlugin: boolean): Promise<number> {
  const own = path.join(home, withPlugin ? 'open-with' : 'open-without')
  const source = hostWritten('long-coding')
  const ids = Array.from({ length: OPENS + 1 }, (_, index) => `large-${index}`)
  for (const id of ids) grow(own, id, source, { bytes: 10_000_000 })
  if (withPlugin) execFileSync(process.execPath, ['bin/dsh', 'install', '--profile', 'web', '--home', own])
  const host = await liveHost({ home: own })
  try {
    const runs: number[] = []
    for (const id of ids) {
      runs.push(await host.remote('timeOpen', id))
      // The plugin examines a session after it has opened. A person does not open the next one within that time.
      await setTimeout(3000)
    }
    return runs.slice(1).sort((a, b) => a - b)[OPENS >> 1] as number
  } finally {
    await host.stop()
  }
}

try {
  const without = await milliseconds('without')
  execFileSync(process.execPath, ['bin/dsh', 'install', '--profile', 'sdk', '--home', home])
  const loaded = await milliseconds('loaded')
  const added = loaded - without
  const ratio = `${loaded.toFixed(3)} ms with it, ${without.toFixed(3)} ms without`
  console.log(`| The plugin, added to a request | ${added.toFixed(3)} ms | | ${ratio} |`)
  const [bare, hooked] = [await openMilliseconds(false), await openMilliseconds(true)]
  const percent = (hooked / bare - 1) * 100
  const both = `${hooked.toFixed(0)} ms with it, ${bare.toFixed(0)} ms without`
  console.log(`| The plugin, added to opening a healthy 10 MB session | ${percent.toFixed(1)}% | | ${both} |`)
} finally {
  fs.rmSync(home, { recursive: true, force: true })
}
