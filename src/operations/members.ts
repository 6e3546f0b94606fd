import { type HostFields, hostFields, type Options } from '../context/context.ts'
import { refuseIfTakenOver } from '../context/taken-over.ts'
import { findOne } from '../context/targets.ts'
import { listMembers, type MemberReport } from '../edits/members/list-members.ts'
import type { Route } from '../log/replay/facts.ts'

export interface MembersReport extends HostFields {
  schemaVersion: 1
  lead: { id: string; title: string | null; model: Route | null; preset: string | null }
  /** Why the host ignores later Team events, if it does. */
  frozen?: string
  members: MemberReport[]
}

/** The roster of a lead and its other children, each with model, preset and whether it can resume. */
export async function members(lead: string, options: Options = {}): Promise<MembersReport> {
  const { context, entry } = await findOne(lead, options)
  refuseIfTakenOver(context.home.root, entry.id)
  const { replay } = await context.replay(entry)
  const { team, facts } = replay
  const frozen =
    team.firstFailure ??
    (team.version === 1 && context.host.format >= 3 ? 'unsupported Agent Teams event version 1' : undefined)
  const { title = null, route: model = null } = facts
  return {
    schemaVersion: 1,
    ...hostFields(context.host),
    lead: { id: entry.id, title, model, preset: facts.access.preset ?? null },
    ...(frozen && { frozen }),
    members: await listMembers(context, entry, replay),
  }
}
