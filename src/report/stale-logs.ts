// What commands say about the sessions that the host's SQLite database holds.

import type { Hit } from '../check/hit.ts'
import { hitsFrom } from '../check/inspect.ts'
import type { Context } from '../context/context.ts'
import { takeoverOfLog } from '../home/database.ts'
import { hostHas } from '../home/host.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { markerUnseen, readByOlderHost, staleLog, takenOver } from '../rules/problems/stale-log.ts'
import { mayLackTurns, type Staleness } from '../text/database.ts'

/** The one finding that stands in for the diagnosis of a stale log. `undefined` for any other log. */
export function staleFindings(context: Context, entry: SessionEntry): Hit[] | undefined {
  const takeover = takeoverOfLog(entry)
  if (!takeover) return undefined
  const { host, home } = context
  // A stray log has no home that could show its host.
  const isOlderHost = !hostHas(host, 'sqlite') && (home.dir !== undefined || host.origin === 'flag')
  const hits = hitsFrom(staleLog, host, (report) => {
    if (takeover.doubt) report(markerUnseen, takeover)
    else if (isOlderHost) report(readByOlderHost, takeover)
    else report(takenOver, undefined)
  })
  return context.addressed(hits, entry)
}

export function stalenessOf(context: Context, entry: SessionEntry): Staleness {
  return takeoverOfLog(entry) ? { stale: context.tell(mayLackTurns({ id: entry.id })) } : {}
}
