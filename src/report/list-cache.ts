import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { errno } from '../errors.ts'
import { fingerprint } from '../frames/checksum.ts'
import { handToOwnerOf } from '../home/lock.ts'
import { readOfferFiles } from '../home/offer-files.ts'
import { readSideFile, unlessBad } from '../home/side-file.ts'
import { LIMITS } from '../limits.ts'
import { VERSION } from '../version.ts'
import { makeFolder } from '../write/commit/disk.ts'
import type { Examination } from './session.ts'

const CACHE_VERSION = 2

export interface Cached {
  revision: string
  /** The revisions of the other sessions that the diagnosis looked at; `null` for one that was not there. */
  relatives: Record<string, string | null>
  examination: Examination
}

/**
 * What `list` last learnt about each log. It is disposable: the first line names all that the entries depend on and
 * carries their checksum, and a file whose first line is not exactly right counts as empty.
 */
export class ListCache<Entry = Cached> {
  private readonly file: string | undefined
  private readonly base: string
  private readonly key: string

  constructor({ home, host }: Context, name: 'list' | 'index' = 'list') {
    this.file = home.dir === undefined ? undefined : path.join(home.vault, 'cache', `${name}.json`)
    this.base = home.base
    this.key = JSON.stringify([
      CACHE_VERSION,
      VERSION,
      host.format,
      host.release,
      home.encoding,
      [...home.config.catalog.keys()],
      home.dir && fingerprint(JSON.stringify(readOfferFiles(home.dir))),
    ])
  }

  load(): Map<string, Entry> {
    const [stamp, body = ''] =
      this.quietly(() => unlessBad(() => readSideFile(this.file as string, LIMITS.storeBytes))?.text.split('\n')) ?? []
    return new Map(stamp === this.stamp(body) ? JSON.parse(body) : [])
  }

  save(entries: ReadonlyMap<string, Entry>): void {
    const body = JSON.stringify([...entries])
    const temporary = `${this.file}.${process.pid}.tmp`
    this.quietly(() => {
      // Root could write into a home that was made read-only on purpose.
      if ((fs.statSync(this.base).mode & 0o200) === 0) return
      makeFolder(path.dirname(temporary))
      try {
        fs.writeFileSync(temporary, `${this.stamp(body)}\n${body}\n`, { mode: 0o600 })
        handToOwnerOf(path.dirname(temporary), temporary)
        fs.renameSync(temporary, this.file as string)
      } finally {
        fs.rmSync(temporary, { force: true })
      }
    })
  }

  private stamp(body: string): string {
    return `[${this.key},${fingerprint(body)}]`
  }

  private quietly<T>(use: () => T): T | undefined {
    try {
      return this.file === undefined ? undefined : use()
    } catch (error) {
      if (errno(error) === undefined) throw error
      return undefined
    }
  }
}
