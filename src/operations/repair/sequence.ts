import { LIMITS } from '../../limits.ts'
import type { Draft } from '../../log/drafts.ts'
import type { SeqRange } from '../../log/events.ts'
import type { LogFile } from '../../log/file.ts'
import { type Layout, type Run, revisit } from '../../log/layout.ts'
import { unpack } from '../../log/packed.ts'
import type { DropReason, Edit } from '../../plan/edits.ts'
import { type Claim, heaviest, Overlaps, WEIGHT } from './overlaps.ts'

/** Branches with conversation beyond this many are left in the backup alone. */
const MAX_FORKS = 8
const MAX_MOVED_ROWS = 10_000
/** Holes wider than this, and than all that is left of the log, would bloat it. Renumbering closes them instead. */
const ALWAYS_FILLED = 20_000

/** The part of a run that stays, from seq `first` up to, but without, `end`. */
interface Kept {
  run: Run
  first: number
  end: number
}

export interface Sequenced {
  /** Make the seqs count up from 0 without a break. */
  edits: Edit[]
  /** The same for each branch that lost although it holds conversation. */
  forks: Edit[][]
  /** Holes too wide to fill, which renumbering closes. */
  skipped: SeqRange[]
}

export function isInSequence({ runs, spans }: Layout): boolean {
  return runs.length <= 1 && (runs[0]?.seq ?? 0) === 0 && spans.every((span) => span.numbered)
}

/** Gives a single row whose neighbours agree with each other the seq that they leave for it. */
function reseating(stored: readonly Run[]): { runs: Run[]; edits: Edit[] } {
  const runs: Run[] = []
  const edits: Edit[] = []
  for (const [index, run] of stored.entries()) {
    const due = runs.at(-1)?.endSeq ?? 0
    const endSeq = due + run.endSeq - run.seq
    const next = stored[index + 1]
    const mistyped = run.seq !== due && run.endRow === run.row + 1 && (next ? next.seq === endSeq : run.seq - due > ALWAYS_FILLED)
    if (mistyped) edits.push({ kind: 'reseat', row: run.row, seq: due })
    runs.push(mistyped ? { ...run, seq: due, endSeq } : run)
  }
  return { runs, edits }
}

/** Decides, run by run, which events keep their seqs. */
class Chain {
  readonly kept: Kept[] = []
  readonly losers: Kept[][] = []
  /** Events that are dropped as exact repeats, by row and member. */
  private readonly repeats = new Set<string>()

  constructor(
    private readonly runs: readonly Run[],
    private readonly overlaps: Overlaps,
  ) {
    for (const [index, run] of runs.entries()) this.add(run, runs[index + 1])
  }

  private get due(): number {
    return this.kept.at(-1)?.end ?? 0
  }

  private add(run: Run, next: Run | undefined): void {
    const { due } = this
    const keep = (first: number): unknown => first < run.endSeq && this.kept.push({ run, first, end: run.endSeq })
    if (run.seq >= due) return void keep(run.seq)
    const rivals = this.kept
      .filter(({ end }) => end > run.seq)
      .flatMap((kept) => this.overlaps.of(kept.run, Math.max(kept.first, run.seq), kept.end))
    const prints = new Map(rivals.map(({ seq, print }) => [seq, print]))
    const own = this.overlaps.of(run, run.seq, due)
    for (const claim of own) if (prints.get(claim.seq) === claim.print) this.repeats.add(`${claim.row} ${claim.member}`)
    const parting = own.find(({ seq, print }) => prints.get(seq) !== print)?.seq
    if (parting === undefined) return void keep(due)

    const [earlier, later] = [rivals, own].map((claims) => heaviest(claims.filter(({ seq }) => seq >= parting))) as [
      number,
      number,
    ]
    const isStray = later < earlier && later <= WEIGHT.record
    const earlierGoesOn = run.endSeq <= due && (next ? next.seq === due : run.endSeq < due && later <= earlier)
    const branch = [...this.before(parting), { run, first: parting, end: run.endSeq }]
    if (isStray || earlierGoesOn) {
      if (later === WEIGHT.conversation) this.losers.push(branch)
      keep(due)
      return
    }
    if (earlier === WEIGHT.conversation) this.losers.push([...this.kept])
    this.kept.splice(0, this.kept.length, ...branch)
  }

  private before(seq: number): Kept[] {
    return this.kept.filter(({ first }) => first < seq).map((kept) => ({ ...kept, end: Math.min(kept.end, seq) }))
  }

  /** The edits that leave just `kept` of the log. */
  editsFor(kept: readonly Kept[], skipped: SeqRange[] = []): Edit[] {
    const byRun = new Map(kept.map((part) => [part.run, part]))
    const edits = this.runs.flatMap((run) => this.cutting(run, byRun.get(run)))
    const events = kept.reduce((sum, { first, end }) => sum + end - first, 0)
    let budget = Math.min(LIMITS.rangeSeqs, Math.max(ALWAYS_FILLED, events))
    for (const [index, { run, first }] of kept.entries()) {
      const due = kept[index - 1]?.end ?? 0
      if (first <= due) continue
      const lost: SeqRange = [due, first - 1]
      if (first - due > budget) skipped.push(lost)
      else {
        budget -= first - due
        edits.push({ kind: 'fill', row: run.row, lost })
      }
    }
    return edits
  }

  private cutting(run: Run, kept: Kept | undefined): Edit[] {
    const { first, end } = kept ?? { first: run.seq, end: run.seq }
    const why = ({ row, member }: Claim): DropReason => (this.repeats.has(`${row} ${member}`) ? 'repeat' : 'stale')
    const gone = [...this.overlaps.of(run, run.seq, first), ...this.overlaps.of(run, end, run.endSeq)]
    const edits = new Map<number, Edit>()
    for (const claim of gone) {
      const start = claim.seq - claim.member
      const [from, to] = [Math.max(0, first - start), Math.min(claim.members, end - start)]
      edits.set(
        claim.row,
        from < to
          ? { kind: 'trim', row: claim.row, first: from, end: to, why: why(claim) }
          : { kind: 'drop', row: claim.row, why: why(claim) },
      )
    }
    // In a fork, the rest of the log goes too, though nothing contests its seqs.
    const rest: Edit[] = kept
      ? []
      : [{ kind: 'drop', row: (gone.at(-1)?.row ?? run.row - 1) + 1, through: run.endRow - 1, why: 'stale' }]
    return [...edits.values(), ...rest]
  }
}

/** Finds runs that stand later than the hole that they fit exactly, as after two writes that changed places. */
async function unswapping(file: LogFile, layout: Layout, runs: Run[]): Promise<{ runs: Run[]; edits: Edit[] }> {
  const bySeq = new Map(runs.map((run) => [run.seq, run]))
  const moved = new Set<Run>()
  const edits: Edit[] = []
  const placed: Run[] = []
  for (const run of runs) {
    if (moved.has(run)) continue
    const late = bySeq.get(placed.at(-1)?.endSeq ?? 0)
    if (late && late.row > run.row && late.endSeq === run.seq && late.endRow - late.row <= MAX_MOVED_ROWS) {
      const drafts: Draft[] = []
      await revisit(
        file,
        layout,
        (span) => span.row < late.endRow && span.endRow > late.row,
        (row) => {
          if (row.row < late.row || row.row >= late.endRow) return
          drafts.push(
            ...unpack(row.event, layout.format).map((event, member) => ({ event, movedFrom: row.seq + member })),
          )
        },
      )
      edits.push(
        { kind: 'insert', row: run.row, drafts },
        { kind: 'drop', row: late.row, through: late.endRow - 1, why: 'moved' },
      )
      moved.add(late)
      placed.push(late)
    }
    placed.push(run)
  }
  return { runs: placed, edits }
}

export async function sequence(file: LogFile, layout: Layout): Promise<Sequenced> {
  const reseated = reseating(layout.runs)
  const { runs, edits: moves } = await unswapping(file, layout, reseated.runs)
  const chain = new Chain(
    runs,
    await Overlaps.read(
      file,
      layout,
      runs.toSorted((a, b) => a.row - b.row),
    ),
  )
  const common: Edit[] = [{ kind: 'rewrite' }, ...reseated.edits, ...moves]
  const skipped: SeqRange[] = []
  return {
    edits: [...common, ...chain.editsFor(chain.kept, skipped)],
    forks: chain.losers.slice(0, MAX_FORKS).map((branch) => [...common, ...chain.editsFor(branch)]),
    skipped,
  }
}
