// Which sessions the user knows to be gone: those that one of our commands removed, and those that `dismiss` was given.

import path from 'node:path'
import { orNothing } from '../errors.ts'
import { dict, name } from '../json.ts'
import type { FileRecord, Operation } from './journal.ts'
import { encodeId, parseLogName } from './names.ts'
import { readJsonFile } from './side-file.ts'

const DISMISSAL_VERSION = 1

/** One file for each session, so that the undo of one dismissal leaves the others. */
export function dismissalFile(vault: string, id: string): string {
  return path.join(vault, 'dismissed', `${encodeId(id)}.json`)
}

export function dismissalText(): string {
  return `${JSON.stringify({ version: DISMISSAL_VERSION, time: new Date().toISOString() })}\n`
}

export function dismissedAt(vault: string, id: string): string | undefined {
  const { version, time } = dict(orNothing(() => readJsonFile(dismissalFile(vault, id))))
  return version === DISMISSAL_VERSION ? name(time) : undefined
}

export function isLogRecord(file: FileRecord): boolean {
  return parseLogName(path.posix.basename(file.path)) !== undefined
}

/**
 * For each session: the time of our last operation on its logs, and whether that removed them all. `operations` are
 * oldest first.
 */
export function lastWords(operations: readonly Operation[]): Map<string, { time: string; removed: boolean }> {
  const last = new Map<string, { time: string; removed: boolean }>()
  // `clean` removes only generations that a newer one has replaced.
  for (const { files, time } of operations.filter(({ command }) => command !== 'clean')) {
    const logs = files.filter((file) => file.session !== undefined && /\.jsonl(\.zstd)?$/.test(file.path))
    const kept = new Set(logs.filter(({ after }) => after).map(({ session }) => session))
    for (const { session } of logs) last.set(session as string, { time, removed: !kept.has(session) })
  }
  return last
}
