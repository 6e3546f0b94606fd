import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { orNothing } from '../../errors.ts'
import type { HomeFile } from '../../inventory/inventory.ts'

/** A link, or what belongs to someone else, is not the host's: anyone can write to the temporary folder. */
function ownEntries(dir: string, pattern: RegExp, owner: number): { place: string; stats: fs.Stats }[] {
  return (orNothing(() => fs.readdirSync(dir)) ?? [])
    .filter((name) => pattern.test(name))
    .flatMap((name) => {
      const place = path.join(dir, name)
      const stats = orNothing(() => fs.lstatSync(place))
      return stats && stats.uid === owner && !stats.isSymbolicLink() ? { place, stats } : []
    })
}

/** An object of the snapshots that the host takes of a Git project, to show what a turn has changed. */
export function isGitObject(file: string): boolean {
  return /dsh-workspace-changes-\w{6}[\\/]objects[\\/][0-9a-f]{2}[\\/][0-9a-f]+$/.test(file)
}

/** What the host keeps in the temporary folder: tool output that was too long for the model, and copies of edited files. */
export function spillFiles(temporary: string, home: string, sessions: ReadonlySet<string>): HomeFile[] {
  const owner = fs.statSync(home).uid
  const byFolder = new Map(
    Array.from(sessions, (id) => [`session-${createHash('sha256').update(id).digest('hex').slice(0, 12)}`, id]),
  )
  const changes = ownEntries(temporary, /^dsh-workspace-changes-\w{6}$/, owner)
  const folders = [
    ...ownEntries(temporary, /^dsh-spill-\w{6}$/, owner)
      .flatMap(({ place }) => ownEntries(place, /^session-/, owner))
      .filter(({ place }) => byFolder.has(path.basename(place))),
    // Nothing but its content ties the output of a command, or the copy of a file, to a session.
    ...ownEntries(temporary, /^dsh-subprocess-\w{6}$/, owner),
    ...changes.flatMap(({ place }) => ownEntries(place, /^captures$/, owner)),
    ...changes
      .flatMap(({ place }) => ownEntries(place, /^objects$/, owner))
      .flatMap(({ place }) => ownEntries(place, /^[0-9a-f]{2}$/, owner)),
  ]
  return folders.flatMap(({ place: folder }) =>
    ownEntries(folder, /./, owner)
      .filter(({ stats }) => stats.isFile())
      .map(({ place, stats: { size, mtimeMs, dev, ino } }) => ({
        path: place,
        kind: 'spills' as const,
        bytes: size,
        modified: mtimeMs,
        inode: `${dev}:${ino}`,
        session: byFolder.get(path.basename(folder)),
      })),
  )
}
