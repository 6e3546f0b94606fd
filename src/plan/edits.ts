import type { Dict, Patch, Path } from '../json.ts'
import type { Draft } from '../log/drafts.ts'
import type { SeqRange } from '../log/events.ts'

/** Rows that were not readable in the log itself. They keep the seqs they have. */
export type Recovered = { kind: 'frame'; bytes: Buffer } | { kind: 'lines'; lines: () => Iterable<string> }

/** A `repeat` or a `moved` row loses nothing. A `stale` one shares its seq with a row that stays. */
export type DropReason = 'unwanted' | 'stale' | 'repeat' | 'moved'

/**
 * A change to a log, as data. `row` counts the readable rows of the log that the plan is applied to, and seqs
 * are that log's too: applying the plan renumbers them.
 */
export type Edit =
  /** Changes members of the row, in its modern spelling. Only what the user asked for `rewords` a message. */
  | { kind: 'patch'; row: number; patches: Patch[]; rewords?: true }
  /** Puts events before the row. A row past the last one appends. */
  | { kind: 'insert'; row: number; drafts: Draft[] }
  /** Leaves out rows up to `through`. */
  | { kind: 'drop'; row: number; through?: number; why?: DropReason }
  /** Keeps the members of a packed row from `first` up to, but without, `end`. */
  | { kind: 'trim'; row: number; first: number; end: number; why: DropReason }
  /** Reads the row as if its seq were `seq`. */
  | { kind: 'reseat'; row: number; seq: number }
  /** From the row until the next turn or step starts, that level's number `from` becomes `to`. */
  | { kind: 'relabel'; row: number; level: 'turn' | 'step'; from: number; to: number }
  /** From the row on, adds `by` to the number of every turn. */
  | { kind: 'shift-turns'; row: number; by: number }
  /** Rebuilds a replacing tool result from the result at seq `original`, keeping only its own content. */
  | { kind: 'rebase'; row: number; original: number }
  /** Fills the missing seqs before the row with events that do nothing. */
  | { kind: 'fill'; row: number; lost: SeqRange }
  | { kind: 'recover'; row: number; recovered: Recovered }
  | { kind: 'header'; header: Dict }
  /** Ends the log at this frame boundary. */
  | { kind: 'cut'; offset: number }
  /** Changes nothing, but has the log written afresh: sound frames, no junk. */
  | { kind: 'rewrite' }

export const END = Number.MAX_SAFE_INTEGER

export function patch(row: number, path: Path, value: unknown): Edit {
  return { kind: 'patch', row, patches: [{ path, value }] }
}

/** Sets members of the row's `data`. */
export function patchData(row: number, members: Dict): Edit {
  return {
    kind: 'patch',
    row,
    patches: Object.entries(members).map(([key, value]) => ({ path: ['data', key], value })),
  }
}

export function insert(row: number, ...drafts: Draft[]): Edit {
  return { kind: 'insert', row, drafts }
}

export function append(...drafts: Draft[]): Edit {
  return insert(END, ...drafts)
}

export function drop(row: number): Edit {
  return { kind: 'drop', row }
}
