import type { KeptReason } from '../edits/clean/freeable.ts'
import { findFreeable, KEPT_REASONS } from '../edits/clean/freeable.ts'
import { groupBy } from '../group-by.ts'
import { currentRevision } from '../home/file-state.ts'
import type { FileKind, HomeFile } from '../inventory/inventory.ts'
import { allRootsOf, takeInventory } from '../inventory/inventory.ts'
import { type Unseen, unseenPhrase } from '../inventory/unseen.ts'
import { type Phrase, phrase } from '../text/phrase.ts'
import type { Change } from '../write/commit/commit.ts'
import type { WriteReport } from '../write/outcome.ts'
import { outcomeFor } from '../write/outcome.ts'
import { removal } from '../write/session-files.ts'
import type { Part, WriteOptions } from '../write/write.ts'
import { write } from '../write/write.ts'

export interface CleanReport extends WriteReport {
  /** What is deleted. `path` is relative to the home. */
  freed: { path: string; kind: FileKind; bytes: number; session?: string }[]
  /** Older generations that stay. */
  kept: { path: string; session: string; reason: KeptReason }[]
  /** What may hold sessions and could not be read. With any, no attachment is deleted. */
  unseen: Unseen[]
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

/** Deletes what nothing reads: superseded generations, the host's leftovers, and unused attachments. There is no undo. */
export async function clean(options: WriteOptions = {}): Promise<CleanReport> {
  const report = await write<Pick<CleanReport, 'freed' | 'kept' | 'unseen'>>(
    { command: 'clean', repeatable: true },
    options,
    async ({ context }, vault) => {
      const contexts = await allRootsOf(context)
      const inventory = await takeInventory(
        contexts.map(({ home }) => home),
        context.pace,
        /^node_modules$/,
      )
      // What a host writes from here on must not be taken for what was compared.
      const compared = inventory.files.filter(({ kind }) => kind === 'logs' || kind === 'older-generations')
      const revisions = new Map(compared.map((file) => [file.path, currentRevision(file.path)]))
      const { free, kept, unseen } = await findFreeable(contexts, inventory)
      const logs = new Map(free.map(({ path: file, entry }) => [file, entry]))
      const parts = partsFor(free).map(({ changes, ...part }) => {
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
      const notes = [
        ...(free.some(({ kind }) => kind === 'older-generations') ? [downgrade()] : []),
        ...Array.from(
          groupBy(kept, ({ reason }) => reason),
          ([reason, own]) =>
            keptOlder({ reason, sessions: own.slice(0, 3).map(({ file }) => String(file.session)), count: own.length }),
        ),
        ...notesOnUnseen(unseen),
      ]
      const extra = {
        freed: free.map(({ path: file, kind, bytes, session }) => ({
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
      }
      return {
        parts: [...parts, { changes: [], storeEdits: [], notes }],
        partial: true,
        asks: true,
        irreversible: true,
        extra,
      }
    },
  )
  const refused = new Set(report.sessions.filter(({ error }) => error).map(({ id }) => id))
  return {
    ...report,
    freed: report.freed.filter(({ session }) => (session ? !refused.has(session) : !report.notWritten)),
  }
}
