import path from 'node:path'
import { looksLikePath } from '../context/targets.ts'

/** A command that writes, with its arguments. */
export interface Request {
  command: string
  /** Its `<session>` arguments. With none it is about the whole home. */
  sessions?: readonly string[]
  /** The other arguments, apart from options. */
  args?: readonly unknown[]
  /** A `<session>` may name one that has left the home, so the command looks them up itself. */
  findsSessions?: boolean
  /** A second run does only what is left to do, so the report of a first never stands in for it. */
  repeatable?: boolean
}

/** Options that say how a command runs, and not what it does. */
const MANNER = new Set([
  'home',
  'program',
  'env',
  'live',
  'signal',
  'threads',
  'json',
  'yes',
  'dryRun',
  'hostStopped',
  'lang',
  'plain',
  'verbose',
])

/** Equal for two runs of the same command. Paths are taken from `base`, so that a home can be moved in between. */
export function requestKey({ command, sessions = [], args = [] }: Request, options: object, base: string): string {
  const settings = Object.entries(options)
    .filter(([name, value]) => !MANNER.has(name) && value !== undefined && typeof value !== 'function')
    .sort(([a], [b]) => (a < b ? -1 : 1))
  const named = sessions.map((text) => (looksLikePath(text) ? path.relative(base, path.resolve(text)) : text))
  return JSON.stringify([command, named, args, settings])
}
