// The sessions that a repair of the whole home can pass over, because the cache knows that they are healthy.

import { inspectSession } from '../check/inspect.ts'
import { type Context, isLocalFailure } from '../context/context.ts'
import { takeoverOfLog } from '../home/database.ts'
import { statOf } from '../home/host-traces.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { VerdictCache } from '../report/verdict-cache.ts'
import { outcomeFor } from '../write/outcome.ts'
import type { LogCopy } from '../write/workbench.ts'
import type { Part } from '../write/write.ts'
import type { Copies } from './repair-copies.ts'

/**
 * A log with no fault can still gain events from a copy: from one that the user named, from a backup that is larger,
 * or from any backup if an earlier operation lost some.
 */
function copyMayHaveMore(context: Context, entry: SessionEntry, copies: readonly LogCopy[]): boolean {
  const sizeOf = (file: string): number => statOf(file)?.size ?? 0
  return copies.some(
    (copy) =>
      !copy.isRemembered || sizeOf(copy.path) > sizeOf(entry.log.path) || context.backupsOf(entry.id).length > 0,
  )
}

async function partIfHealthy(cache: VerdictCache, entry: SessionEntry, copies: Copies): Promise<Part | undefined> {
  const { context } = cache
  if (!cache.mayKnow(entry) || takeoverOfLog(entry)) return undefined
  if (copyMayHaveMore(context, entry, copies.bySession.get(entry.id) ?? [])) return undefined
  const examination = await cache.findClean(entry)
  if (!examination || examination.hasLossNote || context.twinsOf(entry).length > 0) return undefined
  const { summary } = examination
  if (inspectSession(context.around(entry), summary).hits.length > 0) return undefined
  return { outcome: outcomeFor(entry.id, { title: summary.title }), changes: [], storeEdits: [] }
}

/** A part that changes nothing for each such session. Every other session is planned from its log. */
export async function healthyParts(
  context: Context,
  entries: readonly SessionEntry[],
  copies: Copies,
): Promise<Map<SessionEntry, Part>> {
  const cache = VerdictCache.open(context)
  const parts = new Map<SessionEntry, Part>()
  for (const entry of entries) {
    try {
      const part = await partIfHealthy(cache, entry, copies)
      if (part) parts.set(entry, part)
    } catch (error) {
      // The planning of this session meets the same failure, and reports it.
      if (!isLocalFailure(error)) throw error
    }
  }
  return parts
}
