// Titles and workspaces. No other store is copied, since a plugin may keep credentials in its own.

import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { orNothing } from '../../errors.ts'
import { contentOf } from '../../home/file-state.ts'
import { readSideFile } from '../../home/side-file.ts'
import { applyStoreEdits, entriesAt, type StoreEdit, setEntry } from '../../home/store-edits.ts'
import { CACHE_STORE, cacheRecordFile, listing, WORKSPACE_STORE } from '../../home/stores.ts'
import { workspaceRefusal } from '../../home/workspace-rules.ts'
import { isDict, parseJson, valueAt } from '../../json.ts'
import { LIMITS } from '../../limits.ts'
import type { Change } from '../../write/commit/commit.ts'
import { stageText } from '../../write/stage.ts'
import { changeAt, displacing, type Job, withholds } from './job.ts'
import { stampOf } from './known.ts'

/** A session's record in the host's cache, which is where its list takes the title from. */
export interface TitleRecord {
  file: string
  target: string
  stamp: string
  text: string | undefined
}

const textOf = (file: string): string | undefined => orNothing(() => readSideFile(file, LIMITS.storeBytes)?.text)

/** Call it before the log is read, so that the record is never ahead of it. `undefined` if there is nothing new. */
export function readTitle({ source, backup, known, verify }: Job, id: string): TitleRecord | undefined {
  const name = cacheRecordFile(id)
  const [file, target] = [path.join(source.home.base, name), path.join(backup.home.base, name)]
  const stamp = orNothing(() => stampOf(file))
  if (stamp === undefined || (!verify && known.isUnchanged(file, target))) return undefined
  return { file, target, stamp, text: textOf(file) }
}

export async function planTitle(job: Job, id: string, { file, target, stamp, text }: TitleRecord): Promise<Change[]> {
  if (withholds(job, file)) return []
  if (text === undefined || !isDict(valueAt(parseJson(text), ['record', 'rows']))) {
    job.skips.push({ path: file, reason: 'damaged-file', fix: job.source.command(['repair']) })
    job.known.doubt(target)
    return []
  }
  const staged = textOf(target) === text ? undefined : await stageText(job.vault, text)
  job.known.note(target, stamp, contentOf(staged ?? target))
  return staged ? [changeAt(target, staged, id)] : []
}

/** The home's workspaces, with the places of the sessions that only the backup has. */
function workspacesFor({ source, backup }: Job, absent: ReadonlySet<string>): unknown {
  const { stores } = source.home
  const document = stores.read(WORKSPACE_STORE)
  const edits = backup.home.stores.workspaces.flatMap(({ id, path: folder, record, sessionIds }): StoreEdit[] => {
    const staying = [...sessionIds].map(String).filter((one) => absent.has(one) && !stores.workspaceListing(one))
    const own = stores.workspaces.find((workspace) => workspace.path === folder)
    if (own || staying.length === 0) return staying.map((one) => listing('list', own?.id ?? id, one))
    return [
      ...setEntry(WORKSPACE_STORE, document, ['tables', 'workspaces', id], { ...record, sessionIds: staying }),
      { kind: 'list', file: WORKSPACE_STORE, path: ['global', 'workspaceIds'], item: id },
    ]
  })
  const merged = applyStoreEdits(structuredClone(document), edits)
  return workspaceRefusal(merged) ? document : merged
}

/** The one cache of a v0 host. Only the sessions whose logs are in step get the home's record. */
function sharedCacheFor({ source, backup }: Job, inStep: ReadonlySet<string>): unknown {
  const at = ['tables', 'sessions']
  const document = source.home.stores.read(CACHE_STORE)
  const records = Object.fromEntries([
    ...entriesAt(backup.home.stores.read(CACHE_STORE), at),
    ...entriesAt(document, at).filter(([id]) => inStep.has(id)),
  ])
  return applyStoreEdits(structuredClone(document), setEntry(CACHE_STORE, document, at, records))
}

async function planStore(job: Job, name: string, wanted: () => unknown): Promise<Change[]> {
  const { source, backup, vault } = job
  const { stores, base } = source.home
  const file = path.join(base, name)
  if (withholds(job, file)) return []
  if (stores.refusal(name)) {
    job.skips.push({ path: file, reason: 'damaged-file', fix: source.command(['repair']) })
    return []
  }
  const document = stores.read(name) === undefined ? undefined : wanted()
  if (document === undefined || isDeepStrictEqual(document, backup.home.stores.read(name))) return []
  const text = textOf(file)
  const isAsSaved = text !== undefined && isDeepStrictEqual(parseJson(text), document)
  const staged = await stageText(vault, isAsSaved ? text : `${JSON.stringify(document, undefined, 2)}\n`)
  return [changeAt(path.join(backup.home.base, name), staged)]
}

export async function planStores(
  job: Job,
  inStep: ReadonlySet<string>,
  absent: ReadonlySet<string>,
): Promise<Change[]> {
  const workspaces = await planStore(job, WORKSPACE_STORE, () => workspacesFor(job, absent))
  // A host that starts without its store makes a new one, with new ids and without the names that the user gave.
  const ids = new Set(job.source.home.stores.workspaces.map(({ id }) => id))
  const losesOne = job.backup.home.stores.workspaces.some(({ id }) => !ids.has(id))
  return [
    ...workspaces.map((change) => (losesOne ? displacing(job, change) : change)),
    ...(await planStore(job, CACHE_STORE, () => sharedCacheFor(job, inStep))),
  ]
}
