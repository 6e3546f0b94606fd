import fs from 'node:fs'

export const WRITES = ['writeSync', 'writeFileSync']
export const CHANGES = [...WRITES, 'renameSync', 'linkSync', 'unlinkSync', 'rmSync']

/** Calls `hook` before each of these file operations, but not for those that the hook itself makes. */
export async function before<T>(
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
