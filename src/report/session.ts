import { type Finding, type Hit, isError } from '../check/hit.ts'
import { hitsOfFailure, inspectSession } from '../check/inspect.ts'
import { type Context, isLocalFailure } from '../context/context.ts'
import { SurgeonError } from '../errors.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { LogFile } from '../log/file.ts'
import type { Children } from '../log/replay/index.ts'
import type { Summary, Surroundings } from '../rules/problem.ts'
import type { Loss } from '../text/losses.ts'
import type { Text } from '../text/text.ts'
import { plural } from '../text/words.ts'
import { cachedMemory, lossesLeftIn } from '../transcript/losses.ts'
import { type DamageMap, type Examination, examineFile } from './examination.ts'
import { markInBackup } from './in-backup.ts'
import { staleFindings } from './stale-logs.ts'
import type { VerdictCache } from './verdict-cache.ts'

export type { DamageMap }

export interface SessionReport {
  id: string
  path: string
  format: number
  events: number
  turns: number
  title?: string
  /** Our prediction that this host loads the log. This and the next are `null` for a stale log, which is not read. */
  opens: boolean | null
  /** Our prediction that the next prompt gets an answer, given that the project folder is there. */
  continues: boolean | null
  findings: Finding[]
  damage?: DamageMap
  /** What cannot be read, turn by turn. A repair may find some of it in another copy of the log. */
  losses?: Loss[]
  /** What looks like damage, but is not. */
  remarks?: string[]
}

/** A session's report, and the hits that its findings were made from, in the same order. */
export interface Examined {
  entry: SessionEntry
  report: SessionReport
  found: Hit[]
  children: Children
}

export function failedToExamine(context: Context, entry: SessionEntry, error: Error): Examined {
  const found = context.addressed(hitsOfFailure(error, context.host), entry)
  const findings = found.map((hit) => context.finding(hit))
  const { path: file, format = 0 } = entry.log
  return {
    entry,
    found,
    children: [],
    report: { id: entry.id, path: file, format, events: 0, turns: 0, opens: false, continues: false, findings },
  }
}

/** `undefined` unless the host's database has taken the session over. */
export function reportOnStale(context: Context, entry: SessionEntry): Examined | undefined {
  const found = staleFindings(context, entry)
  if (!found) return undefined
  const { path: file, format = 0 } = entry.log
  const title = context.home.stores.cachedTitle(entry.id)
  const findings = found.map((hit) => context.finding(hit))
  const unread = { events: 0, turns: 0, ...(title !== undefined && { title }), opens: null, continues: null }
  return { entry, found, children: [], report: { id: entry.id, path: file, format, ...unread, findings } }
}

/** Whether the next prompt gets an answer. Errors in a part of the log that the host drops do not prevent that. */
function goesOn(found: readonly Hit[]): boolean {
  const cut = found.find(({ dropsRest }) => dropsRest)?.seq ?? Number.POSITIVE_INFINITY
  const stops = ({ seq = -1, dropsRest, rule, variant }: Hit): boolean =>
    !dropsRest && !(variant ?? rule).endsWith('unterminated') && seq < cut
  return !found.filter(isError).some(stops)
}

function remarksOn({ copies: { length: copies } }: SessionEntry, { endsInTurn }: Summary): Text[] {
  const open = {
    en: 'Its last turn is still open. That is not damage: the host closes it on resume.',
    zh: '它的最后一轮尚未结束。这不是损坏：宿主在恢复会话时会结束它。',
  }
  const ignored = {
    en: `The host ignores ${plural(copies, 'other file')} beside the log, such as .bak and .tmp files.`,
    zh: `日志旁另有 ${copies} 个文件（如 .bak 和 .tmp 文件），宿主会忽略它们。`,
  }
  return [...(endsInTurn ? [open] : []), ...(copies > 0 ? [ignored] : [])]
}

/** Adds the checks that depend on the rest of the home, which no cache can answer. */
export function reportOn(context: Context, around: Surroundings, { summary, hits, damage }: Examination): Examined {
  const { entry } = around
  const found = context.addressed([...hits, ...inspectSession(around, summary).hits], entry)
  const { format, events, turns, title = context.home.stores.cachedTitle(entry.id) } = summary
  const remarks = remarksOn(entry, summary).map((remark) => context.say(remark))
  const opens = !found.some(({ blocks }) => blocks)
  const report = {
    id: entry.kind === 'folder' ? entry.id : (summary.header?.id ?? entry.id),
    path: entry.log.path,
    format,
    events,
    turns,
    ...(title !== undefined && { title }),
    opens,
    continues: opens && goesOn(found),
    findings: found.map((hit) => context.finding(hit)),
    ...(damage && { damage }),
    ...(remarks.length > 0 && { remarks }),
  }
  return { entry, report, found, children: summary.children }
}

/** Only a log that has lost something is read again for this, through the same file, which knows its bad sectors. */
async function withLosses(
  context: Context,
  around: Surroundings,
  file: LogFile,
  cache: VerdictCache | undefined,
): Promise<Examined> {
  const examination = await (cache ? cache.examine(around.entry, file) : examineFile(file, around))
  const examined = reportOn(context, around, examination)
  const { entry, report, found } = examined
  if (!report.damage && !found.some(({ code }) => code === 'stale-cache')) return examined
  const unreadable = await lossesLeftIn(file, cachedMemory(context, entry, examination.summary.header))
  const losses = await markInBackup(context, entry, unreadable)
  return losses.length > 0 ? { ...examined, report: { ...report, losses } } : examined
}

/** If it is `tolerant`, a log that cannot be examined is a finding and not a failure. Give no `cache` if a write depends on the result. */
export async function examineSession(
  context: Context,
  around: Surroundings,
  tolerant: boolean,
  cache?: VerdictCache,
): Promise<Examined> {
  const stale = reportOnStale(context, around.entry)
  if (stale) return stale
  try {
    return await context.read(around.entry, (file) => withLosses(context, around, file, cache))
  } catch (error) {
    if (isLocalFailure(error) && (tolerant || (error instanceof SurgeonError && error.code === 'internal')))
      return failedToExamine(context, around.entry, error)
    throw error
  }
}

export async function diagnoseSession(
  context: Context,
  around: Surroundings,
  tolerant: boolean,
): Promise<SessionReport> {
  return (await examineSession(context, around, tolerant)).report
}
