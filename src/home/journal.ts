import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { failure, ifPresent } from '../errors.ts'
import { dict, parseJson } from '../json.ts'
import { LIMITS } from '../limits.ts'
import type { Attributes, Content } from './file-state.ts'
import { readSideFile } from './side-file.ts'
import type { StoreEdit } from './store-edits.ts'

/** The version of the journal and of the backups beside it. docs/safety.md describes the format. */
export const JOURNAL_VERSION = 2
/** The journal's name is its state, so that a rename, which needs no free space, moves it on. */
export const ROLLBACK = 'rollback.json'
export const PENDING = 'pending.json'
export const FINISHED = 'operation.json'
export type JournalState = typeof ROLLBACK | typeof PENDING | typeof FINISHED

/** The folder in which a running command stages its files. */
export const WORK = 'work'

export interface FileRecord {
  /** Relative to the home, with forward slashes. */
  path: string
  session?: string | undefined
  /** The folder whose lock guards the file. */
  lock?: string | undefined
  /** Absent if the operation created the file. `backup` is a file name in the operation's folder. */
  before?: (Content & Attributes & { backup: string }) | undefined
  /** Absent if the operation removed the file. */
  after?: Content | undefined
  appendOnly?: boolean | undefined
  /** For a store of the host: the entries that changed. */
  storeEdits?: StoreEdit[] | undefined
}

export interface Operation {
  version: number
  id: string
  command: string
  time: string
  /** For an undo: what it reverted. With no `session`, all that was left of it. */
  undoes?: { id: string; session?: string | undefined } | undefined
  /** Its backups were deleted as soon as it was complete, so it cannot be undone. */
  irreversible?: boolean | undefined
  /** The report on each session: in version 1 as the command printed it, and from 2 as codes and arguments. */
  sessions: { id: string }[]
  files: FileRecord[]
}

/** Call it under the vault's lock. An id that is taken would mix two operations' backups in one folder. */
export function newOperationId(vault: string, now: Date): string {
  const id = `${now.toISOString().replace(/[-:]|\..*/g, '')}-${randomBytes(2).toString('hex')}`
  return fs.existsSync(operationFolder(vault, id)) ? newOperationId(vault, now) : id
}

export function operationFolder(vault: string, id = ''): string {
  return path.join(vault, 'operations', id)
}

export function operationIds(vault: string): string[] {
  return (ifPresent(() => fs.readdirSync(operationFolder(vault))) ?? []).filter((id) => /^\d{8}T\d{6}-\w+$/.test(id))
}

function readOperation(vault: string, id: string, name: string): Operation | undefined {
  const file = path.join(operationFolder(vault, id), name)
  const text = readSideFile(file, LIMITS.storeBytes)?.text
  if (text === undefined) return undefined
  const stored = dict(parseJson(text))
  if (Number(stored.version) > JOURNAL_VERSION) {
    throw failure('unsupported', {
      en: `${file} was written by a newer dsh-surgeon. Upgrade to use this home.`,
      zh: `${file} 由更新版本的 dsh-surgeon 写入。请升级后再使用这个主目录。`,
    })
  }
  if (stored.id !== id || !Array.isArray(stored.files) || !Array.isArray(stored.sessions)) {
    throw failure('damaged', {
      en: `${file} is damaged. Move its folder, which holds backups, somewhere safe.`,
      zh: `${file} 已损坏。它所在的文件夹里存有备份，请把该文件夹移到安全的地方。`,
    })
  }
  return stored as unknown as Operation
}

/** Oldest first. */
export function readOperations(vault: string, name: JournalState = FINISHED): Operation[] {
  return operationIds(vault)
    .flatMap((id) => readOperation(vault, id, name) ?? [])
    .sort((a, b) => a.time.localeCompare(b.time))
}

export function unfinishedOperations(vault: string): Operation[] {
  return [...readOperations(vault, PENDING), ...readOperations(vault, ROLLBACK)]
}

export function backupOf(vault: string, { id }: Operation, { before }: FileRecord): string {
  return path.join(operationFolder(vault, id), path.basename(before?.backup ?? ''))
}

/** The sessions that an operation touched. `undefined` stands for files that belong to none. */
export function sessionsOf({ files }: Operation): (string | undefined)[] {
  return [...new Set(files.flatMap((file) => file.storeEdits?.map((edit) => edit.session) ?? [file.session]))]
}

/** The undos of `operation` that have not been undone in turn. */
export function undosOf(operation: Operation, all: readonly Operation[]): Operation[] {
  return all.filter((other) => other.undoes?.id === operation.id && !isUndone(other, all))
}

export function isUndone(operation: Operation, all: readonly Operation[]): boolean {
  const undone = undosOf(operation, all).map((undo) => undo.undoes?.session)
  return (
    undone.includes(undefined) ||
    (undone.length > 0 && sessionsOf(operation).every((session) => undone.includes(session)))
  )
}
