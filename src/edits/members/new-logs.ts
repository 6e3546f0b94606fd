import { type Dict, dict, type Patch } from '../../json.ts'
import { cancelInbox, type Draft, draft } from '../../log/drafts.ts'
import { writeHeader } from '../../log/header.ts'
import type { Access, Route, Stored } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import { WORKSPACE_ROOT_CHANGE } from '../../releases.ts'
import { descriptorRoute, policyEvent } from './routes.ts'
import type { Differences } from './verify-copy.ts'

export interface Identity {
  id: string
  createdAt: number
}

/** As the host starts a child: the sandbox mode comes by delegation, and nobody is ever asked. */
function delegated({ preset, sandbox }: Access, time: number): Draft[] {
  return [
    ...(sandbox ? [draft('sandbox/mode', { mode: sandbox, source: 'delegation' }, { time })] : []),
    draft('approval/policy', { policy: 'never', source: 'delegation' }, { time }),
    ...(preset ? [draft('permission/preset', { preset }, { time })] : []),
  ]
}

export interface Recruit extends Identity {
  provider: string
  label: string
  route: Route | undefined
  access: Access
  descriptorVersion: number
  /** Whether the host knows `model/selection`. */
  selects: boolean
  /** Whether the host reads a list of routes from the log. */
  recordsPolicy: boolean
}

/** The log of a member with no history. */
export function freshLog({ header, facts, format }: Replay, recruit: Recruit): { header: Dict; drafts: Draft[] } {
  const { id, createdAt, provider, label, route } = recruit
  const time = createdAt
  const descriptor = {
    version: recruit.descriptorVersion,
    mode: 'continuable',
    provider,
    label,
    ...(route && descriptorRoute(route)),
  }
  const { allowedRoutes = [], workspaceRoot, workingDirectory: cwd = header.cwd } = facts
  const family = { parentSession: header.id, origin: 'subagent', delegationDepth: header.depth + 1 }
  return {
    header: writeHeader(format, { id, createdAt, cwd: header.cwd, ...family, agentPreset: header.stored.agentPreset }),
    drafts: [
      draft('subagent/descriptor', descriptor, { time }),
      ...delegated(recruit.access, time),
      // Without this, the child could write to the project's folder, which its parent has left.
      ...(workspaceRoot === undefined ? [] : [draft(WORKSPACE_ROOT_CHANGE, { cwd: workspaceRoot }, { time })]),
      // The host starts a child where its parent is now, which may be a worktree and not the project's folder.
      ...(cwd === (workspaceRoot ?? header.cwd) ? [] : [draft('working-directory/change', { cwd }, { time })]),
      ...(recruit.recordsPolicy && allowedRoutes.length > 0 ? [policyEvent(allowedRoutes)] : []),
      ...(route && recruit.selects ? [draft('model/selection', { ...route }, { time })] : []),
    ],
  }
}

export interface Swap extends Differences {
  seeded: boolean
}

/** How the new member's log differs from the old one's. Delivery markers name their session, and force the seeded form. */
export function headerSwap(
  old: Replay,
  { id, createdAt }: Identity,
  label: string | undefined,
  route: Route | undefined,
): Swap {
  const { header, facts, format, nextSeq } = old
  const own = facts.descriptors[0] as Stored
  const changes = { ...(label !== undefined && { label }), ...(route && descriptorRoute(route)) }
  if (facts.deliveryMarkers === 0) {
    const patches = Object.entries(changes).map(([key, value]): Patch => ({ path: ['data', key], value }))
    const descriptor = patches.length > 0 ? { row: own.place.row, patches } : undefined
    return { seeded: false, header: { ...header.stored, id, createdAt }, descriptor, appended: [] }
  }
  const time = createdAt
  const drafts = [
    draft('session/end-seed', format >= 2 ? { inherited: true } : {}, { time }),
    draft('subagent/descriptor', { ...dict(own.data), ...changes }, { time }),
    ...delegated(facts.access, time),
  ]
  const seed = format >= 2 ? { isSeeded: true } : { seedLength: nextSeq }
  return {
    seeded: true,
    header: { ...header.stored, id, createdAt, ...seed },
    appended: drafts.map(({ event }) => event),
  }
}

/** Input that waits in the old member's inbox is copied with the log, and must not run in both. */
export function cancellingInbox({ inbox }: Replay): Draft[] {
  return [...inbox.lists].flatMap(([target, waiting]) =>
    waiting.length > 0 ? cancelInbox(String(target), 0, waiting.length) : [],
  )
}
