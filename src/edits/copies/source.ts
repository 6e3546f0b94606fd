import fs from 'node:fs'
import { homedir } from 'node:os'
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { findOne, openContext, otherRootsOf } from '../../context/targets.ts'
import { failure } from '../../errors.ts'
import { isPathArgument } from '../../home/locate.ts'
import { followed, isAbsoluteAnywhere, projectPath } from '../../home/project-path.ts'
import type { SessionEntry } from '../../home/sessions.ts'
import { holdsProjects, isSameFolder } from '../../home/sessions.ts'
import { withDescendants } from '../../inventory/descendants.ts'
import { brief } from '../../json.ts'
import { NEWEST_FORMAT } from '../../log/events.ts'
import type { ScratchSpace } from '../../write/stage.ts'

/** Where a folder of the other machine is on this one. */
export type FolderMap = (dir: string) => string

export interface Source {
  context: Context
  /** Children come first, so that no lead is ever without its members. */
  entries: SessionEntry[]
  /** Where only some sessions were named: the folders that they lie in. */
  folders: string[] | undefined
}

/** A session that two roots have is taken from the first. Its other log is then compared like any stray copy. */
async function inEveryRoot(source: Context, target: Context): Promise<SessionEntry[]> {
  const entries = [...source.home.sessions]
  for (const { home } of await otherRootsOf(source)) {
    const known = new Set(entries.map(({ id }) => id))
    if (!isSameFolder(home.root, target.home.root)) entries.push(...home.sessions.filter(({ id }) => !known.has(id)))
  }
  return entries
}

/** Opens a home, a session folder or a log. Nothing here writes, or takes a lock. */
export async function openSource(given: string, target: Context, _scratch: ScratchSpace): Promise<Source> {
  const place = path.resolve(given)
  const { presets, lang, signal, onProgress } = target.options
  const options = { presets, lang, signal, onProgress, host: `v${NEWEST_FORMAT}` }
  if (!fs.existsSync(place)) throw failure('not-found', { en: `${given} does not exist.`, zh: `${given} 不存在。` })
  const named = isPathArgument(place) ? await findOne(place, options) : undefined
  const isRoot = !named && fs.statSync(place).isDirectory() && holdsProjects(place)
  const context =
    named?.context ??
    (await openContext({ ...options, home: isRoot ? path.dirname(place) : place, root: isRoot ? place : undefined }))
  if (fs.existsSync(context.home.root) && isSameFolder(context.home.root, target.home.root))
    throw failure('usage', { en: `${given} is in this very home.`, zh: `${given} 就在当前主目录中。` })
  const ids = named && withDescendants([context], [named.entry], ({ isChild }) => isChild)
  const entries = named ? context.home.sessions.filter(({ id }) => ids?.has(id)) : await inEveryRoot(context, target)
  if (entries.length === 0)
    throw failure('not-found', { en: `There is no session in ${given}.`, zh: `${given} 中没有会话。` })
  const depth = (entry: SessionEntry): number => context.headerOf(entry)?.depth ?? 0
  const folders = named && entries.map(({ kind, dir, log }) => (kind === 'folder' ? dir : log.path))
  return { context, entries: entries.toSorted((a, b) => depth(b) - depth(a)), folders }
}

/** Each of `maps` is `old=new`. The longest `old` that a folder lies in counts. */
export function folderMap(maps: readonly string[], { context, entries }: Source): FolderMap {
  const pairs = maps.map((text) => {
    const [, from = '', to = ''] = /^([^=]+)=(.+)$/s.exec(text) ?? []
    if (!isAbsoluteAnywhere(from)) {
      throw failure('usage', {
        en: `--map takes <old-dir>=<new-dir>, with the old one as an absolute path, and got "${brief(text)}". Put a Windows path in quotes.`,
        zh: `--map 的格式是 <旧文件夹>=<新文件夹>，其中旧文件夹须为绝对路径，而收到的是“${brief(text)}”。Windows 路径请加引号。`,
      })
    }
    const pair = { from, to: projectPath(to.replace(/^~(?=$|[\\/])/, homedir())) }
    if (!entries.some((entry) => followed(context.headerOf(entry)?.cwd ?? '', from, pair.to) !== undefined))
      throw failure('not-found', {
        en: `No session to import has its project in ${from}.`,
        zh: `要导入的会话中，没有项目位于 ${from} 的。`,
      })
    return pair
  })
  pairs.sort((a, b) => b.from.length - a.from.length)
  return (dir) => pairs.map(({ from, to }) => followed(dir, from, to)).find((moved) => moved !== undefined) ?? dir
}
