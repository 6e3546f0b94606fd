// Three things stop a user that the judge passes: it does not count the events that the host read, it starts a child
// without its parent, and it publishes a migration without the host's check of the streams.
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { writeLog } from '../fixtures/builder/files.ts'
import type { Log } from '../fixtures/builder/story.ts'
import { emptyHome } from './host.ts'
import { pluginRow, startHost } from './tools/host.ts'
import { startModel } from './tools/mock-model.ts'

export type Obstacle = 'drops events' | 'descriptor' | 'stream' | null

/** By session id, for logs that the host opens. */
export async function secondLook(logs: Log[]): Promise<Record<string, Obstacle>> {
  const home = emptyHome('second-look')
  const out = path.join(home, 'found.json')
  const sessions = logs.map((log) => {
    writeLog(home, log)
    const events = log.events.filter(({ type }) => type !== 'assistant/chunk')
    const turnEnds = events.filter(({ data }) => data?.turn && data.reason?.kind).length
    return {
      id: log.header.id,
      format: log.header.version,
      stored: { times: events.map(({ time }) => time), turnEnds },
    }
  })
  const model = await startModel()
  const plugin = fileURLToPath(new URL('second-look-plugin.mjs', import.meta.url))
  const host = startHost({ home, modelUrl: model.url, rows: [pluginRow(home, plugin, { out, sessions })] })
  const watchdog = setTimeout(() => host.kill('SIGKILL'), 120_000)
  await once(host, 'exit')
  clearTimeout(watchdog)
  model.close()
  return JSON.parse(fs.readFileSync(out, 'utf8'))
}
