// The gate's verdict on the sessions that the host's SQLite database holds: nothing of theirs is changed.

import path from 'node:path'
import { takenOverError } from '../../context/taken-over.ts'
import { failure } from '../../errors.ts'
import { isOfDatabase, takeoverAt, takeoverOf, takeoverOfLog } from '../../home/database.ts'
import type { Home } from '../../home/home.ts'
import { decodeId, parseLogName } from '../../home/names.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { readJsonFile, unlessBad } from '../../home/side-file.ts'
import { applyStoreEdits, entriesAt, type StoreEdit } from '../../home/store-edits.ts'
import { WORKSPACE_STORE } from '../../home/stores.ts'
import { workspaceRefusal } from '../../home/workspace-rules.ts'
import { dict, list } from '../../json.ts'
import { LIMITS } from '../../limits.ts'
import type { Change } from '../commit/commit.ts'
import type { Harm } from './harm.ts'

/** A secret leaks from a stale log as from any other, so `scrub` alone may change one. */
function mayChangeStaleLogs(command: string): boolean {
  return command === 'scrub'
}

/** Asked before any plan is made, since a stale log could also yield a wrong refusal, or "nothing to do". */
export function admitNamed(command: string, entries: readonly SessionEntry[]): void {
  for (const entry of mayChangeStaleLogs(command) ? [] : entries) {
    const takeover = takeoverOfLog(entry)
    if (takeover) throw takenOverError(entry.id, takeover)
  }
}

function harmOf(home: Home, change: Change, command: string): Harm[] {
  if (change.path.startsWith(home.vault + path.sep)) return []
  if (isOfDatabase(path.relative(home.base, change.path))) {
    const error = failure('unsupported', {
      en: `${change.path} belongs to the host's SQLite database, so it was not changed.`,
      zh: `${change.path} 属于宿主的 SQLite 数据库，因此未作更改。`,
    })
    return [{ change, error }]
  }
  if (mayChangeStaleLogs(command)) return []
  // In this root every file of the session's folder counts. Elsewhere only its name shows that a file is a session's.
  const [project = '', folder = '', file] = path.relative(home.root, change.path).split(path.sep)
  const isInRoot = home.dir !== undefined && project !== '..' && file !== undefined
  const dir = isInRoot
    ? path.join(home.root, project, folder)
    : parseLogName(path.basename(change.path)) && path.dirname(change.path)
  const takeover = dir && takeoverAt(dir)
  return takeover ? [{ change, error: takenOverError(decodeId(path.basename(dir)), takeover) }] : []
}

/** The folder of the workspace that lists each session. */
function foldersBySession(store: unknown): Map<string, unknown> {
  return new Map(
    entriesAt(store, ['tables', 'workspaces']).flatMap(([, workspace]) =>
      list(dict(workspace).sessionIds).map((id): [string, unknown] => [String(id), dict(workspace).path]),
    ),
  )
}

/** The host drops a session from a workspace whose folder is not the session's, and we cannot move the session along. */
function workspaceHarms({ base, root }: Home, edits: readonly StoreEdit[]): Harm[] {
  const own = edits.filter(({ file }) => file === WORKSPACE_STORE)
  const store = own.length > 0 && unlessBad(() => readJsonFile(path.join(base, WORKSPACE_STORE), LIMITS.storeBytes))
  // A store that the host refuses lists nothing for it.
  if (!store || workspaceRefusal(store)) return []
  const after = foldersBySession(applyStoreEdits(store, own))
  return [...foldersBySession(store)].flatMap(([id, folder]) => {
    const takeover = after.get(id) !== folder && takeoverOf(root, id)
    return takeover ? { change: undefined, error: takenOverError(id, takeover) } : []
  })
}

/** Looks at the markers afresh, since the host may have opened a session while a question waited. */
export function databaseHarms(
  home: Home,
  changes: readonly Change[],
  edits: readonly StoreEdit[],
  command: string,
): Harm[] {
  const harms = changes.flatMap((change) => harmOf(home, change, command))
  // A part that drops out takes its store edits along, and what is left is judged again.
  return harms.length > 0 ? harms : workspaceHarms(home, edits)
}
