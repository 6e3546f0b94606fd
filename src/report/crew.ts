import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import type { Context, Options } from '../context/context.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { type Examined, examineSession } from './session.ts'

/** A thread takes as long to start and warm up as this many small sessions take to examine. */
const SESSIONS_PER_THREAD = 150
const MAX_HELPERS = 3

export interface CrewJob {
  options: Options
  logs: string[]
  /** Holds the index of the next log that nobody has taken. */
  next: Int32Array
}

export type CrewResult = [index: number, examined: Omit<Examined, 'entry'>]

function startHelpers(
  { options, home }: Context,
  logs: string[],
  next: Int32Array,
  take: (result: CrewResult) => void,
): { done: Promise<unknown>; stop(): unknown }[] {
  const count = Math.min(MAX_HELPERS, availableParallelism() - 1, Math.floor(logs.length / SESSIONS_PER_THREAD) - 1)
  if (count < 1 || options.live || import.meta.url.endsWith('.ts')) return []
  const { Worker } = createRequire(import.meta.url)('node:worker_threads') as typeof import('node:worker_threads')
  const { home: named, root, host, presets, program, lang, plain } = options
  const workerData: CrewJob = {
    options: { home: named, root, host, presets, program, lang, plain, env: { DSH_HOME: home.base } },
    logs,
    next,
  }
  return Array.from({ length: count }, () => {
    const worker = new Worker(new URL('./crew-worker.cjs', import.meta.url), { workerData, execArgv: [] })
    worker.on('message', take).on('error', () => {})
    return { done: new Promise((resolve) => worker.once('exit', resolve)), stop: () => worker.terminate() }
  })
}

/** Examines a whole home, on several threads if it is large. What a helper fails to deliver is done here, so the result is the same. */
export async function examineAll(context: Context, entries: readonly SessionEntry[]): Promise<Examined[]> {
  const results = new Array<Examined | undefined>(entries.length)
  const next = new Int32Array(new SharedArrayBuffer(4))
  const helpers = startHelpers(
    context,
    entries.map(({ log }) => log.path),
    next,
    ([index, examined]) => {
      results[index] = { ...examined, entry: entries[index] as SessionEntry }
    },
  )
  const examineHere = async (index: number): Promise<void> => {
    results[index] ??= await examineSession(context, context.around(entries[index] as SessionEntry), true)
  }
  try {
    for (let index = Atomics.add(next, 0, 1); index < entries.length; index = Atomics.add(next, 0, 1))
      await examineHere(index)
    await Promise.all(helpers.map(({ done }) => done))
  } finally {
    for (const helper of helpers) helper.stop()
  }
  for (const index of entries.keys()) await examineHere(index)
  return results as Examined[]
}
