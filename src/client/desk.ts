// The state that the page's components share. It outlives them, since a repair takes a session off the screen and puts
// it back.
import { createContext, useContext, useSyncExternalStore } from 'react'
import { CHANNEL, type Done, type Endpoints, type SessionState } from '../plugin/page/api.ts'
import type { PageContext } from './host.ts'
import { type Lang, WORDS, type Words } from './words.ts'

export const HOME_PANEL = 'dsh-surgeon'

export type Dialog =
  | { kind: 'repair' | 'export' | 'delete'; session: string; title: string }
  | { kind: 'command'; name: string; text: string }

/** What is shown above a session's prompt box. */
export interface Notice {
  state?: SessionState
  /** The language of `state`, once it has been asked for. */
  askedIn?: Lang
  /** The repair that was made with a button. */
  done?: Done
  /** Its log has changed under the copy that the page holds. */
  isStale?: boolean
}

export class Desk {
  readonly host: PageContext
  dialog: Dialog | undefined
  /** Counts the changes made from this page, so that what is on screen knows when to ask again. */
  changes = 0
  private readonly notices = new Map<string, Notice>()
  private readonly listeners = new Set<() => void>()
  private revision = 0
  private changesUnderWay = 0

  constructor(host: PageContext) {
    this.host = host
  }

  get lang(): Lang {
    return this.host.locale.getSnapshot().active.startsWith('zh') ? 'zh' : 'en'
  }

  get words(): Words {
    return WORDS[this.lang]
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  readonly snapshot = (): number => this.revision

  readonly publish = (): void => {
    this.revision++
    for (const listener of this.listeners) listener()
  }

  async ask<Name extends keyof Endpoints>(
    endpoint: Name,
    request: Parameters<Endpoints[Name]>[0],
  ): Promise<ReturnType<Endpoints[Name]>> {
    const answer = await this.host.connection.rpc
      .call(CHANNEL, endpoint, { ...request, lang: this.lang })
      .catch((error: Error) => Promise.reject(new Error(this.words.noAnswer(error.message))))
    if (!answer.ok) throw new Error(answer.error.message)
    return answer.value as ReturnType<Endpoints[Name]>
  }

  show(dialog: Dialog | undefined): void {
    this.dialog = dialog
    this.publish()
  }

  noticeOf(session: string): Notice {
    return this.notices.get(session) ?? {}
  }

  note(session: string, notice: Notice): void {
    this.notices.set(session, { ...this.noticeOf(session), ...notice })
    this.publish()
  }

  /** Asks what is wrong with a session. Nobody asked for this, so a failure shows nothing. */
  async examine(session: string): Promise<void> {
    const asked = { ...this.noticeOf(session), askedIn: this.lang }
    this.notices.set(session, asked)
    const state = await this.ask('session', { session }).catch(() => undefined)
    // An answer that a change or a later question has overtaken is dropped.
    if (state && this.notices.get(session) === asked) this.note(session, { state })
  }

  dismiss(session: string): void {
    this.note(session, { state: undefined, done: undefined })
    this.ask('seen', { session }).catch(console.warn)
  }

  get isChanging(): boolean {
    return this.changesUnderWay > 0
  }

  /** Makes a change, and then forgets what was known of these sessions. With `isShown`, they say what was done. */
  async change(sessions: readonly string[], request: () => Promise<Done>, isShown = false): Promise<Done> {
    this.changesUnderWay++
    try {
      const done = await request()
      // The host takes a session off its list when it releases it.
      await this.host.sessions.refresh().catch(console.warn)
      for (const session of sessions) {
        const isStale = !done.isPending && this.host.sessions.binding(session) !== undefined
        this.notices.set(session, { done: isShown || done.isPending ? done : undefined, isStale })
      }
      this.changes++
      return done
    } finally {
      this.changesUnderWay--
      this.publish()
    }
  }

  repair(session: string, way: string, choice?: string): Promise<Done> {
    return this.change([session], () => this.ask('repair', { session, way, choice }), true)
  }

  undo(operation: string, sessions: readonly string[]): Promise<Done> {
    return this.change(sessions, () => this.ask('undo', { operation }))
  }
}

export const DeskContext = createContext<Desk | undefined>(undefined)

/** The component is drawn again whenever the desk or the language changes. */
export function useDesk(): Desk {
  const desk = useContext(DeskContext)
  if (!desk) throw new Error('dsh-surgeon: this component is outside its slot.')
  useSyncExternalStore(desk.subscribe, desk.snapshot)
  return desk
}
