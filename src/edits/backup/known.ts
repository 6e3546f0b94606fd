// What earlier runs saw, so that a file which has changed on neither side is not read. It is only a cache.

import path from 'node:path'
import { orNothing } from '../../errors.ts'
import { type Content, currentRevision } from '../../home/file-state.ts'
import type { Home } from '../../home/home.ts'
import { readJsonFile } from '../../home/side-file.ts'
import { dict, isDict } from '../../json.ts'
import { LIMITS } from '../../limits.ts'
import { saveCache } from '../../write/cache-file.ts'

const FILE = 'cache/backup.json'
const VERSION = 1

/** A moment at which a file of the backup was a true copy. */
export interface Match extends Content {
  time: string
  inHome: string | undefined
  inBackup: string | undefined
}

/** A revision without its device, whose number can change each time that a disk is plugged in. */
export function stampOf(file: string): string | undefined {
  return currentRevision(file)?.replace(/^\d+:/, '')
}

export class Known {
  private readonly matches: Map<string, Match>
  private readonly fresh = new Map<string, Match>()
  private readonly time = new Date().toISOString()

  constructor(private readonly backup: Pick<Home, 'base' | 'vault'>) {
    const { version, files } = dict(orNothing(() => readJsonFile(path.join(backup.vault, FILE), LIMITS.storeBytes)))
    const stored = Object.entries(version === VERSION ? dict(files) : {}).filter(([, match]) => isDict(match))
    this.matches = new Map(stored as [string, Match][])
  }

  /** `copy` is a file of the backup. */
  of(copy: string): Match | undefined {
    return this.matches.get(this.keyOf(copy))
  }

  isUnchanged(original: string, copy: string): boolean {
    const match = this.of(copy)
    return match?.inBackup !== undefined && match.inHome === stampOf(original) && match.inBackup === stampOf(copy)
  }

  /** `inHome` must have been taken before the original was read. */
  note(copy: string, inHome: string | undefined, { size, sha256 }: Content): void {
    this.fresh.set(copy, { size, sha256, time: this.time, inHome, inBackup: undefined })
  }

  /** Makes the next run read a file that was found to differ, although its stamps may be the same. */
  doubt(copy: string): void {
    const match = this.of(copy)
    if (match?.inHome !== undefined) this.fresh.set(copy, { ...match, inHome: undefined })
  }

  /** Call it after the commit. `unwritten` are the files that dropped out of it. */
  save(unwritten: ReadonlySet<string>): void {
    if (this.fresh.size === 0) return
    for (const [copy, match] of this.fresh)
      if (!unwritten.has(copy)) this.matches.set(this.keyOf(copy), { ...match, inBackup: stampOf(copy) })
    saveCache(this.backup, FILE, JSON.stringify({ version: VERSION, files: Object.fromEntries(this.matches) }))
  }

  private keyOf(copy: string): string {
    return copy.slice(this.backup.base.length)
  }
}
