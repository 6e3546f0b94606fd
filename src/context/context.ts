import path from 'node:path'
import { type Finding, findingOf, type Hit } from '../check/hit.ts'
import { errno, isDiskFull, SurgeonError } from '../errors.ts'
import { groupBy } from '../group-by.ts'
import { takeoverOfLog } from '../home/database.ts'
import { type Home, logPathFor } from '../home/home.ts'
import { type Host, isBeyondTable, parseHost } from '../home/host.ts'
import { type FileRecord, type Operation, readOperations } from '../home/journal.ts'
import { lastHost } from '../home/last-host.ts'
import type { LiveHost } from '../home/live-host.ts'
import { encodeId } from '../home/names.ts'
import { type Generation, isSameFolder, type SessionEntry } from '../home/sessions.ts'
import { isCount } from '../json.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { openLog, withLog } from '../log/file.ts'
import { type Header, readHeader } from '../log/header.ts'
import { type Replayed, replayLog } from '../log/replay/index.ts'
import { readHeaderLine } from '../log/rows.ts'
import { Pace, type Progress } from '../pace.ts'
import type { Surroundings } from '../rules/problem.ts'
import { GO_BACK } from '../rules/problems/newer-format.ts'
import { THIS_SESSION } from '../rules/support/going-on.ts'
import { type Phrase, say } from '../text/phrase.ts'
import { type Language, spoken, type Voice, type Wording } from '../text/text.ts'
import { printable, shellWord } from '../text/words.ts'
import { withNewerRelease } from './newer-host.ts'

export interface Options {
  /** Default: `$DSH_HOME`, else `~/.dsh`, else a desktop app's own. A session given as a path implies its own. */
  home?: string | undefined
  /** The host to satisfy: `v0`, `v2`, `v3`, `v4` or a release. Default: the one that last started on the home, else a guess. */
  host?: string | undefined
  /** The folder of sessions to work on, where profiles have several or hide theirs. Default: read from the home. */
  root?: string | undefined
  /** The host's preset catalog. Default: read from the home. */
  presets?: readonly string[] | undefined
  /** The program name in suggested commands. */
  program?: string | undefined
  /** Where `DSH_HOME` and the user's folders are looked up. Default: the process's environment. */
  env?: Readonly<Record<string, string | undefined>> | undefined
  /** The language of messages and notes. Default: English. The host's errors are quoted as they are. */
  lang?: Language | undefined
  /** Speak in turns, and leave seqs, frames and bytes out of messages and notes. */
  plain?: boolean | undefined
  /** For a caller inside a running host. A session's path must then lie in that host's home. */
  live?: LiveHost | undefined
  /** Names, searches and a doctor of the home reach only this session and those with this working folder. */
  within?: { id: string; cwd: string | undefined } | undefined
  /** How many threads share the sessions of a home. Default: by their size, up to four. No result depends on it. */
  threads?: number | undefined
  signal?: AbortSignal | undefined
  onProgress?: ((progress: Progress) => void) | undefined
}

/** How every report names the host that it is for. */
export interface HostFields {
  host: string
  hostRelease?: string
  hostOrigin: Host['origin']
  /** The file in the home that shows it, or for `running` the id of the process. */
  hostEvidence?: string
  /** A newer host may have started since, and left no trace that tells it from this one. */
  hostMayBeStale?: true
  /** The host is newer than any that this tool knows. If the home does not say which, `hostRelease` is the newest known. */
  hostIsUnknown?: true
}

export function hostFields(host: Host): HostFields {
  const { format, release, origin, evidence, mayBeStale } = host
  return {
    host: `v${format}`,
    ...(release && { hostRelease: release }),
    hostOrigin: origin,
    ...(evidence && { hostEvidence: evidence }),
    ...(mayBeStale && { hostMayBeStale: true }),
    ...(isBeyondTable(host) && { hostIsUnknown: true }),
  }
}

/** Whether the failure belongs to one file, so that work on the others can go on. A full disk is no fault of a file. */
export function isLocalFailure(error: unknown): error is Error {
  if (error instanceof SurgeonError) return error.code !== 'interrupted'
  return errno(error) !== undefined && !isDiskFull(error)
}

/** A handler for `.catch`: a failure that belongs to one file gives `undefined`, and any other is thrown again. */
export function unlessLocalFailure(error: unknown): undefined {
  if (!isLocalFailure(error)) throw error
}

export function commandLine(
  words: readonly string[],
  { program = 'dsh-surgeon', home, root, host, presets }: Options,
): string {
  const flags = Object.entries({ '--home': home, '--root': root, '--host': host, '--presets': presets?.join() }).filter(
    ([, value]) => value !== undefined,
  )
  // After `--`, a word from a log cannot pass for a flag.
  const line = words.includes('--') ? [words[0], ...flags.flat(), ...words.slice(1)] : [...words, ...flags.flat()]
  return [program, ...(line as string[])].map((word) => shellWord(printable(word))).join(' ')
}

type Relative = Awaited<ReturnType<Surroundings['relative']>>

/** One home and one host, as a command sees them. */
export class Context {
  readonly host: Host
  readonly pace: Pace
  readonly voice: Voice
  private readonly headers = new Map<string, Header | undefined>()
  private readonly relatives = new Map<string, Relative>()
  /** Ids that more than one folder has. */
  private shared: Set<string> | undefined
  private misplaced: SessionEntry[] | undefined
  private backups: Map<string | undefined, ReturnType<Context['backupsOf']>> | undefined
  private last: Host | undefined
  private index: Map<string, SessionEntry> | undefined

  /** `byPath` says that the user reached the home through a path and not through `--home`. */
  constructor(
    readonly home: Home,
    readonly options: Options,
    private readonly byPath = false,
    host?: Host,
  ) {
    this.voice = { language: options.lang ?? 'en', plain: options.plain ?? false }
    this.pace = new Pace(options.signal, options.onProgress)
    this.host = host ?? (options.host === undefined ? this.detected : withNewerRelease(parseHost(options.host), home))
  }

  /** The same command and host, with another view of the home. */
  lookingAt(home: Home): Context {
    return new Context(home, this.options, this.byPath, this.host)
  }

  /** The host that the home itself points to, whatever `--host` says. */
  get detected(): Host {
    if (this.last) return this.last
    const started: Host = this.options.live
      ? { format: NEWEST_FORMAT, release: this.options.live.release, origin: 'running', evidence: String(process.pid) }
      : lastHost(this.home, {
          formatOf: (entry) => this.formatOf(entry),
          createdAt: (entry) => Number(this.headerOf(entry)?.stored.createdAt),
        })
    this.last = withNewerRelease(started, this.home)
    return this.last
  }

  session(id: string): SessionEntry | undefined {
    this.index ??= new Map(this.home.sessions.map((entry) => [entry.id, entry]))
    return this.index.get(id)
  }

  /** `undefined` if it cannot be read. */
  headerOf(entry: SessionEntry): Header | undefined {
    if (!this.headers.has(entry.log.path)) this.headers.set(entry.log.path, this.readHeaderOf(entry))
    return this.headers.get(entry.log.path)
  }

  /** Other files of this session in the same format, which a repair is about to remove: its twin, and copied folders. */
  twinsOf(entry: SessionEntry): Generation[] {
    this.misplaced ??= this.home.sessions.filter(
      (other) => other.kind !== 'stray' && this.headerOf(other) && !this.isInPlace(other),
    )
    const id = this.headerOf(entry)?.id ?? entry.id
    const copies = this.misplaced.filter(
      (other) => other.log.path !== entry.log.path && this.headerOf(other)?.id === id,
    )
    return [...entry.others.filter(({ format }) => format === entry.log.format), ...copies.map(({ log }) => log)]
  }

  /** The backups that earlier operations made of a session's files, newest first. */
  backupsOf(id: string): { operation: Operation; file: FileRecord }[] {
    this.backups ??= groupBy(
      readOperations(this.home.vault)
        .reverse()
        .flatMap((operation) => operation.files.map((file) => ({ operation, file }))),
      ({ file }) => file.session,
    )
    return this.backups.get(id) ?? []
  }

  childrenOf(id: string): SessionEntry[] {
    return this.home.sessions.filter((entry) => this.headerOf(entry)?.isChild && this.headerOf(entry)?.parentId === id)
  }

  /** Says in the progress line what is being read. */
  showReading(what: string): void {
    this.pace.label = this.say({ en: `Reading ${what}`, zh: `正在读取 ${what}` })
  }

  /** Opens a session's log, and names it in the progress line. */
  read<T>(entry: SessionEntry, use: (file: LogFile) => Promise<T>): Promise<T> {
    this.showReading(entry.id)
    return withLog(entry.log, this.pace, use)
  }

  replay(entry: SessionEntry, visit?: Parameters<typeof replayLog>[1]): Promise<Replayed> {
    return withLog(entry.log, this.pace, (file) => replayLog(file, visit))
  }

  around(entry: SessionEntry): Surroundings {
    const { home, host } = this
    return { home, host, entry, relative: (id) => this.relative(id), isInPlace: (other) => this.isInPlace(other) }
  }

  /** What to call the session on a command line. Folder names hold only harmless characters. */
  nameOf(entry: SessionEntry): string {
    this.shared ??= new Set(this.home.sessions.filter((other) => this.session(other.id) !== other).map(({ id }) => id))
    const shared = this.shared.has(entry.id)
    if (entry.kind !== 'folder' || shared || entry.id.startsWith('-')) return entry.log.path
    return encodeId(entry.id)
  }

  /** A command line that keeps the user's program name, home and host. */
  command(words: readonly string[], host = this.options.host): string {
    const found = this.home.dir ?? (words.length === 1 ? this.home.sessions[0]?.log.path : undefined)
    return commandLine(words, { ...this.options, host, home: this.byPath ? found : this.options.home })
  }

  /** Gives each hit its command line, and puts the worst first. */
  addressed(hits: readonly Hit[], entry?: SessionEntry): Hit[] {
    const rank = ({ takesDown, severity }: Hit): number => (takesDown ? 0 : severity === 'error' ? 1 : 2)
    return hits
      .map((hit): Hit => {
        const { remedy, upgrade } = hit
        if (!remedy) return hit
        const words = remedy === 'repair' ? ['repair', ...(entry ? [this.nameOf(entry)] : [])] : remedy
        // A word from a log that starts with a hyphen must not pass for a flag. Those in `GO_BACK` are flags of ours.
        const needsEscape = words.join() !== GO_BACK.join() && words.some((word) => word.startsWith('-'))
        const escaped = needsEscape ? words.toSpliced(1, 0, '--') : words
        const safe = entry && words[1] === THIS_SESSION ? words.with(1, this.nameOf(entry)) : escaped
        return { ...hit, fix: this.command(safe, upgrade ? 'v4' : undefined) }
      })
      .sort((a, b) => rank(a) - rank(b) || (a.seq ?? -1) - (b.seq ?? -1))
  }

  finding(found: Hit): Finding {
    return findingOf(found, this.voice)
  }

  say(wording: Wording): string {
    return spoken(wording, this.voice)
  }

  tell(words: Phrase): string {
    return say(words, this.voice)
  }

  private formatOf(entry: SessionEntry): number {
    const version = entry.kind === 'folder' ? undefined : this.headerOf(entry)?.stored.version
    return isCount(version) ? version : (entry.log.format ?? 0)
  }

  private readHeaderOf(entry: SessionEntry): Header | undefined {
    try {
      const file = openLog(entry.log, this.pace)
      try {
        const stored = readHeaderLine(file)
        return stored && readHeader(stored)
      } finally {
        file.source.close()
      }
    } catch (error) {
      return unlessLocalFailure(error)
    }
  }

  private async relative(id: string): Promise<Relative> {
    const entry = this.session(id)
    if (entry && takeoverOfLog(entry)) return undefined
    if (entry && !this.relatives.has(id)) {
      const replayed = await this.replay(entry).catch(unlessLocalFailure)
      const { header, facts, format } = replayed?.replay ?? {}
      this.relatives.set(id, header && facts && { header, facts, format: format as number })
    }
    return this.relatives.get(id)
  }

  private isInPlace(entry: SessionEntry): boolean {
    const header = this.headerOf(entry)
    return (
      header?.id !== undefined && isSameFolder(entry.dir, path.dirname(logPathFor(this.home, header.id, header.cwd, 0)))
    )
  }
}
