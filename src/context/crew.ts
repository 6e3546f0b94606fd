import fs from 'node:fs'
import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import type { SessionEntry } from '../home/sessions.ts'
import type { Context, Options } from './context.ts'
import { isLocalFailure } from './context.ts'

/** A thread takes as long to start and warm up as this much stored log takes to examine. */
const BYTES_PER_THREAD = 6_000_000
/** Opening and reporting on a session takes as long as examining this many bytes. */
const BYTES_PER_SESSION = 10_000
const MAX_THREADS = 4
const MOST_ON_REQUEST = 32

/** Does one session. If it returns `undefined`, the caller does that session afterwards, in order. */
export type Work<Result> = (entry: SessionEntry) => Promise<Result | undefined>

/** Work on one session at a time that any thread can do. Its input and its results are plain data. */
export interface Task<Input, Result> {
  /** operations/crew-worker.ts finds the task by this name. */
  name: string
  start(options: Options, input: Input): Promise<Work<Result>>
}

export interface CrewJob {
  task: string
  options: Options
  input: unknown
  entries: readonly SessionEntry[]
  /** Holds the index of the next session that nobody has taken. */
  next: Int32Array
}

/** How many threads these sessions are worth. A small job starts none. */
function threadsFor(entries: readonly SessionEntry[], { live, threads }: Options): number {
  // Inside a host there is one thread only: another would mistake the host's own locks for a refusal.
  if (live || entries.length < 2 || import.meta.url.endsWith('.ts')) return 1
  if (threads !== undefined) return Math.min(threads, entries.length, MOST_ON_REQUEST)
  const most = Math.min(MAX_THREADS, availableParallelism(), entries.length)
  let bytes = 0
  for (const { log } of entries) {
    if (bytes >= most * BYTES_PER_THREAD) break
    bytes += BYTES_PER_SESSION + (fs.existsSync(log.path) ? fs.statSync(log.path).size : 0)
  }
  return Math.max(1, Math.min(most, Math.floor(bytes / BYTES_PER_THREAD)))
}

function plainOptions({ env = process.env, ...options }: Options): Options {
  const plain = Object.entries(options).filter(([key, value]) => key !== 'signal' && typeof value !== 'function')
  return { ...Object.fromEntries(plain), env: { DSH_HOME: env.DSH_HOME } }
}

/**
 * Shares the sessions between this thread and helpers, and returns the results in the sessions' order. The caller does
 * those that have none, which on one thread is all of them. So a helper that fails changes nothing but the time.
 */
export async function shareOut<Input, Result>(
  task: Task<Input, Result>,
  { options, input, entries }: { options: Options; input: Input; entries: readonly SessionEntry[] },
  here: Work<Result>,
): Promise<(Result | undefined)[]> {
  const results = new Array<Result | undefined>(entries.length)
  const threads = threadsFor(entries, options)
  if (threads < 2) return results
  const next = new Int32Array(new SharedArrayBuffer(4))
  const workerData: CrewJob = { task: task.name, options: plainOptions(options), input, entries, next }
  const { Worker } = createRequire(import.meta.url)('node:worker_threads') as typeof import('node:worker_threads')
  const helpers = Array.from({ length: threads - 1 }, () =>
    new Worker(new URL('./crew-worker.cjs', import.meta.url), { workerData, execArgv: [] })
      .on('message', ([index, result]: [number, Result]) => {
        results[index] = result
      })
      .on('error', () => {}),
  )
  const ended = Promise.all(helpers.map((helper) => new Promise((resolve) => helper.once('exit', resolve))))
  const stop = (): unknown => helpers.map((helper) => helper.terminate())
  options.signal?.addEventListener('abort', stop)
  try {
    for (let index = Atomics.add(next, 0, 1); index < entries.length; index = Atomics.add(next, 0, 1)) {
      // Which failure ends a run must not depend on which thread came to its session first.
      results[index] = await here(entries[index] as SessionEntry).catch((error) =>
        isLocalFailure(error) ? undefined : Promise.reject(error),
      )
    }
  } catch (error) {
    stop()
    throw error
  } finally {
    await ended
    options.signal?.removeEventListener('abort', stop)
  }
  return results
}

/** What a helper needs to open the same home for the same host. */
export function optionsOf({ options, home }: Context): Options {
  return { ...options, env: { DSH_HOME: home.base } }
}
