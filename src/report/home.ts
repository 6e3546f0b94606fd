import type { Afflicted } from '../check/causes.ts'
import { type Finding, type Hit, isError } from '../check/hit.ts'
import { hitsFrom, inspectHome } from '../check/inspect.ts'
import type { Context } from '../context/context.ts'
import type { Task } from '../context/crew.ts'
import { optionsOf, shareOut } from '../context/crew.ts'
import type { Targets } from '../context/targets.ts'
import { openContext } from '../context/targets.ts'
import { unfinishedOperations } from '../home/journal.ts'
import type { SessionEntry } from '../home/sessions.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import { cutShort, unfinishedOperation } from '../rules/problems/unfinished-operation.ts'
import { brokenChildren } from './children.ts'
import { nameCulprits } from './culprits.ts'
import { type Examined, examineSession } from './session.ts'
import { vanishedIn } from './vanished.ts'

export interface ExaminedHome {
  /** The hits that belong to the home and to no session. */
  own: Hit[]
  /** Those, behind the findings of sessions that stop others too. */
  findings: Finding[]
  sessions: Examined[]
  /** Sessions that were not asked for, and that stop those that were. */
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

function examiner(context: Context): (entry: SessionEntry) => Promise<Examined> {
  return (entry) => examineSession(context, context.around(entry), true)
}

export const examining: Task<undefined, Examined> = {
  name: 'examine',
  start: async (options) => examiner(await openContext(options)),
}

async function examineAll(context: Context, entries: readonly SessionEntry[]): Promise<Examined[]> {
  const here = examiner(context)
  const shared = await shareOut(examining, { options: optionsOf(context), input: undefined, entries }, here)
  const all: Examined[] = []
  for (const [index, entry] of entries.entries()) all.push({ ...(shared[index] ?? (await here(entry))), entry })
  return all
}

export async function examineHome({ context, entries }: Targets, whole: boolean): Promise<ExaminedHome> {
  const { home, host } = context
  const sessions = whole ? await examineAll(context, entries) : []
  for (const entry of whole ? [] : entries) sessions.push(await examineSession(context, context.around(entry), false))
  for (const { report, children } of whole ? [] : sessions) {
    const notes = (await brokenChildren(context, children, entries)).map((note) => context.tell(note))
    if (notes.length > 0) report.remarks = [...(report.remarks ?? []), ...notes]
  }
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
