import type { Context } from '../context/context.ts'
import type { KeptReason } from '../edits/clean/freeable.ts'
import { findFreeable, KEPT_REASONS } from '../edits/clean/freeable.ts'
import { type CachedSession, findOrphans, type Orphans, SHARED_RECORDS } from '../edits/clean/records.ts'
import { groupBy } from '../group-by.ts'
import { currentRevision } from '../home/file-state.ts'
import { CACHE_STORE } from '../home/stores.ts'
import type { FileKind, HomeFile } from '../inventory/inventory.ts'
import { allRootsOf, takeInventory } from '../inventory/inventory.ts'
import { type Unseen, unseenPhrase } from '../inventory/unseen.ts'
import { findVanished } from '../inventory/vanished.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import { grouped, plural } from '../text/words.ts'
import type { Change } from '../write/commit/commit.ts'
import type { WriteReport } from '../write/outcome.ts'
import { outcomeFor } from '../write/outcome.ts'
import { removal } from '../write/session-files.ts'
import type { Part, WriteOptions } from '../write/write.ts'
import { write, writes } from '../write/write.ts'

export interface CleanReport extends WriteReport {
  /** What is deleted. `path` is relative to the home. Of `caches`, each is one session's record, perhaps in a shared file. */
  freed: { path: string; kind: FileKind; bytes: number; session?: string }[]
  /** Older generations that stay. */
  kept: { path: string; session: string; reason: KeptReason }[]
  /** What may hold sessions and could not be read. With any, no attachment is deleted. */
  unseen: Unseen[]
  /** How many cached records stay only because their sessions may be in a place that could not be seen. */
  recordsHeldBack: number
}

const downgrade = phrase('clean/downgrade', () => ({
  en: 'A host from before the upgrade reads only the older generations. After a downgrade, these sessions would be missing there.',
  zh: '升级前的宿主只读取较旧的日志版本。如果日后降级，这些会话在旧宿主中将不复存在。',
}))

const keptOlder = phrase<{ reason: KeptReason; sessions: string[]; count: number }>(
  'clean/kept',
  ({ reason, sessions, count }) => ({
    en: `The older generation of ${sessions.join(', ')}${count > sessions.length ? ` and ${count - sessions.length} more` : ''} stays: ${KEPT_REASONS[reason].en}.`,
    zh: `${sessions.join('、')}${count > sessions.length ? ` 等 ${count} 个会话` : ' '}的较旧日志版本予以保留：${KEPT_REASONS[reason].zh}。`,
  }),
)

const attachmentsStay = phrase('clean/attachments-stay', () => ({
  en: 'No attachment is deleted, because a session that could not be seen may use it. Bring back, repair or remove the following, and run this again.',
  zh: '不会删除任何附件，因为无法查看的会话可能正在使用它们。请先恢复、修复或移走以下内容，然后重新运行。',
}))

const databaseMayUse = phrase('clean/database-may-use', () => ({
  en: "No attachment is deleted, because a session in the host's database may use it.",
  zh: '不会删除任何附件，因为宿主数据库中的会话可能正在使用它们。',
}))

/** The advice to remove what could not be read must never seem to be about a database. */
function notesOnUnseen(unseen: readonly Unseen[]): Phrase[] {
  const byHeading = groupBy(unseen, ({ reason }) => (reason === 'database' ? databaseMayUse : attachmentsStay))
  return [databaseMayUse, attachmentsStay].flatMap((heading) => {
    const places = byHeading.get(heading)
    return places ? [heading(), ...places.map(unseenPhrase)] : []
  })
}

const recordsStay = phrase<{ count: number }>('clean/records-stay', ({ count }) => ({
  en: `No log was found for ${plural(count, 'cached record')}. None is deleted, because the sessions may be in a place that could not be seen.`,
  zh: `有 ${grouped(count)} 条缓存记录找不到对应的日志。这些会话可能位于无法查看的位置，因此不会删除这些记录。`,
}))

const lastTrace = phrase<{ count: number }>('clean/last-trace', ({ count }) => ({
  en: `Among the records is the last trace of ${plural(count, 'session')} that \`doctor\` reports as vanished. Titles and previews go with the records, and the warning may end. Only \`import\` from a copy can bring such a session back.`,
  zh: `这些记录中有 ${grouped(count)} 个会话的最后痕迹，\`doctor\` 报告它们已消失。标题和预览会随记录一起删除，该警告也可能不再出现。这样的会话只能用 \`import\` 从副本恢复。`,
}))

/** `told` are the places that another note names. */
function notesOnHeldBack({ heldBack, unseen }: Orphans, told: readonly Unseen[]): Phrase[] {
  const others = unseen.filter((place) => !told.some(({ path }) => path === place.path))
  return heldBack > 0 ? [recordsStay({ count: heldBack }), ...others.map(unseenPhrase)] : []
}

/** A part of their own, since a running host stops only changes to its stores. */
async function partForRecords(context: Context, records: readonly CachedSession[]): Promise<Part> {
  const ids = new Set(records.map(({ session }) => session))
  const count = ids.size > 0 ? (await findVanished(context)).filter(({ id }) => ids.has(id)).length : 0
  return {
    changes: records
      .filter(({ isShared }) => !isShared)
      .map(({ path }) => ({ path, expected: currentRevision(path), joins: true })),
    // The edit has no `before`, since the journal would then keep everything that is meant to be freed.
    storeEdits: records
      .filter(({ isShared }) => isShared)
      .map(({ session }) => ({ kind: 'set', file: CACHE_STORE, path: [...SHARED_RECORDS, session] })),
    notes: count > 0 ? [lastTrace({ count })] : [],
  }
}

function partsFor(free: readonly HomeFile[]): Part[] {
  return Array.from(
    groupBy(free, ({ entry }) => entry),
    ([entry, files]) => ({
      ...(entry && { outcome: outcomeFor(entry.id, { status: 'changed', applied: ['clean'] }) }),
      changes: files.map((file) =>
        entry ? removal(entry, file.path) : { path: file.path, expected: currentRevision(file.path) },
      ),
      storeEdits: [],
    }),
  )
}

/**
 * Deletes what nothing reads: superseded generations, the host's leftovers, unused attachments, and the cached records
 * of sessions that no longer exist. There is no undo.
 */
export async function clean(options: WriteOptions = {}): Promise<CleanReport> {
  let [fileParts, recordPart]: [Part[], Part?] = [[]]
  /** A part that was refused has lost its changes, and frees nothing. */
  function withoutRefused(report: CleanReport): CleanReport {
    const refused = new Set(report.sessions.filter(({ error }) => error).map(({ id }) => id))
    const goesAhead = (part?: Part): boolean => part !== undefined && writes(part)
    const freesLooseFiles = goesAhead(fileParts.find(({ outcome }) => !outcome))
    const freed = report.freed.filter(({ kind, session }) =>
      kind === 'caches' ? goesAhead(recordPart) : session ? !refused.has(session) : freesLooseFiles,
    )
    return { ...report, freed }
  }
  const { confirm } = options
  const report = await write<Omit<CleanReport, keyof WriteReport>>(
    { command: 'clean', repeatable: true },
    { ...options, confirm: confirm && ((plan) => confirm(withoutRefused(plan as CleanReport))) },
    async ({ context }, vault) => {
      const contexts = await allRootsOf(context)
      const homes = contexts.map(({ home }) => home)
      const inventory = await takeInventory(homes, context.pace, /^node_modules$/)
      // The revisions are taken before the logs are compared, so that anything a host writes later stops the deletion.
      const compared = inventory.files.filter(({ kind }) => kind === 'logs' || kind === 'older-generations')
      const revisions = new Map(compared.map((file) => [file.path, currentRevision(file.path)]))
      const { free, kept, unseen } = await findFreeable(contexts, inventory)
      const logs = new Map(free.map(({ path: file, entry }) => [file, entry]))
      fileParts = partsFor(free).map(({ changes, ...part }) => {
        const entry = logs.get(changes[0]?.path as string)
        const asCompared = (change: Change): Change => ({
          ...change,
          expected: revisions.get(change.path) ?? change.expected,
        })
        return {
          ...part,
          changes: changes.map(asCompared),
          reads: entry ? [asCompared(removal(entry, entry.log.path))] : [],
        }
      })
      const orphans = await findOrphans(contexts, inventory)
      recordPart = await partForRecords(context, orphans.free)
      const records = orphans.free.map((record) => ({ ...record, kind: 'caches' as const }))
      const notes = [
        ...(free.some(({ kind }) => kind === 'older-generations') ? [downgrade()] : []),
        ...Array.from(
          groupBy(kept, ({ reason }) => reason),
          ([reason, own]) =>
            keptOlder({ reason, sessions: own.slice(0, 3).map(({ file }) => String(file.session)), count: own.length }),
        ),
        ...notesOnUnseen(unseen),
        ...notesOnHeldBack(orphans, unseen),
      ]
      const extra = {
        freed: [...free, ...records].map(({ path: file, kind, bytes, session }) => ({
          path: vault.relative(file),
          kind,
          bytes,
          ...(session && { session }),
        })),
        kept: kept.map(({ file, reason }) => ({
          path: vault.relative(file.path),
          session: String(file.session),
          reason,
        })),
        unseen: unseen.map((place) => ({ ...place, path: vault.relative(place.path) })),
        recordsHeldBack: orphans.heldBack,
      }
      return {
        parts: [...fileParts, recordPart, { changes: [], storeEdits: [], notes }],
        partial: true,
        asks: true,
        irreversible: true,
        extra,
      }
    },
  )
  return withoutRefused(report)
}
