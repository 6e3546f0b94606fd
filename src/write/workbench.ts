import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../context/context.ts'
import { errno, failure } from '../errors.ts'
import type { Encoding } from '../frames/read.ts'
import { ByteSource } from '../frames/source.ts'
import { Attachments } from '../home/attachments.ts'
import type { Home } from '../home/home.ts'
import type { Generation, SessionEntry } from '../home/sessions.ts'
import type { Dict } from '../json.ts'
import type { Draft } from '../log/drafts.ts'
import { type LogFile, openLog } from '../log/file.ts'
import { scanLog } from '../log/layout.ts'
import { append } from '../plan/edits.ts'
import { NEWEST_RELEASE } from '../releases.ts'
import type { Choices, Surroundings } from '../rules/problem.ts'
import type { Change } from './commit/commit.ts'
import { type Scratch, StagedLog } from './staged-log.ts'
import type { Vault } from './vault.ts'

/** A log of the session in another place. */
export interface LogCopy extends Generation {
  /** What the report calls it. Default: its path. */
  name?: string | undefined
  /** The home that has its attachments. */
  home?: string | undefined
  /** The user named it, or else it is in the remembered backup. */
  isNamed?: boolean | undefined
  isRemembered?: boolean | undefined
  /** An operation in its own home has replaced it. */
  isReplaced?: boolean | undefined
}

interface Job {
  context: Context
  vault: Vault
  entry: SessionEntry
  choices?: Choices
  copies?: readonly LogCopy[] | undefined
}

/** The files of one session while a command works on it. The original stays open, so a bad block is read only once. */
export class Workbench implements Scratch {
  readonly original: StagedLog
  readonly around: Surroundings
  /** The encoding of what is committed. */
  readonly encoding: Encoding
  holdsUnknown = false
  /** A diagnosis has found an image only in a copy. */
  borrowsImages = false
  private readonly files = new Set<LogFile>()

  private constructor(
    readonly context: Context,
    private readonly vault: Vault,
    readonly entry: SessionEntry,
    choices: Choices | undefined,
    /** Logs of this session in other places, which may hold what it lacks. */
    readonly copies: readonly LogCopy[] = [],
  ) {
    this.around = { ...context.around(entry), ...choices, home: this.withImagesOfCopies() }
    this.encoding = context.home.encoding
    try {
      this.original = StagedLog.original(this, this.open(entry.log))
    } catch (error) {
      throw errno(error)
        ? failure('unreadable', {
            en: `${entry.log.path} cannot be read (${errno(error)}).`,
            zh: `无法读取 ${entry.log.path}（${errno(error)}）。`,
          })
        : error
    }
  }

  static async use<T>(
    { context, vault, entry, choices, copies }: Job,
    work: (bench: Workbench) => Promise<T>,
  ): Promise<T> {
    const bench = new Workbench(context, vault, entry, choices, copies)
    try {
      return await work(bench)
    } finally {
      for (const file of bench.files) file.source.close()
    }
  }

  /** The home, in which an image that a copy can give does not count as missing. */
  private withImagesOfCopies(): Home {
    const { home } = this.context
    const homes = [...new Set(this.copies.flatMap((copy) => copy.home ?? []))]
    if (homes.length === 0 || home.dir === undefined) return home
    const locate = (file: string): string => {
      if (fs.existsSync(file)) return file
      const there = homes.find((dir) => typeof new Attachments(dir).image(`sha256:${path.basename(file)}`) === 'object')
      this.borrowsImages ||= there !== undefined
      return there === undefined ? file : path.join(there, path.relative(home.base, file))
    }
    return { ...home, attachments: new Attachments(home.base, locate) }
  }

  /** The folder whose lock guards this session. */
  get lock(): string | undefined {
    return this.entry.kind === 'flat' ? undefined : this.entry.dir
  }

  /** A locked session is found out before anything is staged for it. */
  async scratchFile(): Promise<string> {
    if (this.lock) await this.vault.probeSession(this.lock)
    return this.vault.scratchFile()
  }

  /** A log that starts from nothing. */
  async create(header: Dict, drafts: Draft[]): Promise<StagedLog> {
    const empty = { ...this.original.file, source: ByteSource.of(Buffer.alloc(0)), namedFormat: Number(header.version) }
    return StagedLog.original(this, empty).apply(await scanLog(empty), {
      edits: [{ kind: 'header', header }, append(...drafts)],
    })
  }

  open(log: Generation): LogFile {
    const file = openLog(log, this.context.pace)
    this.files.add(file)
    return file
  }

  discard(file: LogFile): void {
    if (!this.files.delete(file)) return
    file.source.close()
    fs.rmSync(file.path)
  }

  /** The change that puts `staged` in the original's place, or with none removes the original. */
  replacement(staged: StagedLog | undefined): Change {
    if (this.holdsUnknown && staged?.ledger.renumberedFrom !== undefined) {
      throw failure('unsupported', {
        en: `This would renumber the events of ${this.entry.id}, which holds things that only a newer host than this tool knows. If they refer to events by number, they would then point at the wrong ones. To accept that, run the command again with --host ${NEWEST_RELEASE.name}.`,
        zh: `这会给 ${this.entry.id} 的事件重新编号，而其中含有只有比本工具更新的宿主才认识的内容。如果这些内容按序号引用事件，之后就会指向错误的事件。若接受这一点，请加上 --host ${NEWEST_RELEASE.name} 再运行一次。`,
      })
    }
    const { source } = this.original.file
    return {
      path: this.entry.log.path,
      session: this.entry.id,
      lock: this.lock,
      expected: source.revision,
      failing: source.unreadable.length > 0,
      staged: staged?.file.path,
      appendOnly: staged?.appendOnly,
    }
  }
}
