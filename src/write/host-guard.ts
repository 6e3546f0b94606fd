import type { Context } from '../context/context.ts'
import { failure } from '../errors.ts'
import { runningHost } from '../home/running.ts'
import type { Text } from '../text/text.ts'

const THIS_HOST = { en: 'This host is serving the home', zh: '当前宿主正在使用这个主目录' }

/** Refuses what a running host would undo or be hurt by. The processes are looked at once. */
export function hostGuard(context: Context, hostStopped = false): (touchesStores: boolean) => void {
  let running: Text | undefined | null = null
  return (touchesStores) => {
    const lockless = context.detected.format === 0
    if (hostStopped || context.home.dir === undefined || !(lockless || touchesStores)) return
    if (running === null) running = context.options.live ? THIS_HOST : runningHost(context.home.dir)
    if (!running) return
    const danger = lockless
      ? {
          en: 'A v0 host takes no lock, so a write now could damage the log',
          zh: 'v0 宿主不加锁，现在写入可能损坏日志',
        }
      : { en: 'It would write its storages back over this change', zh: '它会用内存中的数据覆盖这次更改' }
    throw failure('host-running', {
      en: `${running.en}. ${danger.en}. Stop it, or pass --host-stopped if none is running.`,
      zh: `${running.zh}。${danger.zh}。请先停止宿主；如果确实没有宿主在运行，请加上 --host-stopped。`,
    })
  }
}
