import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { errno, ifPresent, orNothing } from '../errors.ts'
import { readConfig } from '../home/config.ts'
import { isOfDatabase, takeoverOfLog } from '../home/database.ts'
import { defaultRoot, type Persistence } from '../home/persistence.ts'
import { holdsProjects, realPathOf } from '../home/sessions.ts'
import type { Pace } from '../pace.ts'
import type { Unseen } from './unseen.ts'

// Finds every log that belongs to a home, wherever it lies and whether or not the host would list it today.

/** A log lies three levels below its root. This leaves room for a root that was put away in `old/2025/sessions`. */
const DEEPEST_LOG = 6
const NEVER_HOLDS_LOGS = /^(node_modules|\.git)$/
const HOST_AREAS = ['attachments', 'storages', 'cache']
const ARCHIVE = /^sessions.*\.(zip|tar|tgz|gz|bz2|xz|zst|7z|rar)$/i

class LogSearch {
  readonly logs: string[] = []
  readonly unseen: Unseen[] = []
  /** Real paths, so that a folder with two names is read once and a loop of links ends. */
  private readonly visited = new Set<string>()

  constructor(private readonly pace: Pace) {}

  leaveOut(folder: string): void {
    this.visited.add(realPathOf(folder))
  }

  /** `isAmongSessions` says that whatever lies at this place may be a session or a part of one. */
  async visit(place: string, isAmongSessions: boolean, depth = 0): Promise<void> {
    const name = path.basename(place)
    const isLog = name.includes('.jsonl')
    if (this.pace.due()) await this.pace.breathe(0)
    try {
      const stats = ifPresent(() => fs.statSync(place))
      if (stats && isOfDatabase(name)) {
        if (!stats.isDirectory() || fs.readdirSync(place).length > 0) this.miss(place, 'database')
      } else if (stats?.isDirectory()) await this.visitFolder(place, isAmongSessions, depth)
      else if (!stats) {
        const isLink = ifPresent(() => fs.lstatSync(place)) !== undefined
        if (isLink && (isAmongSessions || isLog || depth <= 1)) this.miss(place, 'dangling-link')
      } else if (ARCHIVE.test(name)) this.miss(place, 'archive')
      else if (name.endsWith('.icloud') && (isAmongSessions || isLog)) this.miss(place, 'placeholder')
      else if (isLog && stats.isFile()) this.logs.push(place)
      else if (isLog) this.miss(place, 'unreadable')
    } catch (error) {
      if (errno(error) === undefined) throw error
      this.miss(place, isLog ? 'unreadable' : 'unlistable')
    }
  }

  miss(place: string, reason: Unseen['reason']): void {
    if (!this.unseen.some((known) => known.path === place)) this.unseen.push({ path: place, reason })
  }

  private async visitFolder(folder: string, isAmongSessions: boolean, depth: number): Promise<void> {
    const real = fs.realpathSync.native(folder)
    if (this.visited.has(real) || depth >= DEEPEST_LOG) return
    this.visited.add(real)
    const holdsSessions = isAmongSessions || holdsProjects(folder)
    for (const name of fs.readdirSync(folder).sort())
      if (!NEVER_HOLDS_LOGS.test(name)) await this.visit(path.join(folder, name), holdsSessions, depth + 1)
  }
}

/** The profile that we assume for a home with none is left out once the home has profiles on disk. */
function settingsInUse(settings: readonly Persistence[]): readonly Persistence[] {
  const onDisk = settings.filter(({ profile }) => profile !== undefined)
  return onDisk.length > 0 ? onDisk : settings
}

/** Why a root that is in use cannot be trusted to show its sessions. */
function doubtAbout(root: string, home: string): Unseen['reason'] | undefined {
  // A new home has no root yet, and no attachments either.
  const isNew = root === defaultRoot(home) && !fs.existsSync(path.join(home, 'attachments'))
  if (!fs.existsSync(root)) return isNew ? undefined : 'absent-root'
  const isOutside = !fs.realpathSync.native(root).startsWith(fs.realpathSync.native(home) + path.sep)
  return isOutside && orNothing(() => fs.readdirSync(root))?.length === 0 ? 'empty-root' : undefined
}

/** What lies beside a root under a name such as `sessions.bak` or `old-sessions`. */
function namesakesOf(root: string): string[] {
  const [parent, name] = [path.dirname(root), path.basename(root)]
  const isNamesake = (other: string): boolean => other !== name && (other.startsWith(name) || other.endsWith(name))
  return (orNothing(() => fs.readdirSync(parent)) ?? []).filter(isNamesake).map((other) => path.join(parent, other))
}

/** The logs and their copies in every root, beside a root, and elsewhere in the home. Our own backups are not among them. */
export async function findEveryLog({ home, pace }: Context): Promise<{ logs: string[]; unseen: Unseen[] }> {
  if (home.dir === undefined) {
    const takeovers = home.sessions.flatMap((entry) => takeoverOfLog(entry) ?? [])
    const unseen = takeovers.map(({ folder }): Unseen => ({ path: folder, reason: 'database' }))
    return { logs: home.sessions.map(({ log }) => log.path), unseen }
  }
  const { persistence } = await readConfig(home.dir)
  const search = new LogSearch(pace)
  for (const area of [home.vault, ...HOST_AREAS.map((name) => path.join(home.base, name))]) search.leaveOut(area)

  const inUse = new Set([home.root, ...settingsInUse(persistence).flatMap(({ root }) => root ?? [])])
  const roots = new Set([...inUse, defaultRoot(home.base), ...persistence.flatMap(({ root }) => root ?? [])])
  for (const root of roots) await search.visit(root, true)
  for (const root of inUse) {
    const doubt = doubtAbout(root, home.base)
    if (doubt) search.miss(root, doubt)
  }
  for (const { profile = '', root } of persistence)
    if (root === undefined) search.miss(path.join(home.base, 'profiles', profile), 'unknown-root')

  await search.visit(home.base, false)
  for (const place of [...roots].flatMap(namesakesOf)) await search.visit(place, false)
  return { logs: [...new Set(search.logs)], unseen: search.unseen }
}
