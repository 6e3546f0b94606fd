// The edits that fit a log of the source into this home: the ids that its tree has here, its title, and what the user
// changed here in the turns that both have.

import type { Context } from '../../context/context.ts'
import { type Dict, isDict, name, type Patch, sameJson } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { dataOf, type LogEvent, mergedRanges, type SeqRange } from '../../log/events.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Row } from '../../log/rows.ts'
import { DELIVERY_MARKER } from '../../log/vocabulary.ts'
import { append, drop, type Edit } from '../../plan/edits.ts'
import type { Version } from './mend.ts'
import { ANY_ID_TAG, originalId, plainTitle, titleUnder } from './names.ts'
import { Marker } from './trail.ts'

/** Commands such as `set-model` and `rename-member` edit these in place. */
const EDITED_IN_PLACE = /^(subagent\/(descriptor|catalog|model-selection-policy)|team\/member)$/
/** The host compares what the model wrote with the pieces in which it arrived. */
const WRITTEN_BY_MODEL = /^(assistant\/|tool\/call$)|-chunks$/
/** A shorter id could be an ordinary word, so it is replaced only where a field holds an id. */
const UNMISTAKABLE_ID = 20

export interface Fitting {
  id: string
  theirs: Version
  /** The log that it takes the place of. */
  ours: Version | undefined
  /** The branches of this session here. What was trimmed or scrubbed in them is also taken out of the imported log. */
  kin: readonly Version[]
  /** The id in this home for each original id of its tree. It is empty where no id changes. */
  ids: ReadonlyMap<string, string>
  /** It is a branch in the form of a fork, and becomes a session in its own right. */
  leavesFork: boolean
}

function renamer(ids: Fitting['ids']): (value: unknown, key?: string) => unknown {
  const long = [...ids.keys()].filter((id) => id.length >= UNMISTAKABLE_ID && /^[\w-]+$/.test(id))
  // An id in a path names a file, which keeps its name.
  const inText = new RegExp(`(?<![\\w/\\\\-])(?:${ANY_ID_TAG})?(${long.join('|')})(?![\\w/\\\\-])`, 'g')
  const rename = (value: unknown, key = ''): unknown => {
    if (Array.isArray(value)) return value.map((item) => rename(item, key))
    if (isDict(value)) return Object.fromEntries(Object.entries(value).map(([at, item]) => [at, rename(item, at)]))
    if (typeof value !== 'string') return value
    if (/^id$|Ids?$/.test(key)) return ids.get(originalId(value)) ?? value
    // Only a tree of several sessions has anyone to address by id.
    return ids.size > 1 && long.length > 0 ? value.replace(inText, (_, id) => ids.get(id) as string) : value
  }
  return ids.size > 0 ? rename : (value) => value
}

function visitMarked(
  context: Context,
  { entry, log }: Version,
  visit: (mark: number | undefined, row: Row, event: LogEvent) => void,
): Promise<unknown> {
  const marker = new Marker()
  return context.replay({ ...entry, log }, (row: Row, { event }: Replay) => visit(marker.next(event), row, event))
}

/** The data of the events that stay as they are here, by their marks. */
async function readKeptData(context: Context, { theirs, ours, kin }: Fitting): Promise<Map<unknown, Readonly<Dict>>> {
  const kept = new Map<unknown, Readonly<Dict>>()
  const { format } = theirs.copy.diagnosis.layout
  for (const version of new Set([...(ours ? [ours] : []), ...kin])) {
    if (version.copy.diagnosis.layout.format !== format) continue
    const isReplaced = version === ours
    // A message that was trimmed only in the source keeps its full text here.
    const hidden = new Set([
      ...version.trail.hiddenFrom(theirs.trail),
      ...(isReplaced ? theirs.trail.hiddenFrom(version.trail) : []),
    ])
    await visitMarked(context, version, (mark, { text }, event) => {
      if (mark === undefined || !theirs.trail.marks.has(mark)) return
      // A scrubbed attachment shows only in its new hash.
      const mayDiffer = text.includes('"attachmentId"') || (isReplaced && EDITED_IN_PLACE.test(event.type))
      if (hidden.has(mark) || (mayDiffer && !kept.has(mark))) kept.set(mark, dataOf(event))
    })
  }
  return kept
}

/** A title that the user gave only in this home stays. Any other title gets the branch tag of the session's id here. */
function titleFor({ id, theirs, ours }: Fitting, title: string): string {
  const own = ours?.copy.diagnosis.summary.title
  if (own !== undefined && (plainTitle(own) === plainTitle(title) || !theirs.trail.titles.has(plainTitle(own))))
    return own
  return id === theirs.id || theirs.copy.diagnosis.layout.header?.isChild ? title : titleUnder(id, title)
}

/** The access and the model that were chosen here, unless the other side has chosen since. */
function laterSettings({ theirs, ours }: Fitting): { mark: number; event: LogEvent }[] {
  return [...(ours?.trail.settings.values() ?? [])].filter(
    ({ mark, event }) =>
      !theirs.trail.marks.has(mark) &&
      Number(event.time) >= Number(theirs.trail.settings.get(event.type)?.event.time ?? 0),
  )
}

/** The events of our log that the one in its place does not have. */
export function seqsGivenUp(fitting: Fitting): SeqRange[] {
  const { theirs, ours } = fitting
  if (ours?.copy.diagnosis.layout.format !== theirs.copy.diagnosis.layout.format || ours.repair) return []
  const carried = new Set(laterSettings(fitting).map(({ mark }) => mark))
  const gone = [...ours.trail.marks].filter(([mark]) => !theirs.trail.whole.marks.has(mark) && !carried.has(mark))
  return mergedRanges(gone.map(([, seq]): SeqRange => [seq, seq]))
}

export async function planAdaptations(context: Context, fitting: Fitting): Promise<Edit[]> {
  const { id, theirs, ours, kin, ids, leavesFork } = fitting
  if (!ours && kin.length === 0 && ids.size === 0) return []
  const kept = await readKeptData(context, fitting)
  const rename = renamer(ids)
  const ownFrom = leavesFork ? 0 : theirs.copy.diagnosis.replay.facts.cut
  const edits: Edit[] = []
  const rewrite = (row: number, from: Readonly<Dict>, to: Readonly<Dict>): void => {
    const patches = Object.keys({ ...from, ...to })
      // The two logs may number their events differently, and after a split their turns too.
      .filter((key) => !/seq|range|^(turn|step)$/i.test(key) && !sameJson(from[key], to[key]))
      .map((key): Patch => ({ path: ['data', key], value: to[key] }))
    if (patches.length > 0) edits.push({ kind: 'patch', row, patches, rewords: true })
  }
  let lastTitle: { row: number; data: Readonly<Dict> } | undefined
  await visitMarked(context, theirs, (mark, { row, seq }, event) => {
    const data = dataOf(event)
    if (event.type === DELIVERY_MARKER) {
      // Under a new id, this marker would claim an upload that never happened.
      if (id !== theirs.id && seq >= ownFrom) edits.push(drop(row))
      return
    }
    const base = event.type === 'session/end-seed' && leavesFork ? {} : (kept.get(mark) ?? data)
    const next = WRITTEN_BY_MODEL.test(event.type) ? base : (rename(base) as Dict)
    if (next !== data) rewrite(row, data, next)
    if (event.type === 'session/title') lastTitle = { row, data: next }
  })
  // The title changes in place, so the log does not grow with each round.
  const title = name(lastTitle?.data.title)
  if (lastTitle && title) rewrite(lastTitle.row, { title }, { title: titleFor(fitting, title) })
  const settings = laterSettings(fitting).map(({ event }) => draft(event.type, dataOf(event), { time: event.time }))
  return settings.length > 0 ? [...edits, append(...settings)] : edits
}
