import { errno, failure } from '../../errors.ts'

/** A folder is not empty while a removed file in it is still open. */
const HELD = new Set(['EPERM', 'EACCES', 'EBUSY', 'ENOTEMPTY'])

/** In milliseconds, about three seconds in all: enough for a virus scanner or an indexer, and an editor never lets go. */
const PAUSES = [10, 20, 50, 100, 200, 400, 800, 1400]

export function isHeld(error: unknown): boolean {
  return process.platform === 'win32' && HELD.has(errno(error) ?? '')
}

/**
 * Windows refuses to replace or remove a file that another program has open, so there `change` is tried again for a while.
 * It blocks, since nothing else of ours may run in the middle of a commit.
 */
export function onceLetGo(file: string, change: () => void): void {
  for (let attempt = 0; ; attempt++) {
    try {
      change()
      return
    } catch (error) {
      if (!isHeld(error)) throw error
      const code = errno(error)
      const pause = PAUSES[attempt]
      if (pause === undefined) {
        throw failure('write-failed', {
          en: `Windows does not let ${file} be changed (${code}). Close any program that has it open, such as an editor, a sync client or a virus scanner, check that it is not read-only, and run this again.`,
          zh: `Windows 不允许更改 ${file}（${code}）。请关闭正打开着它的程序（如编辑器、同步盘或杀毒软件），确认它不是只读文件，然后重新运行。`,
        })
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause)
    }
  }
}
