import path from 'node:path'
import { unlessLocalFailure } from '../context/context.ts'
import { failure } from '../errors.ts'
import { NO_PROJECT, projectKey } from '../home/names.ts'
import { type Dict, dict, isCount, name, sameJson } from '../json.ts'
import { dataOf, type LogEvent } from '../log/events.ts'
import { withLog } from '../log/file.ts'
import { type Header, readHeader, writeHeader } from '../log/header.ts'
import { replayLog } from '../log/replay/index.ts'
import { RowReader } from '../log/rows.ts'
import { DELIVERY_MARKER } from '../log/vocabulary.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import type { StagedLog } from '../write/staged-log.ts'
import type { Workbench } from '../write/workbench.ts'
import type { Salvaged } from './salvage.ts'

const fromCopy = phrase('header/from-copy', () => ({
  en: 'The header is taken from a copy of the log.',
  zh: '文件头取自日志的一份副本。',
}))

const decoded = phrase('header/decoded', () => ({
  en: 'The header can still be read and is kept, though no checksum confirms it.',
  zh: '文件头仍能读出并予以保留，但没有校验和可以证明它正确。',
}))

/** Each guess is a field with its value. */
const rebuilt = phrase<{ guesses: string[] }>('header/rebuilt', ({ guesses }) => ({
  en: `The header is rebuilt.${guesses.length > 0 ? ` These are guesses: ${guesses.join(', ')}.` : ''}`,
  zh: `重建文件头。${guesses.length > 0 ? `以下字段是推测的：${guesses.join('、')}。` : ''}`,
}))

/** What the log's own events say about its header. */
interface Clues {
  format: number
  first: LogEvent | undefined
  /** The first own event: after the marker of a fork. */
  cut: number | undefined
  cutTime: unknown
  isChild: boolean
  /** A session that an inherited event names as its own. */
  ancestor: string | undefined
  agentPreset: unknown
}

async function readClues(log: StagedLog, id: string): Promise<Clues> {
  const clues: Clues = {
    format: 0,
    first: undefined,
    cut: undefined,
    cutTime: undefined,
    isChild: false,
    ancestor: undefined,
    agentPreset: undefined,
  }
  let marker: LogEvent | undefined
  const { layout } = await replayLog(log.file, ({ event }) => {
    const data = dataOf(event)
    clues.first ??= event
    if (event.type === 'session/end-seed') marker = event
    if (event.type === 'subagent/descriptor') clues.isChild = true
    // Before v2 nothing marks the cut, but a forked child gets its descriptor after the marker that ends its seed.
    const endsSeed = event.type === 'subagent/descriptor' || (event === marker && data.inherited === true)
    if (marker && endsSeed) Object.assign(clues, { cut: marker.seq, cutTime: marker.time })
    if (event.type === DELIVERY_MARKER && data.sessionId !== id) clues.ancestor = name(data.sessionId)
    if (event.type === 'agent-preset/selected') clues.agentPreset ??= name(data.agentPreset)
  })
  return { ...clues, format: layout.format }
}

function findCwd(
  { context, entry }: Workbench,
  identity: Readonly<Dict>,
  given: string | undefined,
): string | undefined {
  if (given !== undefined) return given
  const { stores, sessions } = context.home
  const project = entry.kind === 'folder' ? path.dirname(entry.dir) : entry.dir
  if (path.basename(project) === NO_PROJECT) return undefined
  const fits = (cwd: unknown): cwd is string => typeof cwd === 'string' && projectKey(cwd) === path.basename(project)
  const known = [identity.cwd, stores.workspaceListing(entry.id)?.path].find(fits)
  if (known) return known
  const siblings = sessions
    .filter(({ dir }) => path.dirname(dir) === project)
    .map((other) => context.headerOf(other)?.cwd)
  // Several paths share one folder name, so neighbours settle it only if they all agree.
  const [only, rival] = new Set([...siblings, ...stores.workspaces.map((workspace) => workspace.path)].filter(fits))
  if (only && !rival) return only
  throw failure('usage', {
    en: `The first line of the log is not a readable header, and nothing else shows the project folder${only ? ` (${only} and ${rival} both fit)` : ''}. Name it with --cwd <dir>.`,
    zh: `日志的第一行不是可读的文件头，也没有其他线索能确定项目文件夹${only ? `（${only} 和 ${rival} 都有可能）` : ''}。请用 --cwd <dir> 指定。`,
  })
}

/** The neighbour that mentions this child, or that starts with the same event as this fork. */
async function findParent(
  { context, entry }: Workbench,
  clues: Clues,
): Promise<{ header: Header; createdAt?: unknown } | undefined> {
  const neighbours = context.home.sessions.filter(
    (other) => other.id !== entry.id && path.dirname(other.dir) === path.dirname(entry.dir),
  )
  const found: { header: Header; createdAt?: unknown }[] = []
  for (const other of neighbours) {
    const header = context.headerOf(other)
    if (!header?.id || header.parentId === entry.id) continue
    await withLog(other.log, context.pace, async (file) => {
      for (const row of new RowReader(file)) {
        if (row.kind !== 'row') continue
        if (!clues.isChild) return void (sameJson(row.event, clues.first) && found.push({ header }))
        const { childId, childCreatedAt } = dataOf(row.event)
        if (childId === entry.id) found.unshift({ header, createdAt: childCreatedAt })
        else if (row.text.includes(entry.id)) found.push({ header })
      }
    }).catch(unlessLocalFailure)
  }
  return (
    found.find((parent) => parent.createdAt !== undefined) ??
    found.sort((a, b) => (a.header.createdAt ?? 0) - (b.header.createdAt ?? 0))[0]
  )
}

function fitsPlace({ entry }: Workbench, { id, cwd, stored }: Header): boolean {
  if (entry.kind !== 'folder') return id !== undefined
  return (
    id === entry.id && stored.version === entry.log.format && projectKey(cwd) === path.basename(path.dirname(entry.dir))
  )
}

/** A header for a log that has lost its own, and a note on which of its fields are guesses. */
export async function rebuildHeader(
  bench: Workbench,
  { log, header: found }: Salvaged,
  cwd: string | undefined,
): Promise<{ header: Dict; note: Phrase }> {
  const { context, entry } = bench
  if (found && fitsPlace(bench, readHeader(found.stored)))
    return { header: found.stored, note: found.verified ? fromCopy() : decoded() }
  const older = [...entry.others, ...bench.copies]
    .map((other) => context.headerOf({ ...entry, log: other }))
    .find((header) => header?.id === entry.id)
  const clues = await readClues(log, entry.id)
  const identity = { ...older?.stored, ...dict(context.home.stores.cacheRecords(entry.id).at(-1)?.identity) }
  const parent = older || !(clues.isChild || clues.cut !== undefined) ? undefined : await findParent(bench, clues)
  const createdAt = [identity.createdAt, parent?.createdAt].find(isCount)
  const cached =
    identity.isSeeded === true && identity.formatVersion === clues.format ? identity.inheritedEventCount : undefined
  const header = writeHeader(clues.format, {
    id: entry.id,
    createdAt: createdAt ?? [clues.cutTime, clues.first?.time].find(isCount) ?? 0,
    cwd: findCwd(bench, identity, cwd),
    parentSession: older?.parentId ?? parent?.header.id ?? clues.ancestor,
    inherited: isCount(cached) ? cached : clues.cut,
    origin: (older?.isChild ?? clues.isChild) ? 'subagent' : undefined,
    delegationDepth: older?.depth ?? (clues.isChild ? (parent?.header.depth ?? 0) + 1 : 0),
    agentPreset: older?.stored.agentPreset ?? clues.agentPreset,
  })
  const guesses = [
    ...(createdAt === undefined ? ['createdAt'] : []),
    ...(identity.cwd === undefined && cwd === undefined && header.cwd ? ['cwd'] : []),
    ...(older
      ? []
      : ['parentSession', 'origin', 'delegationDepth', 'agentPreset', clues.format <= 1 ? 'seedLength' : 'isSeeded']),
  ].map((field) => `${field} (${header[field] ?? 'none'})`)
  return { header, note: rebuilt({ guesses }) }
}
