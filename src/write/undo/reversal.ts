import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { failure } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import { compare, currentRevision } from '../../home/file-state.ts'
import {
  backupOf,
  type FileRecord,
  isUndone,
  type Operation,
  readOperations,
  sessionsOf,
  undosOf,
} from '../../home/journal.ts'
import { decodeId, parseLogName } from '../../home/names.ts'
import { inverseOf } from '../../home/store-edits.ts'
import { WORKSPACE_STORE } from '../../home/stores.ts'
import { type Phrase, phrase, wordingOf } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Change } from '../commit/commit.ts'
import { wasRefusedBefore } from '../gate/side-files.ts'
import { Undoing } from '../gate/undoing.ts'
import { outcomeFor } from '../outcome.ts'
import { stageCopy } from '../stage.ts'
import type { Vault } from '../vault.ts'
import type { Part, Proposal } from '../write.ts'
import { type LaterWork, readLaterWork } from './later-work.ts'
import { reconcileWorkspaces } from './reconcile.ts'
import { keepSharedAttachments } from './shared-attachments.ts'

/** The command of a rename whose lead was open. Its roster changed through the host, and not in this operation. */
export const LIVE_RENAME = 'rename_member'

export interface UndoChoice {
  /** Revert only this session of the operation. */
  session?: string | undefined
  /** Go ahead although later work is lost. That work is backed up first. */
  force?: boolean | undefined
}

const reverts = phrase<{ command: string; id: string }>('undo/reverts', ({ command, id }) => ({
  en: `This reverts ${command} ${id}.`,
  zh: `本次操作撤销 ${command} ${id}。`,
}))

const migratedSince = phrase<{ session: string; file: string }>('undo/migrated-since', ({ session, file }) => ({
  en: `The host has since migrated ${session} to ${file} and reads only that, so restoring the old log would do nothing`,
  zh: `宿主此后已把 ${session} 迁移到 ${file}，并且只读取该文件，因此还原旧日志不会有任何效果`,
}))

const goneSince = phrase<{ file: string }>('undo/gone-since', ({ file }) => ({
  en: `${file} has been moved or deleted since`,
  zh: `${file} 此后已被移动或删除`,
}))

const workedOnSince = phrase<{ name: string; work: LaterWork; command: string; id: string }>(
  'undo/worked-on-since',
  ({ name, work, command, id }) => {
    const { en, zh } = describeWork(work)
    return { en: `${name} ${en} since ${command} ${id}`, zh: `在 ${command} ${id} 之后，${name} ${zh}` }
  },
)

const leadStays = phrase<{ session: string; lead: string }>('undo/lead-stays', ({ session, lead }) => ({
  en: `${lead} would still list ${session}, which would then have no log. Without --session both are reverted`,
  zh: `${lead} 仍会列出 ${session}，而后者将不再有日志。不加 --session 则两者一并撤销`,
}))

const overridden = phrase<{ obstacle: Phrase }>('undo/overridden', ({ obstacle }) => ({
  en: `${wordingOf(obstacle).en}. That state is kept in the backup of this undo.`,
  zh: `${wordingOf(obstacle).zh}。该状态保存在本次撤销的备份中。`,
}))

function describeWork(work: LaterWork): Text {
  if (work === 'changed') return { en: 'has been changed', zh: '已被更改' }
  const { turns, events } = work
  return turns > 0
    ? { en: `has gained ${plural(turns, 'turn')}`, zh: `又增加了 ${grouped(turns)} 轮` }
    : { en: `has gained ${plural(events, 'event')}`, zh: `又增加了 ${grouped(events)} 个事件` }
}

function only<T>(found: readonly T[], what: 'operation' | 'session', text: string): T {
  if (found.length === 1) return found[0] as T
  const isSession = what === 'session'
  throw failure(found.length === 0 ? 'not-found' : 'ambiguous', {
    en: `"${text}" matches ${plural(found.length, isSession ? 'session of that operation' : 'operation')}. \`history\` lists them.`,
    zh: `“${text}”匹配到${isSession ? '该操作中的' : ''} ${grouped(found.length)} 个${isSession ? '会话' : '操作'}。可用 \`history\` 查看。`,
  })
}

function sessionsMatching(operation: Operation, text: string): string[] {
  const ids = sessionsOf(operation).flatMap((id) => id ?? [])
  return ids.includes(text) ? [text] : ids.filter((id) => id.startsWith(text) || id.startsWith(`session-${text}`))
}

/** The start or the end of an id will do. */
export function operationNamed(all: readonly Operation[], id: string): Operation {
  return only(
    all.filter((operation) => operation.id.startsWith(id) || operation.id.endsWith(`-${id}`)),
    'operation',
    id,
  )
}

function choose(all: readonly Operation[], id: string | undefined, session: string | undefined): Operation {
  if (id !== undefined) return operationNamed(all, id)
  const hasSession = (operation: Operation, text: string): boolean =>
    sessionsMatching(operation, text).some(
      (found) => !undosOf(operation, all).some(({ undoes }) => undoes?.session === found),
    )
  const latest = all.findLast(
    (operation) =>
      !operation.undoes && !isUndone(operation, all) && (session === undefined || hasSession(operation, session)),
  )
  if (!latest) throw failure('not-found', { en: 'There is nothing to undo.', zh: '没有可撤销的操作。' })
  return latest
}

class Reversal {
  private readonly filesBySession: Map<string | undefined, FileRecord[]>
  private readonly paths: Set<string>

  constructor(
    private readonly context: Context,
    private readonly vault: Vault,
    private readonly operation: Operation,
    private readonly force: boolean,
  ) {
    this.filesBySession = groupBy(
      operation.files.filter((file) => !file.storeEdits),
      (file) => file.session,
    )
    this.paths = new Set(operation.files.map((file) => vault.absolute(file.path)))
  }

  /** Reverts the files of one session, or of none, in the opposite order. */
  async part(session: string | undefined): Promise<Part> {
    const files = this.filesBySession.get(session)?.toReversed() ?? []
    const notes: Phrase[] = []
    const part: Part = { changes: [], storeEdits: [], ...(session === undefined && { notes }) }
    for (const file of files) {
      const target = this.vault.absolute(file.path)
      const expected = currentRevision(target)
      if (!file.before) this.checkNotMoved(target)
      if (compare(target, file.before) === 'same') continue
      const change = { path: target, session, lock: file.lock && this.vault.absolute(file.lock), expected }
      for (const newer of this.newerGenerations(file, target)) {
        this.refuseUnlessForced(migratedSince({ session: String(session), file: path.basename(newer) }), notes)
        part.changes.push({ ...change, path: newer, expected: currentRevision(newer) })
      }
      if (compare(target, file.after) !== 'same') await this.checkLaterWork(file, target, notes)
      part.changes.push({ ...change, ...(await this.stageBackup(file)) })
      // The host may have cached what it read in between.
      const stores = this.context.home.stores
      if (session !== undefined && parseLogName(path.basename(target)) && compare(target, file.after) !== 'same') {
        part.storeEdits.push(
          ...stores
            .cacheRecords(session)
            .flatMap((record) => stores.retiring(record, { title: undefined, lastSeq: 0 })),
        )
      }
    }
    // A cache record that the operation created goes away whole, so there is nothing left of it to retire.
    const replaced = new Set(part.changes.map((change) => change.path))
    part.storeEdits = part.storeEdits.filter((edit) => !replaced.has(this.vault.absolute(edit.file)))
    if (session !== undefined) part.outcome = outcomeFor(session, { status: 'changed', applied: ['undo'], notes })
    return part
  }

  /** A store that nobody has touched since gets its bytes back. Any other is reverted entry by entry. */
  async stores(sessions: readonly (string | undefined)[], others: readonly Part[]): Promise<Part> {
    const part: Part = { changes: [], storeEdits: [] }
    const retired = new Set(others.flatMap(({ storeEdits }) => storeEdits.map(({ file }) => file)))
    const wanted = new Set(sessions)
    for (const file of this.operation.files.filter(({ storeEdits }) => storeEdits)) {
      const target = this.vault.absolute(file.path)
      const edits = (file.storeEdits ?? [])
        .filter((edit) => wanted.has(edit.session))
        .map(inverseOf)
        .reverse()
      const whole = edits.length === file.storeEdits?.length && !retired.has(file.path)
      const expected = currentRevision(target)
      if (whole && compare(target, file.after) === 'same')
        part.changes.push({ path: target, expected, storeEdits: edits, ...(await this.stageBackup(file)) })
      else part.storeEdits.push(...edits)
    }
    // If the operation mended this store, then the user is asking for the broken one back, so it is not mended again.
    if (await wasRefusedBefore(this.vault.home, WORKSPACE_STORE, new Undoing(this.vault, this.operation.id)))
      return part
    const { edits, notes } = reconcileWorkspaces(this.context.home.stores, part.storeEdits)
    return { ...part, storeEdits: [...part.storeEdits, ...edits], notes }
  }

  /** A session that the operation created, and that now lies elsewhere, would stay in the home without its title and its listing. */
  private checkNotMoved(target: string): void {
    if (!parseLogName(path.basename(target)) || fs.existsSync(target)) return
    const dir = path.dirname(target)
    const moved = this.context.session(decodeId(path.basename(dir)))
    if (!moved || moved.dir === dir || this.paths.has(moved.log.path)) return
    throw failure('not-allowed', {
      en: `${moved.id} has been moved to ${moved.dir} since. Undo that move first: \`history\` lists it.`,
      zh: `${moved.id} 此后已被移到 ${moved.dir}。请先撤销那次移动，可用 \`history\` 查看。`,
    })
  }

  /** An operation that creates a child also lists it in its lead, so the child cannot be reverted alone. */
  checkLeadGoesToo(session: string, stillStanding: readonly (string | undefined)[], notes: Phrase[]): void {
    const entry = this.context.session(session)
    const header = entry && this.context.headerOf(entry)
    const isNew = this.filesBySession.get(session)?.every(({ before }) => !before)
    if (isNew && header?.isChild && stillStanding.includes(header.parentId))
      this.refuseUnlessForced(leadStays({ session, lead: String(header.parentId) }), notes)
  }

  private newerGenerations(file: FileRecord, target: string): string[] {
    const own = parseLogName(path.basename(target))
    const dir = path.dirname(target)
    if (!own || !file.after || !fs.existsSync(dir) || this.context.home.dir === undefined) return []
    const newer = fs.readdirSync(dir).filter((name) => (parseLogName(name)?.format ?? -1) > own.format)
    return newer.map((name) => path.join(dir, name)).filter((name) => !this.paths.has(name))
  }

  private async checkLaterWork(file: FileRecord, target: string, notes: Phrase[]): Promise<void> {
    if (!fs.existsSync(target)) return this.refuseUnlessForced(goneSince({ file: target }), notes)
    const work = await readLaterWork(this.context, target, file.after)
    const { command, id } = this.operation
    if (work) this.refuseUnlessForced(workedOnSince({ name: file.session ?? target, work, command, id }), notes)
  }

  private refuseUnlessForced(obstacle: Phrase, notes: Phrase[]): void {
    const { en, zh } = wordingOf(obstacle)
    if (!this.force)
      throw failure('not-allowed', {
        en: `${en}. --force goes ahead, and backs up what it replaces.`,
        zh: `${zh}。加上 --force 可继续执行，被替换的内容会先备份。`,
      })
    notes.push(overridden({ obstacle }))
  }

  private async stageBackup(file: FileRecord): Promise<Pick<Change, 'staged' | 'attributes' | 'relink'>> {
    const { before } = file
    if (!before) return {}
    const backup = backupOf(this.vault.home.vault, this.operation, file)
    if (!fs.existsSync(backup))
      throw failure('not-found', { en: `The backup ${backup} is gone.`, zh: `备份 ${backup} 已不存在。` })
    if (before.sha256 === null) return { staged: backup, relink: true }
    if (file.lock) await this.vault.probeSession(this.vault.absolute(file.lock))
    const { staged, sha256 } = await stageCopy(this.vault, backup, before.size)
    if (sha256 !== before.sha256) {
      throw failure('damaged', {
        en: `The backup ${backup} is not what was saved, so it was not restored.`,
        zh: `备份 ${backup} 与当初保存的内容不符，因此未还原。`,
      })
    }
    return { staged, attributes: { mode: before.mode, uid: before.uid, gid: before.gid } }
  }
}

export async function planUndo(
  context: Context,
  vault: Vault,
  id: string | undefined,
  options: UndoChoice,
): Promise<Proposal> {
  const all = readOperations(vault.home.vault)
  const operation = choose(all, id, options.session)
  if (operation.irreversible) {
    throw failure('not-allowed', {
      en: `${operation.command} ${operation.id} kept no backup, so it cannot be undone. To undo an earlier operation, name it.`,
      zh: `${operation.command} ${operation.id} 没有保留备份，因此无法撤销。如需撤销更早的操作，请指定其 ID。`,
    })
  }
  const session =
    options.session === undefined
      ? undefined
      : only(sessionsMatching(operation, options.session), 'session', options.session)
  const done = undosOf(operation, all).map(({ undoes }) => undoes?.session)
  if (isUndone(operation, all) || (session !== undefined && done.includes(session))) {
    throw failure('not-allowed', {
      en: `${operation.command} ${operation.id} has been undone already.`,
      zh: `${operation.command} ${operation.id} 已经撤销过了。`,
    })
  }
  if (operation.command === LIVE_RENAME && !options.force) {
    throw failure('not-allowed', {
      en: `${operation.id} was a rename in a running Team. Its roster keeps the new member, so an undo would leave a member with no log. To undo an earlier operation, name it.`,
      zh: `${operation.id} 是在运行中的团队里做的改名。成员名单会保留新成员，撤销后该成员将没有日志。如需撤销更早的操作，请指定其 ID。`,
    })
  }
  const standing = sessionsOf(operation).filter((other) => !done.includes(other))
  const sessions = session === undefined ? standing : [session]
  const reversal = new Reversal(context, vault, operation, options.force ?? false)
  const notes = [reverts({ command: operation.command, id: operation.id })]
  if (session !== undefined) reversal.checkLeadGoesToo(session, standing, notes)
  const parts: Part[] = []
  for (const one of sessions.toReversed()) parts.push(await reversal.part(one))
  // The stores go first, or their old rows would overwrite a cache record that a session's part retires.
  const stores = await reversal.stores(sessions, parts)
  parts.unshift({ ...stores, notes: [...notes, ...(stores.notes ?? [])] })
  return { parts: await keepSharedAttachments(context, parts, operation, all), undoes: { id: operation.id, session } }
}
