import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { attributesOf, currentRevision } from '../home/file-state.ts'
import { SESSION_LOCK } from '../home/lock.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { StoreEdit } from '../home/store-edits.ts'
import type { Summary } from '../rules/problem.ts'
import type { Change } from './commit/commit.ts'
import { stageCopy } from './stage.ts'
import type { StagedLog } from './staged-log.ts'
import type { Workbench } from './workbench.ts'

/** Every file of a session but its lock. The log comes last, so that no older generation is ever the newest. */
export function filesOf({ kind, dir, log }: SessionEntry): string[] {
  if (kind !== 'folder') return [log.path]
  const files = fs.readdirSync(dir, { recursive: true, withFileTypes: true }).filter((file) => !file.isDirectory())
  const others = files.map((file) => path.join(file.parentPath, file.name))
  // A link to a folder, or to nothing, holds no data of the session and stays where it is.
  const isFile = (file: string): boolean => fs.statSync(file, { throwIfNoEntry: false })?.isFile() ?? false
  return [
    ...others.filter((file) => isFile(file) && file !== log.path && file !== path.join(dir, SESSION_LOCK)),
    log.path,
  ]
}

export function removal(entry: SessionEntry, file: string): Change {
  return {
    path: file,
    session: entry.id,
    lock: entry.kind === 'flat' ? undefined : entry.dir,
    expected: currentRevision(file),
  }
}

/** The removal of each of these files that is there. No lock guards them. */
export function removalsOf(files: readonly string[]): Change[] {
  return files.flatMap((file) => {
    const expected = currentRevision(file)
    return expected === undefined ? [] : { path: file, expected }
  })
}

/**
 * Takes the session's files from their places and puts its log at `to`. All removals come first: a session that is
 * in two places at once would fail the host's whole list. `replaced` gives other files new content, or with none
 * leaves them to the backup.
 */
export async function moving(
  bench: Workbench,
  log: StagedLog,
  to: string,
  replaced: ReadonlyMap<string, string | undefined>,
): Promise<Change[]> {
  const { entry } = bench
  const dir = path.dirname(to)
  const others = filesOf(entry)
    .slice(0, -1)
    .filter((file) => dir !== entry.dir || replaced.has(file))
  const creation = async (from: string, target: string, content: string | undefined): Promise<Change> => {
    const staged = content ?? (await stageCopy(bench, from)).staged
    return { path: target, session: entry.id, lock: dir, expected: undefined, staged, attributes: attributesOf(from) }
  }
  const changes = [...others.map((file) => removal(entry, file)), bench.replacement(undefined)]
  changes.push(await creation(entry.log.path, to, log.isOriginal ? undefined : log.file.path))
  for (const file of others) {
    if (replaced.has(file) && replaced.get(file) === undefined) continue
    changes.push(await creation(file, path.join(dir, path.relative(entry.dir, file)), replaced.get(file)))
  }
  return changes
}

/** After anything but an append, the host would trust cached state that the log no longer leads to. */
export function retiringCache({ home: { stores } }: Context, id: string, summary: Summary): StoreEdit[] {
  const { title, nextSeq, turns, lastPromptAt = null } = summary
  const place = { blank: turns === 0, lastPromptAt }
  return stores.cacheRecords(id).flatMap((record) => stores.retiring(record, { title, lastSeq: nextSeq - 1, place }))
}
