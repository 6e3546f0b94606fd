import path from 'node:path'
import { brief, type Dict, dict, isDict, list, sameJson } from '../json.ts'
import { pendingMutation, WORKSPACE_UNIT, type WorkspaceRecord } from './workspace-rules.ts'

/** The folder that a session's header names, spelled as the host spells a workspace's. */
export type FolderOf = (session: string) => string | undefined

export interface MendedStore {
  document: Dict
  /** Each change, with what it loses or invents. */
  notes: string[]
}

const SESSION_SETS = { archivedSessionIds: 'archive flags', pinnedSessionIds: 'pins' }

/** The ids in what should be a list of them. A lone id and a set written as an object still say what was meant. */
function idsIn(value: unknown): string[] {
  const items = isDict(value) ? Object.keys(value).filter((key) => value[key] === true) : [value].flat(2)
  return items.filter((item) => typeof item === 'string')
}

function defaultTitle(folder: string): string {
  // Splits at both kinds of slash, since the home may come from another system.
  return path.win32.basename(folder) || folder
}

function label({ title }: WorkspaceRecord): string {
  return `"${brief(title)}"`
}

class WorkspaceMender {
  readonly notes: string[] = []
  /** In the order of the sidebar, which decides where two of them compete. */
  readonly records = new Map<string, WorkspaceRecord>()

  constructor(private readonly folderOf: FolderOf) {}

  admit(id: string, stored: unknown): void {
    const fields = dict(stored)
    const sessionIds = idsIn(fields.sessionIds)
    const folder = typeof fields.path === 'string' ? fields.path : this.foldersOf(sessionIds)[0]
    if (folder === undefined) {
      const called = brief(typeof fields.title === 'string' ? fields.title : id)
      this.notes.push(`The workspace "${called}" is lost, since nothing shows its folder. No session is deleted.`)
      return
    }
    const title = ['string', 'number'].includes(typeof fields.title) ? String(fields.title) : defaultTitle(folder)
    const times = [fields.createdAt, fields.updatedAt].filter((time) => typeof time === 'string')
    const [createdAt = new Date().toISOString(), updatedAt = createdAt] = times
    const record = { ...fields, path: folder, title, sessionIds, createdAt, updatedAt }
    this.records.set(id, record)
    const mends = {
      path: `gets the folder of its sessions, ${brief(folder)}`,
      title: 'had no valid title, so we wrote this one',
      sessionIds: `had no valid list of sessions. The ids that could be read stay: ${sessionIds.length}`,
      createdAt: 'gets an invented createdAt',
      updatedAt: 'gets an invented updatedAt',
    }
    for (const [member, mend] of Object.entries(mends)) {
      if (!sameJson(fields[member], dict(record)[member])) this.notes.push(`The workspace ${label(record)} ${mend}.`)
    }
  }

  giveEachFolderOneWorkspace(): void {
    for (const record of this.records.values()) {
      const [own, other] = this.foldersOf(record.sessionIds)
      if (own === undefined || other !== undefined || this.at(own).length > 0 || this.at(record.path).length < 2)
        continue
      this.notes.push(
        `The workspace ${label(record)} had the folder of another. It gets that of its sessions, ${brief(own)}.`,
      )
      record.path = own
    }
    for (const [id, record] of this.records) {
      const [first = record] = this.at(record.path)
      if (first === record) continue
      const titles = `${label(first)} and ${label(record)}`
      if (first.title === defaultTitle(first.path)) first.title = record.title
      first.sessionIds = [...new Set([...first.sessionIds, ...record.sessionIds])]
      this.records.delete(id)
      this.notes.push(
        `The workspaces ${titles} had one folder. They become ${label(first)}, with the sessions of both.`,
      )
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
      this.notes.push(`${brief(session)} was listed more than once. It is now only in ${label(owner)}.`)
    }
  }

  /** `tableLost` says that no record could be read, where there may have been some. */
  registry(stored: unknown, tableLost: boolean): unknown {
    if (stored === undefined || stored === null) return stored
    const global = { ...dict(stored) }
    if (!isDict(stored)) this.notes.push('`global` was unreadable. Archive flags and pins are lost.')
    if (tableLost) global.initialized = false
    else if (typeof global.initialized !== 'boolean') {
      global.initialized = this.records.size > 0
      this.notes.push(`\`initialized\` becomes ${global.initialized}.`)
    }
    const order = [...this.records.keys()]
    if (!sameJson(global.workspaceIds, order)) this.notes.push('The order now names each workspace that exists, once.')
    global.workspaceIds = order
    for (const [member, meaning] of Object.entries(SESSION_SETS)) {
      const ids = idsIn(global[member])
      if (global[member] === undefined || sameJson(global[member], ids)) continue
      global[member] = ids
      this.notes.push(
        `Some ${meaning} may be lost, since their list was malformed. Those that could be read stay: ${ids.length}.`,
      )
    }
    if (global.defaultWorkspaceId !== undefined && typeof global.defaultWorkspaceId !== 'string') {
      delete global.defaultWorkspaceId
      this.notes.push('The mark of the default workspace was malformed, and is removed.')
    }
    if (global.pendingMutation !== undefined) {
      delete global.pendingMutation
      this.notes.push('The mark of an unfinished create or delete is removed.')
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
  if (name !== WORKSPACE_UNIT.name || version !== WORKSPACE_UNIT.version) notes.push('Its header is written anew.')
  if (typeof version === 'number' && version > WORKSPACE_UNIT.version)
    notes.push(`It had version ${version}. If a newer host wrote it, undo this before you go back to that host.`)
  if (Array.isArray(workspaces) && table.size > 0) notes.push('The workspaces were a list, so their ids are invented.')

  const order = idsIn(workspaceIds)
  const tableLost = table.size === 0 && (order.length > 0 || !isDict(workspaces))
  if (tableLost) notes.push('No workspace is left. The host makes new ones from the logs, so their titles are lost.')
  const unfinished = pendingMutation.safeParse(marker).data?.workspaceId
  if (unfinished !== undefined && !order.includes(unfinished) && table.delete(unfinished))
    notes.push(
      `The workspace ${brief(unfinished)} was half created or half deleted. It goes, as the host would have it.`,
    )
  for (const id of new Set([...order, ...table.keys()])) {
    if (table.has(id)) mender.admit(id, table.get(id))
    else if (!tableLost) notes.push(`The workspace ${brief(id)} has no record, so its title and its list are lost.`)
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
