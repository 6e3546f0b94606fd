import fs from 'node:fs'
import path from 'node:path'
import type { Diagnosis } from '../../check/diagnose.ts'
import type { Context } from '../../context/context.ts'
import { setEntry } from '../../home/store-edits.ts'
import { CACHE_RECORDS, CACHE_STORE, cacheRecordFile } from '../../home/stores.ts'
import { type ScratchSpace, stageText } from '../../write/stage.ts'
import type { Part } from '../../write/write.ts'

/**
 * The cache record for a session that is new in the home. The host's list takes a title, and the order, from its cache
 * alone. All other rows it works out again. `fallback` is the title of a log that has none.
 */
export async function planCacheRecord(
  { home, host }: Context,
  space: ScratchSpace,
  id: string,
  { summary, replay }: Diagnosis,
  fallback?: string,
): Promise<Part> {
  const nothing: Part = { changes: [], storeEdits: [] }
  const { header, format, title = fallback, nextSeq, turns, lastPromptAt = null } = summary
  if (title === undefined || !header || home.stores.cacheRecords(id).length > 0) return nothing
  const seq = nextSeq - 1
  const rows = {
    title: { ver: 1, seq, val: title },
    sessionListMetadata: { ver: 1, seq, val: { blank: turns === 0, lastPromptAt } },
  }
  const { createdAt, cwd, isSeeded } = header
  const hasRecords = fs.existsSync(path.join(home.base, CACHE_RECORDS))
  const shared = home.stores.read(CACHE_STORE)
  // A newer host converts the old shared file only if the folder of records is missing, so we must not create it.
  if (host.format === 0 || (!hasRecords && shared !== undefined)) {
    if (shared === undefined) return nothing
    const record = { identity: { createdAt, cwd, ...(isSeeded && host.format > 0 && { isSeeded }) }, rows }
    const storeEdits = setEntry(CACHE_STORE, shared, ['tables', 'sessions', id], JSON.parse(JSON.stringify(record)))
    return { ...nothing, storeEdits }
  }
  const file = path.join(home.base, cacheRecordFile(id))
  if (fs.existsSync(file)) return nothing
  const identity = { formatVersion: format, createdAt, cwd, isSeeded, inheritedEventCount: replay.facts.cut }
  const text = `${JSON.stringify({ version: 7, record: { identity, rows } }, undefined, 2)}\n`
  return {
    ...nothing,
    changes: [{ path: file, session: id, expected: undefined, staged: await stageText(space, text) }],
  }
}
