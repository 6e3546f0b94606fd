import type { Options } from '../context/context.ts'
import { openContext } from '../context/targets.ts'
import { groupBy } from '../group-by.ts'
import type { FileKind, HomeFile } from '../inventory/inventory.ts'
import { allRootsOf, bytesOf, takeInventory } from '../inventory/inventory.ts'

export interface KindUsage {
  kind: FileKind
  bytes: number
  files: number
}

export interface SessionUsage {
  id: string
  title: string | null
  bytes: number
  kinds: KindUsage[]
}

export interface UsageReport {
  schemaVersion: 1
  home: string
  bytes: number
  /** The largest first, here and in `sessions`. */
  kinds: KindUsage[]
  /** Also those that only a backup still holds. Attachments are shared, and belong to none. */
  sessions: SessionUsage[]
  /** Folders that could not be listed, and so are not counted. */
  unlistable: string[]
}

export function byKind(files: readonly HomeFile[]): KindUsage[] {
  return Array.from(
    groupBy(files, ({ kind }) => kind),
    ([kind, own]) => ({ kind, bytes: bytesOf(own), files: own.length }),
  ).sort((a, b) => b.bytes - a.bytes)
}

/** What takes the disk, by kind and by session. It opens no log, and never writes. */
export async function usage(options: Options = {}): Promise<UsageReport> {
  const context = await openContext(options)
  const { base, stores } = context.home
  const homes = (await allRootsOf(context)).map(({ home }) => home)
  const { files: names, unlistable } = await takeInventory(homes, context.pace)
  // A backup is at first only another name for a log, and takes no room.
  const files = Array.from(groupBy(names, ({ inode }) => inode).values(), ([first]) => first as HomeFile)
  const sessions = Array.from(groupBy(files, ({ session }) => session)).flatMap(([id, own]) =>
    id === undefined ? [] : { id, title: stores.cachedTitle(id) ?? null, bytes: bytesOf(own), kinds: byKind(own) },
  )
  return {
    schemaVersion: 1,
    home: base,
    bytes: bytesOf(files),
    kinds: byKind(files),
    sessions: sessions.sort((a, b) => b.bytes - a.bytes),
    unlistable: unlistable.map((folder) => folder.path),
  }
}
