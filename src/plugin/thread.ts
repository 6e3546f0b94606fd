import { Worker } from 'node:worker_threads'
import type * as library from '../index.ts'
import { type ErrorCode, failure, type StoreEdit, type Text } from '../index.ts'

type Library = typeof library
type Reads = 'doctor' | 'identify' | 'list' | 'members' | 'recall' | 'search'
type Writes = 'renameMember' | 'repair' | 'setPreset' | 'undo'
export type Operation = Reads | Writes | 'exportSession' | 'history' | (typeof PAGE_WRITES)[number]
export type Result<Name extends Operation> = Awaited<ReturnType<Library[Name]>>
export type Arguments<Name extends Operation> =
  Required<Parameters<Library[Name]>> extends [...infer Leading, unknown] ? Leading : never
export type OptionsOf<Name extends Operation> =
  Required<Parameters<Library[Name]>> extends [...unknown[], infer Last] ? Last : never

export interface Task {
  name: Operation
  args: unknown[]
  options: library.Options
}

export type FromThread = { result: unknown } | { error: { code: ErrorCode; text: Text } } | { edits: StoreEdit[] }
/** `edited` answers `edits`, with the reason if they could not be made. */
export type ToThread = { abort: true } | { edited: true; refusal?: Text }

const WRITES: readonly Operation[] = ['renameMember', 'repair', 'setPreset', 'undo'] satisfies Writes[]

const PAGE_WRITES = [
  'backup',
  'compact',
  'deleteSessions',
  'importSessions',
  'quarantine',
  'relocate',
  'rewind',
  'setModel',
  'trim',
] as const

export function writes(name: Operation): boolean {
  return [...WRITES, ...PAGE_WRITES].includes(name)
}

/** Runs one operation on a thread of its own, so that the host's event loop goes on. A write stops only where that is safe. */
export function runOnThread(
  task: Task,
  signal: AbortSignal,
  editStores: (edits: StoreEdit[]) => Promise<Text | undefined>,
): Promise<unknown> {
  const cancelled = failure('interrupted', { en: 'Cancelled.', zh: '已取消。' })
  if (signal.aborted) return Promise.reject(cancelled)
  // The host's own flags and loaders are not for this thread.
  const worker = new Worker(new URL('./plugin-worker.js', import.meta.url), { workerData: task, execArgv: [] })
  const post = (message: ToThread): void => worker.postMessage(message)
  const cancel = (): unknown => (writes(task.name) ? post({ abort: true }) : worker.terminate())
  signal.addEventListener('abort', cancel)
  return new Promise((resolve, reject) => {
    worker.on('message', async (message: FromThread) => {
      if ('edits' in message) post({ edited: true, refusal: await editStores(message.edits) })
      else if ('error' in message) reject(failure(message.error.code, message.error.text))
      else resolve(message.result)
    })
    worker.on('error', reject).on('exit', () => reject(cancelled))
  }).finally(() => {
    signal.removeEventListener('abort', cancel)
    return worker.terminate()
  })
}
