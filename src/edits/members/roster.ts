import { failure } from '../../errors.ts'
import { brief, type Dict } from '../../json.ts'
import { type Draft, draft } from '../../log/drafts.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Team, TeamMember } from '../../log/replay/team.ts'
import type { Text } from '../../text/text.ts'

const MAX_NAME = 64
export const MAX_DESCRIPTION = 200

function refuse(text: Text): never {
  throw failure('not-allowed', text)
}

export function memberNamed(team: Team, name: string): TeamMember {
  const members = [...team.members.values()]
  const member = members.find((other) => other.name === name) ?? members.find(({ id }) => id === name)
  if (member) return member
  const known = describeMembers(members.map((other) => other.name))
  throw failure('not-found', {
    en: `This Team has no member "${brief(name)}". ${known.en}.`,
    zh: `该团队没有名为“${brief(name)}”的成员。${known.zh}。`,
  })
}

export function describeMembers(all: readonly string[]): Text {
  const names = all.map(brief)
  if (names.length === 0) return { en: 'It has no members', zh: '它没有任何成员' }
  return { en: `Its members are: ${names.join(', ')}`, zh: `现有成员：${names.join('、')}` }
}

export function checkName(team: Team, name: string): void {
  if (name === 'lead') refuse({ en: '"lead" is reserved for the lead.', zh: '“lead”是留给负责人的名称。' })
  if (name.length > MAX_NAME || !/^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(name)) {
    refuse({
      en: `"${brief(name)}" is not a valid name. A name is lower-kebab-case, such as code-reviewer, with at most ${MAX_NAME} characters.`,
      zh: `“${brief(name)}”不是有效的名称。名称须由小写字母和数字组成，以连字符分隔，例如 code-reviewer，最多 ${MAX_NAME} 个字符。`,
    })
  }
  if ([...team.members.values()].some((member) => member.name === name))
    refuse({
      en: `The name "${name}" is used. A name stays with its member for good, even a failed one.`,
      zh: `名称“${name}”已被占用。名称永远属于原成员，即使该成员已失败。`,
    })
}

export function checkRoom(team: Team, maxMembers: number): void {
  if (team.members.size >= maxMembers)
    refuse({
      en: `The roster is full: it has ${team.members.size} of ${maxMembers} members, failed ones included.`,
      zh: `成员名单已满：上限 ${maxMembers} 个，现有 ${team.members.size} 个（含已失败的成员）。`,
    })
}

/** The payload version that this log's Team events must have. */
function teamVersion(format: number): 1 | 2 {
  return format <= 2 ? 1 : 2
}

export function checkNotFrozen({ team, format }: Replay, hostFormat: number): void {
  if (team.firstFailure)
    refuse({
      en: `The Team is frozen (${brief(team.firstFailure)}), so the host would ignore this change. Run \`repair\` on the lead first.`,
      zh: `团队已冻结（${brief(team.firstFailure)}），宿主会忽略这项更改。请先对负责人运行 \`repair\`。`,
    })
  if (hostFormat < 3 || (format >= 3 && team.version !== 1)) return
  const cure =
    format >= 3
      ? { en: 'Run `repair` on the lead first', zh: '请先对负责人运行 `repair`' }
      : {
          en: 'Resume the lead once so that the host migrates it, run `repair`, and try again',
          zh: '请先恢复一次负责人的会话，让宿主迁移它，再运行 `repair`，然后重试',
        }
  refuse({
    en: `The Team is frozen on this host, which does not replay the Team events of a v0 to v2 log. ${cure.en}.`,
    zh: `团队在此宿主上处于冻结状态，因为它不会重放 v0 至 v2 日志中的团队事件。${cure.zh}。`,
  })
}

/** Team events as the lead would write them now. */
export class TeamEvents {
  private readonly time = Date.now()

  constructor(private readonly lead: Replay) {}

  /** In the host's own order. Left in `provisioning`, a member with no prompt of its own would be marked failed. */
  join(member: Omit<TeamMember, 'phase'>, createdAt: number, label: string): Draft[] {
    const entry = { version: 0, childId: member.id, childCreatedAt: createdAt, mode: 'continuable', label }
    return [
      this.event('team/member', { member: { ...member, phase: 'provisioning' } }),
      ...(this.lead.format >= 3 ? [draft('subagent/catalog', entry, { time: this.time })] : []),
      this.event('team/member', { member: { ...member, phase: 'active' } }),
    ]
  }

  handOverTasks(from: string, to: string): Draft[] {
    const open = [...this.lead.team.tasks.values()].filter(
      ({ ownerId, status }) => ownerId === from && (status === 'pending' || status === 'in_progress'),
    )
    return open.map((task) => this.event('team/task', { task: { ...task, revision: task.revision + 1, ownerId: to } }))
  }

  /** Mail cannot change its target, so each letter is queued again and the original is marked delivered. */
  forwardMail(from: string, to: string, newId: () => string): Draft[][] {
    const waiting = [...this.lead.team.undelivered.values()].filter(({ targetId }) => targetId === from)
    return waiting.map((message) => [
      this.event('team/message/queued', { message: { ...message, id: newId(), targetId: to } }),
      this.event('team/message/delivered', { messageId: message.id, targetId: from }),
    ])
  }

  private event(type: string, data: Dict): Draft {
    const { format, header } = this.lead
    return draft(type, { version: teamVersion(format), teamId: header.id, ...data }, { time: this.time })
  }
}
