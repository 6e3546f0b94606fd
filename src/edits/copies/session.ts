import path from 'node:path'
import type { Diagnosis } from '../../check/diagnose.ts'
import { describeHit, isError } from '../../check/hit.ts'
import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { logPathFor } from '../../home/home.ts'
import { logFileName } from '../../home/names.ts'
import { followed } from '../../home/project-path.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { brief, name } from '../../json.ts'
import { rangeSize } from '../../log/events.ts'
import type { Header } from '../../log/header.ts'
import { routeName } from '../../log/replay/facts.ts'
import type { Edit } from '../../plan/edits.ts'
import { append, patchData } from '../../plan/edits.ts'
import { isWider } from '../../plan/permissions.ts'
import { addedErrors } from '../../write/gate/harm.ts'
import type { Account } from '../../write/outcome.ts'
import { outcomeFor } from '../../write/outcome.ts'
import { removal, retiringCache } from '../../write/session-files.ts'
import { stageCopy } from '../../write/stage.ts'
import type { Vault } from '../../write/vault.ts'
import { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { type Fitting, planAdaptations, seqsGivenUp } from './adapt.ts'
import type { Copy } from './copy.ts'
import { asFork, readCopy, relationOf } from './copy.ts'
import type { Version } from './mend.ts'
import { originalId } from './names.ts'
import { eventsGivenUp, type Imported, mendedFromSource, salvaged } from './notes.ts'
import type { FolderMap, Source } from './source.ts'

export type { Imported }

export interface Arrival {
  imported: Imported
  /** The source's session, and the log as it will be here. */
  entry: SessionEntry
  after?: Diagnosis
  part: Part
  attachments: ReadonlySet<string>
  /** `--map` would have put it in another project than the one that it has here. */
  defiesMap: boolean
}

export interface Importing {
  context: Context
  vault: Vault
  source: Source
  map: FolderMap
}

/** Where one log of the source goes. */
export interface Placing extends Fitting {
  result: Imported['result']
  /** It is the top of its tree. */
  isLead: boolean
  family: string
  /** A session of its family in this home, whose project a new branch or child shares. */
  sibling: Version | undefined
}

/**
 * Refuses a copy that has a fault which ours lacks. The write gate would too, but could not say how to get the copy's
 * turns.
 */
function requireNoWorse(ours: Copy, theirs: Copy): void {
  const [hit] = addedErrors(ours.diagnosis, theirs.diagnosis)
  if (!hit) return
  const { en, zh } = describeHit(hit)
  throw failure('damaged', {
    en: `It goes further than the copy here, but has a fault that this one lacks (${en}). Run \`repair\` on a copy of the source, and import that.`,
    zh: `它比本机的那一份内容更多，但带有本机那一份所没有的问题（${zh}）。请先对来源的副本运行 \`repair\`，再导入该副本。`,
  })
}

/**
 * A session that is here already stays in its project. A log that has been emptied no longer says which that is, so
 * the host's stores are asked, and failing them the copy decides.
 */
function projectOf({ home }: Context, ours: Version | undefined, theirs: string | undefined): string | undefined {
  if (!ours) return theirs
  const { entry, copy } = ours
  if (!copy.isEmpty) return copy.diagnosis.layout.header?.cwd
  const remembered = home.stores.cacheRecords(entry.id).map(({ identity }) => name(identity.cwd))
  const fits = (cwd: string | undefined): boolean => path.dirname(logPathFor(home, entry.id, cwd, 0)) === entry.dir
  return [...remembered, theirs, home.stores.workspaceListing(entry.id)?.path].find((cwd) => cwd && fits(cwd)) ?? theirs
}

/** Whether some branch of the session `id` in this home says all that a stray copy does. */
export async function destinationOf(context: Context, id: string, theirs: Copy): Promise<Pick<Imported, 'result'>> {
  const branches = context.home.sessions.filter(
    (entry) => originalId(entry.id) === originalId(id) || context.headerOf(entry)?.parentId === id,
  )
  for (const entry of branches) {
    const ours = await context.read(entry, (file) => readCopy(file, context.around(entry)))
    if (relationOf(theirs, ours) === 'contained') return { result: 'already-here' }
  }
  return { result: branches.length > 0 ? 'beside' : 'added' }
}

export function requirePlaceable({ host }: Context, { layout, verdict }: Diagnosis): Header & { id: string } {
  const { header, format } = layout
  if (header?.id === undefined || verdict.hits.some(({ takesDown }) => takesDown)) {
    throw failure('damaged', {
      en: 'Its header is damaged. Run `repair` on a copy of the source, and import that.',
      zh: '它的日志头已损坏。请先对来源的副本运行 `repair`，再导入该副本。',
    })
  }
  if (format > host.format) {
    throw failure('unsupported', {
      en: `It is in format v${format}, which the host of this home (v${host.format}) cannot read. Upgrade that first, or name it with --host.`,
      zh: `它的格式是 v${format}，当前主目录的宿主（v${host.format}）无法读取。请先升级宿主，或用 --host 指定。`,
    })
  }
  return { ...header, id: header.id }
}

async function stageLog(
  bench: Workbench,
  theirs: Copy,
  edits: Edit[],
): Promise<{ file: string; after: Copy; account: Partial<Account> }> {
  const { original, entry, encoding } = bench
  if (edits.length === 0 && original.file.encoding === encoding) {
    const { staged: file } = await stageCopy(bench, entry.log.path, original.file.source.size)
    return { file, after: theirs, account: {} }
  }
  if (!theirs.isSound) {
    throw failure('damaged', {
      en: 'It is damaged, and cannot be rewritten for this home without loss. Run `repair` on a copy of the source, and import that.',
      zh: '它已损坏，无法在不丢失内容的情况下改写到当前主目录。请先对来源的副本运行 `repair`，再导入该副本。',
    })
  }
  // A diagnosis tells the bench whether the log holds events that cannot be renumbered, and `replacement` refuses that.
  if (edits.some(({ kind }) => kind === 'drop')) await original.diagnose()
  const log = await original.apply(theirs.diagnosis.layout, { edits: [{ kind: 'rewrite' }, ...edits] })
  bench.replacement(log)
  return { file: log.file.path, after: await readCopy(log.file, bench.around), account: log.account() }
}

/** The header under its id in this home, and the events that have to go with that. */
function headerEdits({ id, ids, theirs, ours, isLead, family, leavesFork }: Placing, cwd: string | undefined): Edit[] {
  const { stored, isChild, parentId = '' } = theirs.copy.diagnosis.replay.header
  const own = ours?.copy.diagnosis.layout.header
  // A child that comes without its lead, and cannot take the place of ours, would answer to nobody.
  if (isLead && isChild && id !== theirs.id && !own?.isChild) {
    const { header, drafts } = asFork(theirs.copy, id)
    return [{ kind: 'header', header: { ...header, cwd } }, append(...drafts)]
  }
  const header = {
    ...stored,
    id,
    cwd,
    ...(isChild && { parentSession: own?.parentId ?? ids.get(originalId(parentId)) ?? parentId }),
    ...(leavesFork && { parentSession: undefined, seedLength: undefined, isSeeded: stored.isSeeded && false }),
    // If the new id does not show which family the session belongs to, `parentSession` has to.
    ...(isLead && id !== theirs.id && originalId(id) !== family && { parentSession: family }),
  }
  return JSON.stringify(header) === JSON.stringify(stored) ? [] : [{ kind: 'header', header }]
}

/** What the report says of the log beyond its result: what was mended on either side, and what gave way. */
function accountOf(placing: Placing, rewriting: Partial<Account>): Partial<Account> {
  const { theirs, ours } = placing
  const dropped = seqsGivenUp(placing)
  const count = rangeSize(dropped)
  const notes = [
    ...(ours && !ours.copy.isEmpty && (ours.repair || !ours.copy.isSound) ? [mendedFromSource()] : []),
    ...(theirs.salvage ? [salvaged(), ...(theirs.salvage.notes ?? [])] : []),
    ...(count > 0 ? [eventsGivenUp({ count })] : []),
  ]
  return { ...rewriting, ...theirs.salvage, dropped, notes }
}

async function stageArrival(bench: Workbench, { context, map }: Importing, placing: Placing): Promise<Arrival> {
  const { id, result, ours, sibling } = placing
  const { copy: theirs, entry } = placing.theirs
  const header = requirePlaceable(context, theirs.diagnosis)
  const { format, facts } = theirs.diagnosis.replay
  const mapped = header.cwd && map(header.cwd)
  const ofFamily = mapped === header.cwd ? sibling?.copy.diagnosis.layout.header?.cwd : undefined
  const cwd = projectOf(context, ours, ofFamily ?? mapped)
  const accessOf = ({ access }: typeof facts): Imported['access'] => ({
    ...access,
    wider: result !== 'already-here' && isWider(access, ours?.copy.diagnosis.replay.facts.access ?? {}),
  })
  const routes = facts.allowedRoutes?.map(routeName)
  const imported = {
    source: header.id,
    id,
    result,
    cwd: cwd ?? null,
    access: accessOf(facts),
    ...(routes && { routes }),
  }
  const { title } = theirs.diagnosis.summary
  const defiesMap = header.cwd !== undefined && ![header.cwd, cwd].includes(map(header.cwd))
  const common = { imported, entry, attachments: theirs.attachments, defiesMap }
  if (result === 'already-here')
    return { ...common, part: { outcome: outcomeFor(id, { title }), changes: [], storeEdits: [] } }
  if (cwd !== undefined && !path.isAbsolute(cwd)) {
    throw failure('usage', {
      en: `Its project, ${brief(cwd)}, is no path of this system. Say where it is now with --map.`,
      zh: `它的项目 ${brief(cwd)} 不是本系统的路径。请用 --map 指明它现在的位置。`,
    })
  }
  if (bench.original.file.source.revision !== placing.theirs.revision) {
    throw failure('changed', {
      en: 'It changed in the source while it was read. Run this again.',
      zh: '读取期间它在来源中发生了变化。请重新运行。',
    })
  }
  const here = (dir: string): string =>
    (header.cwd && cwd && map(dir) === dir && followed(dir, header.cwd, cwd)) || map(dir)
  const edits: Edit[] = [
    ...(await planAdaptations(context, placing)),
    ...theirs.folders.flatMap(({ row, cwd: dir }) => (here(dir) === dir ? [] : patchData(row, { cwd: here(dir) }))),
    ...headerEdits(placing, cwd),
  ]
  const { file, after: copy, account } = await stageLog(bench, theirs, edits)
  const after = copy.diagnosis
  const extended = ours?.copy.isEmpty ? undefined : ours
  if (extended) requireNoWorse(extended.copy, copy)
  imported.access = accessOf(after.replay.facts)
  const to = extended
    ? path.join(extended.entry.dir, logFileName(format, bench.encoding))
    : logPathFor(context.home, id, cwd, format)
  const replaces = to === ours?.entry.log.path
  const change = {
    path: to,
    session: id,
    lock: path.dirname(to),
    expected: replaces ? ours.revision : undefined,
    staged: file,
    copyOf: placing.theirs.log,
  }
  const superseded = ours && !replaces ? [{ ...removal(ours.entry, ours.entry.log.path), expected: ours.revision }] : []
  // A repair of our log may have saved a second conversation from it.
  const forks = ours?.repair?.changes.filter(({ copyOf }) => copyOf) ?? []
  const findings = context.addressed(after.verdict.hits.filter(isError), { ...entry, id, kind: 'folder' })
  const part = {
    outcome: outcomeFor(id, {
      title: after.summary.title,
      status: 'changed',
      applied: ['import'],
      ...accountOf(placing, account),
      findings,
    }),
    // An empty log under another name would hide the new one from the host, or make two of the session.
    changes: [...(ours?.copy.isEmpty ? superseded : []), ...forks, change],
    reads: ours?.copy.isEmpty ? [] : superseded,
    storeEdits: ours ? retiringCache(context, id, after.summary) : [],
  }
  return { ...common, attachments: copy.attachments, after, part }
}

/** Plans the arrival of one session's log. */
export function planArrival(importing: Importing, placing: Placing): Promise<Arrival> {
  const { context, vault } = importing
  const { entry, log } = placing.theirs
  context.pace.label = context.say({ en: `Importing ${entry.id}`, zh: `正在导入 ${entry.id}` })
  // A log with no folder has no lock, so the source's is not even probed.
  return Workbench.use({ context, vault, entry: { ...entry, log, kind: 'flat' } }, (bench) =>
    stageArrival(bench, importing, placing),
  )
}
