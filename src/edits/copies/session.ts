import path from 'node:path'
import type { Diagnosis } from '../../check/diagnose.ts'
import { describeHit, isError } from '../../check/hit.ts'
import type { Context } from '../../context/context.ts'
import { refuseIfTakenOver } from '../../context/taken-over.ts'
import { failure } from '../../errors.ts'
import { logPathFor } from '../../home/home.ts'
import { logFileName } from '../../home/names.ts'
import { followed } from '../../home/project-path.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { brief, name } from '../../json.ts'
import type { Header } from '../../log/header.ts'
import type { Access } from '../../log/replay/facts.ts'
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
import type { Copy } from './copy.ts'
import { asFork, branchId, readCopy, relationOf } from './copy.ts'
import type { FolderMap, Source } from './source.ts'

/** What became of one session of the source. */
export interface Imported {
  /** Its id there, and here. They differ for one that is kept `beside`. */
  source: string
  id: string
  result: 'added' | 'extended' | 'beside' | 'already-here'
  cwd: string | null
  /** What it may do when it is resumed, and whether that is more than this home's copy, or else `workspace-write`, allows. */
  access: Access & { wider: boolean }
  /** The routes that it may give its children, if it has a policy. */
  routes?: string[]
}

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

interface Destination {
  id: string
  result: Imported['result']
  ours?: { entry: SessionEntry; copy: Copy; revision: string } | undefined
}

/** The gate would refuse it too, but cannot say how to get at the turns that the copy has. */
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
function projectOf({ home }: Context, ours: Destination['ours'], theirs: string | undefined): string | undefined {
  if (!ours) return theirs
  const { entry, copy } = ours
  if (!copy.isEmpty) return copy.diagnosis.layout.header?.cwd
  const remembered = home.stores.cacheRecords(entry.id).map(({ identity }) => name(identity.cwd))
  const fits = (cwd: string | undefined): boolean => path.dirname(logPathFor(home, entry.id, cwd, 0)) === entry.dir
  return [...remembered, theirs, home.stores.workspaceListing(entry.id)?.path].find((cwd) => cwd && fits(cwd)) ?? theirs
}

/** Follows the forks that earlier imports made, to the one that this copy belongs with. */
export async function destinationOf(context: Context, first: string, theirs: Copy): Promise<Destination> {
  for (let id = first; ; ) {
    refuseIfTakenOver(context.home.root, id)
    const entry = context.session(id)
    if (!entry) return { id, result: id === first ? 'added' : 'beside' }
    const ours = await context.read(entry, async (file) => ({
      entry,
      revision: file.source.revision,
      copy: await readCopy(file, context.around(entry)),
    }))
    const isNewest = entry.others.every(({ format = 0 }) => format < theirs.diagnosis.layout.format)
    if (ours.copy.isEmpty && isNewest) return { id, result: 'extended', ours }
    const relation = relationOf(theirs, ours.copy)
    if (relation === 'contained') return { id, result: 'already-here', ours }
    if (!ours.copy.isSound) {
      const fix = context.command(['repair', context.nameOf(entry)])
      throw failure('damaged', {
        en: `The copy in this home is damaged. Repair it first: ${fix}`,
        zh: `当前主目录中的那一份已损坏。请先修复：${fix}`,
      })
    }
    if (relation === 'longer') {
      requireNoWorse(ours.copy, theirs)
      return { id, result: 'extended', ours }
    }
    id = branchId(id, theirs, ours.copy)
  }
}

function requirePlaceable({ host }: Context, { layout, verdict }: Diagnosis): Header & { id: string } {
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

async function staged(
  bench: Workbench,
  theirs: Copy,
  edits: Edit[],
): Promise<{ file: string; after: Diagnosis; account: Partial<Account> }> {
  const { original, entry, encoding } = bench
  const before = theirs.diagnosis
  if (edits.length === 0 && original.file.encoding === encoding) {
    const { staged: file } = await stageCopy(bench, entry.log.path, original.file.source.size)
    return { file, after: before, account: {} }
  }
  if (!theirs.isSound) {
    throw failure('damaged', {
      en: 'It is damaged, and cannot be rewritten for this home without loss. Run `repair` on a copy of the source, and import that.',
      zh: '它已损坏，无法在不丢失内容的情况下改写到当前主目录。请先对来源的副本运行 `repair`，再导入该副本。',
    })
  }
  const log = await original.apply(before.layout, { edits: [{ kind: 'rewrite' }, ...edits] })
  const after = await log.diagnose({}, { ...bench.around, portable: true })
  return { file: log.file.path, after, account: log.account() }
}

async function arrival(bench: Workbench, { context, map }: Importing, entry: SessionEntry): Promise<Arrival> {
  const theirs = await readCopy(bench.original.file, bench.around)
  const header = requirePlaceable(context, theirs.diagnosis)
  const { format, facts } = theirs.diagnosis.replay
  const { id, result, ours } = await destinationOf(context, header.id, theirs)
  const cwd = projectOf(context, ours, header.cwd && map(header.cwd))
  const wider = result !== 'already-here' && isWider(facts.access, ours?.copy.diagnosis.replay.facts.access ?? {})
  const routes = facts.allowedRoutes?.map(routeName)
  const imported = {
    source: header.id,
    id,
    result,
    cwd: cwd ?? null,
    access: { ...facts.access, wider },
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
  const fork = id === header.id ? undefined : asFork(theirs, id)
  const here = (dir: string): string =>
    (header.cwd && cwd && map(dir) === dir && followed(dir, header.cwd, cwd)) || map(dir)
  const edits: Edit[] = [
    ...(fork || cwd !== header.cwd
      ? [{ kind: 'header' as const, header: { ...(fork?.header ?? header.stored), cwd } }]
      : []),
    ...theirs.folders.flatMap(({ row, cwd: dir }) => (here(dir) === dir ? [] : patchData(row, { cwd: here(dir) }))),
    ...(fork ? [append(...fork.drafts)] : []),
  ]
  const { file, after, account } = await staged(bench, theirs, edits)
  const to =
    ours && !ours.copy.isEmpty
      ? path.join(ours.entry.dir, logFileName(format, bench.encoding))
      : logPathFor(context.home, id, cwd, format)
  const replaces = to === ours?.entry.log.path
  const change = {
    path: to,
    session: id,
    lock: path.dirname(to),
    expected: replaces ? ours.revision : undefined,
    staged: file,
    copyOf: entry.log,
  }
  const superseded = ours && !replaces ? [{ ...removal(ours.entry, ours.entry.log.path), expected: ours.revision }] : []
  const findings = context.addressed(after.verdict.hits.filter(isError), { ...entry, id, kind: 'folder' })
  const part = {
    outcome: outcomeFor(id, { title, status: 'changed', applied: ['import'], ...account, findings }),
    // An empty log under another name would hide the new one from the host, or make two of the session.
    changes: [...(ours?.copy.isEmpty ? superseded : []), change],
    reads: ours?.copy.isEmpty ? [] : superseded,
    storeEdits: ours ? retiringCache(context, id, after.summary) : [],
  }
  return { ...common, after, part }
}

/** Plans the arrival of one session's log. */
export function planArrival(importing: Importing, entry: SessionEntry): Promise<Arrival> {
  const { context, vault } = importing
  context.pace.label = context.say({ en: `Importing ${entry.id}`, zh: `正在导入 ${entry.id}` })
  // A log with no folder has no lock, so the source's is not even probed.
  return Workbench.use({ context, vault, entry: { ...entry, kind: 'flat' } }, (bench) =>
    arrival(bench, importing, entry),
  )
}
