import { LIMITS } from '../limits.ts'
import type { SeqRange } from '../log/events.ts'
import type { Run } from '../log/layout.ts'
import type { DropReason, Edit } from '../plan/edits.ts'
import { type Claim, heaviest, type Overlaps, WEIGHT } from './overlaps.ts'

/** Holes are filled with up to this many fillers, or as many as the log has events. Renumbering closes the rest. */
export const ALWAYS_FILLED = 20_000

/** A run's events from seq `first` up to, but without, `end`. Two branches have the same segments up to where they diverge. */
interface Segment {
  run: Run
  first: number
  end: number
  before: Segment | undefined
}

/** One writer's version of the log. `weight` is that of the events that it has alone. */
export interface Branch {
  tip: Segment | undefined
  weight: number
}

function extend(before: Segment | undefined, run: Run, first: number): Segment | undefined {
  return first < run.endSeq ? { run, first, end: run.endSeq, before } : before
}

function cutAt(tip: Segment | undefined, seq: number): Segment | undefined {
  let part = tip
  while (part && part.first >= seq) part = part.before
  return part && part.end > seq ? { ...part, end: seq } : part
}

/** Decides, run by run, which events keep their seqs. */
export class Branches {
  main: Branch = { tip: undefined, weight: WEIGHT.marker }
  private readonly losers = new Set<Branch>()
  /** The losing branches, by their next seq. A later run that starts there shows that their writer went on. */
  private readonly waiting = new Map<number, Branch>()
  /** Events that are dropped as exact repeats, by row and member. */
  private readonly repeats = new Set<string>()

  constructor(
    private readonly runs: readonly Run[],
    private readonly overlaps: Overlaps,
  ) {
    for (const [index, run] of runs.entries()) this.add(run, runs[index + 1])
  }

  get lostConversations(): Branch[] {
    return [...this.losers].filter(({ weight }) => weight === WEIGHT.conversation)
  }

  private get due(): number {
    return this.main.tip?.end ?? 0
  }

  private add(run: Run, next: Run | undefined): void {
    const resumed = run.seq === this.due ? undefined : this.waiting.get(run.seq)
    if (resumed) {
      this.waiting.delete(run.seq)
      this.losers.delete(resumed)
      this.lose(this.main)
      this.main = resumed
    }
    if (run.seq < this.due) this.contest(run, next)
    else this.keep(run, run.seq)
  }

  private keep(run: Run, first: number): void {
    const { main } = this
    main.tip = extend(main.tip, run, first)
    main.weight = Math.max(main.weight, heaviest(this.overlaps.of(run, first, run.endSeq)))
  }

  private lose(branch: Branch): void {
    if (branch.weight < WEIGHT.structure || !branch.tip) return
    this.losers.add(branch)
    this.waiting.set(branch.tip.end, branch)
  }

  /** The run starts at a seq that the main branch has used already. This decides which of the two goes on. */
  private contest(run: Run, next: Run | undefined): void {
    const { due, main } = this
    const own = this.overlaps.of(run, run.seq, due)
    const prints = new Map(this.rivals(run.seq, run.endSeq).map(({ seq, print }) => [seq, print]))
    for (const claim of own) if (prints.get(claim.seq) === claim.print) this.repeats.add(`${claim.row} ${claim.member}`)
    const parting = own.find(({ seq, print }) => prints.get(seq) !== print)?.seq
    if (parting === undefined) {
      this.keep(run, due)
      return
    }
    const later = heaviest(own.filter(({ seq }) => seq >= parting))
    const rival: Branch = { tip: extend(cutAt(main.tip, parting), run, parting), weight: later }
    const mainGoesOnAfterIt = run.endSeq <= due && next?.seq === due
    if (mainGoesOnAfterIt) {
      main.weight = Math.max(main.weight, later)
      this.lose(rival)
      return
    }
    const earlier = heaviest(this.rivals(parting, due))
    const isStray = later < earlier && later <= WEIGHT.record
    const isShorterEnding = !next && run.endSeq < due && later <= earlier
    if (isStray || isShorterEnding) {
      this.lose(rival)
      this.keep(run, due)
    } else {
      this.lose({ tip: main.tip, weight: earlier })
      this.main = { ...rival, weight: heaviest(this.overlaps.of(run, parting, run.endSeq)) }
    }
  }

  /** The main branch's events from seq `first` up to, but without, `end`, in no order. */
  private rivals(first: number, end: number): Claim[] {
    const parts: Segment[] = []
    for (let part = this.main.tip; part && part.end > first; part = part.before) if (part.first < end) parts.push(part)
    return parts.flatMap((part) => this.overlaps.of(part.run, Math.max(part.first, first), Math.min(part.end, end)))
  }

  /** The edits that leave just this branch of the log. Holes that are too wide to fill go into `skipped`. */
  editsFor({ tip }: Branch, skipped: SeqRange[] = []): Edit[] {
    const parts = new Map<Run, Segment>()
    for (let part = tip; part; part = part.before) parts.set(part.run, part)
    const edits = this.runs.flatMap((run) => this.editsToKeepOnly(run, parts.get(run)))
    const events = [...parts.values()].reduce((sum, { first, end }) => sum + end - first, 0)
    let budget = Math.min(LIMITS.rangeSeqs, Math.max(ALWAYS_FILLED, events))
    for (const { run, first, before } of [...parts.values()].reverse()) {
      const due = before?.end ?? 0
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

  private editsToKeepOnly(run: Run, kept: Segment | undefined): Edit[] {
    const { first, end } = kept ?? { first: run.seq, end: run.seq }
    const why = ({ row, member }: Claim): DropReason => (this.repeats.has(`${row} ${member}`) ? 'repeat' : 'stale')
    const gone = [...this.overlaps.of(run, run.seq, first), ...this.overlaps.of(run, end, run.endSeq)]
    const edits = new Map<number, Edit>()
    for (const claim of gone) {
      const { row } = claim
      const start = claim.seq - claim.member
      const [from, to] = [Math.max(0, first - start), Math.min(claim.members, end - start)]
      edits.set(
        row,
        from < to
          ? { kind: 'trim', row, first: from, end: to, why: why(claim) }
          : { kind: 'drop', row, why: why(claim) },
      )
    }
    if (kept) return [...edits.values()]
    // The branch has nothing of this run, so the rows whose seqs no other run uses are dropped too.
    const rows = [run.row - 1, ...edits.keys(), run.endRow]
    const between = rows.slice(1).flatMap((row, index): Edit[] => {
      const from = (rows[index] as number) + 1
      return from < row ? [{ kind: 'drop', row: from, through: row - 1, why: 'stale' }] : []
    })
    return [...edits.values(), ...between]
  }
}
