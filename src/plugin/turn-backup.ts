import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { backupMemo } from '../index.ts'
import type { Feature } from './feature.ts'
import type { HostContext } from './host.ts'
import type { Method } from './services.ts'
import { FLUSH, type Surgeon } from './surgeon.ts'

/** Turns that end within this time share a run. It also lets the host append what follows a turn's end. */
const GATHER_MS = 300
/** The rest after a run, and after one that failed. */
const REST_MS = { done: 2000, failed: 30_000 }

/** Copies each session to the remembered backup when its turn ends. */
export class TurnBackup implements Feature {
  readonly name = 'the backup at the end of a turn'
  private readonly waiting = new Set<string>()
  private isRunning = false
  /** The last run failed. The next takes the whole home, and fails in silence. */
  private isBehind = false

  constructor(private readonly surgeon: Surgeon) {}

  needs(): readonly Method[] {
    return FLUSH
  }

  listen(scope: HostContext): void {
    const stopping = new AbortController()
    scope.effect(() => () => stopping.abort())
    scope.on('session/event', ({ id }, { type }) => {
      if (type !== 'turn/end') return
      this.waiting.add(id)
      // Only the end of the plugin makes it throw.
      if (!this.isRunning) this.drain(stopping.signal).catch(() => {})
    })
  }

  private async drain(signal: AbortSignal): Promise<void> {
    const pause = (ms: number): Promise<void> => setTimeout(ms, undefined, { ref: false, signal })
    this.isRunning = true
    try {
      await pause(GATHER_MS)
      while (this.waiting.size > 0) {
        const ids = [...this.waiting]
        this.waiting.clear()
        if (!backupMemo({ vault: path.join(this.surgeon.home, 'surgeon') })) return
        await this.copy(ids, signal)
        await pause(this.isBehind ? REST_MS.failed : REST_MS.done)
      }
    } finally {
      this.isRunning = false
    }
  }

  private async copy(ids: string[], signal: AbortSignal): Promise<void> {
    const { surgeon } = this
    try {
      for (const id of ids) await surgeon.flush(id)
      // With no folder, the library takes the remembered one.
      const args = [undefined] as unknown as [string]
      const report = await surgeon.run('backup', args, signal, { sessions: this.isBehind ? [] : ids })
      const refusal = report.notWritten ?? report.sessions.find(({ status }) => status === 'locked')?.error
      if (refusal) throw new Error(refusal.message)
      this.isBehind = false
    } catch (error) {
      if (!this.isBehind && !signal.aborted) surgeon.warn('the backup is behind until it can be written again', error)
      this.isBehind = true
    }
  }
}
