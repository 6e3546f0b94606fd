import path from 'node:path'
import { projectKey } from '../home/names.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { Context } from './context.ts'

/** The sessions that the option `within` leaves. One whose header cannot be read goes by the folder that it lies in. */
export function sessionsInReach(context: Context): SessionEntry[] {
  const { within } = context.options
  if (!within) return context.home.sessions
  return context.home.sessions.filter((entry) => {
    if (entry.id === within.id) return true
    if (within.cwd === undefined) return false
    const header = context.headerOf(entry)
    return header ? header.cwd === within.cwd : path.basename(path.dirname(entry.dir)) === projectKey(within.cwd)
  })
}
