import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { SurgeonError } from '../errors.ts'
import { parseLogName } from '../home/names.ts'
import { inverseOf } from '../home/store-edits.ts'
import type { Change } from '../surgery/commit.ts'
import { compare, copyVerified, currentRevision } from '../surgery/disk.ts'
import {
  backupOf,
  type FileRecord,
  isUndone,
  type Operation,
  readOperations,
  sessionsOf,
  undosOf,
} from '../surgery/journal.ts'
import type { Vault } from '../surgery/vault.ts'
import { plural } from '../text/words.ts'
import { laterWork } from '../write/later-work.ts'
import { outcomeFor, type Part, type Proposal, type WriteOptions, type WriteReport, write } from '../write/write.ts'

export interface UndoOptions extends WriteOptions {
  /** Revert only this session of the operation. */
  session?: string | undefined
  /** Go ahead although later work is lost. That work is backed up first. */
  force?: boolean | undefined
}

function only<T>(found: readonly T[], what: string, text: string): T {
  if (found.length === 1) return found[0] as T
  throw new SurgeonError(
    found.length === 0 ? 'not-found' : 'ambiguous',
    `"${text}" matches ${plural(found.length, what)}. \`history\` lists them.`,
  )
}

function matching(operation: Operation, text: string): string[] {
  const ids = sessionsOf(operation).flatMap((id) => id ?? [])
  return ids.includes(text) ? [text] : ids.filter((id) => id.startsWith(text) || id.startsWith(`session-${text}`))
}

function choose(all: readonly Operation[], id: string | undefined, session: string | undefined): Operation {
  if (id !== undefined)
    return only(
      all.filter((operation) => operation.id.startsWith(id) || operation.id.endsWith(`-${id}`)),
      'operation',
      id,
    )
  const hasSession = (operation: Operation, text: string): boolean =>
    matching(operation, text).some((found) => !undosOf(operation, all).some(({ undoes }) => undoes?.session === found))
  const latest = all.findLast(
    (operation) =>
      !operation.undoes && !isUndone(operation, all) && (session === undefined || hasSession(operation, session)),
  )
  if (!latest) throw new SurgeonError('not-found', 'There is nothing to undo.')
  return latest
}

class Reversal {
  constructor(
    private readonly context: Context,
    private readonly vault: Vault,
    private readonly operation: Operation,
    private readonly force: boolean,
  ) {}

  /** Reverts the files of one session, or of none, in the opposite order. */
  async part(session: string | undefined): Promise<Part> {
    const files = this.operation.files.filter((file) => !file.storeEdits && file.session === session).reverse()
    const notes: string[] = []
    const part: Part = { changes: [], storeEdits: [], ...(session === undefined && { notes }) }
    for (const file of files) {
      const target = this.vault.absolute(file.path)
      const expected = currentRevision(target)
      if (compare(target, file.before) === 'same') continue
      const change = { path: target, session, lock: file.lock && this.vault.absolute(file.lock), expected }
      for (const newer of this.newerGenerations(file, target)) {
        this.insist(
          `The host has since migrated ${session} to ${path.basename(newer)} and reads only that, so restoring the old log would do nothing`,
          notes,
        )
        part.changes.push({ ...change, path: newer, expected: currentRevision(newer) })
      }
      if (compare(target, file.after) !== 'same') await this.checkLaterWork(file, target, notes)
      part.changes.push({ ...change, ...(await this.restoring(file)) })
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
    if (session !== undefined) part.outcome = outcomeFor(session, { status: 'changed', applied: ['undo'], notes })
    return part
  }

  /** A store that nobody has touched since gets its bytes back. Any other is reverted entry by entry. */
  async stores(sessions: readonly (string | undefined)[], others: readonly Part[]): Promise<Part> {
    const part: Part = { changes: [], storeEdits: [] }
    const retired = others.flatMap(({ storeEdits }) => storeEdits)
    for (const file of this.operation.files.filter(({ storeEdits }) => storeEdits)) {
      const target = this.vault.absolute(file.path)
      const edits = (file.storeEdits ?? [])
        .filter((edit) => sessions.includes(edit.session))
        .map(inverseOf)
        .reverse()
      const whole = edits.length === file.storeEdits?.length && !retired.some((edit) => edit.file === file.path)
      const expected = currentRevision(target)
      if (whole && compare(target, file.after) === 'same')
        part.changes.push({ path: target, expected, storeEdits: edits, ...(await this.restoring(file)) })
      else part.storeEdits.push(...edits)
    }
    return part
  }

  private newerGenerations(file: FileRecord, target: string): string[] {
    const own = parseLogName(path.basename(target))
    const dir = path.dirname(target)
    if (!own || !file.after || !fs.existsSync(dir) || this.context.home.dir === undefined) return []
    const ours = new Set(this.operation.files.map((other) => this.vault.absolute(other.path)))
    const newer = fs.readdirSync(dir).filter((name) => (parseLogName(name)?.format ?? -1) > own.format)
    return newer.map((name) => path.join(dir, name)).filter((name) => !ours.has(name))
  }

  private async checkLaterWork(file: FileRecord, target: string, notes: string[]): Promise<void> {
    if (!fs.existsSync(target)) return this.insist(`${target} has been moved or deleted since`, notes)
    const work = await laterWork(this.context, target, file.after)
    if (work)
      this.insist(`${file.session ?? target} ${work} since ${this.operation.command} ${this.operation.id}`, notes)
  }

  private insist(obstacle: string, notes: string[]): void {
    if (!this.force)
      throw new SurgeonError('not-allowed', `${obstacle}. --force goes ahead, and backs up what it replaces.`)
    notes.push(`${obstacle}. That state is in the backup of this undo.`)
  }

  private async restoring(file: FileRecord): Promise<Pick<Change, 'staged' | 'attributes' | 'relink'>> {
    const { before } = file
    if (!before) return {}
    const backup = backupOf(this.vault.home.vault, this.operation, file)
    if (!fs.existsSync(backup)) throw new SurgeonError('not-found', `The backup ${backup} is gone.`)
    if (before.sha256 === null) return { staged: backup, relink: true }
    if (file.lock) await this.vault.probeSession(this.vault.absolute(file.lock))
    const staged = await this.vault.scratchFile()
    if (copyVerified(backup, staged, before.size).sha256 !== before.sha256) {
      throw new SurgeonError('damaged', `The backup ${backup} is not what was saved, so it was not restored.`)
    }
    return { staged, attributes: { mode: before.mode, uid: before.uid, gid: before.gid } }
  }
}

async function planUndo(
  context: Context,
  vault: Vault,
  id: string | undefined,
  options: UndoOptions,
): Promise<Proposal> {
  const all = readOperations(vault.home.vault)
  const operation = choose(all, id, options.session)
  const session =
    options.session === undefined
      ? undefined
      : only(matching(operation, options.session), 'session of that operation', options.session)
  const done = undosOf(operation, all).map(({ undoes }) => undoes?.session)
  if (isUndone(operation, all) || (session !== undefined && done.includes(session))) {
    throw new SurgeonError('not-allowed', `${operation.command} ${operation.id} has been undone already.`)
  }
  const sessions = session === undefined ? sessionsOf(operation).filter((other) => !done.includes(other)) : [session]
  const reversal = new Reversal(context, vault, operation, options.force ?? false)
  const parts: Part[] = []
  for (const one of sessions.toReversed()) parts.push(await reversal.part(one))
  // First, so that the retiring of a cache record is not overwritten by its old rows.
  parts.unshift({
    ...(await reversal.stores(sessions, parts)),
    notes: [`This reverts ${operation.command} ${operation.id}.`],
  })
  return { parts, undoes: { id: operation.id, session } }
}

/** Restores the exact bytes from before an operation: by default the latest that has not been undone. */
export function undo(operation?: string, options: UndoOptions = {}): Promise<WriteReport> {
  return write({ command: 'undo', args: [operation] }, options, ({ context }, vault) =>
    planUndo(context, vault, operation, options),
  )
}
