import fs from 'node:fs'
import path from 'node:path'
import { onTestFinished } from 'vitest'
import { loadLock } from '../../src/home/lock.ts'
import { ROOT } from './run.ts'
import { scratch } from './scratch.ts'

export * from './run.ts'
export { scratch }

export function copyOfFixture(name: string): string {
  const home = scratch()
  fs.cpSync(path.join(ROOT, 'fixtures', name), home, {
    recursive: true,
    filter: (file) => !file.endsWith('expected.json'),
  })
  return home
}

/** Holds a session's lock, as a host does, until the test ends. */
export async function holdLock(log: string): Promise<() => void> {
  const unlock = (await loadLock())(path.join(path.dirname(log), 'session.lock'), 'take') as () => void
  let held = true
  const release = () => {
    if (held) unlock()
    held = false
  }
  onTestFinished(release)
  return release
}
