import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { otherRootsOf } from '../context/targets.ts'
import { errno, orNothing } from '../errors.ts'
import type { Home } from '../home/home.ts'
import { backupOf, isUndone, readOperations, WORK } from '../home/journal.ts'
import { decodeId } from '../home/names.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { Pace } from '../pace.ts'

// Every file of a home, with what it is and whose. `usage`, `clean` and `scrub` all start from this.

export type FileKind =
  | 'logs'
  | 'older-generations'
  /** Files that the host left behind when it was cut short. */
  | 'leftovers'
  /** Anything else in a sessions root, such as `.bak` files. */
  | 'copies'
  | 'attachments'
  | 'caches'
  | 'stores'
  | 'backups'
  | 'quarantine'
  /** Long tool output, which the host keeps in the system's temporary folder. */
  | 'spills'
  | 'profiles'
  | 'other'

/** Besides the logs, these can name an attachment. What a backup names has to be there after an `undo`. */
export const NAMING_KINDS: ReadonlySet<FileKind> = new Set(['copies', 'leftovers', 'stores', 'backups', 'quarantine'])

export interface HomeFile {
  path: string
  kind: FileKind
  bytes: number
  modified: number
  /** The same for all the names of one file. */
  inode: string
  session?: string | undefined
  /** For a file in a session's folder. */
  entry?: SessionEntry | undefined
}

export interface Inventory {
  files: HomeFile[]
  unlistable: { path: string; code: string }[]
}

type Owner = Pick<HomeFile, 'kind' | 'session' | 'entry'>

const HOST_TEMPORARY =
  /^session(\.migration\.[0-9a-f]{16}\.jsonl(\.zstd)?|(\.v\d+)?\.jsonl(\.zstd)?\.[0-9a-f]{12})\.tmp$/
const CACHE_RECORD = /^storages\/session_projcache\/sessions\/([^/]+)\.json$/

/** By a file's path in the home. The first that matches counts. */
const AREAS: [RegExp, FileKind][] = [
  [/^attachments\/v1\/tmp\//, 'leftovers'],
  [/^attachments\//, 'attachments'],
  [/^(storages\/session_projcache|cache\/|surgeon\/cache\/)/, 'caches'],
  [/^(storages|surgeon\/plugin)\//, 'stores'],
  [/^surgeon\//, 'backups'],
  [/^profiles\//, 'profiles'],
]

function inSession(entry: SessionEntry, file: string): Owner {
  const isOlder = entry.others.some((other) => other.path === file && Number(other.format) < Number(entry.log.format))
  const isLeftover = HOST_TEMPORARY.test(path.basename(file))
  const kind = file === entry.log.path ? 'logs' : isOlder ? 'older-generations' : isLeftover ? 'leftovers' : 'copies'
  return { kind, session: entry.id, entry }
}

function backupOwners(vault: string): Map<string, Owner> {
  const all = orNothing(() => readOperations(vault)) ?? []
  return new Map(
    all.flatMap((operation) => {
      const kind = operation.command === 'quarantine' && !isUndone(operation, all) ? 'quarantine' : 'backups'
      return operation.files.map((file): [string, Owner] => [
        backupOf(vault, operation, file),
        { kind, session: file.session },
      ])
    }),
  )
}

/** `homes` is one home, once for each of its roots. Links are followed only where the host follows them. */
export async function takeInventory(homes: readonly Home[], pace: Pace, skipped?: RegExp): Promise<Inventory> {
  const [{ base, vault, dir: isHome }] = homes as [Home]
  const found: Inventory = { files: [], unlistable: [] }
  const seen = new Set([path.join(vault, WORK)])
  async function visit(place: string, ownerOf: (file: string) => Owner, followsLinks: number): Promise<void> {
    if (seen.has(place) || skipped?.test(path.basename(place))) return
    seen.add(place)
    if (pace.due()) await pace.breathe(0)
    let names: string[] = []
    try {
      const stats = (followsLinks > 0 ? fs.statSync : fs.lstatSync)(place, { throwIfNoEntry: false })
      if (stats?.isDirectory()) names = fs.readdirSync(place).sort()
      else if (stats?.isFile() && (stats.size > 0 || !place.endsWith('.lock'))) {
        const { size: bytes, mtimeMs: modified, dev, ino } = stats
        found.files.push({ path: place, bytes, modified, inode: `${dev}:${ino}`, ...ownerOf(place) })
      }
    } catch (error) {
      found.unlistable.push({ path: place, code: errno(error) ?? 'unknown' })
    }
    for (const name of names) await visit(path.join(place, name), ownerOf, followsLinks - 1)
  }
  const backups = backupOwners(vault)
  function inHome(file: string): Owner {
    const relative = path.relative(base, file).replaceAll(path.sep, '/')
    const record = CACHE_RECORD.exec(relative)?.[1]
    const kind = isHome ? (AREAS.find(([area]) => area.test(relative))?.[1] ?? 'other') : 'backups'
    return backups.get(file) ?? { kind, session: record && decodeId(record) }
  }
  for (const entry of homes.flatMap(({ sessions }) => sessions)) {
    for (const place of entry.kind === 'folder' ? [entry.dir] : [entry.log.path, ...entry.copies])
      await visit(place, (file) => inSession(entry, file), 2)
  }
  for (const { root } of isHome ? homes : []) await visit(root, () => ({ kind: 'copies' }), 1)
  for (const area of isHome ? ['attachments', 'storages', 'cache'] : []) await visit(path.join(base, area), inHome, 1)
  await visit(vault, inHome, 1)
  if (isHome) await visit(base, inHome, 1)
  return found
}

/** The context and those of the home's other roots. */
export async function allRootsOf(context: Context): Promise<Context[]> {
  return [context, ...(await otherRootsOf(context))]
}

/** What the files take together, where two names of one file count once. */
export function bytesOf(files: readonly HomeFile[]): number {
  return [...new Map(files.map(({ inode, bytes }) => [inode, bytes])).values()].reduce((sum, bytes) => sum + bytes, 0)
}
