import fs from 'node:fs'
import { errno } from '../errors.ts'
import { LIMITS } from '../limits.ts'

/** Where the host keeps API keys and its sign-in. */
export const KEY_STORE = '.credentials.yaml'

/** Whether a crash has left nothing but zeros. Of a file that holds secrets as text, only the first byte is read. */
export function isZeroed(file: string): boolean {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false })
    if (!stats?.isFile() || stats.size === 0 || stats.size > LIMITS.settingsBytes) return false
    const descriptor = fs.openSync(file, 'r')
    try {
      const first = Buffer.alloc(1, 1)
      fs.readSync(descriptor, first, 0, 1, 0)
      return first[0] === 0 && fs.readFileSync(descriptor).every((byte) => byte === 0)
    } finally {
      fs.closeSync(descriptor)
    }
  } catch (error) {
    // It may well be closed to us, and no session depends on our reading it.
    if (errno(error) !== undefined) return false
    throw error
  }
}
