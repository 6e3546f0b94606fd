import fs from 'node:fs'
import { homedir } from 'node:os'
import path from 'node:path'
import { archiveReaderFor } from '../../archive/kind.ts'
import type { Context } from '../../context/context.ts'
import { findSession } from '../../context/targets.ts'
import { errno, failure, orNothing, type SurgeonError } from '../../errors.ts'
import { groupBy } from '../../group-by.ts'
import { isPathArgument } from '../../home/locate.ts'
import { isProjectKey, parseLogName } from '../../home/names.ts'
import { followed, isAbsoluteAnywhere, projectPath } from '../../home/project-path.ts'
import { type SessionEntry, strayEntry } from '../../home/sessions.ts'
import { withDescendants } from '../../inventory/descendants.ts'
import { type Unseen, unseenPhrase } from '../../inventory/unseen.ts'
import { brief } from '../../json.ts'
import { parseArchiveId } from '../../log/archives.ts'
import { NEWEST_FORMAT } from '../../log/events.ts'
import { wordingOf } from '../../text/phrase.ts'
import type { Language } from '../../text/text.ts'
import type { ScratchSpace } from '../../write/stage.ts'
import { unpack } from '../../write/unpack.ts'
import { Holdings } from './holdings.ts'
import { originalId } from './names.ts'
import { homeOfAttachments } from './source-attachments.ts'

/** Where a folder of the other machine is on this one. */
export type FolderMap = (dir: string) => string

export interface Source {
  /** A view of all the sessions that were found, with any duplicates. The `dir` of its home holds their attachments. */
  context: Context
  /** One for each id. Children come first, so that no lead is ever without its members. */
  entries: SessionEntry[]
  /** Where only some sessions were named: the folders that they lie in. */
  folders: string[] | undefined
  /** The sessions roots that were read, each in its own home. */
  roots: Context[]
  /** What could not be read, such as the end of an archive that is cut short. The caller has to say so. */
  unread: Unseen[]
}

const MOST_TOLD = 5

function liesAt({ dir, log, others }: SessionEntry, place: string): boolean {
  return [dir, path.dirname(dir), log.path, ...others.map((file) => file.path)].includes(place)
}

/** The root in which `place` is a project folder, a session folder or a log that the host would read. */
function rootAround(place: string, isFolder: boolean): string | undefined {
  const parent = path.dirname(place)
  const projects = isFolder
    ? [place, parent]
    : [
        ...(/\.jsonl(\.zstd)?$/.test(place) ? [parent] : []),
        ...(parseLogName(path.basename(place)) ? [path.dirname(parent)] : []),
      ]
  const project = projects.find((dir) => isProjectKey(path.basename(dir)))
  return project && path.dirname(project)
}

/**
 * Adds what lies at `place` to the holdings. If `place` is only a part of a root, the whole root is added, since it may
 * hold their children, and the sessions at `place` itself are returned.
 */
async function addPlace(holdings: Holdings, place: string): Promise<SessionEntry[] | undefined> {
  const isFolder = fs.statSync(place).isDirectory()
  const root = rootAround(place, isFolder)
  if (root !== undefined) {
    await holdings.addRoot(root)
    return holdings.sessions.filter((entry) => liesAt(entry, place))
  }
  await (isFolder ? holdings.search(place) : holdings.addLoose(strayEntry(place), /\.jsonl|\.zst/.test(place)))
  return undefined
}

/**
 * Within one home, the first root that has a session gives it. Among several places, the log that is likely to go furthest
 * does. The other logs become its `copies`.
 */
function oneForEachId({ roots, sessions }: Holdings): SessionEntry[] {
  const isOneHome = new Set(roots.map(({ home }) => home.base)).size === 1
  const size = ({ log }: SessionEntry): number => orNothing(() => fs.statSync(log.path).size) ?? 0
  const furthest = (a: SessionEntry, b: SessionEntry): number =>
    (b.log.format ?? 0) - (a.log.format ?? 0) || size(b) - size(a)
  return [...groupBy(sessions, ({ id }) => id).values()].map((all) => {
    const [first, ...rest] = (isOneHome ? all : all.toSorted(furthest)) as [SessionEntry, ...SessionEntry[]]
    return rest.length === 0 ? first : { ...first, copies: [...first.copies, ...rest.map(({ log }) => log.path)] }
  })
}

function nothingIn(given: string, { metTarget }: Holdings, unread: readonly Unseen[]): SurgeonError {
  if (metTarget) return failure('usage', { en: `${given} is in this very home.`, zh: `${given} 就在当前主目录中。` })
  const reasons = (language: Language): string =>
    unread
      .slice(0, MOST_TOLD)
      .map((place) => `\n  ${wordingOf(unseenPhrase(place))[language]}`)
      .join('')
  return unread.length === 0
    ? failure('not-found', { en: `There is no session in ${given}.`, zh: `${given} 中没有会话。` })
    : failure('unreadable', {
        en: `No session could be read in ${given}.${reasons('en')}`,
        zh: `无法从 ${given} 中读取任何会话。${reasons('zh')}`,
      })
}

async function pick(context: Context, text: string): Promise<SessionEntry> {
  const place = isPathArgument(text) ? path.resolve(text) : undefined
  return context.home.sessions.find((entry) => place && liesAt(entry, place)) ?? findSession(context, text)
}

function requireReadable(given: string): void {
  try {
    fs.accessSync(given, fs.constants.R_OK)
  } catch (error) {
    const code = errno(error)
    throw code === 'ENOENT' || code === 'ENOTDIR'
      ? failure('not-found', { en: `${given} does not exist.`, zh: `${given} 不存在。` })
      : failure('unreadable', { en: `${given} cannot be read (${code}).`, zh: `无法读取 ${given}（${code}）。` })
  }
}

/**
 * Opens a log, any folder that holds sessions, or an archive of either. `sessions` narrows it to those, their children and their archives.
 * It writes only to `scratch`, and takes no lock in the source.
 */
export async function openSource(
  given: string,
  target: Context,
  scratch: ScratchSpace,
  sessions: readonly string[] = [],
): Promise<Source> {
  const place = path.resolve(given)
  const { presets, lang, signal, onProgress } = target.options
  requireReadable(given)
  const reader = archiveReaderFor(place)
  target.showReading(given)
  const archive = reader && (await unpack(scratch, place, reader, target.pace))
  const options = { presets, lang, signal, onProgress, host: `v${NEWEST_FORMAT}` }
  const holdings = new Holdings(target, options, Boolean(archive))
  const part = await addPlace(holdings, archive?.folder ?? place)
  const unread = [...(archive?.unread ?? []), ...holdings.unread]
  if ((part ?? holdings.sessions).length === 0) throw nothingIn(given, holdings, unread)

  const first = await holdings.context()
  const dir = await homeOfAttachments(holdings, scratch)
  const context = first.lookingAt({ ...first.home, dir, sessions: holdings.sessions })
  const all = oneForEachId(holdings)
  const offered = context.lookingAt({ ...context.home, base: place, sessions: part ?? all })
  const named = sessions.length === 0 ? part : await Promise.all(sessions.map((text) => pick(offered, text)))
  const ids = named && withDescendants([context], named, ({ isChild }) => isChild)
  const owners = new Set([...(ids ?? [])].map(originalId))
  const entries = all.filter(({ id }) => !ids || ids.has(id) || owners.has(parseArchiveId(id)?.owner ?? ''))
  const depth = (entry: SessionEntry): number => context.headerOf(entry)?.depth ?? 0
  const folders =
    named && entries.flatMap(({ kind, dir, log, copies }) => [kind === 'folder' ? dir : log.path, ...copies])
  return { context, entries: entries.toSorted((a, b) => depth(b) - depth(a)), folders, roots: holdings.roots, unread }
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
