import fs from 'node:fs'
import path from 'node:path'
import { ROOT } from './run.ts'
import { scratch } from './scratch.ts'

export { holdLock } from './hold-lock.ts'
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
