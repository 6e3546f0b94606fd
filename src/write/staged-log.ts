import { type DiagnoseOptions, type Diagnosis, diagnoseLog } from '../check/diagnose.ts'
import type { Encoding } from '../frames/read.ts'
import type { Generation } from '../home/sessions.ts'
import { mergedRanges } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import type { Layout } from '../log/layout.ts'
import { applyPlan, type Plan } from '../plan/apply.ts'
import { Ledger } from '../plan/ledger.ts'
import type { Surroundings } from '../rules/problem.ts'
import { mayHoldUnknownSeqs } from '../rules/support/unknown-type-rules.ts'
import type { Outcome } from './outcome.ts'

/** What a staged log needs of the workbench that it lies on. */
export interface Scratch {
  readonly around: Surroundings
  readonly encoding: Encoding
  readonly original: StagedLog
  /** Whether a diagnosis has met something that only a host newer than our table knows. */
  holdsUnknown: boolean
  scratchFile(): Promise<string>
  open(log: Generation): LogFile
  discard(file: LogFile): void
}

/** One state of a log on its way from the original to what will be committed. It never changes. */
export class StagedLog {
  private constructor(
    private readonly bench: Scratch,
    readonly file: LogFile,
    readonly ledger: Ledger,
    readonly appendOnly: boolean,
  ) {}

  static original(bench: Scratch, file: LogFile): StagedLog {
    return new StagedLog(bench, file, new Ledger(), true)
  }

  get isOriginal(): boolean {
    return this.file === this.bench.original.file
  }

  async diagnose(options: DiagnoseOptions = {}, around = this.bench.around): Promise<Diagnosis> {
    const diagnosis = await diagnoseLog(this.file, around, { bridges: this.ledger.bridges, ...options })
    this.bench.holdsUnknown ||= diagnosis.verdict.hits.some(mayHoldUnknownSeqs)
    return diagnosis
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

  /** The same file, with these losses in place of the recorded ones, since a copy has filled the others. */
  withLosses(lost: Ledger['lost'], lostFrom: number | undefined): StagedLog {
    return new StagedLog(this.bench, this.file, Object.assign(Ledger.copyOf(this.ledger), { lost, lostFrom }), false)
  }

  /** The same file, with more known about what it lost or what no checksum vouches for. */
  withLedgerEntries({
    lost = [],
    dropped = [],
    unverified = [],
    donated = [],
    lostFrom,
  }: Partial<Pick<Ledger, 'lost' | 'dropped' | 'unverified' | 'donated' | 'lostFrom'>>): StagedLog {
    const ledger = Ledger.copyOf(this.ledger)
    ledger.lost = ledger.lost.concat(lost)
    ledger.dropped = ledger.dropped.concat(dropped)
    ledger.unverified = ledger.unverified.concat(unverified)
    ledger.donated = ledger.donated.concat(donated)
    ledger.lostFrom ??= lostFrom
    return new StagedLog(this.bench, this.file, ledger, this.appendOnly)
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
