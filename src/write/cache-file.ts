import fs from 'node:fs'
import path from 'node:path'
import type { Home } from '../home/home.ts'
import { handToOwnerOf } from '../home/lock.ts'
import { makeFolder } from './commit/disk.ts'

/** Replaces a cache in our own folder. The host never reads it and it can be made again, so it needs no gate or backup. */
export function saveCache({ base, vault }: Pick<Home, 'base' | 'vault'>, name: string, text: string): void {
  // Root could write into a home that was made read-only on purpose.
  if ((fs.statSync(base).mode & 0o200) === 0) return
  const file = path.join(vault, name)
  const temporary = `${file}.${process.pid}.tmp`
  makeFolder(path.dirname(file))
  try {
    fs.writeFileSync(temporary, text, { mode: 0o600 })
    handToOwnerOf(path.dirname(file), temporary)
    fs.renameSync(temporary, file)
  } finally {
    fs.rmSync(temporary, { force: true })
  }
}
