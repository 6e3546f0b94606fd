import type { Draft } from '../log/drafts.ts'
import type { SeqRange } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import { type Layout, type Run, revisit } from '../log/layout.ts'
import { unpack } from '../log/packed.ts'
import type { Edit } from '../plan/edits.ts'
import { ALWAYS_FILLED, Branches } from './branches.ts'
import { Overlaps } from './overlaps.ts'

/** Branches with conversation beyond this many are left in the backup alone. */
const MAX_FORKS = 8
const MAX_MOVED_ROWS = 10_000
const MAX_MOVED_RUNS = 16

export interface Sequenced {
  /** Make the seqs count up from 0 without a break. */
  edits: Edit[]
  /** The same for each branch that lost although it holds conversation. */
  forks: Edit[][]
  /** How many more such branches there are. */
  unsaved: number
  /** Holes too wide to fill, which renumbering closes. */
  skipped: SeqRange[]
}

export function isInSequence({ runs, spans }: Layout): boolean {
  return runs.length <= 1 && (runs[0]?.seq ?? 0) === 0 && spans.every((span) => span.numbered)
}

/** A single row with a wrong seq gets the one that is missing between its neighbours. */
function correctMistypedSeqs(stored: readonly Run[]): { runs: Run[]; edits: Edit[] } {
  const runs: Run[] = []
  const edits: Edit[] = []
  for (const [index, run] of stored.entries()) {
    const due = runs.at(-1)?.endSeq ?? 0
    const endSeq = due + run.endSeq - run.seq
    const next = stored[index + 1]
    const mistyped =
      run.seq !== due && run.endRow === run.row + 1 && (next ? next.seq === endSeq : run.seq - due > ALWAYS_FILLED)
    if (mistyped) edits.push({ kind: 'reseat', row: run.row, seq: due })
    runs.push(mistyped ? { ...run, seq: due, endSeq } : run)
  }
  return { runs, edits }
}

/** The runs behind `run` that together fill the hole before it exactly, in the order of their seqs. */
function runsThatFillHole(bySeq: ReadonlyMap<number, Run>, due: number, run: Run): Run[] {
  const pieces: Run[] = []
  for (let late = bySeq.get(due); late && pieces.length < MAX_MOVED_RUNS; late = bySeq.get(late.endSeq)) {
    if (late.row <= run.row || late.endSeq > run.seq || late.endRow - late.row > MAX_MOVED_ROWS) break
    pieces.push(late)
    if (late.endSeq === run.seq) return pieces
  }
  return []
}

/** Finds runs that stand later than the hole that they fit exactly, as after two writes that changed places. */
async function reorderSwappedRuns(file: LogFile, layout: Layout, runs: Run[]): Promise<{ runs: Run[]; edits: Edit[] }> {
  const bySeq = new Map(runs.map((run) => [run.seq, run]))
  const moved = new Set<Run>()
  const edits: Edit[] = []
  const placed: Run[] = []
  for (const run of runs) {
    if (moved.has(run)) continue
    for (const late of runsThatFillHole(bySeq, placed.at(-1)?.endSeq ?? 0, run)) {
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
      bySeq.delete(late.seq)
      placed.push(late)
    }
    placed.push(run)
  }
  return { runs: placed, edits }
}

export async function sequence(file: LogFile, layout: Layout): Promise<Sequenced> {
  const reseated = correctMistypedSeqs(layout.runs)
  const { runs, edits: moves } = await reorderSwappedRuns(file, layout, reseated.runs)
  const inFileOrder = runs.toSorted((a, b) => a.row - b.row)
  const branches = new Branches(runs, await Overlaps.read(file, layout, inFileOrder))
  const common: Edit[] = [{ kind: 'rewrite' }, ...reseated.edits, ...moves]
  const skipped: SeqRange[] = []
  return {
    edits: [...common, ...branches.editsFor(branches.main, skipped)],
    forks: branches.lostConversations.slice(-MAX_FORKS).map((branch) => [...common, ...branches.editsFor(branch)]),
    unsaved: Math.max(0, branches.lostConversations.length - MAX_FORKS),
    skipped,
  }
}
