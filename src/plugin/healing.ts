import { setTimeout } from 'node:timers/promises'
import { Notebook, type Outcome, SurgeonError } from '../index.ts'
import { isChild } from './events.ts'
import type { Feature } from './feature.ts'
import { recordHealed } from './healed.ts'
import type { Agent, HostContext, SessionEvent } from './host.ts'
import { closerOf, intercept, resumedId } from './internals.ts'
import { isOpen, writeReleased } from './release.ts'
import type { Method } from './services.ts'
import type { Surgeon } from './surgeon.ts'

/** A session that has opened is examined this much later, so that the open has the processor to itself. */
const EXAMINE_AFTER_MS = 1000

/** The host's failures that say nothing about a log. A new session starts with the first of them. */
const NOT_THE_LOG = /NOT_FOUND|NotFound|AlreadyOwned|ABORT|Abort/

/** What the host has read of a session. It keeps that in memory until the observation is disposed of. */
interface Observation {
  source?: string
  header?: { origin?: string }
  events?: readonly SessionEvent[]
  [Symbol.dispose]?(): void
}

function mayBeTheLog(error: unknown): boolean {
  const { name, code } = (error ?? {}) as { name?: unknown; code?: unknown }
  return !NOT_THE_LOG.test(`${name} ${code}`)
}

function isFailedTurn({ type, data }: SessionEvent): boolean {
  return type === 'turn/end' && (data.reason as { kind?: unknown } | undefined)?.kind === 'error'
}

/** One failed turn is often the network's doing. Two in a row are worth a look before the page shows the session. */
function keepsFailing({ source, header, events = [] }: Observation): boolean {
  if (source !== 'prepared' || header?.origin === 'subagent') return false
  let failures = 0
  for (let seq = events.length - 1; seq >= 0 && failures < 2; seq--) {
    const event = events[seq] as SessionEvent
    if (isFailedTurn(event)) failures++
    else if (event.type === 'turn/end') break
  }
  return failures === 2
}

/**
 * Repairs a session as it opens. The library decides whether a repair may be made unasked. The hooks are on the two
 * calls that are about one session: the host's list and its search read logs through neither.
 */
export class Healing implements Feature {
  readonly name = 'healing'
  /** Sessions that need a repair and could not be closed for it. */
  private readonly due: Notebook
  private readonly underWay = new Map<string, Promise<boolean>>()
  /** The revision at which a closed session was last looked at, so that one log costs one attempt. */
  private readonly tried = new Map<string, unknown>()
  private readonly examining = new Set<string>()
  /** Sessions that were closed for a repair in vain. Closing them again would only start a loop. */
  private readonly givenUp = new Set<string>()
  private readonly stopping = new AbortController()

  constructor(private readonly surgeon: Surgeon) {
    this.due = new Notebook(surgeon.home, 'heal-at-open')
  }

  needs(): readonly Method[] {
    return ['agents.get', 'agents.resume']
  }

  listen(scope: HostContext): void {
    const unhook = intercept(scope, ['agents', 'resume'], (request, proceed) =>
      this.opening(resumedId(request), proceed, 'resume'),
    )
    if (!unhook) throw new Error('this host does not let a plugin see a session being opened')
    scope.effect(() => unhook)
    this.surgeon.ctx.effect(() => () => this.stopping.abort())
    scope.inject(['sessionQuery'], (inner) => {
      const unhookViews = intercept(inner, ['sessionQuery', 'observeSession'], (id, proceed) =>
        this.opening(String(id), proceed, 'view'),
      )
      if (unhookViews) inner.effect(() => unhookViews)
    })
    scope.on('agent/created', ({ agent, source }) => {
      if (source === 'resume' && !isChild(agent.session)) void this.examine(agent, EXAMINE_AFTER_MS)
    })
    scope.on('session/event', (session, event) => {
      const agent = isFailedTurn(event) && this.surgeon.host.find('agents.get')?.(session.id)
      if (agent) void this.examine(agent, 0)
    })
  }

  /** Whatever goes wrong on our side, the caller gets what the host answers. */
  private async opening(id: string, proceed: () => Promise<unknown>, how: 'view' | 'resume'): Promise<unknown> {
    if (isOpen(this.surgeon, id)) return proceed()
    await (this.isDue(id) ? this.heal(id, 'resume') : this.underWay.get(id))
    let answer: unknown
    try {
      answer = await proceed()
    } catch (error) {
      if (mayBeTheLog(error) && (await this.heal(id, how))) return proceed()
      throw error
    }
    const seen = (answer ?? {}) as Observation
    if (how !== 'view' || !keepsFailing(seen) || !(await this.heal(id, how))) return answer
    seen[Symbol.dispose]?.()
    return proceed()
  }

  private isDue(id: string): boolean {
    try {
      if (!this.due.read(id)) return false
      this.due.remove(id)
      return true
    } catch (error) {
      this.warn(id, error)
      return false
    }
  }

  /** Whether the log is worth opening again. Callers that come at once share one repair. */
  private heal(id: string, how: 'view' | 'resume'): Promise<boolean> {
    const work =
      this.underWay.get(id) ??
      this.healClosed(id, how)
        .catch((error) => {
          this.warn(id, error)
          return false
        })
        .finally(() => this.underWay.delete(id))
    this.underWay.set(id, work)
    return work
  }

  private async healClosed(id: string, how: 'view' | 'resume'): Promise<boolean> {
    const stored = await this.surgeon.host
      .find('sessionPersistence.stat')?.(id)
      .catch(() => undefined)
    // The host views every child of a session to list them.
    if (how === 'view' && stored?.header?.origin === 'subagent') return false
    const revision = stored?.revision
    if (isOpen(this.surgeon, id) || (revision !== undefined && this.tried.get(id) === revision)) return false
    const outcome = await this.repair(id, false)
    // Another process may let go of the session without changing it.
    if (outcome?.status !== 'locked') this.tried.set(id, revision)
    // The log is sound if something else has mended it since the host read it.
    return (
      outcome?.status === 'changed' || (outcome?.withheld === 'not-needed' && (await this.hasChanged(id, revision)))
    )
  }

  private async hasChanged(id: string, revision: unknown): Promise<boolean> {
    return (await this.surgeon.host.find('sessionPersistence.stat')?.(id))?.revision !== revision
  }

  private async repair(id: string, dryRun: boolean): Promise<Outcome | undefined> {
    const { surgeon } = this
    const { signal } = this.stopping
    // The library also takes the start of an id, and a title.
    const found = await surgeon.run('identify', [id], signal)
    if (found.id !== id) return undefined
    const { operation, sessions } = await surgeon.run('repair', [[found.path]], signal, { unasked: true, dryRun })
    const [outcome] = sessions
    if (outcome?.status === 'failed') this.warn(id, new Error(outcome.error?.message))
    try {
      if (operation) recordHealed(surgeon, id, operation)
    } catch (error) {
      surgeon.warn(`${id} was healed, but that could not be noted`, error)
    }
    return outcome
  }

  /** Looks at a session that is open, away from its open and its requests, and heals it if it cannot go on. */
  private async examine(agent: Agent, afterMs: number): Promise<void> {
    const { surgeon } = this
    const { id } = agent
    if (this.givenUp.has(id)) return
    let isExamining = false
    try {
      await setTimeout(afterMs, undefined, { ref: false, signal: this.stopping.signal })
      await agent.whenIdle()
      if (this.examining.has(id)) return
      this.examining.add(id)
      isExamining = true
      await surgeon.flush(id)
      // The host holds the lock, and the library looks at a lock only for a repair that it would make.
      const plan = await this.repair(id, true)
      if (plan?.status !== 'changed' && plan?.error?.code !== 'locked') return
      this.due.write(id, {})
      if (closerOf(surgeon.ctx, agent)) await writeReleased(surgeon, [id], () => this.healReleased(id))
    } catch (error) {
      // A session that is at work again is examined when that turn fails, or else healed at its next open.
      if (!(error instanceof SurgeonError && error.code === 'locked')) this.warn(id, error)
    } finally {
      if (isExamining) this.examining.delete(id)
    }
  }

  private async healReleased(id: string): Promise<void> {
    this.due.remove(id)
    if (!(await this.heal(id, 'resume'))) this.givenUp.add(id)
  }

  private warn(id: string, error: unknown): void {
    if (!this.stopping.signal.aborted) this.surgeon.warn(`${id} was not healed`, error)
  }
}
