import path from 'node:path'
import { errno } from '../errors.ts'
import { fingerprint } from '../frames/checksum.ts'
import type { Home } from '../home/home.ts'
import { readSideFile, unlessBad } from '../home/side-file.ts'
import { LIMITS } from '../limits.ts'
import { saveCache } from '../write/cache-file.ts'

const CACHE_VERSION = 5

/**
 * How many sections each file keeps. The plugin and the command line often judge one home for different settings, and
 * would otherwise replace each other's verdicts on every run.
 */
const MOST_SECTIONS = { list: 4, index: 1 }

/** The entries that were stored under one key. */
interface Section {
  key: number
  /** The entries as one line of JSON. */
  body: string
}

function stampOf({ key, body }: Section): string {
  return JSON.stringify([CACHE_VERSION, key, fingerprint(body)])
}

/**
 * A disposable file of entries in our own folder. Each section is two lines: a stamp, with the version, the key and a
 * checksum, and then the entries. A section whose stamp is not exactly right counts as empty. The file is plain JSON
 * text, so that `scrub` and `delete --forever` find the words in it.
 */
export class CacheStore<Entry> {
  private readonly name: string

  /** `key` stands for everything that all the entries depend on. */
  constructor(
    private readonly home: Home,
    private readonly kind: keyof typeof MOST_SECTIONS,
    readonly key: number,
  ) {
    this.name = path.join('cache', `${kind}.json`)
  }

  load(): Map<string, Entry> {
    const section = this.sections().find(({ key }) => key === this.key)
    return new Map(section ? JSON.parse(section.body) : [])
  }

  save(entries: ReadonlyMap<string, Entry>): void {
    const own = { key: this.key, body: JSON.stringify([...entries]) }
    const sections = [own, ...this.sections().filter(({ key }) => key !== this.key)].slice(0, MOST_SECTIONS[this.kind])
    const text = sections.map((section) => `${stampOf(section)}\n${section.body}\n`).join('')
    this.ignoringDiskErrors(() => saveCache(this.home, this.name, text))
  }

  private sections(): Section[] {
    const file = path.join(this.home.vault, this.name)
    const read = this.ignoringDiskErrors(() => unlessBad(() => readSideFile(file, LIMITS.storeBytes)))
    const lines = read?.text.split('\n', 2 * MOST_SECTIONS[this.kind]) ?? []
    return lines.flatMap((stamp, index) => {
      if (index % 2 === 1) return []
      const section = { key: Number(stamp.split(',', 2)[1]), body: lines[index + 1] ?? '' }
      return stamp === stampOf(section) ? section : []
    })
  }

  /** A log outside any home has no folder of ours, and so no cache. */
  private ignoringDiskErrors<T>(use: () => T): T | undefined {
    try {
      return this.home.dir === undefined ? undefined : use()
    } catch (error) {
      if (errno(error) === undefined) throw error
      return undefined
    }
  }
}
