import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { compare } from '../home/file-state.ts'
import { backupOf, type FileRecord, type Operation } from '../home/journal.ts'
import { encodingByName, parseLogName } from '../home/names.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import { brief } from '../json.ts'
import { type LogFile, withLog } from '../log/file.ts'
import type { Account } from '../write/outcome.ts'
import { diffLogs, type EventChange, type MemberEdit } from './log-diff.ts'

/** What an operation did to one file. */
export interface FileChange {
  /** Relative to the home. */
  path: string
  session?: string
  change: 'created' | 'removed' | 'appended' | 'rewritten'
  /** For a log. It is absent if the log has been rewritten since and no backup holds that state. */
  events?: EventChange[]
  /** How many further events changed. */
  moreEvents?: number
  /** For a store of the host. */
  entries?: MemberEdit[]
}

function entryEdit(edit: StoreEdit): MemberEdit {
  const shown = (value: unknown): string | undefined => (value === undefined ? undefined : brief(JSON.stringify(value)))
  const [before, after] = (
    edit.kind === 'set' ? [edit.before, edit.after] : edit.kind === 'list' ? [undefined, edit.item] : [edit.item]
  ).map(shown)
  return { member: brief(edit.path.join('.')), ...(before && { before }), ...(after && { after }) }
}

function isLog({ path: file, storeEdits }: FileRecord): boolean {
  return !storeEdits && /\.jsonl(\.zstd?)?$/.test(file)
}

/** Where the content that the operation left is now: in its place, or in the backup of a later one. */
function whereLeft({ home }: Context, file: FileRecord, all: readonly Operation[]): string | undefined {
  const backups = all.flatMap((later) =>
    later.files
      .filter(({ path: other, before }) => other === file.path && before)
      .map((other) => backupOf(home.vault, later, other)),
  )
  return [path.resolve(home.base, file.path), ...backups].find(
    (candidate) => compare(candidate, file.after) !== 'other',
  )
}

async function eventsOf(
  context: Context,
  operation: Operation,
  file: FileRecord,
  all: readonly Operation[],
): Promise<Partial<FileChange>> {
  const left = file.after && isLog(file) ? whereLeft(context, file, all) : undefined
  if (!left || !file.after) return {}
  // A log that moved was removed from one place and created in another.
  const source = file.before
    ? file
    : operation.files.find((other) => other.session === file.session && !other.after && isLog(other))
  const open = <T>(at: string, { path: stored }: FileRecord, use: (log: LogFile) => Promise<T>): Promise<T> =>
    withLog(
      { path: at, encoding: encodingByName(stored), format: parseLogName(path.basename(stored))?.format },
      context.pace,
      use,
    )
  const touched = (operation.sessions as Account[]).find(({ id }) => id === file.session)?.changed ?? []
  const { size } = file.after
  const backup = source && backupOf(context.home.vault, operation, source)
  if (backup && !fs.existsSync(backup)) return {}
  const { events, more } = await open(left, file, (after) =>
    source && backup
      ? open(backup, source, (before) =>
          diffLogs({ file: before, size: source.before?.size ?? 0 }, { file: after, size }, touched),
        )
      : diffLogs(undefined, { file: after, size }, touched),
  )
  return { events, ...(more > 0 && { moreEvents: more }) }
}

export async function changesOf(
  context: Context,
  operation: Operation,
  all: readonly Operation[],
): Promise<FileChange[]> {
  const changes: FileChange[] = []
  for (const file of operation.files) {
    const { session, before, after, appendOnly, storeEdits } = file
    changes.push({
      path: file.path,
      ...(session !== undefined && { session }),
      change: !after ? 'removed' : !before ? 'created' : appendOnly ? 'appended' : 'rewritten',
      ...(storeEdits && { entries: storeEdits.map(entryEdit) }),
      ...(await eventsOf(context, operation, file, all)),
    })
  }
  return changes
}
