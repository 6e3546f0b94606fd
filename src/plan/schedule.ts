import type { Dict, Patch } from '../json.ts'
import type { Draft } from '../log/drafts.ts'
import { firstIndex, type SeqRange } from '../log/events.ts'
import type { DropReason, Edit, Recovered } from './edits.ts'

type Of<Kind> = Extract<Edit, { kind: Kind }>

/** Everything that a plan does at one row. */
export interface RowPlan {
  recovered: Recovered[]
  fill?: SeqRange
  drafts: Draft[]
  relabels: Of<'relabel'>[]
  patches: Patch[]
  rewords?: true
  trim?: Of<'trim'>
  reseat?: number
  shiftTurns?: number
  rebase?: number
}

/** A plan's edits, arranged by row. */
export class Schedule {
  header: Dict | undefined
  cut: number | undefined
  /** Seqs of the tool results that a rebase needs. */
  readonly originals = new Set<number>()
  private readonly byRow = new Map<number, RowPlan>()
  private readonly rows: number[]
  private readonly drops: { row: number; through: number; why: DropReason }[] = []

  constructor(edits: readonly Edit[], rowCount: number) {
    const drops: Of<'drop'>[] = []
    for (const edit of edits) {
      if (edit.kind === 'header') this.header = edit.header
      else if (edit.kind === 'cut') this.cut = edit.offset
      else if (edit.kind === 'drop') drops.push(edit)
      else if (edit.kind !== 'rewrite') this.place(edit, Math.min(edit.row, rowCount))
    }
    for (const { row, through = row, why = 'unwanted' } of drops.sort((a, b) => a.row - b.row)) {
      const from = Math.max(row, (this.drops.at(-1)?.through ?? -1) + 1)
      if (from <= through) this.drops.push({ row: from, through, why })
    }
    this.rows = [...this.byRow.keys()].sort((a, b) => a - b)
  }

  at(row: number): RowPlan | undefined {
    return this.byRow.get(row)
  }

  /** Why the row is dropped, if it is. */
  dropAt(row: number): DropReason | undefined {
    const range = this.drops[firstIndex(this.drops, ({ through }) => through >= row)]
    return range && range.row <= row ? range.why : undefined
  }

  /** Whether any edit is at a row from `first` up to, but without, `end`. */
  touches(first: number, end: number): boolean {
    const edited = this.rows[firstIndex(this.rows, (row) => row >= first)] ?? end
    const dropped = this.drops[firstIndex(this.drops, ({ through }) => through >= first)]?.row ?? end
    return edited < end || dropped < end
  }

  private place(edit: Exclude<Edit, Of<'header' | 'cut' | 'drop' | 'rewrite'>>, row: number): void {
    const plan = this.byRow.get(row) ?? { recovered: [], drafts: [], relabels: [], patches: [] }
    this.byRow.set(row, plan)
    if (edit.kind === 'patch' && edit.rewords) plan.rewords = true
    if (edit.kind === 'patch') plan.patches.push(...edit.patches)
    else if (edit.kind === 'insert') plan.drafts.push(...edit.drafts)
    else if (edit.kind === 'relabel') plan.relabels.push(edit)
    else if (edit.kind === 'recover') plan.recovered.push(edit.recovered)
    else if (edit.kind === 'fill') plan.fill = edit.lost
    else if (edit.kind === 'trim') plan.trim = edit
    else if (edit.kind === 'shift-turns') plan.shiftTurns = edit.by
    else if (edit.kind === 'reseat') plan.reseat = edit.seq
    else {
      plan.rebase = edit.original
      this.originals.add(edit.original)
    }
  }
}
