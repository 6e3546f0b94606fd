// Works out from an operation's changes alone which sessions it touches, and what becomes of each.

import path from 'node:path'
import { ifPresent } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import type { Home } from '../../home/home.ts'
import { parseLogName } from '../../home/names.ts'
import { folderEntry, preferEncoding, type SessionEntry, strayEntry } from '../../home/sessions.ts'
import type { Change } from '../commit/commit.ts'
import type { Outlook } from './outlook.ts'

/** One session, before and after an operation. A new one has no `before`, and one that leaves the home no `after`. */
export interface Succession {
  before: SessionEntry | undefined
  after: SessionEntry | undefined
  change: Change
}

/** A session's folder, or its log where it has no folder of its own. */
export function placeOf({ kind, dir, log }: SessionEntry): string {
  return kind === 'folder' ? dir : log.path
}

/** The root in which `file` would be a log to the host. `undefined` for any other file. */
export function rootOfLog(home: Home, file: string): string | undefined {
  const isNamedAsLog = /\.jsonl(\.zstd)?$/.test(file)
  if (home.dir === undefined) return isNamedAsLog || file === home.sessions[0]?.log.path ? home.root : undefined
  if (!isNamedAsLog || file.startsWith(home.vault + path.sep)) return undefined
  const [project, root] = [path.resolve(file, '../..'), path.resolve(file, '../../..')]
  if (project === home.root) return home.root
  const isInProject = root === home.root || /^(--.*--|_no-cwd)$/.test(path.basename(project))
  return isInProject && parseLogName(path.basename(file)) ? root : undefined
}

function inFolder(home: Home, dir: string, names?: string[]): SessionEntry | undefined {
  const entry = ifPresent(() => folderEntry(dir, undefined, names))
  return entry && preferEncoding(entry, home.encoding)
}

function withoutFolder(home: Home, file: string): SessionEntry {
  const known = home.sessions.find(({ log }) => log.path === file)
  return known ?? { ...strayEntry(file, []), kind: home.dir === undefined ? 'stray' : 'flat' }
}

function atPlace(home: Home, outlook: Outlook, place: string, changes: Change[]): Succession {
  const change = changes.findLast(({ staged }) => staged !== undefined) ?? (changes[0] as Change)
  if (place !== change.path)
    return { before: inFolder(home, place), after: inFolder(home, place, outlook.namesIn(place)), change }
  const entry = withoutFolder(home, place)
  return { before: change.expected ? entry : undefined, after: change.staged ? entry : undefined, change }
}

/** `changes` are those to the logs of this home's root. A session that moves is one succession, and not two. */
export function successionsOf(home: Home, outlook: Outlook, changes: readonly Change[]): Succession[] {
  const hasFolder = (file: string): boolean => home.dir !== undefined && path.resolve(file, '../..') !== home.root
  const places = groupBy(changes, (change) => (hasFolder(change.path) ? path.dirname(change.path) : change.path))
  const all = Array.from(places, ([place, own]) => atPlace(home, outlook, place, own))
  const left = groupBy(
    all.filter(({ before, after }) => before && !after),
    ({ change }) => change.session,
  )
  const moved = new Set<Succession>()
  // A fork that a repair saves comes before the session's own log among the changes, so the last new place is the move.
  for (const arrival of all.filter(({ before, after }) => after && !before).reverse()) {
    const departure = left.get(arrival.change.session)?.pop()
    if (!departure) continue
    arrival.before = departure.before
    moved.add(departure)
  }
  return all.filter((succession) => !moved.has(succession) && (succession.before ?? succession.after))
}
