// What we use of the host's page.
import type { FC } from 'react'

export interface SessionSnapshot {
  sessionId: string
  openState: 'cold' | 'loading' | 'open' | 'error'
  promptError: object | null
  lastAgentError: string | null
  /** The host has closed it, and the page takes no prompt for it. */
  removed: boolean
  /** It has had no prompt, so the page shows it as New Session. */
  blank: boolean
  /** A subagent is opened by its address, and not by its id. */
  subagent: { address: object } | null
}

export type Answer = { ok: true; value: unknown } | { ok: false; error: { message: string } }

export interface SlotEntry {
  name: string
  id?: string
  key?: string
  order?: number
  label?(): string
}

export const SERVICES = ['slots', 'locale', 'connection', 'sessions', 'uiWorkspace', 'layout']

export interface PageContext {
  inject(services: string[], run: (scope: PageContext) => void): void
  effect(start: () => () => void): void
  on(event: 'command/executed', listener: (session: string, name: string, result: { text?: string }) => void): void
  slots: {
    inject(slot: string, register: () => unknown): void
    register<Props>(entry: SlotEntry, component: FC<Props>): unknown
  }
  locale: { getSnapshot(): { active: string }; subscribe(listener: () => void): () => void }
  connection: { rpc: { call(channel: string, endpoint: string, payload: object): Promise<Answer> } }
  sessions: {
    list: { getSnapshot(): { ids: string[] }; subscribe(listener: () => void): () => void }
    refresh(): Promise<void>
    binding(session: string): { session: { getSnapshot(): SessionSnapshot } } | undefined
  }
  uiWorkspace: { openSession(target: string | object): void; clearMain(): void }
  layout: { selectPanel(panel: string): void }
}
