// `compact --split`: moves the earlier turns of a session to archived sessions, so that its log shrinks.

import path from 'node:path'
import type { Diagnosis } from '../../check/diagnose.ts'
import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { logPathFor } from '../../home/home.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { type StoreEdit, setEntry } from '../../home/store-edits.ts'
import { WORKSPACE_STORE } from '../../home/stores.ts'
import { list, valueAt } from '../../json.ts'
import { mergedRanges, type SeqRange } from '../../log/events.ts'
import { replayLog } from '../../log/replay/index.ts'
import { phrase } from '../../text/phrase.ts'
import { grouped, plural } from '../../text/words.ts'
import { outcomeFor } from '../../write/outcome.ts'
import { retiringCache } from '../../write/session-files.ts'
import type { Workbench } from '../../write/workbench.ts'
import type { Part } from '../../write/write.ts'
import { planCacheRecord } from '../copies/titles.ts'
import { editLog } from '../edit-log.ts'
import { ArchiveLog, archiveTitle } from './archive.ts'
import { Carried } from './carried.ts'
import type { Cut, Portion } from './cuts.ts'
import type { Digest } from './digest.ts'
import type { Compacted } from './plan.ts'
import { asRanges, Remainder } from './remainder.ts'
import { survey } from './survey.ts'

/** What `compact --split` moved. Turns and seqs are in the old numbering, and both ends are included. */
export interface Split {
  turns: [first: number, last: number]
  archives: { id: string; title: string; turns: [first: number, last: number]; seqs: SeqRange }[]
  /** The events among those seqs that stay in the session: its settings, its Team, its children and the like. */
  stayed: SeqRange[]
  /** How many of the host's records of uploading the moved events were left out. */
  uploadRecords: number
  /** False if the home has no list of archived sessions yet, so that the host shows the archives as ordinary ones. */
  archived: boolean
  /** The size of the session's log file. */
  bytesBefore: number
  bytesAfter: number
}

const turnsText = ([first, last]: [number, number]): { en: string; zh: string } =>
  first === last
    ? { en: `turn ${first}`, zh: `第 ${first} 轮` }
    : { en: `turns ${grouped(first)} to ${grouped(last)}`, zh: `第 ${grouped(first)} 至 ${grouped(last)} 轮` }

const movedToOne = phrase<{ turns: [number, number]; id: string }>('split/moved', ({ turns, id }) => ({
  en: `Moves ${turnsText(turns).en} to the archived session ${id}.`,
  zh: `${turnsText(turns).zh}：移入归档会话 ${id}。`,
}))

const movedToSeveral = phrase<{ turns: [number, number]; count: number; first: string; last: string }>(
  'split/moved-in-parts',
  ({ turns, count, first, last }) => ({
    en: `Moves ${turnsText(turns).en} to ${plural(count, 'archive')} that are small enough for the host, from ${first} to ${last}.`,
    zh: `${turnsText(turns).zh}：移入 ${grouped(count)} 个宿主能够打开的归档会话，从 ${first} 到 ${last}。`,
  }),
)

const shrunk = phrase<{ before: number; after: number; next: number | undefined }>(
  'split/shrunk',
  ({ before, after, next }) => ({
    en:
      `The log goes from ${grouped(before)} to ${plural(after, 'byte')}. A new turn 1 stands for the moved turns` +
      `${next === undefined ? '' : `, and the old turn ${grouped(next)} becomes turn 2`}.`,
    zh:
      `日志从 ${grouped(before)} 字节变为 ${grouped(after)} 字节。新的第 1 轮代表被移走的各轮` +
      `${next === undefined ? '' : `，原来的第 ${grouped(next)} 轮成为第 2 轮`}。`,
  }),
)

const summarised = phrase<{ before: number; after: number }>('split/summarised', ({ before, after }) => ({
  en: `The model gets a summary in their place: ${plural(after, 'character')} in all, instead of ${grouped(before)}.`,
  zh: `模型将收到它们的摘要而不是原文：总共 ${grouped(after)} 个字符，此前是 ${grouped(before)} 个。`,
}))

const notMarked = phrase('split/not-marked', () => ({
  en: 'This home has no list of archived sessions yet, so the host shows an archive as an ordinary session.',
  zh: '这个主目录还没有已归档会话的列表，因此宿主会把归档会话显示为普通会话。',
}))

const nothingToMove = phrase<{ keep: number }>('split/nothing', ({ keep }) => ({
  en: `There is no turn to move before the last ${plural(keep, 'turn')}.`,
  zh: `在最后 ${keep} 轮之前，没有可以移走的轮次。`,
}))

/** The second pass, which works out the edits for the session and for each archive. */
async function divide(
  bench: Workbench,
  portions: readonly Portion[],
  digest: Digest,
): Promise<{ remainder: Remainder; archives: ArchiveLog[] }> {
  const carried = new Carried()
  const { end, archive } = portions.at(-1) as Portion
  const remainder = new Remainder(end, archive, carried, digest)
  const archives = portions.map((portion) => new ArchiveLog(portion, carried, digest))
  let current = 0
  await replayLog(bench.original.file, (row, replay) => {
    carried.visit(row, replay)
    remainder.visit(row, replay)
    const log = archives[current]
    log?.visit(row, replay)
    if (log && row.row === log.portion.end.row - 1) archives[++current]?.follow(log.portion, replay)
  })
  return { remainder, archives }
}

/** Lists the archives in their project, as archived. `undefined` if the host has yet to make its store. */
function editsToArchive(
  { home: { stores } }: Context,
  ids: string[],
  cwd: string | undefined,
): StoreEdit[] | undefined {
  const document = stores.read(WORKSPACE_STORE)
  if (!stores.hasWorkspaceStore) return undefined
  const at = ['global', 'archivedSessionIds']
  const archived = valueAt(document, at)
  return [
    ...(archived === undefined ? setEntry(WORKSPACE_STORE, document, at, []) : []),
    ...ids.flatMap((id) => stores.relisting(id, cwd)),
    ...ids
      .filter((id) => !list(archived).includes(id))
      .map((item): StoreEdit => ({ kind: 'list', file: WORKSPACE_STORE, path: at, item })),
  ]
}

/** Every change belongs to the session that is split, so that no undo can take away an archive and leave the rest. */
async function stageArchives(bench: Workbench, before: Diagnosis, archives: readonly ArchiveLog[]): Promise<Part> {
  const { context, entry } = bench
  const { header, format } = before.replay
  const part: Part = { changes: [], storeEdits: [] }
  for (const one of archives) {
    const { id } = one.portion.archive
    context.pace.label = context.say({ en: `Writing ${id}`, zh: `正在写入 ${id}` })
    const file = logPathFor(context.home, id, header.cwd, format)
    const place = { id, dir: path.dirname(file), log: { path: file, format, encoding: bench.encoding } }
    const archive: SessionEntry = { ...entry, ...place, kind: 'folder', others: [], copies: [] }
    const { log, after } = await one.stage(bench, before, archive)
    const title = await planCacheRecord(context, bench, id, after)
    const change = { path: file, lock: place.dir, expected: undefined, staged: log.file.path, copyOf: entry.log }
    part.changes.push(...[change, ...title.changes].map((one) => ({ ...one, session: entry.id })))
    part.storeEdits.push(...title.storeEdits)
  }
  return part
}

export async function planSplit(
  bench: Workbench,
  keepTurns: number,
  archiveBytes: number,
): Promise<{ part: Part; compacted: Compacted | null; split: Split | null }> {
  const { context, entry, original } = bench
  if (context.home.dir === undefined)
    throw failure('usage', {
      en: `--split makes new sessions beside this one, and ${entry.log.path} is in no home. Import it first.`,
      zh: `--split 会在该会话旁边创建新会话，而 ${entry.log.path} 不在任何主目录中。请先导入它。`,
    })
  const { before, cuts, digest } = await survey(bench, keepTurns)
  const { turns, facts, header } = before.replay
  // The calls of a turn that is still open have yet to get their results.
  const keep = Math.max(keepTurns, Number(turns.turn.open))
  const cut = cuts.atOrBefore(turns.turn.label - keep)
  const portions = cut ? cuts.portions(cut, before.replay, archiveBytes, (id) => context.session(id) !== undefined) : []
  if (!cut || portions.length === 0)
    return {
      part: await editLog(bench, before, 'compact', [], [nothingToMove({ keep })]),
      compacted: null,
      split: null,
    }

  const { remainder, archives } = await divide(bench, portions, digest)
  const { log, account, hidden, summary } = await remainder.stage(original, before)
  // This refuses a log whose events must not be renumbered, before the long work on its archives.
  const replacement = bench.replacement(log)
  const after = await log.diagnose({}, { ...bench.around, portable: true })
  const published = await stageArchives(bench, before, archives)
  const ids = portions.map(({ archive }) => archive.id)
  const marks = editsToArchive(context, ids, header.cwd)

  const turnsOf = (start: Cut | undefined, end: Cut): [number, number] => [(start?.turn ?? 0) + 1, end.turn]
  const split: Split = {
    turns: turnsOf(undefined, cut),
    archives: portions.map(({ start, end, archive }) => ({
      id: archive.id,
      title: archiveTitle(archive, facts.title),
      turns: turnsOf(start, end),
      seqs: [start?.seq ?? 0, end.seq - 1],
    })),
    stayed: remainder.stayingSeqs,
    uploadRecords: archives.reduce((sum, { uploadRecords }) => sum + uploadRecords, 0),
    archived: marks !== undefined,
    bytesBefore: original.file.source.size,
    bytesAfter: log.file.source.size,
  }
  const { total } = digest.weights
  const charactersAfter = total - digest.weightOf(hidden, before.replay) + (summary?.length ?? 0)
  const compacted = digest.isOnlySummary(hidden)
    ? null
    : { turns: split.turns, messages: hidden.length, charactersBefore: total, charactersAfter }
  const [first, last] = [ids[0], ids.at(-1)] as [string, string]
  const next = turns.turn.label > cut.turn ? cut.turn + 1 : undefined
  const notes = [
    ids.length === 1
      ? movedToOne({ turns: split.turns, id: first })
      : movedToSeveral({ turns: split.turns, count: ids.length, first, last }),
    shrunk({ before: split.bytesBefore, after: split.bytesAfter, next }),
    ...(compacted ? [summarised({ before: total, after: charactersAfter })] : []),
    ...(marks ? [] : [notMarked()]),
  ]
  const outcome = outcomeFor(entry.id, {
    title: facts.title,
    status: 'changed',
    applied: ['compact'],
    ...account,
    dropped: mergedRanges([...(account.dropped ?? []), ...asRanges(archives.flatMap(({ dropped }) => dropped))]),
    notes,
    findings: context.addressed(after.verdict.hits, entry),
  })
  const part = {
    outcome,
    // The archives come first, so that no turn is ever in neither place.
    changes: [...published.changes, replacement],
    storeEdits: [...published.storeEdits, ...(marks ?? []), ...retiringCache(context, entry.id, after.summary)],
    unwritten: context.addressed(before.verdict.hits, entry),
  }
  return { part, compacted, split }
}
