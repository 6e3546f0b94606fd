import { type Dict, isCount, name } from '../json.ts'

/** What a header says, read leniently. `stored` is the line itself. */
export interface Header {
  stored: Readonly<Dict>
  id: string | undefined
  cwd: string | undefined
  createdAt: number | undefined
  parentId: string | undefined
  isChild: boolean
  /** Starts with events copied from another session. */
  isSeeded: boolean
  /** v0 and v1 only: how many events were copied. */
  seedLength: number | undefined
  depth: number
}

export function readHeader(stored: Readonly<Dict>): Header {
  return {
    stored,
    id: name(stored.id),
    cwd: typeof stored.cwd === 'string' ? stored.cwd : undefined,
    createdAt: isCount(stored.createdAt) ? stored.createdAt : undefined,
    parentId: name(stored.parentSession),
    isChild: stored.origin === 'subagent',
    isSeeded: stored.isSeeded === true || stored.seedLength !== undefined,
    seedLength: isCount(stored.seedLength) ? stored.seedLength : undefined,
    depth: isCount(stored.delegationDepth) ? stored.delegationDepth : 0,
  }
}

export interface HeaderFields {
  id: string
  createdAt: number
  cwd: string | undefined
  parentSession?: string | undefined
  /** How many events were inherited; `undefined` for a session that is not seeded. */
  inherited?: number | undefined
  origin?: unknown
  delegationDepth: number
  agentPreset?: unknown
}

/** A header with exactly the keys that `format` allows, in the host's order. */
export function writeHeader(format: number, fields: HeaderFields): Dict {
  const { id, createdAt, cwd, parentSession, inherited, origin, delegationDepth, agentPreset } = fields
  const seed = format <= 1 ? { seedLength: inherited } : { isSeeded: inherited !== undefined }
  const all = { type: 'session', version: format, id, createdAt, cwd, parentSession, ...seed, origin }
  return JSON.parse(JSON.stringify({ ...all, delegationDepth, agentPreset }))
}

export function headerKeys(format: number): string[] {
  const seedKey = format <= 1 ? 'seedLength' : 'isSeeded'
  const identity = ['type', 'version', 'id', 'createdAt', 'cwd']
  return [...identity, 'parentSession', seedKey, 'origin', 'delegationDepth', 'agentPreset']
}
