import path from 'node:path'
import type { Context } from '../context/context.ts'
import { errno } from '../errors.ts'
import { fingerprint } from '../frames/checksum.ts'
import type { Home } from '../home/home.ts'
import { readOfferFiles } from '../home/offer-files.ts'
import { readSideFile, unlessBad } from '../home/side-file.ts'
import { LIMITS } from '../limits.ts'
import { VERSION } from '../version.ts'
import { saveCache } from '../write/cache-file.ts'
import type { Examination } from './session.ts'

const CACHE_VERSION = 4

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
  private readonly home: Home
  private readonly name: string
  private readonly key: string

  constructor({ home, host }: Context, name: 'list' | 'index' = 'list') {
    this.home = home
    this.name = path.join('cache', `${name}.json`)
    this.file = home.dir === undefined ? undefined : path.join(home.vault, this.name)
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
    this.quietly(() => saveCache(this.home, this.name, `${this.stamp(body)}\n${body}\n`))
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
