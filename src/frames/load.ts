import { loadHasher } from './checksum.ts'
import { loadInflater } from './inflate.ts'

let loading: Promise<unknown> | undefined

/** WebAssembly loads asynchronously, and all reading is synchronous, so this comes before the first log is opened. */
export function loadCodecs(): Promise<unknown> {
  loading ??= Promise.all([loadHasher(), loadInflater()])
  return loading
}
