import fs from 'node:fs'
import { homedir } from 'node:os'
import path from 'node:path'
import { isProjectKey, parseLogName } from './names.ts'

/** The host's rule: a blank value counts as unset, and a leading `~` is the user's folder. */
export function homeFrom(setting: string | undefined, userHome = homedir(), cwd = process.cwd()): string {
  if (!setting?.trim()) return path.join(userHome, '.dsh')
  return path.resolve(cwd, /^~($|[\\/])/.test(setting) ? path.join(userHome, setting.slice(2)) : setting)
}

/** Whether a `<session>` argument names something on disk rather than an id or a title. */
export function isPathArgument(argument: string): boolean {
  if (argument.includes('\0') || argument.length > 4000 || !fs.existsSync(argument)) return false
  if (!fs.statSync(argument).isDirectory()) return /[\\/]|\.jsonl|\.zst/.test(argument)
  return fs.readdirSync(argument).some(parseLogName)
}

/** The home that a log or a session folder lies in, if it lies where the host would find it. */
export function homeAround(target: string): string | undefined {
  const isFolder = fs.statSync(target).isDirectory()
  const up = (levels: number): string => path.resolve(target, '../'.repeat(levels))
  const rootAt = (levels: number): string | undefined =>
    path.basename(up(levels)) === 'sessions' ? up(levels + 1) : undefined
  if (isFolder) return rootAt(2)
  const inProject = /\.jsonl(\.zstd)?$/.test(target) && isProjectKey(path.basename(up(1)))
  return inProject ? rootAt(2) : parseLogName(path.basename(target)) && rootAt(3)
}
