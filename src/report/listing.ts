import fs from 'node:fs'
import { type Context, isLocalFailure } from '../context/context.ts'
import type { Task } from '../context/crew.ts'
import { optionsOf, shareOut } from '../context/crew.ts'
import { openContext } from '../context/targets.ts'
import { revisionOf } from '../frames/source.ts'
import { takeoverOfLog } from '../home/database.ts'
import { currentRevision } from '../home/file-state.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { problemFor } from '../rules/catalogue.ts'
import type { Summary, Surroundings } from '../rules/problem.ts'
import { type Cached, ListCache } from './list-cache.ts'
import { examine, failedToExamine, reportOn, reportOnStale, type SessionReport } from './session.ts'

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

function relativeRevision(context: Context, id: string): string | null {
  const entry = context.session(id)
  return (entry && !takeoverOfLog(entry) ? currentRevision(entry.log.path) : undefined) ?? null
}

function isCurrent(context: Context, { log }: SessionEntry, cached: Cached | undefined): boolean {
  return (
    cached !== undefined &&
    cached.revision === currentRevision(log.path) &&
    Object.entries(cached.relatives).every(([id, seen]) => relativeRevision(context, id) === seen)
  )
}

async function examined(context: Context, entry: SessionEntry): Promise<Cached> {
  const around = context.around(entry)
  const revision = revisionOf(fs.statSync(entry.log.path, { bigint: true }))
  const relatives = new Map<string, string | null>()
  const relative: Surroundings['relative'] = (id) => {
    relatives.set(id, relativeRevision(context, id))
    return around.relative(id)
  }
  const examination = await examine(context, { ...around, relative })
  return { revision, relatives: Object.fromEntries(relatives), examination }
}

export const listing: Task<undefined, Cached> = {
  name: 'list',
  async start(options) {
    const context = await openContext(options)
    return (entry) => examined(context, entry).catch(() => undefined)
  },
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

/** `read` counts the logs that the cache could not answer for. */
export async function listAll(context: Context): Promise<{ sessions: ListedSession[]; read: number }> {
  let read = 0
  const cache = new ListCache(context)
  const known = cache.load()
  const current = new Map<string, Cached>()
  const names = new Map<string, string | undefined>()
  const isUnknown = (entry: SessionEntry): boolean =>
    !fs.existsSync(entry.log.path) || !isCurrent(context, entry, known.get(entry.log.path))
  const entries = context.home.sessions.filter((entry) => !takeoverOfLog(entry) && isUnknown(entry))
  const job = { options: optionsOf(context), input: undefined, entries }
  const shared = await shareOut(listing, job, (entry) => examined(context, entry))
  const fresh = new Map(entries.map((entry, index) => [entry, shared[index]]))
  const one = async (entry: SessionEntry): Promise<ListedSession> => {
    const stats = fs.statSync(entry.log.path)
    const stale = reportOnStale(context, entry)
    if (stale) return { ...listed(stale.report, stats.size, { header: context.headerOf(entry) }), lastActivity: null }
    const around = context.around(entry)
    const cached = (fresh.has(entry) ? fresh.get(entry) : known.get(entry.log.path)) ?? (await examined(context, entry))
    if (fresh.has(entry)) read++
    if (!cached.examination.hits.some(({ code }) => problemFor(code)?.passes)) current.set(entry.log.path, cached)
    for (const { id, name } of cached.examination.summary.children) names.set(id, name)
    return listed(reportOn(context, around, cached.examination).report, stats.size, cached.examination.summary)
  }
  const sessions: ListedSession[] = []
  for (const entry of context.home.sessions) {
    sessions.push(
      await one(entry).catch((error) =>
        isLocalFailure(error) ? listed(failedToExamine(context, entry, error).report, 0) : Promise.reject(error),
      ),
    )
  }
  if (current.size !== known.size || [...current].some(([file, cached]) => known.get(file) !== cached))
    cache.save(current)
  for (const session of sessions) if (names.get(session.id)) session.name = names.get(session.id) as string
  if (context.options.live)
    new ListCache<ListedSession>(context, 'index').save(new Map(sessions.map((session) => [session.path, session])))
  return { sessions, read }
}

/** The list as a host's plugin last built it. No log is opened, so it can be out of date. */
export function storedIndex(context: Context): { sessions: ListedSession[]; read: number } {
  return { sessions: [...new ListCache<ListedSession>(context, 'index').load().values()], read: 0 }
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
