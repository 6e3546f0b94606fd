import fs from 'node:fs'
import { type DiagnoseOptions, type Diagnosis, diagnoseLog } from '../check/diagnose.ts'
import type { Context } from '../context/context.ts'
import { errno, SurgeonError } from '../errors.ts'
import type { Encoding } from '../frames/read.ts'
import { ByteSource } from '../frames/source.ts'
import type { Generation, SessionEntry } from '../home/sessions.ts'
import type { Dict } from '../json.ts'
import type { Draft } from '../log/drafts.ts'
import { mergedRanges } from '../log/events.ts'
import { type LogFile, openLog } from '../log/file.ts'
import { type Layout, scanLog } from '../log/layout.ts'
import { applyPlan, type Plan } from '../plan/apply.ts'
import { append } from '../plan/edits.ts'
import { Ledger } from '../plan/ledger.ts'
import type { Choices, Surroundings } from '../rules/problem.ts'
import type { Change } from '../surgery/commit.ts'
import type { Vault } from '../surgery/vault.ts'
import type { Outcome } from './write.ts'

/** One state of a log on its way from the original to what will be committed. It never changes. */
export class StagedLog {
  private constructor(
    private readonly bench: Workbench,
    readonly file: LogFile,
    readonly ledger: Ledger,
    readonly appendOnly: boolean,
  ) {}

  static original(bench: Workbench, file: LogFile): StagedLog {
    return new StagedLog(bench, file, new Ledger(), true)
  }

  get isOriginal(): boolean {
    return this.file === this.bench.original.file
  }

  diagnose(options: DiagnoseOptions = {}, around = this.bench.around): Promise<Diagnosis> {
    return diagnoseLog(this.file, around, { bridges: this.ledger.bridges, ...options })
  }

  async apply(layout: Layout, plan: Plan, encoding = this.bench.encoding): Promise<StagedLog> {
    const path = await this.bench.scratchFile()
    const ledger = await applyPlan(this.file, layout, plan, { path, encoding }, Ledger.copyOf(this.ledger))
    const appends = plan.edits.every((edit) => edit.kind === 'insert' && edit.row >= layout.rows)
    const file = this.bench.open({ path, encoding, format: this.file.namedFormat })
    return new StagedLog(this.bench, file, ledger, this.appendOnly && appends && encoding === this.file.encoding)
  }

  /** The same file, known to have lost its end from `seq` on. */
  withLostEnd(seq: number): StagedLog {
    const ledger = Ledger.copyOf(this.ledger)
    ledger.lostFrom ??= seq
    return new StagedLog(this.bench, this.file, ledger, false)
  }

  /** Frees the disk space of a state that nothing will go back to. */
  discard(): void {
    if (!this.isOriginal) this.bench.discard(this.file)
  }

  /** What the ledger says, in the report's terms. */
  account(): Pick<Outcome, 'lost' | 'dropped' | 'invented' | 'unverified' | 'changed' | 'renumberedFrom'> {
    const { ledger } = this
    const lost: Outcome['lost'] = mergedRanges(ledger.lost)
    if (ledger.lostFrom !== undefined) lost.push([ledger.lostFrom, null])
    const unverified =
      ledger.stretches.length === 0 ? mergedRanges(ledger.unverified) : ledger.whereNow(ledger.unverified)
    const { invented, changed, renumberedFrom } = ledger
    return { lost, dropped: mergedRanges(ledger.dropped), invented, unverified, changed, renumberedFrom }
  }
}

/** The files of one session while a command works on it. The original stays open, so a bad block is read only once. */
export class Workbench {
  readonly original: StagedLog
  readonly around: Surroundings
  /** The encoding of what is committed. */
  readonly encoding: Encoding
  private readonly files = new Set<LogFile>()

  private constructor(
    readonly context: Context,
    private readonly vault: Vault,
    readonly entry: SessionEntry,
    choices: Choices | undefined,
  ) {
    this.around = { ...context.around(entry), ...choices }
    this.encoding = context.home.encoding
    try {
      this.original = StagedLog.original(this, this.open(entry.log))
    } catch (error) {
      throw errno(error) ? new SurgeonError('unreadable', `${entry.log.path} cannot be read (${errno(error)}).`) : error
    }
  }

  static async use<T>(
    { context, vault, entry, choices }: { context: Context; vault: Vault; entry: SessionEntry; choices?: Choices },
    work: (bench: Workbench) => Promise<T>,
  ): Promise<T> {
    const bench = new Workbench(context, vault, entry, choices)
    try {
      return await work(bench)
    } finally {
      for (const file of bench.files) file.source.close()
    }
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
