import type { Context } from '../context/context.ts'
import { SurgeonError } from '../errors.ts'
import { runningHost } from '../home/running.ts'

/** Refuses what a running host would undo or be hurt by. The processes are looked at once. */
export function hostGuard(context: Context, hostStopped = false): (touchesStores: boolean) => void {
  let running: string | undefined | null = null
  return (touchesStores) => {
    const lockless = context.detected.format === 0
    if (hostStopped || context.home.dir === undefined || !(lockless || touchesStores)) return
    if (running === null) running = runningHost(context.home.dir)
    if (!running) return
    const danger = lockless
      ? 'A v0 host takes no lock, so a write now could damage the log'
      : 'It would write its storages back over this change'
    throw new SurgeonError('host-running', `${running}. ${danger}. Stop it, or pass --host-stopped if none is running.`)
  }
}
