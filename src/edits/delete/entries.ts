// The entries that the host, and our plugin, keep for a session outside its folder.

import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { NOTEBOOK_TOPICS, notebookFile } from '../../home/notebook.ts'
import { entriesAt, type StoreEdit, setEntry } from '../../home/store-edits.ts'
import {
  CACHE_STORE,
  CONDUCTOR_STORE,
  cacheRecordFile,
  overridePath,
  SCHEDULE_STORE,
  WORKSPACE_STORE,
} from '../../home/stores.ts'
import { dict, list, type Path, valueAt } from '../../json.ts'
import { removalsOf } from '../../write/session-files.ts'
import type { Part } from '../../write/write.ts'
import * as words from './words.ts'

/** The stores in which all sessions share one file. */
export const SHARED_STORES = [WORKSPACE_STORE, CACHE_STORE, SCHEDULE_STORE, CONDUCTOR_STORE]

function scheduledTasks(document: unknown, id: string): [string, unknown][] {
  return entriesAt(document, ['tables', 'tasks']).filter(([, task]) => dict(task).sessionId === id)
}

/** The edits that take a session out of one of the shared stores, or out of an old copy of that store. */
export function editsWithout(file: string, document: unknown, id: string): StoreEdit[] {
  const unset = (at: Path): StoreEdit[] => setEntry(file, document, at, undefined)
  if (file === CACHE_STORE) return unset(['tables', 'sessions', id])
  if (file === CONDUCTOR_STORE) return unset(overridePath(id))
  if (file === SCHEDULE_STORE) return scheduledTasks(document, id).flatMap(([key]) => unset(['tables', 'tasks', key]))
  const lists: Path[] = [
    ...entriesAt(document, ['tables', 'workspaces']).map(([key]) => ['tables', 'workspaces', key, 'sessionIds']),
    ['global', 'archivedSessionIds'],
    ['global', 'pinnedSessionIds'],
  ]
  return lists
    .filter((at) => list(valueAt(document, at)).includes(id))
    .map((at) => ({ kind: 'unlist', file, path: at, item: id }))
}

/** The files that hold something about this session alone. They are relative to the home, and need not exist. */
export function ownFiles(id: string): string[] {
  return [cacheRecordFile(id), ...NOTEBOOK_TOPICS.map((topic) => notebookFile(topic, id))]
}

/** The stores that are there and cannot be parsed, so that nobody knows which sessions they name. */
export function unreadableStores({ home: { base, stores } }: Context): string[] {
  return SHARED_STORES.filter((file) => stores.read(file) === undefined && fs.existsSync(path.join(base, file)))
}

/**
 * A session's part, which now removes its entries too.
 * A running host would write its stores back, and what it changes for us has no undo, so there the entries stay.
 */
export function withoutEntries({ home, options }: Context, id: string, part: Part): Part {
  const tasks = scheduledTasks(home.stores.read(SCHEDULE_STORE), id)
  const count = tasks.filter(([, task]) => dict(task).status !== 'inactive').length
  if (count > 0) part.outcome?.notes.push((options.live ? words.schedulesStay : words.schedulesGo)({ count }))
  if (options.live) return part
  const files = removalsOf(ownFiles(id).map((name) => path.join(home.base, name)))
  return {
    ...part,
    changes: [...part.changes, ...files.map((change) => ({ ...change, session: id }))],
    storeEdits: SHARED_STORES.flatMap((file) => editsWithout(file, home.stores.read(file), id)),
  }
}
