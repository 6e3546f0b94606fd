import { createHash } from 'node:crypto'
import fs from 'node:fs'
import { constants } from 'node:os'
import path from 'node:path'
import { failure, ifPresent, messageOf } from '../errors.ts'
import { spellingsOf } from './spellings.ts'

export type Release = () => void
/** Takes the lock that `file` names without waiting; `undefined` if someone holds it. */
export type TryLock = (file: string, mode: 'take' | 'probe') => Release | undefined

export const SESSION_LOCK = 'session.lock'

type Koffi = Pick<typeof import('koffi'), 'load' | 'errno'>

let loading: Promise<TryLock> | undefined

/** The host's own lock. Node has no `flock`, and neither `fcntl` locks nor lock files exclude the host. */
export function loadLock(): Promise<TryLock> {
  loading ??= import('koffi').then(
    ({ default: koffi }) => (process.platform === 'win32' ? semaphoreLock(koffi) : flockLock(koffi)),
    (error) => {
      throw failure('unsupported', {
        en: `The host's lock cannot be taken on this platform: ${messageOf(error)}`,
        zh: `在这个平台上无法获取宿主的锁：${messageOf(error)}`,
      })
    },
  )
  return loading
}

const LOCK_EX = 2
const LOCK_NB = 4

function flockLock(koffi: Koffi): TryLock {
  const flock = koffi.load(null).func('int flock(int fd, int operation)')
  return (file, mode) => {
    for (let attempt = 0; attempt < 3; attempt++) {
      const existed = fs.existsSync(file)
      if (!existed && mode === 'probe') return () => {}
      const flags = fs.constants.O_WRONLY | (mode === 'take' ? fs.constants.O_CREAT : 0)
      const fd = ifPresent(() => fs.openSync(file, flags, 0o600))
      if (fd === undefined) return () => {}
      if (!existed) handToOwnerOf(path.dirname(file), file)
      if (flock(fd, LOCK_EX | LOCK_NB) !== 0) {
        const code = koffi.errno()
        fs.closeSync(fd)
        if (code === constants.errno.EWOULDBLOCK) return undefined
        throw failure('unsupported', {
          en: `${file} cannot be locked on this file system (errno ${code}).`,
          zh: `在这个文件系统上无法锁定 ${file}（errno ${code}）。`,
        })
      }
      // A lock on a file that has since been replaced excludes nobody.
      const [held, named] = [fs.fstatSync(fd), fs.statSync(file, { throwIfNoEntry: false })]
      if (held.ino === named?.ino && held.dev === named.dev) return () => fs.closeSync(fd)
      fs.closeSync(fd)
    }
    return undefined
  }
}

/** Under sudo, a file left to root would lock the host out. */
export function handToOwnerOf(model: string, file: string): void {
  if (process.getuid?.() !== 0) return
  const { uid, gid } = fs.statSync(model)
  fs.chownSync(file, uid, gid)
}

export function semaphoreName(file: string): string {
  return `Local\\dsh-session-lock-${createHash('sha256').update(path.win32.resolve(file).toLowerCase()).digest('hex')}`
}

const WAIT_OBJECT_0 = 0

function semaphoreLock(koffi: Koffi): TryLock {
  const kernel = koffi.load('kernel32.dll')
  const create = kernel.func('intptr_t __stdcall CreateSemaphoreW(void *security, int initial, int most, str16 name)')
  const wait = kernel.func('uint32_t __stdcall WaitForSingleObject(intptr_t handle, uint32_t milliseconds)')
  const release = kernel.func('int __stdcall ReleaseSemaphore(intptr_t handle, int count, void *previous)')
  const close = kernel.func('int __stdcall CloseHandle(intptr_t handle)')
  const take = (name: string, file: string): Release | undefined => {
    const handle = create(null, 1, 1, name)
    if (!handle)
      throw failure('unsupported', {
        en: `The semaphore for ${file} cannot be created.`,
        zh: `无法为 ${file} 创建信号量。`,
      })
    if (wait(handle, 0) !== WAIT_OBJECT_0) return void close(handle)
    return () => {
      release(handle, 1, null)
      close(handle)
    }
  }
  // The host names its semaphore after the path as it was told it, links and all, so we take one for each spelling.
  return (file) => {
    const held: Release[] = []
    const releaseAll = (): void => {
      for (const one of held.splice(0)) one()
    }
    try {
      for (const name of new Set(spellingsOf(file).map(semaphoreName))) {
        const one = take(name, file)
        if (!one) return void releaseAll()
        held.push(one)
      }
    } catch (error) {
      releaseAll()
      throw error
    }
    return releaseAll
  }
}
