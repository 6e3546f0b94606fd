import { parentPort, workerData } from 'node:worker_threads'
import type { CrewJob, Task } from '../context/crew.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { checking } from '../report/expectations.ts'
import { examining } from '../report/home.ts'
import { listing } from '../report/listing.ts'
import { planning } from './repair-planner.ts'
import { searching } from './search.ts'

const TASKS: Task<never, unknown>[] = [examining, listing, checking, planning, searching]

async function help({ task, options, input, entries, next }: CrewJob): Promise<void> {
  const work = await (TASKS.find(({ name }) => name === task) as (typeof TASKS)[number]).start(options, input as never)
  for (let index = Atomics.add(next, 0, 1); index < entries.length; index = Atomics.add(next, 0, 1))
    parentPort?.postMessage([index, await work(entries[index] as SessionEntry)])
}

help(workerData)
