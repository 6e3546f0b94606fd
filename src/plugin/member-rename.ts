import { setTimeout } from 'node:timers/promises'
import { failure } from '../index.ts'
import type { Agent, Teammate } from './host.ts'
import type { Method } from './services.ts'
import { type Caller, FLUSH, type Surgeon } from './surgeon.ts'
import { teamLedBy, teammatesNamed } from './team.ts'

/** The host closes an idle member within moments. */
const CLOSING = { tries: 40, ms: 50 }

/** The new name goes on the roster, so a host with named children cannot rename one. */
export const RENAME_NEEDS: readonly Method[] = [
  'agentTeams.tryMembership',
  'agentTeams.listMembers',
  'agentTeams.listTasks',
  'agentTeams.updateTask',
  'agents.get',
  ...FLUSH,
]

export interface Renamed {
  member: { id: string; name: string }
  verified: number
  /** The open tasks that went to the new member, and those that the host would not hand over. */
  tasks: string[]
  tasksLeft: string[]
  notes: string[]
}

async function whenClosed(surgeon: Surgeon, { id, name }: Teammate, signal: AbortSignal): Promise<void> {
  const open = (): Agent | undefined => surgeon.host.call('agents.get', id)
  for (let left = CLOSING.tries; left > 0 && open()?.status === 'idle'; left--)
    await setTimeout(CLOSING.ms, undefined, { signal })
  if (open())
    throw failure('locked', {
      en: `${name} is not idle. Rename it when it has finished.`,
      zh: `${name} 尚未空闲。请等它完成后再改名。`,
    })
}

/** The library writes and verifies the copy. The lead is open, so its roster and its tasks change through the host. */
export async function renameMember(
  surgeon: Surgeon,
  caller: Caller,
  { member: from, name }: { member: string; name: string },
): Promise<Renamed> {
  const { host } = surgeon
  const team = await teamLedBy(surgeon, caller)
  const { lead } = team
  const old = teammatesNamed(team, from)[0] as Teammate
  await whenClosed(surgeon, old, caller.signal)
  await surgeon.flush(lead.id)
  const {
    member,
    verified,
    leadEvents = [],
    operation,
    sessions,
  } = await surgeon.run('renameMember', [lead.id, old.name, name], caller.signal)
  const roster = host.call('agentTeams.listMembers', lead)
  // The roster lists the lead too.
  if (
    roster.some((other) => other.name === name) ||
    roster.length > (surgeon.ctx.get('agentTeams')?.config?.maxMembers ?? Number.POSITIVE_INFINITY)
  ) {
    await surgeon.run('undo', [String(operation)], new AbortController().signal, { force: true })
    throw failure('changed', {
      en: 'The roster changed meanwhile, so nothing was renamed.',
      zh: '成员名单在此期间发生了变化，因此没有改名。',
    })
  }
  for (const { type, data } of leadEvents) lead.session.append(type, data)
  await surgeon.flush(lead.id)
  const renamed: Renamed = { member, verified, tasks: [], tasksLeft: [], notes: sessions.flatMap(({ notes }) => notes) }
  for (const { id, revision, status, ownerName } of host.call('agentTeams.listTasks', lead)) {
    if (ownerName !== old.name || (status !== 'pending' && status !== 'in_progress')) continue
    await host
      .call('agentTeams.updateTask', lead, { taskId: id, expectedRevision: revision, action: 'reassign', owner: name })
      .then(
        () => renamed.tasks.push(id),
        () => renamed.tasksLeft.push(id),
      )
  }
  return renamed
}
