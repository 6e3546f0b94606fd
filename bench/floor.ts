// The floor: decode every frame and parse every line, and check nothing. usage: floor <threads> <log...>
import { isMainThread, Worker, workerData } from 'node:worker_threads'
import { Inflater, loadInflater } from '../src/frames/inflate.ts'
import { ByteSource } from '../src/frames/source.ts'
import { walkFrame } from '../src/frames/walk.ts'

const [threads, ...logs] = isMainThread ? process.argv.slice(2) : workerData.argv
const own: number = isMainThread ? 0 : workerData.index
for (let index = 1; isMainThread && index < Number(threads); index++)
  new Worker(process.argv[1] as string, { workerData: { argv: process.argv.slice(2), index } })

loadInflater().then(() => {
  const inflater = Inflater.borrow()
  // The threads take turns by file, or in a single file by frame.
  let turn = 0
  const isMine = (): boolean => turn++ % Number(threads) === own
  for (const log of logs) {
    if (logs.length > 1 && !isMine()) continue
    const source = ByteSource.open(log)
    for (let start = 0, end = 0; start < source.size; start = end) {
      end = walkFrame(source, start).end
      if (logs.length === 1 && !isMine()) continue
      inflater.begin(source, start, end)
      const bytes = inflater.next()
      for (let at = 0, to = 0; at < bytes.length; at = to + 1) {
        to = bytes.indexOf(0x0a, at)
        JSON.parse(bytes.toString('utf8', at, to))
      }
    }
    source.close()
  }
})
