import fs from 'node:fs'
import path from 'node:path'
import { ifPresent, isMediaError } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import { type Dict, dict, isCount, isDict, list, name, type Path, parseJson, valueAt } from '../json.ts'
import { LIMITS } from '../limits.ts'
import type { Phrase } from '../text/phrase.ts'
import { BadSetting } from './bad-setting.ts'
import { encodeId } from './names.ts'
import { notebookEntry, notebookFile } from './notebook.ts'
import { readJsonFile, readSideFile } from './side-file.ts'
import { applyStoreEdits, entriesAt, type StoreEdit, setEntry } from './store-edits.ts'
import { envelopeRefusal, type Refusal, workspaceRefusal } from './workspace-rules.ts'

export const WORKSPACE_STORE = 'storages/workspace.json'
export const CACHE_STORE = 'storages/session_projcache.json'
export const SCHEDULE_STORE = 'storages/schedule.json'
export const CONDUCTOR_STORE = 'storages/dsh_session_conductor.json'

export const CACHE_RECORDS = 'storages/session_projcache/sessions'

/** The file in which hosts after v0 cache one session. It is relative to the home. */
export function cacheRecordFile(id: string): string {
  return `${CACHE_RECORDS}/${encodeId(id)}.json`
}

export interface Workspace {
  id: string
  path: string
  record: Readonly<Dict>
  sessionIds: ReadonlySet<unknown>
}

/** A session's entry in the projection cache: in one shared file for a v0 host, in its own file later. */
export interface CacheRecord {
  file: string
  path: Path
  identity: Readonly<Dict>
  rows: Readonly<Dict>
}

export interface CacheTruth {
  title: string | undefined
  lastSeq: number
  /** What decides where the host lists the session. Left out, it stays as cached. */
  place?: { blank: boolean; lastPromptAt: number | null }
}

/** The host's `storages/`, each file read once. */
export class Stores {
  private readonly documents = new Map<string, LoadedStore>()
  private workspaceList: Workspace[] | undefined
  private workspaceVerdict: { refusal: Refusal | undefined } | undefined
  private recordFiles: Set<string> | undefined

  constructor(private readonly home: string | undefined) {}

  read(file: string): unknown {
    return this.load(file).document
  }

  /** How the file was saved, where that is a fault. `refusal` is about its content. */
  form(file: string): Pick<LoadedStore, 'hasMark' | 'saving'> {
    return this.load(file)
  }

  /** Why the host would not load this store. */
  refusal(file: string): Refusal | undefined {
    const { exists, document } = this.load(file)
    if (!exists) return undefined
    if (file !== WORKSPACE_STORE) return envelopeRefusal(document, path.basename(file, '.json'))
    this.workspaceVerdict ??= { refusal: workspaceRefusal(document) }
    return this.workspaceVerdict.refusal
  }

  /** From now on, answers as if these edits were made, so that further ones can be planned on top of them. */
  assume(edits: readonly StoreEdit[]): void {
    for (const [file, own] of groupBy(edits, (edit) => edit.file)) {
      const { exists, document } = this.load(file)
      this.documents.set(file, { exists, document: applyStoreEdits(document, own) })
    }
    this.workspaceList = undefined
    this.workspaceVerdict = undefined
  }

  /** Whether the host has made its store of workspaces and can load it, so that we may add to it. */
  get hasWorkspaceStore(): boolean {
    return !this.refusal(WORKSPACE_STORE) && valueAt(this.read(WORKSPACE_STORE), ['global', 'initialized']) === true
  }

  get workspaces(): Workspace[] {
    this.workspaceList ??= entriesAt(this.read(WORKSPACE_STORE), ['tables', 'workspaces']).map(([id, value]) => {
      const record = dict(value)
      return { id, path: name(record.path) ?? '', record, sessionIds: new Set(list(record.sessionIds)) }
    })
    return this.workspaceList
  }

  /** The host matches a session to a workspace by the real path of its project. */
  workspaceFor(cwd: string): Workspace | undefined {
    const at = (folder: string): Workspace | undefined => this.workspaces.find((workspace) => workspace.path === folder)
    return at(cwd) ?? (this.workspaces.length > 0 && fs.existsSync(cwd) ? at(fs.realpathSync.native(cwd)) : undefined)
  }

  workspaceListing(id: string): Workspace | undefined {
    return this.workspaces.find((workspace) => workspace.sessionIds.has(id))
  }

  /** The edit that puts a session back in the sidebar, if it is missing there. */
  relisting(id: string, cwd: string | undefined): StoreEdit[] {
    const workspace = cwd === undefined || this.workspaceListing(id) ? undefined : this.workspaceFor(cwd)
    return workspace ? [listing('list', workspace.id, id)] : []
  }

  cacheRecords(id: string): CacheRecord[] {
    const { home } = this
    this.recordFiles ??= new Set(
      home === undefined ? [] : ifPresent(() => fs.readdirSync(path.join(home, CACHE_RECORDS))),
    )
    const own = cacheRecordFile(id)
    const places: [string, Path][] = [[CACHE_STORE, ['tables', 'sessions', id]]]
    if (this.recordFiles.has(path.posix.basename(own))) places.push([own, ['record']])
    return places.flatMap(([file, at]) => {
      const record = valueAt(this.read(file), at)
      return isDict(record) ? [{ file, path: at, identity: dict(record.identity), rows: dict(record.rows) }] : []
    })
  }

  cachedTitle(id: string): string | undefined {
    return this.cacheRecords(id)
      .flatMap(({ rows }) => name(dict(rows.title).val) ?? [])
      .at(-1)
  }

  /**
   * The edits that drop every row of a cache record, so that the host works them out again. Only the title and the
   * place in the list stay, corrected, since the host's list has no other source for them.
   */
  retiring(record: CacheRecord, { title, lastSeq, place }: CacheTruth): StoreEdit[] {
    const row = record.rows.title
    const { val } = dict(row)
    const known = typeof val === 'string' || val === null
    const rows: Dict = isDict(row) ? { title: { ...row, seq: lastSeq, val: known ? (title ?? val) : val } } : {}
    const listed = dict(record.rows.sessionListMetadata)
    if (listed.ver === 1) rows.sessionListMetadata = { ...listed, seq: lastSeq, val: place ?? listed.val }
    return setEntry(record.file, this.read(record.file), [...record.path, 'rows'], rows)
  }

  /** The route that our plugin, or else dsh-session-conductor, forces on a session, whatever its log says. */
  override(id: string): Readonly<Dict> | undefined {
    return this.ownOverride(id) ?? this.conductorOverride(id)
  }

  ownOverride(id: string): Readonly<Dict> | undefined {
    return notebookEntry(this.read(notebookFile('overrides', id)))
  }

  conductorOverride(id: string): Readonly<Dict> | undefined {
    const entry = valueAt(this.read(CONDUCTOR_STORE), overridePath(id))
    return isDict(entry) ? entry : undefined
  }

  settingOwnOverride(id: string, entry: Dict): StoreEdit[] {
    const file = notebookFile('overrides', id)
    return this.ownOverride(id) ? setEntry(file, this.read(file), ['entry'], entry) : []
  }

  settingConductorOverride(id: string, entry: Dict): StoreEdit[] {
    return setEntry(CONDUCTOR_STORE, this.read(CONDUCTOR_STORE), overridePath(id), entry)
  }

  private load(file: string): LoadedStore {
    let loaded = this.documents.get(file)
    if (!loaded) {
      loaded = this.home === undefined ? { exists: false, document: undefined } : loadStore(path.join(this.home, file))
      this.documents.set(file, loaded)
    }
    return loaded
  }
}

interface LoadedStore {
  exists: boolean
  document: unknown
  hasMark?: boolean
  /** What the user has to put right, since a repair would have to guess at its content. */
  saving?: { fault: Phrase; stopsHost: boolean }
}

/**
 * Whether invalid JSON still has all its content, as after a typo such as a trailing comma, and was not cut by a crash.
 */
function isWhole(text: string): boolean {
  return text.includes('"unit"') && !text.includes('\0') && text.split('{').length === text.split('}').length
}

function loadStore(file: string): LoadedStore {
  try {
    const read = readSideFile(file, LIMITS.storeBytes)
    const document = read && parseJson(read.text)
    // This second parse throws an error that says where the typo is.
    if (read && document === undefined && isWhole(read.text)) readJsonFile(file, LIMITS.storeBytes)
    return { exists: read !== undefined, document, hasMark: read?.hasMark ?? false }
  } catch (error) {
    const unreadable = { exists: true, document: undefined }
    if (isMediaError(error)) return unreadable
    if (!(error instanceof BadSetting)) throw error
    if (error.fault.kind !== 'not-utf8')
      return { ...unreadable, saving: { fault: error.words, stopsHost: error.fault.kind !== 'too-large' } }
    // The host replaces bytes that are not UTF-8, and so loads a GBK file. If the bytes are JSON in no encoding, a
    // crash left them.
    const bytes = fs.readFileSync(file)
    const loads = parseJson(bytes.toString()) !== undefined
    const isUtf16 = /^(fffe|feff)/.test(bytes.toString('hex', 0, 2))
    return loads || isUtf16 ? { ...unreadable, saving: { fault: error.words, stopsHost: !loads } } : unreadable
  }
}

export function overridePath(id: string): Path {
  return ['global', 'memberModelOverrides', id]
}

export function listing(kind: 'list' | 'unlist', workspaceId: string, id: string): StoreEdit {
  return { kind, file: WORKSPACE_STORE, path: ['tables', 'workspaces', workspaceId, 'sessionIds'], item: id }
}

/** The last event that a cache record has seen. */
export function cachedSeq({ rows }: CacheRecord): number {
  return Math.max(-1, ...Object.values(rows).map((row) => Number(dict(row).seq) || 0))
}

/** The first words of a turn, as the host keeps them for its outline of a session. */
export interface Preview {
  turn: number
  prompt: string | undefined
  reply: string | undefined
}

export function previewsIn({ rows }: CacheRecord): Preview[] {
  const { turns, draft } = dict(dict(rows.turnOutline).val)
  const all = list(turns).map(dict)
  // The reply of a turn that has not ended is kept apart.
  return all.flatMap(({ turn, prompt, response }, at) =>
    isCount(turn)
      ? { turn, prompt: name(prompt), reply: name(response) ?? (at === all.length - 1 ? name(draft) : undefined) }
      : [],
  )
}
