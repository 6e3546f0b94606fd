import {
  bundleSwitches,
  describeBlame,
  type EventFault,
  eventChecker,
  type Seen,
  Testimony,
  type Text,
} from '../index.ts'
import type { Feature } from './feature.ts'
import type { HostContext, Session, SessionEvent } from './host.ts'
import type { Method } from './services.ts'
import type { Surgeon } from './surgeon.ts'
import { type Writer, Writers } from './writer.ts'

/** A plugin that makes up a new type for each event must not fill the disk. */
const MOST_PER_PLUGIN = 20

function messageOf(surgeon: Surgeon, { name, file, type, refused }: Seen): Text {
  const listed = bundleSwitches(surgeon.home, name)
  const switches = listed.length > 0 ? listed : undefined
  return describeBlame({ name, file, evidence: 'witness', subject: type, wasRefused: refused, switches })
}

/** The plugins that were seen at fault in the session with this id, and that the person has not been told of, unless `withTold`. */
export function untoldCulprits(
  surgeon: Surgeon,
  session: string,
  { lang = surgeon.language, withTold = false } = {},
): { name: string; message: string }[] {
  try {
    const wanted = new Testimony(surgeon.home).read(session).filter(({ told }) => withTold || !told)
    const byName = new Map(wanted.map((seen) => [seen.name, seen]))
    return [...byName.values()].map((seen) => ({ name: seen.name, message: messageOf(surgeon, seen)[lang] }))
  } catch (error) {
    surgeon.warn(`what the witness saw in ${session} cannot be read`, error)
    return []
  }
}

export function markTold(surgeon: Surgeon, session: string): void {
  try {
    const testimony = new Testimony(surgeon.home)
    const all = testimony.read(session)
    if (all.every(({ told }) => told)) return
    testimony.write(
      session,
      all.map((seen) => ({ ...seen, told: true })),
    )
  } catch (error) {
    surgeon.warn(`the notices of ${session} were not marked as seen`, error)
  }
}

/** Sees each event before it enters a log, and names the plugin that wrote one which would break the session. */
export class Witness implements Feature {
  readonly name = 'the witness'
  private readonly writers: Writers
  /** What has been dealt with in each open session, so that a fault which repeats does not touch the disk again. */
  private readonly handled = new WeakMap<Session, Map<string, Set<string>>>()
  private readonly refuses: boolean
  private check: ReturnType<typeof eventChecker> | undefined
  private hasFailed = false

  constructor(private readonly surgeon: Surgeon) {
    this.writers = new Writers(surgeon.home)
    this.refuses = surgeon.config.guard === 'refuse'
  }

  needs(): readonly Method[] {
    return []
  }

  /** The hook is not official. A host that has dropped it never calls the listener. */
  listen(ctx: HostContext): void {
    const listener = (_mode: string, name: string, args: unknown[]): void => {
      if (name !== 'session/event') return
      let refusal: Error | undefined
      try {
        const [session, event] = args as [Session, SessionEvent]
        this.check ??= eventChecker(this.surgeon.installed)
        const fault = this.check(event)
        const writer = fault && this.writers.of(listener, event.type)
        if (!fault || !writer) return
        if (this.refuses) refusal = this.refusalOf(writer, fault)
        this.record(session, writer, fault)
      } catch (error) {
        if (!this.hasFailed) this.surgeon.warn('the witness missed an event', error)
        this.hasFailed = true
      }
      if (refusal) throw refusal
    }
    ctx.on('internal/dispatch', listener, { global: true })
  }

  private refusalOf({ name }: Writer, { code, type, explanation }: EventFault): Error {
    const message = this.surgeon.say({
      en: `dsh-surgeon (guard: refuse) stopped the ${type} event of ${name}, which would break the session [${code}]. ${explanation.en}`,
      zh: `dsh-surgeon（guard: refuse）阻止了 ${name} 写入的 ${type} 事件，因为它会损坏会话 [${code}]。${explanation.zh}`,
    })
    return Object.assign(new Error(message), { code: 'DSH_SURGEON_REFUSED' })
  }

  private record(session: Session, writer: Writer, { code, type }: EventFault): void {
    const byPlugin = this.handled.get(session) ?? new Map<string, Set<string>>()
    const kinds = byPlugin.get(writer.name) ?? new Set()
    if (kinds.has(`${code} ${type}`) || kinds.size >= MOST_PER_PLUGIN) return
    this.handled.set(session, byPlugin.set(writer.name, kinds.add(`${code} ${type}`)))

    const testimony = new Testimony(this.surgeon.home)
    const all = testimony.read(session.id)
    const own = all.filter(({ name, refused }) => name === writer.name && refused === this.refuses)
    if (own.length >= MOST_PER_PLUGIN || own.some((seen) => seen.code === code && seen.type === type)) return
    const seen = { ...writer, code, type, refused: this.refuses, told: own.some(({ told }) => told) }
    if (own.length === 0)
      this.surgeon.ctx.logger.warn(
        `dsh-surgeon: ${session.id}: ${messageOf(this.surgeon, seen)[this.surgeon.language]}`,
      )
    testimony.write(session.id, [...all, seen])
  }
}
