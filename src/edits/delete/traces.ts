// What `delete --forever` takes out of our own folder: the backups of a session, and its words in journals and caches.

import fs from 'node:fs'
import path from 'node:path'
import { ifPresent } from '../../errors.ts'
import { contentOf, currentRevision } from '../../home/file-state.ts'
import {
  backupOf,
  FINISHED,
  type FileRecord,
  type Operation,
  operationFolder,
  readOperations,
} from '../../home/journal.ts'
import { encodeId } from '../../home/names.ts'
import { readJsonFile, unlessBad } from '../../home/side-file.ts'
import { applyStoreEdits, type StoreEdit } from '../../home/store-edits.ts'
import { LIMITS } from '../../limits.ts'
import type { Change } from '../../write/commit/commit.ts'
import { removalsOf } from '../../write/session-files.ts'
import { stageText } from '../../write/stage.ts'
import type { Vault } from '../../write/vault.ts'
import { editsWithout, ownFiles, SHARED_STORES } from './entries.ts'

function filesIn(folder: string): string[] {
  return (ifPresent(() => fs.readdirSync(folder)) ?? []).map((name) => path.join(folder, name))
}

/** Removes some sessions from the history. What an operation did to other sessions can still be undone. */
class HistoryPurge {
  readonly changes: Change[] = []
  private readonly ownFiles: Set<string>

  constructor(
    private readonly vault: Vault,
    private readonly ids: ReadonlySet<string>,
  ) {
    this.ownFiles = new Set([...ids].flatMap(ownFiles))
  }

  async purge(operation: Operation): Promise<void> {
    const journal = path.join(operationFolder(this.vault.home.vault, operation.id), FINISHED)
    const files: FileRecord[] = []
    for (const file of operation.files) {
      const backup = backupOf(this.vault.home.vault, operation, file)
      const storeEdits = file.storeEdits?.filter((edit) => !this.isAbout(edit))
      const isTheirs = this.names(file.session) || this.ownFiles.has(file.path)
      const wasOnlyForThem = storeEdits?.length === 0 && file.storeEdits?.length !== 0
      if (isTheirs || wasOnlyForThem) this.changes.push(...removalsOf(file.before ? [backup] : []))
      else files.push({ ...file, storeEdits, before: await this.purgeStoreCopy(file, backup) })
    }
    const left = { ...operation, sessions: operation.sessions.filter(({ id }) => !this.names(id)), files }
    if (JSON.stringify(left) === JSON.stringify(operation)) return
    if (files.length === 0) this.changes.push(...removalsOf([journal]))
    else await this.replace(journal, left)
  }

  private names(value: unknown): boolean {
    return typeof value === 'string' && this.ids.has(value)
  }

  private isAbout(edit: StoreEdit): boolean {
    return [edit.session, ...edit.path, edit.kind !== 'set' && edit.item].some((value) => this.names(value))
  }

  /** The backup of a shared store has the titles, first words and scheduled prompts of all sessions. */
  private async purgeStoreCopy({ path: store, before }: FileRecord, backup: string): Promise<FileRecord['before']> {
    if (!before || !SHARED_STORES.includes(store)) return before
    const document = unlessBad(() => readJsonFile(backup, LIMITS.storeBytes))
    const edits = [...this.ids].flatMap((id) => editsWithout(store, document, id))
    if (edits.length === 0) return before
    return { ...before, ...contentOf(await this.replace(backup, applyStoreEdits(document, edits))) }
  }

  private async replace(file: string, document: unknown): Promise<string> {
    const expected = currentRevision(file)
    const staged = await stageText(this.vault, `${JSON.stringify(document, undefined, 2)}\n`)
    this.changes.push({ path: file, expected, staged })
    return staged
  }
}

/** The logs that `backup` keeps beside a copy which they may not replace. A folder's name may end in a hash of its origin. */
function setAside(vault: string, ids: ReadonlySet<string>): string[] {
  const names = new Set(Array.from(ids, encodeId))
  const isTheirs = (name: string): boolean => names.has(name) || names.has(name.replace(/-[0-9a-f]{8}$/, ''))
  return filesIn(path.join(vault, 'aside'))
    .filter((folder) => isTheirs(path.basename(folder)))
    .flatMap(filesIn)
}

/** Our caches hold titles and first words. The cache of `backup` stays: it holds only hashes, and takes long to make again. */
function cachesThatName(vault: string, ids: ReadonlySet<string>): string[] {
  const names = Array.from(ids, encodeId)
  return filesIn(path.join(vault, 'cache'))
    .filter((file) => path.basename(file) !== 'backup.json')
    .filter((file) => {
      const bytes = fs.readFileSync(file)
      return names.some((name) => bytes.includes(name))
    })
}

/** Such an operation holds no words, and shows that its sessions are gone on purpose, so it stays. */
export function isDeletionForever({ command, irreversible }: Operation): boolean {
  return command === 'delete' && irreversible === true
}

export async function traceRemovals(vault: Vault, ids: ReadonlySet<string>): Promise<Change[]> {
  const folder = vault.home.vault
  const history = new HistoryPurge(vault, ids)
  for (const operation of readOperations(folder)) if (!isDeletionForever(operation)) await history.purge(operation)
  return [...history.changes, ...removalsOf([...setAside(folder, ids), ...cachesThatName(folder, ids)])]
}
