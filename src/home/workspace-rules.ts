import * as z from 'zod'
import { brief, dict, isDict } from '../json.ts'
import type { Phrase } from '../text/phrase.ts'
import * as causes from './store-causes.ts'

export const WORKSPACE_UNIT = { name: 'workspace', version: 2 } as const

/** Why the host would not load a store. */
export interface Refusal {
  cause: Phrase
  hostError: string
  /** The file is not JSON, or holds a bare value. */
  holdsNoObject?: true
}

const ids = z.array(z.string())
const workspaceRecord = z.object({
  path: z.string(),
  title: z.string(),
  sessionIds: ids,
  createdAt: z.string(),
  updatedAt: z.string(),
})
export const pendingMutation = z.object({ operation: z.enum(['create', 'delete']), workspaceId: z.string() })
const registry = z.object({
  initialized: z.boolean(),
  defaultWorkspaceId: z.string().optional(),
  workspaceIds: ids,
  archivedSessionIds: ids.optional(),
  pinnedSessionIds: ids.optional(),
  pendingMutation: pendingMutation.optional(),
})

export type WorkspaceRecord = z.infer<typeof workspaceRecord>
type Registry = z.infer<typeof registry>

/** What the host starts from when the store has no `global`. */
const UNINITIALISED: Registry = { initialized: false, workspaceIds: [] }

/** The envelope that every store of one file has. `document` is `undefined` if the file is not JSON. */
export function envelopeRefusal(document: unknown, name: string, version?: number): Refusal | undefined {
  const refusal = (cause: Phrase, words: string): Refusal => ({ cause, hostError: `unit '${name}': ${words}` })
  if (document === undefined) return { ...refusal(causes.unreadable(), 'file is not valid JSON'), holdsNoObject: true }
  if (typeof document !== 'object' || document === null)
    return { ...refusal(causes.noObject(), 'file is not a JSON object'), holdsNoObject: true }
  const { unit, tables } = dict(document)
  const stored = dict(unit).version
  if (dict(unit).name !== name || typeof stored !== 'number')
    return refusal(causes.unnamed(), 'missing or foreign unit header')
  if (version !== undefined && stored !== version)
    return refusal(causes.otherVersion({ version: stored }), `stored version ${stored} != expected ${version}`)
  return isDict(tables) ? undefined : refusal(causes.noTables(), 'tables is not an object')
}

function schemaRefusal({ issues }: z.ZodError, workspace: string | undefined, theirs: string): Refusal {
  const member = issues[0]?.path[0]
  return {
    cause: causes.badRecord({ workspace, member: member === undefined ? undefined : String(member) }),
    hostError: `domain 'workspace': stored ${theirs} does not match its schema`,
  }
}

function inconsistent(cause: Phrase, words: string): Refusal {
  return { cause, hostError: `workspace domain is inconsistent: ${words}` }
}

function orderRefusal(state: Registry, records: ReadonlyMap<string, WorkspaceRecord>): Refusal | undefined {
  const ordered = new Set<string>()
  for (const id of state.workspaceIds) {
    if (ordered.has(id)) return inconsistent(causes.repeatedWorkspace(), `registry order repeats workspace '${id}'`)
    if (!records.has(id))
      return inconsistent(causes.unrecordedWorkspace(), `registry order references missing workspace '${id}'`)
    ordered.add(id)
  }
  const unlisted = state.initialized ? [...records.keys()].find((id) => !ordered.has(id)) : undefined
  if (unlisted === undefined) return undefined
  return inconsistent(causes.unorderedWorkspace(), `workspace '${unlisted}' is absent from registry order`)
}

function ownershipRefusal(records: ReadonlyMap<string, WorkspaceRecord>): Refusal | undefined {
  const [folders, sessions] = [new Map<string, string>(), new Map<string, string>()]
  for (const [id, { path, sessionIds }] of records) {
    const both = (other: string | undefined): string => `by both workspace '${other}' and workspace '${id}'`
    if (folders.has(path))
      return inconsistent(
        causes.sharedFolder({ folder: brief(path) }),
        `path '${path}' is claimed ${both(folders.get(path))}`,
      )
    folders.set(path, id)
    for (const session of sessionIds) {
      if (sessions.has(session))
        return inconsistent(
          causes.repeatedSession({ session: brief(session) }),
          `session '${session}' is accounted ${both(sessions.get(session))}`,
        )
      sessions.set(session, id)
    }
  }
  return undefined
}

/** The first rule that `workspace.json` breaks, in the order in which the host checks them. */
export function workspaceRefusal(document: unknown): Refusal | undefined {
  const envelope = envelopeRefusal(document, WORKSPACE_UNIT.name, WORKSPACE_UNIT.version)
  if (envelope) return envelope
  const { global, tables } = dict(document)
  const { workspaces = {} } = dict(tables)
  if (!isDict(workspaces))
    return { cause: causes.noWorkspaces(), hostError: "unit 'workspace': table 'workspaces' is not an object" }
  const records = new Map<string, WorkspaceRecord>()
  for (const [id, stored] of Object.entries(workspaces)) {
    const { data, error } = workspaceRecord.safeParse(stored)
    if (error) return schemaRefusal(error, brief(id), `record '${id}' in table 'workspaces'`)
    records.set(id, data)
  }
  const { data: state, error } = registry.safeParse(global ?? UNINITIALISED)
  if (error) return schemaRefusal(error, undefined, 'global')
  if (state.pendingMutation) {
    const { operation, workspaceId } = state.pendingMutation
    if (state.workspaceIds.includes(workspaceId))
      return inconsistent(
        causes.unfinished({ operation }),
        `pending ${operation} workspace '${workspaceId}' is still present in registry order`,
      )
    // The host finishes either operation by removing the record.
    records.delete(workspaceId)
  }
  return orderRefusal(state, records) ?? ownershipRefusal(records)
}
