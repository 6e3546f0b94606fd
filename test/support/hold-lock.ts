import path from 'node:path'
import { onTestFinished } from 'vitest'
import { loadLock } from '../../src/home/lock.ts'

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
