import { parentPort, workerData } from 'node:worker_threads'
import { openContext } from '../context/targets.ts'
import type { CrewJob, CrewResult } from './crew.ts'
import { examineSession } from './session.ts'

async function help({ options, logs, next }: CrewJob): Promise<void> {
  const context = await openContext(options)
  const byLog = new Map(context.home.sessions.map((entry) => [entry.log.path, entry]))
  for (let index = Atomics.add(next, 0, 1); index < logs.length; index = Atomics.add(next, 0, 1)) {
    const entry = byLog.get(logs[index] as string)
    if (!entry) continue
    const { entry: _known, ...examined } = await examineSession(context, context.around(entry), true)
    parentPort?.postMessage([index, examined] satisfies CrewResult)
  }
}

help(workerData)
