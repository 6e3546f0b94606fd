// The one cache of verdicts. It only ever says which logs need no reading: no write is planned or gated on it.

import { type Context, isLocalFailure } from '../context/context.ts'
import { optionsOf, shareOut, type Task, type Work } from '../context/crew.ts'
import { openContext } from '../context/targets.ts'
import { orNothing } from '../errors.ts'
import { fingerprint } from '../frames/checksum.ts'
import { currentRevision } from '../home/file-state.ts'
import { statOf } from '../home/host-traces.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { LogFile } from '../log/file.ts'
import { problemFor } from '../rules/catalogue.ts'
import { CacheStore } from './cache-store.ts'
import { type Examination, examineFile } from './examination.ts'
import { type Dependency, hashOfLog, settingsKey, VerdictInputs } from './verdict-inputs.ts'

const DEEPEST_VALUE = 32

interface StoredVerdict {
  /** A fingerprint of the log's size and of the names of the session's files. It can be checked without any reading. */
  files: number
  hash: string
  dependencies: Dependency[]
  examination: Examination
}

/** A verdict of this run, with the revision that its log had when it was opened. */
interface NewVerdict {
  revision: string
  verdict: StoredVerdict
}

function filesKey(entry: SessionEntry, size: number | undefined): number {
  return fingerprint(JSON.stringify([entry, size]))
}

/** Whether JSON gives this value back as it is. A damaged log can hold a number such as 1e999, which becomes `null`. */
function survivesJson(value: unknown, depth = 0): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0)
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint' && typeof value !== 'function'
  const isPlain = Array.isArray(value) ? !value.includes(undefined) : Object.getPrototypeOf(value) === Object.prototype
  return isPlain && depth < DEEPEST_VALUE && Object.values(value).every((member) => survivesJson(member, depth + 1))
}

export class VerdictCache {
  /** The logs for which the cache had the answer. */
  readonly answered = new Set<string>()
  /** The verdicts that `save` will add, by the path of the log. */
  readonly added = new Map<string, NewVerdict>()
  private readonly inputs: VerdictInputs

  private constructor(
    readonly context: Context,
    /** Whether new verdicts are kept. Without this, nothing is ever written. */
    readonly keeps: boolean,
    private readonly store?: CacheStore<StoredVerdict>,
    private readonly stored = store?.load() ?? new Map<string, StoredVerdict>(),
  ) {
    this.inputs = new VerdictInputs(context)
  }

  static open(context: Context, { keeps } = { keeps: false }): VerdictCache {
    return new VerdictCache(context, keeps, new CacheStore(context.home, 'list', settingsKey(context)))
  }

  /** For another thread, which is given only logs that the cache does not know. */
  static empty(context: Context, keeps: boolean): VerdictCache {
    return new VerdictCache(context, keeps)
  }

  /** A quick guess that reads no log. If it is false, the cache certainly has no answer. */
  mayKnow(entry: SessionEntry): boolean {
    const verdict = this.stored.get(entry.log.path)
    return verdict !== undefined && verdict.files === filesKey(entry, statOf(entry.log.path)?.size)
  }

  /** The stored examination of an open log, if it still holds, and else a new one. */
  async examine(entry: SessionEntry, file: LogFile): Promise<Examination> {
    const hash = this.keeps || this.mayKnow(entry) ? await hashOfLog(file) : undefined
    const known = await this.find(entry, file, hash)
    if (known) return known
    if (!this.keeps || hash === undefined) return examineFile(file, this.context.around(entry))
    const { result, dependencies } = await this.inputs.record(entry, (around) => examineFile(file, around))
    const { size, revision, unreadable } = file.source
    const mayPass = unreadable.length > 0 || result.hits.some(({ code }) => problemFor(code)?.passes)
    if (dependencies && !mayPass && survivesJson(result)) {
      // It is copied because callers add to the hits.
      const verdict = { files: filesKey(entry, size), hash, dependencies, examination: structuredClone(result) }
      this.added.set(entry.log.path, { revision, verdict })
    }
    return result
  }

  /** The stored examination, if it still holds and found nothing wrong with the log. It never examines a log. */
  async findClean(entry: SessionEntry): Promise<Examination | undefined> {
    if (this.stored.get(entry.log.path)?.examination.hits.length !== 0 || !this.mayKnow(entry)) return undefined
    try {
      return await this.context.read(entry, async (file) => this.find(entry, file, await hashOfLog(file)))
    } catch (error) {
      if (isLocalFailure(error)) return undefined
      throw error
    }
  }

  /** Adds the verdicts of this run to the file, and drops those of logs that are gone. */
  save(): void {
    const { store, context } = this
    if (!store || !this.keeps) return
    const logs = new Set(context.home.sessions.map(({ log }) => log.path))
    if (this.added.size === 0 && [...this.stored.keys()].every((file) => logs.has(file))) return
    if (settingsKey(context) !== store.key) return
    // `scrub` or `delete` may have run meanwhile, and their words must not come back. So the file is read again, and
    // a new verdict goes in only if its log has not changed since it was opened.
    const verdicts = new Map([...store.load()].filter(([file]) => logs.has(file)))
    for (const [file, { revision, verdict }] of this.added) {
      if (orNothing(() => currentRevision(file)) === revision) verdicts.set(file, verdict)
      else verdicts.delete(file)
    }
    store.save(verdicts)
  }

  private async find(entry: SessionEntry, file: LogFile, hash: string | undefined): Promise<Examination | undefined> {
    const verdict = this.stored.get(entry.log.path)
    if (!verdict || verdict.hash !== hash || verdict.files !== filesKey(entry, file.source.size)) return undefined
    if (!(await this.inputs.areUnchanged(verdict.dependencies))) return undefined
    this.answered.add(entry.log.path)
    const { examination } = verdict
    return examination.hits.length > 0 ? structuredClone(examination) : examination
  }
}

/** Work on one session that examines its log through the cache. */
type CachedWork<Result> = (cache: VerdictCache, entry: SessionEntry) => Promise<Result>

export interface CachedTask<Result> extends Task<boolean, { result: Result; added: NewVerdict | undefined }> {
  work: CachedWork<Result>
}

/** Makes a task whose threads hand their new verdicts back with their results. */
export function cachedTask<Result>(name: string, work: CachedWork<Result>): CachedTask<Result> {
  return {
    name,
    work,
    async start(options, keeps) {
      const cache = VerdictCache.empty(await openContext(options), keeps)
      return async (entry) => ({ result: await work(cache, entry), added: cache.added.get(entry.log.path) })
    },
  }
}

/** The results in the order of the sessions. Only the logs that the cache does not know are worth other threads. */
export async function runCached<Result>(
  task: CachedTask<Result>,
  cache: VerdictCache,
  entries: readonly SessionEntry[],
): Promise<Result[]> {
  const unknown = entries.filter((entry) => !cache.mayKnow(entry))
  const here: Work<{ result: Result; added: undefined }> = async (entry) => ({
    result: await task.work(cache, entry),
    added: undefined,
  })
  const shared = await shareOut(task, { options: optionsOf(cache.context), input: cache.keeps, entries: unknown }, here)
  const done = new Map(unknown.map((entry, index) => [entry, shared[index]]))
  const results: Result[] = []
  for (const entry of entries) {
    const { result, added } = done.get(entry) ?? { result: await task.work(cache, entry) }
    if (added) cache.added.set(entry.log.path, added)
    results.push(result)
  }
  return results
}
