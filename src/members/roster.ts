import { SurgeonError } from '../errors.ts'
import { brief, type Dict } from '../json.ts'
import { type Draft, draft } from '../log/drafts.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Team, TeamMember } from '../log/replay/team.ts'

const MAX_NAME = 64
export const MAX_DESCRIPTION = 200

function refuse(message: string): never {
  throw new SurgeonError('not-allowed', message)
}

export function memberNamed(team: Team, name: string): TeamMember {
  const members = [...team.members.values()]
  const member = members.find((other) => other.name === name) ?? members.find(({ id }) => id === name)
  if (member) return member
  const roster =
    members.length > 0
      ? `Its members are: ${members.map((other) => brief(other.name)).join(', ')}`
      : 'It has no members'
  throw new SurgeonError('not-found', `This Team has no member "${brief(name)}". ${roster}.`)
}

export function checkName(team: Team, name: string): void {
  if (name === 'lead') refuse('"lead" is reserved for the lead.')
  if (name.length > MAX_NAME || !/^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(name)) {
    refuse(
      `"${brief(name)}" is not a valid name. A name is lower-kebab-case, such as code-reviewer, with at most ${MAX_NAME} characters.`,
    )
  }
  if ([...team.members.values()].some((member) => member.name === name))
    refuse(`The name "${name}" is used. A name stays with its member for good, even a failed one.`)
}

export function checkRoom(team: Team, maxMembers: number): void {
  if (team.members.size >= maxMembers)
    refuse(`The roster is full: it has ${team.members.size} of ${maxMembers} members, failed ones included.`)
}

/** The payload version that this log's Team events must have. */
function teamVersion(format: number): 1 | 2 {
  return format <= 2 ? 1 : 2
}

export function checkNotFrozen({ team, format }: Replay, hostFormat: number): void {
  if (team.firstFailure)
    refuse(
      `The Team is frozen (${brief(team.firstFailure)}), so the host would ignore this change. Run \`repair\` on the lead first.`,
    )
  if (hostFormat < 3 || (format >= 3 && team.version !== 1)) return
  const cure =
    format >= 3
      ? 'Run `repair` on the lead first'
      : 'Resume the lead once so that the host migrates it, run `repair`, and try again'
  refuse(`The Team is frozen on this host, which does not replay the Team events of a v0 to v2 log. ${cure}.`)
}

/** Team events as the lead would write them now. */
export class TeamEvents {
  private readonly time = Date.now()

  constructor(private readonly lead: Replay) {}

  /** In the host's own order. Left in `provisioning`, a member with no prompt of its own would be marked failed. */
  joining(member: Omit<TeamMember, 'phase'>, createdAt: number, label: string): Draft[] {
    const entry = { version: 0, childId: member.id, childCreatedAt: createdAt, mode: 'continuable', label }
    return [
      this.event('team/member', { member: { ...member, phase: 'provisioning' } }),
      ...(this.lead.format >= 3 ? [draft('subagent/catalog', entry, { time: this.time })] : []),
      this.event('team/member', { member: { ...member, phase: 'active' } }),
    ]
  }

  handingOverTasks(from: string, to: string): Draft[] {
    const open = [...this.lead.team.tasks.values()].filter(
      ({ ownerId, status }) => ownerId === from && (status === 'pending' || status === 'in_progress'),
    )
    return open.map((task) => this.event('team/task', { task: { ...task, revision: task.revision + 1, ownerId: to } }))
  }

  /** Mail cannot change its target, so each letter is queued again and the original is marked delivered. */
  forwardingMail(from: string, to: string, newId: () => string): Draft[][] {
    const waiting = [...this.lead.team.undelivered.values()].filter(({ targetId }) => targetId === from)
    return waiting.map((message) => [
      this.event('team/message/queued', { message: { ...message, id: newId(), targetId: to } }),
      this.event('team/message/delivered', { messageId: message.id, targetId: from }),
    ])
  }

  private event(type: string, data: Dict): Draft {
    return draft(
      type,
      { version: teamVersion(this.lead.format), teamId: this.lead.header.id, ...data },
      { time: this.time },
    )
  }
}
