import path from 'node:path'
import { brief, type Dict, dict, isDict, list, sameJson } from '../json.ts'
import type { Phrase } from '../text/phrase.ts'
import * as note from './workspace-notes.ts'
import { pendingMutation, WORKSPACE_UNIT, type WorkspaceRecord } from './workspace-rules.ts'

/** The folder that a session's header names, spelled as the host spells a workspace's. */
export type FolderOf = (session: string) => string | undefined

export interface MendedStore {
  document: Dict
  /** Each change, with what it loses or invents. */
  notes: Phrase[]
}

const SESSION_SETS = { archivedSessionIds: 'archived', pinnedSessionIds: 'pinned' } as const

/** The ids in what should be a list of them. A lone id and a set written as an object still say what was meant. */
function idsIn(value: unknown): string[] {
  const items = isDict(value) ? Object.keys(value).filter((key) => value[key] === true) : [value].flat(2)
  return items.filter((item) => typeof item === 'string')
}

function defaultTitle(folder: string): string {
  // Splits at both kinds of slash, since the home may come from another system.
  return path.win32.basename(folder) || folder
}

class WorkspaceMender {
  readonly notes: Phrase[] = []
  /** In the order of the sidebar, which decides where two of them compete. */
  readonly records = new Map<string, WorkspaceRecord>()

  constructor(private readonly folderOf: FolderOf) {}

  admit(id: string, stored: unknown): void {
    const fields = dict(stored)
    const sessionIds = idsIn(fields.sessionIds)
    const folder = typeof fields.path === 'string' ? fields.path : this.foldersOf(sessionIds)[0]
    if (folder === undefined) {
      const called = brief(typeof fields.title === 'string' ? fields.title : id)
      this.notes.push(note.noFolder({ title: called }))
      return
    }
    const title = ['string', 'number'].includes(typeof fields.title) ? String(fields.title) : defaultTitle(folder)
    const times = [fields.createdAt, fields.updatedAt].filter((time) => typeof time === 'string')
    const [createdAt = new Date().toISOString(), updatedAt = createdAt] = times
    const record = { ...fields, path: folder, title, sessionIds, createdAt, updatedAt }
    this.records.set(id, record)
    const named = { title: brief(title) }
    const mends = {
      path: note.folderFound({ ...named, folder: brief(folder) }),
      title: note.titleWritten(named),
      sessionIds: note.sessionsRead({ ...named, kept: sessionIds.length }),
      createdAt: note.timeInvented({ ...named, member: 'createdAt' }),
      updatedAt: note.timeInvented({ ...named, member: 'updatedAt' }),
    }
    for (const [member, mend] of Object.entries(mends)) {
      if (!sameJson(fields[member], dict(record)[member])) this.notes.push(mend)
    }
  }

  giveEachFolderOneWorkspace(): void {
    for (const record of this.records.values()) {
      const [own, other] = this.foldersOf(record.sessionIds)
      if (own === undefined || other !== undefined || this.at(own).length > 0 || this.at(record.path).length < 2)
        continue
      this.notes.push(note.folderCorrected({ title: brief(record.title), folder: brief(own) }))
      record.path = own
    }
    for (const [id, record] of this.records) {
      const [first = record] = this.at(record.path)
      if (first === record) continue
      const titles = { first: brief(first.title), second: brief(record.title) }
      if (first.title === defaultTitle(first.path)) first.title = record.title
      first.sessionIds = [...new Set([...first.sessionIds, ...record.sessionIds])]
      this.records.delete(id)
      this.notes.push(note.merged({ ...titles, title: brief(first.title) }))
    }
  }

  giveEachSessionOneWorkspace(): void {
    const claims = new Map<string, WorkspaceRecord[]>()
    for (const record of this.records.values())
      for (const session of record.sessionIds) claims.set(session, [...(claims.get(session) ?? []), record])
    for (const [session, claimants] of claims) {
      if (claimants.length === 1) continue
      // The host shows a session only in the workspace of its own folder.
      const folder = this.folderOf(session)
      const owner = (folder === undefined ? undefined : this.at(folder)[0]) ?? (claimants[0] as WorkspaceRecord)
      const place = Math.max(0, owner.sessionIds.indexOf(session))
      for (const record of claimants) record.sessionIds = record.sessionIds.filter((id) => id !== session)
      owner.sessionIds = owner.sessionIds.toSpliced(place, 0, session)
      this.notes.push(note.listedOnce({ session: brief(session), title: brief(owner.title) }))
    }
  }

  /** `tableLost` says that no record could be read, where there may have been some. */
  registry(stored: unknown, tableLost: boolean): unknown {
    if (stored === undefined || stored === null) return stored
    const global = { ...dict(stored) }
    if (!isDict(stored)) this.notes.push(note.globalLost())
    if (tableLost) global.initialized = false
    else if (typeof global.initialized !== 'boolean') {
      const value = this.records.size > 0
      global.initialized = value
      this.notes.push(note.initializedSet({ value }))
    }
    const order = [...this.records.keys()]
    if (!sameJson(global.workspaceIds, order)) this.notes.push(note.orderRebuilt())
    global.workspaceIds = order
    for (const [member, marks] of Object.entries(SESSION_SETS)) {
      const ids = idsIn(global[member])
      if (global[member] === undefined || sameJson(global[member], ids)) continue
      global[member] = ids
      this.notes.push(note.marksRead({ marks, kept: ids.length }))
    }
    if (global.defaultWorkspaceId !== undefined && typeof global.defaultWorkspaceId !== 'string') {
      delete global.defaultWorkspaceId
      this.notes.push(note.defaultRemoved())
    }
    if (global.pendingMutation !== undefined) {
      delete global.pendingMutation
      this.notes.push(note.pendingRemoved())
    }
    return global
  }

  private at(folder: string): WorkspaceRecord[] {
    return [...this.records.values()].filter((record) => record.path === folder)
  }

  private foldersOf(sessions: readonly string[]): string[] {
    return [...new Set(sessions.flatMap((session) => this.folderOf(session) ?? []))]
  }
}

/** The nearest `workspace.json` that the host accepts. `undefined` if the file holds nothing of one. */
export function mendWorkspaces(stored: unknown, folderOf: FolderOf): MendedStore | undefined {
  const { unit, global, tables } = dict(stored)
  const { workspaces } = dict(tables)
  const table = new Map<string, unknown>(Object.entries(isDict(workspaces) ? workspaces : list(workspaces)))
  const { workspaceIds, archivedSessionIds, pinnedSessionIds, pendingMutation: marker } = dict(global)
  if (table.size === 0 && [workspaceIds, archivedSessionIds, pinnedSessionIds].every((ids) => ids === undefined))
    return undefined

  const mender = new WorkspaceMender(folderOf)
  const { notes } = mender
  const { name, version } = dict(unit)
  if (name !== WORKSPACE_UNIT.name || version !== WORKSPACE_UNIT.version) notes.push(note.headerRewritten())
  if (typeof version === 'number' && version > WORKSPACE_UNIT.version) notes.push(note.newerVersion({ version }))
  if (Array.isArray(workspaces) && table.size > 0) notes.push(note.idsInvented())

  const order = idsIn(workspaceIds)
  const tableLost = table.size === 0 && (order.length > 0 || !isDict(workspaces))
  if (tableLost) notes.push(note.noneLeft())
  const unfinished = pendingMutation.safeParse(marker).data?.workspaceId
  if (unfinished !== undefined && !order.includes(unfinished) && table.delete(unfinished))
    notes.push(note.halfMade({ id: brief(unfinished) }))
  for (const id of new Set([...order, ...table.keys()])) {
    if (table.has(id)) mender.admit(id, table.get(id))
    else if (!tableLost) notes.push(note.noRecord({ id: brief(id) }))
  }
  mender.giveEachFolderOneWorkspace()
  mender.giveEachSessionOneWorkspace()
  const document = {
    ...dict(stored),
    unit: { ...dict(unit), ...WORKSPACE_UNIT },
    global: mender.registry(global, tableLost),
    tables: { ...dict(tables), workspaces: Object.fromEntries(mender.records) },
  }
  return { document, notes }
}
