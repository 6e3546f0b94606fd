import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { onTestFinished } from 'vitest'
import { put } from '../../fixtures/builder/files.ts'

/** A process that looks like a host serving `home`, until the test ends. */
export async function startHost(home: string, version: string): Promise<void> {
  const folder = path.join(home, 'profiles/node_modules/@deepseek-ai/dsh')
  put(path.join(folder, 'package.json'), { version })
  const script = put(path.join(folder, 'lib/bin.js'), "console.log('up'); process.stdin.resume()")
  const host = spawn(process.execPath, [script, 'web'], { env: { ...process.env, DSH_HOME: home } })
  onTestFinished(() => void host.kill())
  await once(host.stdout, 'data')
}
