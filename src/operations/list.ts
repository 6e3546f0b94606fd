import fs from 'node:fs'
import { type Context, type HostFields, hostFields, isLocalFailure, type Options } from '../context/context.ts'
import { openContext } from '../context/targets.ts'
import { revisionOf } from '../frames/source.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { type Cached, ListCache } from '../report/list-cache.ts'
import type { Surroundings } from '../rules/problem.ts'
import { currentRevision } from '../surgery/disk.ts'
import { examine, reportOn, type SessionReport, unexamined } from './doctor.ts'

export type Health = 'ok' | 'warning' | 'error'

export interface ListOptions extends Options {
  /** Part of the project's path. */
  project?: string | undefined
  health?: Health | undefined
  /** Default: the latest activity first. */
  sort?: keyof typeof ORDERS | undefined
}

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
  depth: number
  path: string
}

export interface ListReport extends HostFields {
  schemaVersion: 1
  sessions: ListedSession[]
}

type Order = (a: ListedSession, b: ListedSession) => number
const HEALTH_RANK = { error: 0, warning: 1, ok: 2 }
const ORDERS = {
  activity: (a, b) => (b.lastActivity ?? 0) - (a.lastActivity ?? 0),
  size: (a, b) => b.bytes - a.bytes,
  title: (a, b) => (a.title ?? '').localeCompare(b.title ?? ''),
  project: (a, b) => (a.cwd ?? '').localeCompare(b.cwd ?? ''),
  health: (a, b) => HEALTH_RANK[a.health] - HEALTH_RANK[b.health],
} satisfies Record<string, Order>

/** These can go away without the log changing. */
const PASSING = ['bad-block', 'broken-attachment', 'missing-member']

function relativeRevision(context: Context, id: string): string | null {
  const entry = context.session(id)
  return (entry && currentRevision(entry.log.path)) ?? null
}

async function examined(
  context: Context,
  around: Surroundings,
  revision: string,
  cached: Cached | undefined,
): Promise<Cached> {
  if (
    cached?.revision === revision &&
    Object.entries(cached.relatives).every(([id, seen]) => relativeRevision(context, id) === seen)
  )
    return cached
  const relatives = new Map<string, string | null>()
  const relative: Surroundings['relative'] = (id) => {
    relatives.set(id, relativeRevision(context, id))
    return around.relative(id)
  }
  const examination = await examine(context, { ...around, relative })
  return { revision, relatives: Object.fromEntries(relatives), examination }
}

function listed(
  { id, title, format, events, turns, findings, path }: SessionReport,
  bytes: number,
  cached?: Cached,
): ListedSession {
  const { header, lastTime } = cached?.examination.summary ?? {}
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

async function listAll(context: Context): Promise<ListedSession[]> {
  const cache = new ListCache(context)
  const known = cache.load()
  const current = new Map<string, Cached>()
  const one = async (entry: SessionEntry): Promise<ListedSession> => {
    const stats = fs.statSync(entry.log.path, { bigint: true })
    const around = context.around(entry)
    const cached = await examined(context, around, revisionOf(stats), known.get(entry.log.path))
    if (!cached.examination.observations.some(({ code }) => PASSING.includes(code))) current.set(entry.log.path, cached)
    return listed(reportOn(context, around, cached.examination), Number(stats.size), cached)
  }
  const sessions: ListedSession[] = []
  for (const entry of context.home.sessions) {
    sessions.push(
      await one(entry).catch((error) =>
        isLocalFailure(error) ? listed(unexamined(entry, error), 0) : Promise.reject(error),
      ),
    )
  }
  if (current.size !== known.size || [...current].some(([file, cached]) => known.get(file) !== cached))
    cache.save(current)
  return sessions
}

/** Each child follows its parent. One whose parent is not in the list, or that is its own ancestor, stands alone. */
function nested(sessions: readonly ListedSession[]): ListedSession[] {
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

/** Every session with its health. Only logs that have changed since the last call are read. */
export async function list(options: ListOptions = {}): Promise<ListReport> {
  const { project, health, sort = 'activity' } = options
  const context = await openContext(options)
  const part = project === '.' ? process.cwd() : project
  const wanted = (await listAll(context)).filter(
    (session) =>
      (part === undefined || session.cwd?.toLowerCase().includes(part.toLowerCase())) &&
      (health ?? session.health) === session.health,
  )
  wanted.sort((a, b) => ORDERS[sort](a, b) || ORDERS.activity(a, b) || (a.path < b.path ? -1 : 1))
  return { schemaVersion: 1, ...hostFields(context.host), sessions: nested(wanted) }
}
