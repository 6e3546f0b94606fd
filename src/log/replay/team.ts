import { type Dict, dict, type Patch, sameJson } from '../../json.ts'
import { dataOf, type LogEvent } from '../events.ts'
import { teamPayload } from '../shape/team.ts'

export interface TeamMember {
  id: string
  name: string
  description: string
  provider: string
  context: string
  phase: string
  error?: string
}

export interface TeamTask extends Dict {
  id: string
  revision: number
  status: string
  ownerId?: string
  blockedBy: string[]
}

export interface TeamMail extends Dict {
  id: string
  senderId: string
  targetId: string
}

/** Why replay would stop at an event, and the smallest change after which it would not. */
export interface TeamFailure {
  text: string
  remedy?: { patches: Patch[] } | { before: LogEvent } | 'drop'
}

const setting = (path: string[], value: unknown): { patches: Patch[] } => ({
  patches: [{ path: ['data', ...path], value }],
})

/** The Team of a lead. Where the host would freeze at a failure, this goes on as if it were mended. */
export class Team {
  readonly members = new Map<string, TeamMember>()
  readonly tasks = new Map<string, TeamTask>()
  readonly undelivered = new Map<string, TeamMail>()
  /** The failure of the latest Team event. */
  failure: TeamFailure | undefined
  firstFailure: string | undefined
  /** The payload version of the latest own event. */
  version: unknown
  private renamedMail = 0
  private readonly delivered = new Set<string>()

  constructor(private readonly leadId: string | undefined) {}

  advance(event: LogEvent): void {
    const data = dataOf(event)
    this.failure = undefined
    if (typeof data.teamId === 'string' && data.teamId !== '' && data.teamId !== this.leadId) return
    this.version = data.version
    if (!teamPayload(event.type, data.version === 1 ? 1 : 2).safeParse(data).success) {
      this.failure = { text: `persisted Agent Teams ${event.type} payload is invalid` }
    } else if (event.type === 'team/member') this.failure = this.member(data.member as TeamMember, event)
    else if (event.type === 'team/task') this.failure = this.task(data.task as TeamTask)
    else if (event.type === 'team/message/queued') this.failure = this.queue(data.message as TeamMail)
    else this.failure = this.deliver(data.messageId as string, data.targetId)
    this.firstFailure ??= this.failure?.text
  }

  private member(member: TeamMember, event: LogEvent): TeamFailure | undefined {
    const { id, name, phase } = member
    const prior = this.members.get(id)
    if (prior) {
      const identity = { name: prior.name, provider: prior.provider, context: prior.context }
      const kept = { ...member, ...identity }
      if (prior.phase !== 'provisioning' || phase === 'provisioning') {
        return { text: `teammate "${name}" has an invalid ${prior.phase} -> ${phase} transition`, remedy: 'drop' }
      }
      this.members.set(id, kept)
      if (sameJson(kept, member)) return undefined
      return { text: `teammate "${id}" changed immutable identity fields`, remedy: setting(['member'], kept) }
    }
    if ([...this.members.values()].some((other) => other.name === name)) {
      const unused = `${name}-${this.members.size + 1}`
      this.members.set(id, { ...member, name: unused })
      return {
        text: `teammate name "${name}" is reused by another member`,
        remedy: setting(['member', 'name'], unused),
      }
    }
    this.members.set(id, member)
    if (phase === 'provisioning') return undefined
    const before = { type: event.type, data: { ...dataOf(event), member: { ...member, phase: 'provisioning' } } }
    return { text: `teammate "${name}" must begin provisioning`, remedy: { before } }
  }

  private task(task: TeamTask): TeamFailure | undefined {
    const { id } = task
    const revision = (this.tasks.get(id)?.revision ?? 0) + 1
    const refusals = task.blockedBy.map((blocker, position) => this.blockerRefusal(task, blocker, position))
    const kept = { ...task, revision, blockedBy: task.blockedBy.filter((_, position) => !refusals[position]) }
    this.tasks.set(id, kept)
    const miscounted = revision === 1 ? 'must begin at revision 1' : 'revision is not contiguous'
    const text = task.revision === revision ? refusals.find(Boolean) : `team task "${id}" ${miscounted}`
    if (text) return { text, remedy: setting(['task'], kept) }
    if (task.status !== 'deleted') return undefined
    const blocked = [...this.tasks.values()].find((other) => other.status !== 'deleted' && other.blockedBy.includes(id))
    return blocked && { text: `blocker task "${id}" for "${blocked.id}" is missing or deleted` }
  }

  private blockerRefusal({ id, status, blockedBy }: TeamTask, blocker: string, position: number): string | undefined {
    if (status === 'deleted') return undefined
    if (blocker === id) return `team task "${id}" cannot block itself`
    if (blockedBy.indexOf(blocker) < position) return `team task "${id}" repeats blocker "${blocker}"`
    if ((this.tasks.get(blocker)?.status ?? 'deleted') === 'deleted') {
      return `blocker task "${blocker}" for "${id}" is missing or deleted`
    }
    const reached = new Set([blocker])
    for (const next of reached) for (const further of this.tasks.get(next)?.blockedBy ?? []) reached.add(further)
    return reached.has(id) ? `task dependency cycle includes "${id}"` : undefined
  }

  private queue(mail: TeamMail): TeamFailure | undefined {
    const prior = this.undelivered.get(mail.id)
    if (!prior && !this.delivered.has(mail.id)) return void this.undelivered.set(mail.id, mail)
    const text = `team message "${mail.id}" was queued twice`
    return sameJson(dict(prior), mail)
      ? { text, remedy: 'drop' }
      : { text, remedy: setting(['message', 'id'], `${mail.id}-${++this.renamedMail}`) }
  }

  private deliver(id: string, targetId: unknown): TeamFailure | undefined {
    const mail = this.undelivered.get(id)
    if (!mail) {
      const what = this.delivered.has(id) ? 'was delivered twice' : 'was delivered before queueing'
      return { text: `team message "${id}" ${what}`, remedy: 'drop' }
    }
    this.undelivered.delete(id)
    this.delivered.add(id)
    if (mail.targetId === targetId) return undefined
    return { text: `team message "${id}" target changed`, remedy: setting(['targetId'], mail.targetId) }
  }
}
