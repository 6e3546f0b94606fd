// The rule for a repair that nobody has asked for. It reads the plan's data, and the dry run and the real run both pass it.

import { isDeepStrictEqual } from 'node:util'
import type { Hit } from '../check/hit.ts'
import type { LiveHit } from '../check/live-hit.ts'
import type { Context } from '../context/context.ts'
import { readOperations, sessionsOf } from '../home/journal.ts'
import type { SeqRange } from '../log/events.ts'
import type { Replay } from '../log/replay/index.ts'
import type { Row } from '../log/rows.ts'
import { DELIVERY_MARKER, HOST_TYPES } from '../log/vocabulary.ts'
import type { Forfeit } from '../rules/rule.ts'
import { isGivingUp } from '../rules/support/way-back.ts'
import type { Account, Withheld } from '../write/outcome.ts'
import type { Part } from '../write/write.ts'
import type { Wanted } from './mends.ts'
import type { Round } from './rounds.ts'

const WORDLESS_TYPES = new Set([
  'turn/start',
  'turn/end',
  'step/start',
  'step/end',
  'session/end-seed',
  DELIVERY_MARKER,
])

function stopsSession({ severity, upgrade }: Hit): boolean {
  return severity === 'error' && !upgrade
}

/** All that decides what a session may touch, and which models it may use. */
function grantsOf({ replay: { facts, header } }: Round): unknown[] {
  const { preset, sandbox, approval } = facts.access
  const folders = [header.cwd, facts.workspaceRoot, facts.workingDirectory]
  const agent = [header.isChild, header.stored.agentPreset, facts.agentPreset?.data]
  return [preset, sandbox, approval, folders, agent, facts.policy?.data, facts.route]
}

function queuedIn({ replay }: Round): number {
  return [...replay.inbox.lists.values()].reduce((count, waiting) => count + waiting.length, 0)
}

/** Whether the last thing that a command did to the session was to undo a repair. */
function wasRepairUndone({ home }: Context, id: string): boolean {
  const all = readOperations(home.vault)
  const undone = all.findLast((operation) => sessionsOf(operation).includes(id))?.undoes?.id
  return all.some((operation) => operation.id === undone && operation.command === 'repair')
}

/** Watches the repair of one session, and says why it must wait for a person, if it must. */
export class UnaskedRule {
  private readonly forfeits = new Set<Forfeit>()
  /** For each seq of the original log: whether no row with that seq holds any of the conversation. */
  private readonly isWordless = new Map<number, boolean>()
  private format = 0

  constructor(
    private readonly context: Context,
    private readonly id: string,
  ) {}

  /** Is shown the rows of the original log. */
  see({ seq, event }: Row, { isKnown }: Replay): void {
    const isPlugins = !isKnown && !HOST_TYPES.has(event.type) && event.surfaceOp === undefined
    this.isWordless.set(seq, (this.isWordless.get(seq) ?? true) && (isPlugins || WORDLESS_TYPES.has(event.type)))
  }

  /** Wraps `wanted`, so as to record what each chosen mend would give up. */
  recordForfeits(wanted: Wanted): Wanted {
    return (liveHit, log) => {
      const isWanted = wanted(liveHit, log)
      if (isWanted) this.note(liveHit)
      return isWanted
    }
  }

  /** What is known before a repair is planned. */
  beforePlan(first: Round, found: readonly Hit[]): Withheld | undefined {
    this.format = first.summary.format
    if (!found.some(stopsSession)) return 'not-needed'
    return wasRepairUndone(this.context, this.id) ? 'undone' : undefined
  }

  afterPlan(first: Round, last: Round, { outcome, changes }: Part): Withheld | undefined {
    const account = outcome as Account
    // A log in an older format than the host's cannot be the work of a newer host.
    if (this.forfeits.has('newer-host') && this.format >= this.context.host.format) return 'newer-host'
    if (this.forfeits.has('content') || this.loses(account) || queuedIn(last) < queuedIn(first)) return 'content'
    if (!isDeepStrictEqual(grantsOf(first), grantsOf(last))) return 'access'
    // Which of two logs is the session, and which branch of a conversation goes on, are choices too.
    const chooses = account.forks !== undefined || changes.some(({ staged }) => staged === undefined)
    return chooses || account.findings.some(stopsSession) ? 'choice' : undefined
  }

  private note({ definition, args, unknown, note }: LiveHit): void {
    const forfeit = unknown !== undefined || isGivingUp(note) ? 'newer-host' : definition.forfeits?.(args as never)
    if (forfeit) this.forfeits.add(forfeit)
  }

  private loses({ lost, unverified, losses, dropped }: Account): boolean {
    const holdsWords = ([first, last]: SeqRange): boolean => {
      for (let seq = first; seq <= last; seq++) if (!this.isWordless.get(seq)) return true
      return false
    }
    return lost.length > 0 || unverified.length > 0 || losses !== undefined || dropped.some(holdsWords)
  }
}
