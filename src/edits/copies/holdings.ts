// Finds the sessions that a folder holds, however they are laid out.

import fs from 'node:fs'
import path from 'node:path'
import { Context, isLocalFailure, type Options } from '../../context/context.ts'
import { openContext } from '../../context/targets.ts'
import { errno, orNothing } from '../../errors.ts'
import { readConfig } from '../../home/config.ts'
import { strayHome } from '../../home/home.ts'
import { defaultRoot } from '../../home/persistence.ts'
import { folderEntry, holdsProjects, isSameFolder, type SessionEntry, strayEntry } from '../../home/sessions.ts'
import type { Unseen } from '../../inventory/unseen.ts'
import { LIMITS } from '../../limits.ts'

const NEVER_HOLDS_SESSIONS = /^(node_modules|\.git|__MACOSX|\._.*|.*\.surgeon)$/
const HOME_AREAS = ['surgeon', 'attachments', 'storages', 'profiles', 'cache']
const EXPORT_AREAS = ['media', 'files']
const ARCHIVE = /(dsh|session).*\.(zip|tar|tgz|gz|bz2|xz|tar\.zst|7z|rar)$/i

export function isHome(dir: string): boolean {
  const has = (name: string): boolean => fs.existsSync(path.join(dir, name))
  return orNothing(() => holdsProjects(defaultRoot(dir))) || ['storages', 'profiles', 'cordis.patch.yml'].some(has)
}

export class Holdings {
  /** One for each sessions root that was found. */
  readonly roots: Context[] = []
  /** Sessions that lie in no root, as in the host's export. */
  readonly loose: SessionEntry[] = []
  readonly unread: Unseen[] = []
  /** The home that is being written to was among what was found. It is passed over. */
  metTarget = false
  private readonly visited = new Set<string>()

  /** An unpacked archive has no profiles to say which of its roots are in use, so it asks for `everyRoot`. */
  constructor(
    private readonly target: Context,
    private readonly options: Options,
    private readonly everyRoot: boolean,
  ) {}

  get sessions(): SessionEntry[] {
    // macOS leaves a `._` file beside each file on a foreign disk.
    const inRoots = this.roots.flatMap(({ home }) => home.sessions)
    return [...inRoots.filter(({ log }) => !path.basename(log.path).startsWith('._')), ...this.loose]
  }

  /** A view of the first root, or else of the first loose session. */
  async context(): Promise<Context> {
    return (
      this.roots[0] ?? new Context(await strayHome(this.loose[0] as SessionEntry, this.options.presets), this.options)
    )
  }

  async addRoot(root: string, home = path.dirname(root)): Promise<void> {
    if (this.isTarget(root) || !this.isNew(root)) return
    this.roots.push(await openContext({ ...this.options, home, root }))
  }

  /** Only its header says which session a loose log belongs to. A file with no header is added only if `isLog`. */
  async addLoose(entry: SessionEntry, isLog: boolean): Promise<void> {
    if (entry.log.path === this.target.home.sessions[0]?.log.path && this.target.home.dir === undefined) {
      this.metTarget = true
      return
    }
    const id = new Context(await strayHome(entry, this.options.presets), this.options).headerOf(entry)?.id
    const fallback = entry.log.format === undefined ? entry.id : path.basename(entry.dir)
    if (id !== undefined || isLog) this.loose.push({ ...entry, id: id ?? fallback })
  }

  async search(dir: string, depth = 0): Promise<void> {
    const { pace } = this.target
    if (pace.due()) await pace.breathe(0)
    try {
      if (depth > LIMITS.archiveDepth) this.unread.push({ path: dir, reason: 'unlistable' })
      else if (!this.isTarget(dir)) await this.searchFolder(dir, depth)
    } catch (error) {
      if (depth === 0 || !isLocalFailure(error) || (errno(error) === undefined && !isHome(dir))) throw error
      this.unread.push({ path: dir, reason: 'unlistable' })
    }
  }

  private async searchFolder(dir: string, depth: number): Promise<void> {
    const asHome = isHome(dir)
    if (asHome && (await this.addHome(dir)) && !this.everyRoot) return
    if (holdsProjects(dir)) return this.addRoot(dir)
    if (!this.isNew(dir)) return
    const children = fs.readdirSync(dir, { withFileTypes: true }).filter(({ name }) => !NEVER_HOLDS_SESSIONS.test(name))
    const session = folderEntry(
      dir,
      undefined,
      children.map(({ name }) => name),
    )
    if (session) await this.addLoose(session, true)
    const passedOver = asHome ? HOME_AREAS : session ? EXPORT_AREAS : []
    for (const child of children.filter(({ name }) => !passedOver.includes(name))) {
      const place = path.join(dir, child.name)
      if (child.isDirectory()) await this.search(place, depth + 1)
      else if (ARCHIVE.test(child.name)) this.unread.push({ path: place, reason: 'archive' })
      else if (/\.jsonl.*\.icloud$/.test(child.name)) this.unread.push({ path: place, reason: 'placeholder' })
      else if (child.isSymbolicLink() && isHome(place)) await this.search(place, depth + 1)
      else if (!session && child.isFile() && child.name.includes('.jsonl'))
        await this.addLoose(strayEntry(place, []), /\.jsonl\.zstd$/.test(child.name))
    }
  }

  /**
   * A copy of a home keeps the profiles of the original, whose roots are paths on the machine that it came from. So its
   * own folders are tried first: the usual root, and any folder with the name of a configured one. Returns true if
   * there is nothing more to look for.
   */
  private async addHome(dir: string): Promise<boolean> {
    const named = (await readConfig(dir)).persistence.flatMap(({ root }) => root ?? [])
    const own = [defaultRoot(dir), ...named.map((root) => path.join(dir, path.basename(root)))]
    const before = this.sessions.length
    for (const root of new Set([...own, ...named]))
      if (orNothing(() => holdsProjects(root)) !== false) await this.addRoot(root, dir)
    const { dir: ours } = this.target.home
    return this.sessions.length > before || (ours !== undefined && isSameFolder(dir, ours))
  }

  private isTarget(dir: string): boolean {
    const { dir: home, root } = this.target.home
    const isOurs = home !== undefined && fs.existsSync(dir) && isSameFolder(dir, root)
    this.metTarget ||= isOurs
    return isOurs
  }

  /** By real paths, so that a folder with two names is read once and a loop of links ends. */
  private isNew(dir: string): boolean {
    const real = fs.realpathSync.native(dir)
    return !this.visited.has(real) && Boolean(this.visited.add(real))
  }
}
