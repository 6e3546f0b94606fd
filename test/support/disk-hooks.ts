import fs from 'node:fs'

// Node 20 keeps the `fs` functions that it finds at its first recursive removal, so that must not happen under a hook.
fs.rmSync(new URL('absent', import.meta.url), { recursive: true, force: true })

export const WRITES = ['writeSync', 'writeFileSync']
export const CHANGES = [...WRITES, 'renameSync', 'linkSync', 'unlinkSync', 'rmSync']

/** Calls `hook` before each of these file operations, but not for those that the hook itself makes. */
export async function beforeCalls<T>(
  names: string[],
  hook: (count: number, name: string, args: any[]) => void,
  work: () => Promise<T>,
): Promise<T> {
  const originals = names.map((name) => fs[name])
  let count = 0
  let inside = false
  for (const [index, name] of names.entries()) {
    fs[name] = (...args: unknown[]) => {
      if (inside) return originals[index](...args)
      inside = true
      try {
        hook(++count, name, args)
        return originals[index](...args)
      } finally {
        inside = false
      }
    }
  }
  try {
    return await work()
  } finally {
    for (const [index, name] of names.entries()) fs[name] = originals[index]
  }
}

export const systemError = (code: string, syscall: string) => Object.assign(new Error(code), { code, syscall })

/** Puts `standIn` in the place of a file operation while `work` runs. It gets the real one first. */
export async function replacing<T>(
  name: string,
  standIn: (real: (...args: any[]) => any, ...args: any[]) => unknown,
  work: () => Promise<T> | T,
): Promise<T> {
  const real = fs[name]
  fs[name] = (...args: unknown[]) => standIn(real, ...args)
  try {
    return await work()
  } finally {
    fs[name] = real
  }
}

/** Runs `work` as on a file system that has no hard links. */
export const withoutLinks = <T>(work: () => Promise<T> | T) =>
  replacing(
    'linkSync',
    () => {
      throw systemError('EPERM', 'link')
    },
    work,
  )
