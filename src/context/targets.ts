import fs from 'node:fs'
import path from 'node:path'
import { failure } from '../errors.ts'
import { countWithoutLog, takeoverOf } from '../home/database.ts'
import { chooseHome } from '../home/desktop-apps.ts'
import { openHome, strayHome } from '../home/home.ts'
import { homeAround, isPathArgument } from '../home/locate.ts'
import { encodeId } from '../home/names.ts'
import { otherRoots } from '../home/root.ts'
import { folderEntry, type SessionEntry, strayEntry } from '../home/sessions.ts'
import { brief } from '../json.ts'
import { parseArchiveId } from '../log/archives.ts'
import { Context, type Options, unlessLocalFailure } from './context.ts'
import { sessionsInReach } from './project.ts'
import { takenOverError } from './taken-over.ts'

export interface Targets {
  context: Context
  entries: SessionEntry[]
}

const MAX_CANDIDATES = 10

/** The home that the options name. A log file stands for the home of a stray log, where its backups are. */
export async function openContext(options: Options): Promise<Context> {
  const dir = chooseHome(options.home, options.env ?? process.env)
  const isFile = fs.statSync(dir, { throwIfNoEntry: false })?.isFile()
  // A repair can give a stray log another name, and its backups stay under the old one.
  if (isFile === undefined && !options.live && fs.existsSync(`${dir}.surgeon`))
    return new Context(await strayHome(strayEntry(dir), options.presets), options, true)
  if (isFile) return contextAround(dir, options)
  const live = options.live ?? { root: options.root && path.resolve(options.root) }
  return new Context(await openHome(dir, options.presets, live), options)
}

async function contextAround(target: string, options: Options): Promise<Context> {
  // Inside a running host the path may come from the model, so it must reach only that host's own sessions.
  if (options.live) return openContext(options)
  const dir = homeAround(target)
  if (dir !== undefined) return new Context(await openHome(dir, options.presets), options, true)
  const log = fs.statSync(target).isDirectory() ? (folderEntry(target) as SessionEntry).log.path : target
  const stray = strayEntry(log)
  const home = await strayHome(stray, options.presets)
  const context = new Context(home, options, true)
  stray.id = context.headerOf(stray)?.id ?? (stray.log.format === undefined ? stray.id : path.basename(stray.dir))
  return context
}

/** By its form alone, since a run that was cut short may have moved the file. */
export function looksLikePath(text: string): boolean {
  return /[\\/]|\.jsonl|\.zst|^\.\.?$/.test(text)
}

/** The home in which a session folder or a log would lie at this path. */
function homeOfAbsent(target: string): string | undefined {
  const project = [path.dirname(target), path.resolve(target, '../..')].find(
    (dir) => path.basename(path.dirname(dir)) === 'sessions',
  )
  return project && fs.existsSync(path.dirname(project)) ? path.resolve(project, '../..') : undefined
}

/** The home that `<session>` arguments point to, whether or not the sessions are there. */
export async function contextFor([first = '']: readonly string[], options: Options): Promise<Context> {
  if (first && isPathArgument(first)) return contextAround(path.resolve(first), options)
  const dir = looksLikePath(first) && !options.live ? homeOfAbsent(path.resolve(first)) : undefined
  return dir === undefined ? openContext(options) : new Context(await openHome(dir, options.presets), options, true)
}

function entryAt(context: Context, target: string): SessionEntry {
  const { home } = context
  const entry = sessionsInReach(context).find(
    ({ kind, dir, log, others }) =>
      kind === 'stray' ||
      (kind === 'folder' && dir === target) ||
      [log, ...others].some((file) => file.path === target),
  )
  if (!entry)
    throw failure('not-found', {
      en: `${target} is not a session of the home ${home.base}.`,
      zh: `${target} 不是主目录 ${home.base} 中的会话。`,
    })
  return entry
}

async function readTitle(context: Context, entry: SessionEntry): Promise<string | undefined> {
  return (await context.replay(entry).catch(unlessLocalFailure))?.replay.facts.title
}

export async function findSession(context: Context, text: string): Promise<SessionEntry> {
  const { base, root, unlistable } = context.home
  const hasThisId = ({ id }: SessionEntry): boolean => id === text || encodeId(id) === text
  const inReach = sessionsInReach(context)
  // The id of a session that is out of reach must not be taken for the start of another id, or for a part of a title.
  const sessions = context.home.sessions.some(hasThisId) ? inReach.filter(hasThisId) : inReach
  if (text === '') throw failure('usage', { en: 'The session argument is empty.', zh: '会话参数为空。' })
  const titles = new Map<SessionEntry, string | undefined>()
  let found = sessions.filter(hasThisId)
  // An id that only the database has must not be taken for the start of another id, or for a part of a title.
  const takeover = found.length === 0 ? takeoverOf(root, text) : undefined
  if (takeover && !takeover.doubt) throw takenOverError(text, takeover)
  if (found.length === 0) found = sessions.filter(({ id }) => id.startsWith(text) || id.startsWith(`session-${text}`))
  if (found.length === 0) {
    for (const entry of sessions) titles.set(entry, await readTitle(context, entry))
    found = sessions.filter((entry) => titles.get(entry)?.toLowerCase().includes(text.toLowerCase()))
    // An archive repeats the title of the session that it was split from, and it is the session that is meant.
    const matching = new Set(found.map(({ id }) => id))
    found = found.filter(({ id }) => !matching.has(parseArchiveId(id)?.owner ?? ''))
  }
  const [first, second] = found
  const unseen = unlistable.slice(0, MAX_CANDIDATES).map(({ path: folder, code }) => `\n  ${folder} (${code})`)
  if (!first && unseen.length > 0)
    throw failure('not-found', {
      en: `No readable session in ${base} has the id, title or path "${brief(text)}". It may be in a folder that could not be listed:${unseen.join('')}`,
      zh: `${base} 可读取的会话中，没有 ID、标题或路径为“${brief(text)}”的。它可能在以下无法列出的文件夹中：${unseen.join('')}`,
    })
  if (!first && countWithoutLog(context.home) > 0)
    throw failure('not-found', {
      en: `No log in ${base} has the id, title or path "${brief(text)}". The session may be in the host's SQLite database, which dsh-surgeon does not read.`,
      zh: `${base} 的日志中，没有 ID、标题或路径为“${brief(text)}”的。该会话可能在宿主的 SQLite 数据库中，dsh-surgeon 不会读取它。`,
    })
  if (!first)
    throw failure('not-found', {
      en: `No session in ${base} has the id, title or path "${brief(text)}".`,
      zh: `${base} 中没有 ID、标题或路径为“${brief(text)}”的会话。`,
    })
  if (!second) return first
  const lines: string[] = []
  for (const entry of found.slice(0, MAX_CANDIDATES)) {
    const title = titles.get(entry) ?? context.home.stores.cachedTitle(entry.id) ?? (await readTitle(context, entry))
    lines.push(`\n  ${context.nameOf(entry)}  ${brief(title ?? '').replace(/\s+/g, ' ')}`)
  }
  const more = found.length > MAX_CANDIDATES ? '\n  …' : ''
  throw failure('ambiguous', {
    en: `"${brief(text)}" matches ${found.length} sessions:${lines.join('')}${more}`,
    zh: `“${brief(text)}”匹配到 ${found.length} 个会话：${lines.join('')}${more}`,
  })
}

/** The same home with each other root that its profiles name, unless the user has named one. */
export function otherRootsOf({ home, options }: Context): Promise<Context[]> {
  const roots = options.root === undefined && !options.live ? otherRoots(home.root, home.config.persistence) : []
  return Promise.all(roots.map((root) => openContext({ ...options, root })))
}

/** Resolves `<session>` arguments, by home. With none, it is every session of the home. `first` saves opening the first one's home again. */
export async function findTargets(sessions: readonly string[], options: Options, first?: Context): Promise<Targets[]> {
  if (sessions.length === 0) {
    const context = first ?? (await openContext(options))
    return [{ context, entries: sessionsInReach(context) }]
  }
  const byVault = new Map<string, Targets>()
  let named: Context | undefined
  for (const [index, session] of sessions.entries()) {
    const known = index === 0 ? first : undefined
    const target = isPathArgument(session) ? path.resolve(session) : undefined
    if (target === undefined) named ??= known ?? (await openContext(options))
    const opened = target === undefined ? (named as Context) : (known ?? (await contextAround(target, options)))
    const group = byVault.get(opened.home.vault) ?? { context: opened, entries: [] }
    const entry = target === undefined ? await findSession(group.context, session) : entryAt(group.context, target)
    if (!group.entries.includes(entry)) group.entries.push(entry)
    byVault.set(opened.home.vault, group)
  }
  return [...byVault.values()]
}

/** The same for a command that writes: an operation belongs to one home. */
export async function findInOneHome(
  sessions: readonly string[],
  options: Options,
  context?: Context,
): Promise<Targets> {
  const [first, second] = await findTargets(sessions, options, context)
  if (second)
    throw failure('usage', {
      en: 'These sessions are not in one home. Give them one home at a time.',
      zh: '这些会话不在同一个主目录中。请每次只指定一个主目录的会话。',
    })
  return first as Targets
}

export async function findOne(session: string, options: Options): Promise<{ context: Context; entry: SessionEntry }> {
  const { context, entries } = await findInOneHome([session], options)
  return { context, entry: entries[0] as SessionEntry }
}
