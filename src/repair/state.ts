import type { Diagnosis } from '../check/diagnose.ts'
import type { Layout } from '../log/layout.ts'
import type { Access } from '../log/replay/facts.ts'
import { append, type Edit } from '../plan/edits.ts'
import type { Phrase } from '../text/phrase.ts'
import type { StagedLog } from '../write/staged-log.ts'
import type { Workbench } from '../write/workbench.ts'
import { type Bounds, safeguards } from './guard.ts'
import { type Wanted, wantedBy } from './mends.ts'
import { diagnoseRound, type Round } from './rounds.ts'

export interface MendOptions {
  /** Mend only these problem codes. */
  only?: readonly string[] | undefined
  /** Cut at the first damage or hole, and do not salvage. */
  truncateFrames?: boolean | undefined
  /** The project folder, for a header that has to be rebuilt. */
  cwd?: string | undefined
  /** Repair only a session that is refused or cannot go on, and only if that costs nothing. Else `withheld` says why not. */
  unasked?: boolean | undefined
}

/** A log that holds a branch of the conversation which could not stay, once these edits are made. */
export interface Fork {
  log: StagedLog
  layout: Layout
  edits: Edit[]
}

/** One log on its way through a repair. A stage takes a state and returns the next; none changes the one it was given. */
export type RepairState = Readonly<{
  bench: Workbench
  /** The diagnosis that the gate compares the result with. */
  first: Diagnosis
  /** The latest diagnosis, of the log as it now stands. */
  round: Round
  wanted: Wanted
  bounds: Bounds
  applied: readonly string[]
  notes: readonly Phrase[]
  forks: readonly Fork[]
}>

export function startingFrom(bench: Workbench, round: Round, only?: readonly string[]): RepairState {
  return {
    bench,
    first: round,
    round,
    wanted: wantedBy(only, (liveHit) => round.hitKinds.has(liveHit)),
    bounds: { holes: [], waitingAtHole: new Set(), ceiling: undefined, wasCut: false, cutUnreadable: false },
    applied: [],
    notes: [],
    forks: [],
  }
}

export function withNotes(state: RepairState, notes: readonly Phrase[], applied: readonly string[] = []): RepairState {
  return { ...state, notes: state.notes.concat(notes), applied: [...new Set(state.applied.concat(applied))] }
}

/** Records that rows come off the end, and the access that they showed. */
export function withCutEnd(state: RepairState, ceiling: Access, cutUnreadable: boolean): RepairState {
  const { workspaceRoot } = state.round.replay.facts
  return { ...state, bounds: { ...state.bounds, ceiling: { ...ceiling }, workspaceRoot, wasCut: true, cutUnreadable } }
}

/** Reads the whole of `log`, unless it is the one that the state has already. */
export async function diagnoseNewLog(state: RepairState, log: StagedLog): Promise<RepairState> {
  return log === state.round.log ? state : { ...state, round: await diagnoseRound(log, state.wanted) }
}

/** Writes a new staged log with these edits, and reads it again. */
export async function applyAndDiagnose(state: RepairState, edits: Edit[]): Promise<RepairState> {
  return diagnoseNewLog(state, await state.round.log.apply(state.round.layout, { edits }))
}

/** Appends what it takes for the session to resume with no wider access, and to send nothing twice. */
export async function appendSafeguards(state: RepairState): Promise<RepairState> {
  const { bench, round, bounds } = state
  const { drafts, notes } = safeguards(round.replay, round.log.ledger, bounds, bench.context.home.config.catalog)
  return drafts.length > 0 ? applyAndDiagnose(withNotes(state, notes), [append(...drafts)]) : withNotes(state, notes)
}
