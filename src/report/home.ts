import type { Afflicted } from '../check/causes.ts'
import { type Finding, type Hit, isError } from '../check/hit.ts'
import { hitsFrom, inspectHome } from '../check/inspect.ts'
import type { Context } from '../context/context.ts'
import type { Targets } from '../context/targets.ts'
import { unfinishedOperations } from '../home/journal.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import { cutShort, unfinishedOperation } from '../rules/problems/unfinished-operation.ts'
import { brokenChildren } from './children.ts'
import { nameCulprits } from './culprits.ts'
import { type Examined, examineSession } from './session.ts'
import { vanishedIn } from './vanished.ts'
import { cachedTask, runCached, VerdictCache } from './verdict-cache.ts'

export interface ExaminedHome {
  /** The hits that belong to the home and to no session. */
  own: Hit[]
  /** First the findings of sessions that keep other sessions from opening, and then those of `own`. */
  findings: Finding[]
  sessions: Examined[]
  /** Sessions that the user did not name, and that keep the named ones from opening. */
  culprits: Examined[]
}

function unfinished({ home, host }: Context): Hit[] {
  return unfinishedOperations(home.vault).flatMap(({ id, command }) =>
    hitsFrom(unfinishedOperation, host, (report) => report(cutShort, { command, id }, { fix: ['repair'] })),
  )
}

/** File names alone show what stops the host from opening any session, so those sessions need not be read. */
function blocksRoot({ home }: Context, { kind, log, others }: SessionEntry): boolean {
  return kind === 'flat' || (kind === 'folder' && [log, ...others].some(({ encoding }) => encoding !== home.encoding))
}

function takedowns(context: Context, { report: { path: file, findings } }: Examined): Finding[] {
  return findings
    .filter(({ takesDown }) => takesDown)
    .map((finding) => {
      const isRoot = finding.takesDown === 'root'
      const message = context.say({
        en: `${file} takes down ${isRoot ? 'every session' : "the host's session list"}: ${finding.message}`,
        zh: `${file} 导致${isRoot ? '所有会话都无法打开' : '宿主的会话列表无法加载'}：${finding.message}`,
      })
      return { ...finding, message }
    })
}

export const examining = cachedTask('examine', (cache, entry) =>
  examineSession(cache.context, cache.context.around(entry), true, cache),
)

async function examineAll(cache: VerdictCache, entries: readonly SessionEntry[]): Promise<Examined[]> {
  const all = await runCached(examining, cache, entries)
  // Another thread returns a copy of the entry, and callers compare entries by identity.
  return all.map((examined, index) => ({ ...examined, entry: entries[index] as SessionEntry }))
}

/** `whole` says that the entries are all of the home. With `keepsVerdicts`, the cache is brought up to date. */
export async function examineHome(
  { context, entries }: Targets,
  whole: boolean,
  keepsVerdicts = false,
): Promise<ExaminedHome> {
  const { home, host } = context
  const cache = VerdictCache.open(context, { keeps: keepsVerdicts })
  const sessions = whole ? await examineAll(cache, entries) : []
  for (const entry of whole ? [] : entries)
    sessions.push(await examineSession(context, context.around(entry), false, cache))
  for (const { report, children } of whole ? [] : sessions) {
    const notes = (await brokenChildren(context, children, entries, cache)).map((note) => context.tell(note))
    if (notes.length > 0) report.remarks = [...(report.remarks ?? []), ...notes]
  }
  cache.save()
  await nameCulprits(context, sessions)
  const culprits: Examined[] = []
  for (const entry of whole
    ? []
    : home.sessions.filter((other) => !entries.includes(other) && blocksRoot(context, other)))
    culprits.push(await examineSession(context, context.around(entry), true))
  const stoppers = [...sessions, ...culprits].flatMap((examined) => takedowns(context, examined))
  const inHome = context.addressed((await inspectHome(home, host)).hits)
  // Migration to v4 lists all sessions to find a parent's children.
  const listFails = host.format === NEWEST_FORMAT && stoppers.length > 0
  const rootFails = stoppers.some(({ takesDown }) => takesDown === 'root')
  for (const { report } of sessions) {
    report.opens &&= !rootFails && !(listFails && report.format < NEWEST_FORMAT)
    report.continues &&= report.opens && !inHome.some(isError)
  }
  const own = [...context.addressed(unfinished(context)), ...inHome, ...(whole ? await vanishedIn(context) : [])]
  return { own, findings: [...stoppers, ...own.map((found) => context.finding(found))], sessions, culprits }
}

export function afflictedIn({ own, sessions, culprits }: ExaminedHome): Afflicted[] {
  return [
    { id: undefined, found: own },
    ...sessions.map(({ report, found }) => ({ id: report.id, found })),
    ...culprits.map(({ report, found }) => ({ id: report.id, found: found.filter(({ takesDown }) => takesDown) })),
  ]
}
