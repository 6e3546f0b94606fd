import fs from 'node:fs'
import path from 'node:path'
import { errno, failure, messageOf, SurgeonError } from '../../errors.ts'
import { type Attributes, attributesOf, compare, contentOf, currentRevision } from '../../home/file-state.ts'
import {
  backupOf,
  type FileRecord,
  JOURNAL_VERSION,
  newOperationId,
  type Operation,
  operationFolder,
  PENDING,
  ROLLBACK,
} from '../../home/journal.ts'
import type { Generation } from '../../home/sessions.ts'
import type { StoreEdit } from '../../home/store-edits.ts'
import { joined, type Text } from '../../text/text.ts'
import type { Vault } from '../vault.ts'
import {
  changedUnderUs,
  copyVerified,
  discard,
  linkOrCopy,
  makeFolder,
  move,
  openWithAttributes,
  readsBackWrong,
  syncEach,
  syncFoldersOf,
} from './disk.ts'
import { Publication } from './publish.ts'
import { type Receipt, receiptFile, writeReceipt } from './receipt.ts'

/** One file to create, replace or remove. Changes are made in the order given. */
export interface Change {
  path: string
  session?: string | undefined
  /** The folder whose lock guards the file. */
  lock?: string | undefined
  /** The revision that the plan was made from; `undefined` if there must be no such file. */
  expected: string | undefined
  /** The new content, in a scratch file. Without it the file is removed. */
  staged?: string | undefined
  /** For the log of a new session: the log that it was made from, whose faults it may share. */
  copyOf?: Generation | undefined
  /** Default: those of the file that is replaced. */
  attributes?: Attributes | undefined
  /** `staged` is a backup with a bad block, which only a link can put back. */
  relink?: boolean | undefined
  /** The file has a bad block that should not be read again. */
  failing?: boolean | undefined
  appendOnly?: boolean | undefined
  storeEdits?: StoreEdit[] | undefined
  /** It does not depend on the change before it, so the two can share one sync of their folders. */
  joins?: boolean | undefined
}

/** Takes the locks, and confirms that each file is still the one that was planned for. */
export async function secure(vault: Vault, changes: readonly Change[]): Promise<void> {
  for (const change of changes) {
    if (change.lock) await vault.lockSession(change.lock)
    if (currentRevision(change.path) !== change.expected) throw changedUnderUs(change.path)
  }
}

/** A revision without its last part, the ctime. */
const inodeOf = (revision: string | undefined): string | undefined => revision?.replace(/:\d+$/, '')

/** `linked` holds the files that this commit has linked, under whichever of their names. */
function backUp(change: Change, backup: string, linked: Set<string | undefined>): FileRecord['before'] {
  if (change.expected === undefined) return undefined
  // Linking changes the ctime, so this is the last moment at which the revision can be compared.
  const { size } = fs.statSync(change.path)
  const [now, inode] = [currentRevision(change.path), inodeOf(change.expected)]
  if (now !== change.expected && !(linked.has(inode) && inodeOf(now) === inode)) throw changedUnderUs(change.path)
  linked.add(inode)
  linkOrCopy(change.path, backup)
  const content = change.failing ? { size: fs.statSync(backup).size, sha256: null } : contentOf(backup)
  if (content.size !== size) throw changedUnderUs(change.path)
  return { ...content, ...attributesOf(change.path), backup: path.basename(backup) }
}

function withoutValues(edit: StoreEdit): StoreEdit {
  return edit.kind === 'set' ? { ...edit, before: undefined, after: undefined } : edit
}

function putBeside({ staged, relink }: Change, waiting: string): void {
  makeFolder(path.dirname(waiting))
  if (relink) {
    linkOrCopy(staged as string, waiting)
    return
  }
  try {
    move(staged as string, waiting)
  } catch (error) {
    if (errno(error) !== 'EXDEV') throw error
    copyVerified(staged as string, waiting)
  }
}

async function putAllBeside(
  publication: Publication,
  changes: readonly Change[],
  files: readonly FileRecord[],
): Promise<void> {
  const placed = files.flatMap((file, index) => {
    const change = changes[index] as Change
    if (change.staged === undefined) return []
    const waiting = publication.waiting(file)
    putBeside(change, waiting)
    return change.relink ? [] : { waiting, attributes: change.attributes ?? file.before }
  })
  await syncEach(placed, ({ waiting, attributes }) => openWithAttributes(waiting, attributes))
  await syncFoldersOf(placed.map(({ waiting }) => waiting))
}

async function publishAll(
  publication: Publication,
  changes: readonly Change[],
  files: readonly FileRecord[],
): Promise<void> {
  const unsynced: string[] = []
  try {
    for (const [index, file] of files.entries()) {
      if (!changes[index]?.joins) await syncFoldersOf(unsynced.splice(0))
      unsynced.push(publication.target(file))
      publish(publication, file)
    }
  } finally {
    await syncFoldersOf(unsynced)
  }
}

/**
 * Makes all the changes or none, and returns the operation's id. Every new file is in place beside its target
 * before the first rename, so that recovery can go either way. The caller has called `secure`.
 */
export async function commit(
  vault: Vault,
  changes: readonly Change[],
  about: Pick<Operation, 'command' | 'sessions' | 'undoes' | 'irreversible'>,
  receipt: Receipt,
): Promise<string> {
  await vault.open()
  const now = new Date()
  const operation: Operation = {
    version: JOURNAL_VERSION,
    id: newOperationId(vault.home.vault, now),
    time: now.toISOString(),
    ...about,
    // What cannot be undone must not live on in its journal.
    ...(about.irreversible && { sessions: about.sessions.map((session) => ({ ...session, title: undefined })) }),
    files: [],
  }
  const folder = operationFolder(vault.home.vault, operation.id)
  const publication = new Publication(vault, operation, ROLLBACK)
  try {
    makeFolder(folder)
    const linked = new Set<string | undefined>()
    operation.files = changes.map((change, index) => ({
      path: vault.relative(change.path),
      session: change.session,
      lock: change.lock && vault.relative(change.lock),
      before: backUp(change, path.join(folder, `${index}-${path.basename(change.path)}`.slice(0, 200)), linked),
      after: change.staged === undefined ? undefined : contentOf(change.staged),
      appendOnly: change.appendOnly || undefined,
      storeEdits: about.irreversible ? change.storeEdits?.map(withoutValues) : change.storeEdits,
    }))
    publication.writeJournal()
    writeReceipt(vault.home.vault, operation.id, receipt)
    await putAllBeside(publication, changes, operation.files)
    publication.enter(PENDING)
    await publishAll(publication, changes, operation.files)
    publication.complete()
  } catch (error) {
    throw rollBackAndExplain(publication, error)
  }
  await dropBackups(vault.home.vault, operation).catch((error) => {
    const cause = messageOf(error)
    throw failure('write-failed', {
      en: `The change was made, but its backups in ${folder} could not be deleted (${cause}). Run this again.`,
      zh: `更改已完成，但无法删除 ${folder} 中的备份（${cause}）。请重新运行。`,
    })
  })
  vault.removeOnClose(receiptFile(vault.home.vault, operation.id))
  return operation.id
}

/**
 * Deletes the backups of an operation that must leave none. A rollback needs them until the journal is closed. If we
 * die before they are gone, the receipt that is left makes the next run delete them.
 */
export async function dropBackups(vault: string, operation: Operation): Promise<void> {
  if (!operation.irreversible) return
  const backups = operation.files.filter(({ before }) => before).map((file) => backupOf(vault, operation, file))
  for (const backup of backups) discard(backup)
  await syncFoldersOf(backups)
}

function publish(publication: Publication, file: FileRecord): void {
  const target = publication.target(file)
  // A host that takes no lock may append at any moment: before the rename, or through it into the backup.
  const sizeOf = (name: string): number | undefined => fs.statSync(name, { throwIfNoEntry: false })?.size
  if (sizeOf(target) !== file.before?.size) throw changedUnderUs(target)
  publication.swap(file)
  if (file.before && sizeOf(publication.backup(file)) !== file.before.size) throw changedUnderUs(target)
  if (compare(target, file.after) === 'other') {
    // A rollback would take these bytes for someone else's, and leave them.
    if (file.after) publication.restore(file)
    throw readsBackWrong(target)
  }
}

function outcomeOfRollBack(publication: Publication): Text {
  try {
    if (publication.rollBack()) return { en: 'Nothing was changed.', zh: '未做任何改动。' }
    return {
      en: 'Files that the host has written to since keep the change: see `history`.',
      zh: '此后被宿主写入过的文件保留了这次改动，详见 `history`。',
    }
  } catch {
    return {
      en: 'The next command that writes will complete this operation or roll it back.',
      zh: '下一条执行写入的命令会完成或回滚这次操作。',
    }
  }
}

function rollBackAndExplain(publication: Publication, cause: unknown): SurgeonError {
  const outcome = outcomeOfRollBack(publication)
  if (cause instanceof SurgeonError) return failure(cause.code, joined([cause.text, outcome]))
  const failed = { en: `A write failed (${messageOf(cause)}).`, zh: `写入失败（${messageOf(cause)}）。` }
  return failure('write-failed', joined([failed, outcome]))
}
