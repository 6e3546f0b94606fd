import { type HostFields, hostFields, type Options } from '../context/context.ts'
import { openContext } from '../context/targets.ts'
import { countWithoutLog } from '../home/database.ts'
import { type Health, type ListedSession, listAll, nested, storedIndex } from '../report/listing.ts'

export interface ListOptions extends Options {
  /** Part of the project's path. */
  project?: string | undefined
  health?: Health | undefined
  /** Answer from the list that the plugin last built, and read no log. */
  fromIndex?: boolean | undefined
  /** Default: the latest activity first. */
  sort?: keyof typeof ORDERS | undefined
}

export interface ListReport extends HostFields {
  schemaVersion: 1
  sessions: ListedSession[]
  /** Folders that could not be listed. Any sessions in them are missing here. */
  unlistable: string[]
  /** How many sessions are left out because only the host's SQLite database has them. */
  onlyInDatabase?: number
  /** With `live`: how many logs had changed, and were examined. */
  read?: number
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

/** Every session with its health. Only the logs that the cache of verdicts does not know are examined. */
export async function list(options: ListOptions = {}): Promise<ListReport> {
  const { project, health, sort = 'activity' } = options
  const context = await openContext(options)
  const part = project === '.' ? process.cwd() : project
  const { sessions, read } = options.fromIndex ? storedIndex(context) : await listAll(context)
  const wanted = sessions.filter(
    (session) =>
      (part === undefined || session.cwd?.toLowerCase().includes(part.toLowerCase())) &&
      (health ?? session.health) === session.health,
  )
  wanted.sort((a, b) => ORDERS[sort](a, b) || ORDERS.activity(a, b) || (a.path < b.path ? -1 : 1))
  const onlyInDatabase = countWithoutLog(context.home)
  return {
    schemaVersion: 1,
    ...hostFields(context.host),
    sessions: nested(wanted),
    unlistable: context.home.unlistable.map((folder) => folder.path),
    ...(onlyInDatabase > 0 && { onlyInDatabase }),
    ...(options.live && { read }),
  }
}
