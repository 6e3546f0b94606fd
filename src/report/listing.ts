import fs from 'node:fs'
import { type Context, isLocalFailure } from '../context/context.ts'
import { takeoverOfLog } from '../home/database.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { Children } from '../log/replay/index.ts'
import type { Summary } from '../rules/problem.ts'
import { CacheStore } from './cache-store.ts'
import { failedToExamine, reportOn, reportOnStale, type SessionReport } from './session.ts'
import { cachedTask, runCached, VerdictCache } from './verdict-cache.ts'
import { settingsKey } from './verdict-inputs.ts'

export type Health = 'ok' | 'warning' | 'error'

export interface ListedSession {
  id: string
  title: string | null
  cwd: string | null
  format: number
  bytes: number
  events: number
  turns: number
  /** Of the last event, in epoch milliseconds. */
  lastActivity: number | null
  health: Health
  codes: string[]
  /** Set for a child. It stands under its parent, `depth` levels in. */
  parent?: string
  /** Set for a member of a Team. */
  name?: string
  depth: number
  path: string
}

function listed(
  { id, title, format, events, turns, findings, path }: SessionReport,
  bytes: number,
  { header, lastTime }: Partial<Summary> = {},
): ListedSession {
  const health = findings.some(({ severity }) => severity === 'error')
    ? 'error'
    : findings.length > 0
      ? 'warning'
      : 'ok'
  const codes = [...new Set(findings.map(({ code }) => code))]
  const family = header?.isChild && header.parentId !== undefined && { parent: header.parentId }
  return {
    id,
    title: title ?? null,
    cwd: header?.cwd ?? null,
    format,
    bytes,
    events,
    turns,
    lastActivity: lastTime ?? header?.createdAt ?? null,
    health,
    codes,
    ...family,
    depth: 0,
    path,
  }
}

interface ListedWithChildren {
  session: ListedSession
  children?: Children
}

async function listOne(cache: VerdictCache, entry: SessionEntry): Promise<ListedWithChildren> {
  const { context } = cache
  try {
    const { size } = fs.statSync(entry.log.path)
    const stale = reportOnStale(context, entry)
    if (stale)
      return { session: { ...listed(stale.report, size, { header: context.headerOf(entry) }), lastActivity: null } }
    const examination = await context.read(entry, (file) => cache.examine(entry, file))
    const { report, children } = reportOn(context, context.around(entry), examination)
    return { session: listed(report, size, examination.summary), children }
  } catch (error) {
    if (!isLocalFailure(error)) throw error
    return { session: listed(failedToExamine(context, entry, error).report, 0) }
  }
}

export const listing = cachedTask('list', listOne)

function indexOf(context: Context): CacheStore<ListedSession> {
  return new CacheStore(context.home, 'index', settingsKey(context))
}

/** `read` counts the logs that the cache could not answer for. */
export async function listAll(context: Context): Promise<{ sessions: ListedSession[]; read: number }> {
  const entries = context.home.sessions
  const cache = VerdictCache.open(context, { keeps: true })
  const all = await runCached(listing, cache, entries)
  cache.save()
  const sessions = all.map(({ session }) => session)
  // A member's name is in the log of its lead.
  const names = new Map(all.flatMap(({ children = [] }) => children.map(({ id, name }) => [id, name])))
  for (const session of sessions) if (names.get(session.id)) session.name = names.get(session.id) as string
  if (context.options.live) indexOf(context).save(new Map(sessions.map((session) => [session.path, session])))
  return { sessions, read: entries.filter((entry) => !takeoverOfLog(entry)).length - cache.answered.size }
}

/** The list as a host's plugin last built it. No log is opened, so it can be out of date. */
export function storedIndex(context: Context): { sessions: ListedSession[]; read: number } {
  return { sessions: [...indexOf(context).load().values()], read: 0 }
}

/** Each child follows its parent. One whose parent is not in the list, or that is its own ancestor, stands alone. */
export function nested(sessions: readonly ListedSession[]): ListedSession[] {
  const ids = new Set(sessions.map(({ id }) => id))
  const children = new Map<string | undefined, ListedSession[]>()
  for (const session of sessions) {
    const parent = ids.has(session.parent as string) ? session.parent : undefined
    children.get(parent)?.push(session) ?? children.set(parent, [session])
  }
  const placed = new Set<ListedSession>()
  for (const top of [...(children.get(undefined) ?? []), ...sessions]) {
    for (const waiting = [top]; waiting.length > 0; ) {
      const session = waiting.pop() as ListedSession
      if (placed.has(session)) continue
      placed.add(session)
      const below = (children.get(session.id) ?? []).filter((child) => !placed.has(child))
      for (const child of below.reverse()) waiting.push(Object.assign(child, { depth: session.depth + 1 }))
    }
  }
  return [...placed]
}
