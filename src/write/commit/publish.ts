import fs from 'node:fs'
import path from 'node:path'
import { compare } from '../../home/file-state.ts'
import {
  backupOf,
  FINISHED,
  type FileRecord,
  type JournalState,
  type Operation,
  operationFolder,
  ROLLBACK,
} from '../../home/journal.ts'
import type { Vault } from '../vault.ts'
import {
  discard,
  discardSpare,
  linkOrCopy,
  makeFolder,
  move,
  pruneEmptied,
  replace,
  syncFolder,
  writeDurably,
} from './disk.ts'
import { receiptFile } from './receipt.ts'

/** The steps between a journal that is written and one that is closed. Commit and recovery share them. */
export class Publication {
  private readonly folder: string

  constructor(
    private readonly vault: Vault,
    private readonly operation: Operation,
    private state: JournalState,
  ) {
    this.folder = operationFolder(vault.home.vault, operation.id)
  }

  /** A log that is a symbolic link stays one: the file that it points to is replaced. */
  target(file: FileRecord): string {
    const named = this.vault.absolute(file.path)
    const isLink = file.after && fs.lstatSync(named, { throwIfNoEntry: false })?.isSymbolicLink()
    return isLink && fs.existsSync(named) ? fs.realpathSync(named) : named
  }

  /** Where the new file waits: beside its place, under a name that the host ignores. */
  waiting(file: FileRecord): string {
    return `${this.target(file)}.${this.operation.id}.tmp`
  }

  backup(file: FileRecord): string {
    return backupOf(this.vault.home.vault, this.operation, file)
  }

  writeJournal(): void {
    writeDurably(path.join(this.folder, this.state), `${JSON.stringify(this.operation, undefined, 1)}\n`)
  }

  enter(state: JournalState): void {
    if (state === this.state) return
    move(path.join(this.folder, this.state), path.join(this.folder, state))
    this.state = state
    syncFolder(this.folder)
  }

  /** The caller syncs the folder. */
  swap(file: FileRecord): void {
    replace(this.target(file), file.after && this.waiting(file))
  }

  apply(file: FileRecord): void {
    this.swap(file)
    syncFolder(path.dirname(this.target(file)))
  }

  complete(): void {
    this.tidy(this.operation.files.filter((file) => !file.after || fs.existsSync(this.waiting(file))))
    this.enter(FINISHED)
  }

  /** Puts the old files back, but never over bytes that the host has added. False if that left a change in place. */
  rollBack(): boolean {
    this.enter(ROLLBACK)
    const receipt = receiptFile(this.vault.home.vault, this.operation.id)
    for (const file of [receipt, `${receipt}.tmp`]) discard(file)
    const kept = this.operation.files.toReversed().filter((file) => !this.revert(file))
    this.tidy(this.operation.files)
    if (kept.length > 0) {
      this.operation.files = kept.reverse()
      this.writeJournal()
      this.enter(FINISHED)
      return false
    }
    discard(path.join(this.folder, ROLLBACK))
    discardSpare(this.folder)
    return true
  }

  /** Puts the old file back, whatever is in its place. */
  restore(file: FileRecord): void {
    const target = this.target(file)
    if (file.before) {
      discard(this.waiting(file))
      makeFolder(path.dirname(target))
      linkOrCopy(this.backup(file), this.waiting(file))
    }
    replace(target, file.before && this.waiting(file))
    syncFolder(path.dirname(target))
  }

  /** Puts the old file back if the new one is just as we left it. Returns false if our change has to stay. */
  private revert(file: FileRecord): boolean {
    const target = this.target(file)
    const [asNew, asOld] = [compare(target, file.after), compare(target, file.before)]
    const holdsOnlyOurChange = asNew === 'same' && asOld !== 'same'
    if (holdsOnlyOurChange) {
      this.restore(file)
      return true
    }
    const wasRewrittenByOthers = asNew === 'other' && asOld === 'other'
    if (wasRewrittenByOthers) return !this.isBackupTheLastCopy(file)
    // After an append or a cut, the file can start with both contents. The longer one is then what the host added to.
    const isNewLonger = (file.after?.size ?? 0) > (file.before?.size ?? 0)
    const hostAppendedToOurChange = asNew === 'grown' && (asOld === 'other' || isNewLonger)
    return !hostAppendedToOurChange
  }

  /** Whether we replaced the file, so that its old content is now only in our backup, which must then be kept. */
  private isBackupTheLastCopy(file: FileRecord): boolean {
    // The host rewrites its stores all the time, so their old content is not worth keeping.
    if (!file.before || file.storeEdits || fs.existsSync(this.waiting(file))) return false
    return fs.statSync(this.backup(file), { throwIfNoEntry: false })?.nlink === 1
  }

  private tidy(files: readonly FileRecord[]): void {
    for (const file of files) discard(this.waiting(file))
    const { root, vault } = this.vault.home
    for (const file of files)
      for (const area of [root, operationFolder(vault)]) pruneEmptied(path.dirname(this.target(file)), area)
  }
}
