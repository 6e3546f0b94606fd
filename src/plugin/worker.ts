import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import * as library from '../index.ts'
import type { FromThread, Task, ToThread } from './thread.ts'

const port = parentPort as MessagePort
const { name, args, options } = workerData as Task
const interruption = new AbortController()
const post = (message: FromThread): void => port.postMessage(message)
let answer: ((refusal: library.Text | undefined) => void) | undefined

port.on('message', (message: ToThread) => ('abort' in message ? interruption.abort() : answer?.(message.refusal)))

function editStores(edits: library.StoreEdit[]): Promise<void> {
  return new Promise((resolve, reject) => {
    answer = (refusal) => (refusal ? reject(library.failure('host-running', refusal)) : resolve())
    post({ edits })
  })
}

// biome-ignore lint/performance/noDynamicNamespaceImportAccess: the thread can run most of the library
const operation = library[name] as (...given: unknown[]) => Promise<unknown>
operation(...args, { ...options, signal: interruption.signal, live: { ...options.live, editStores } }).then(
  (result) => post({ result }),
  (error) =>
    post({
      error: {
        code: error instanceof library.SurgeonError ? error.code : 'internal',
        text: library.textOfError(error),
      },
    }),
)
