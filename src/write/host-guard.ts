import type { Context } from '../context/context.ts'
import { failure } from '../errors.ts'
import { hostsServing, type RunningHost } from '../home/running.ts'
import type { Text } from '../text/text.ts'

const THIS_HOST = { en: 'This host is serving the home', zh: '当前宿主正在使用这个主目录' }
const CANNOT_TELL = { en: 'We cannot tell whether a host is running', zh: '无法判断是否有宿主正在运行' }
const NO_LOCK = {
  en: 'A v0 host takes no lock, so a write now could damage the log',
  zh: 'v0 宿主不加锁，现在写入可能损坏日志',
}
const WRITES_BACK = { en: 'It would write its storages back over this change', zh: '它会用内存中的数据覆盖这次更改' }

interface Suspect {
  words: Text
  isLockless: boolean
}

function wordsFor({ pid, host, isCertain }: RunningHost): Text {
  const release = host?.release
  return {
    en: `A host (${release ? `${release}, ` : ''}process ${pid}) ${isCertain ? 'is' : 'may be'} serving this home`,
    zh: `有宿主（${release ? `${release}，` : ''}进程 ${pid}）${isCertain ? '正在' : '可能正在'}使用这个主目录`,
  }
}

/** Each host is judged by its own release, since an old one may still run after a new one has started. */
function suspectsIn({ home, options, detected }: Context): Suspect[] {
  const running = options.live && process.platform !== 'linux' ? [] : hostsServing(home.base)
  const others = running?.map((one) => ({ words: wordsFor(one), isLockless: (one.host ?? detected).format === 0 }))
  if (options.live) return [{ words: THIS_HOST, isLockless: false }, ...(others ?? [])]
  return others ?? [{ words: CANNOT_TELL, isLockless: detected.format === 0 }]
}

/** Refuses what a running host would undo or be hurt by. The processes are looked at once. */
export function hostGuard(context: Context, hostStopped = false): (touchesStores: boolean) => void {
  const { home } = context
  if (hostStopped || home.dir === undefined) return () => {}
  // A v0 host reads and writes only v0 logs.
  const mayBeLockless =
    context.detected.format === 0 || home.sessions.some(({ log, others }) => !(others.at(-1) ?? log).format)
  let suspects: Suspect[] | undefined
  return (touchesStores) => {
    if (!mayBeLockless && !touchesStores) return
    suspects ??= suspectsIn(context)
    const lockless = mayBeLockless ? suspects.find(({ isLockless }) => isLockless) : undefined
    const running = (lockless ?? (touchesStores ? suspects[0] : undefined))?.words
    if (!running) return
    const danger = lockless ? NO_LOCK : WRITES_BACK
    throw failure('host-running', {
      en: `${running.en}. ${danger.en}. Stop it, or pass --host-stopped if none is running.`,
      zh: `${running.zh}。${danger.zh}。请先停止宿主；如果确实没有宿主在运行，请加上 --host-stopped。`,
    })
  }
}
