// What the plugin adds to a model request when no override is set and no recall is due, measured inside the real host.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { liveHost } from '../conformance/live-host.ts'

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

try {
  const without = await milliseconds('without')
  execFileSync(process.execPath, ['bin/dsh', 'install', '--profile', 'sdk', '--home', home])
  const loaded = await milliseconds('loaded')
  const added = loaded - without
  const ratio = `${loaded.toFixed(3)} ms with it, ${without.toFixed(3)} ms without`
  console.log(
    `| The plugin, added to a request | ${added.toFixed(3)} ms | | ${ratio} | 2 ms | ${added < 2 ? 'met' : 'MISSED'} |`,
  )
} finally {
  fs.rmSync(home, { recursive: true, force: true })
}
