import { isSameKind, type Kind } from '../check/kinds.ts'
import { isConsequence, type Listener, type LiveHit } from '../check/live-hit.ts'
import type { Edit } from '../plan/edits.ts'
import { STAGES } from '../rules/rule.ts'
import type { Phrase } from '../text/phrase.ts'
import type { StagedLog } from '../write/staged-log.ts'

/** Decides which live hits a repair mends. `log` is the one that was diagnosed, if the live hit is of its rows. */
export type Wanted = (liveHit: LiveHit, log?: StagedLog) => boolean

export interface Mend extends Kind {
  fromBridge: boolean
  /** The seq of the event that it is for, in the log that was diagnosed. */
  seq: number | undefined
  edits: Edit[]
  note: Phrase | undefined
}

/** `known` are the kinds that the log had before our own edits. What those bring about is ours to mend, for every host. */
export function wantedBy(only: readonly string[] | undefined, known?: (liveHit: LiveHit) => boolean): Wanted {
  return (liveHit) =>
    liveHit.fromBridge ||
    known?.(liveHit) === false ||
    (liveHit.standing !== undefined && (only?.includes(liveHit.code) ?? true))
}

/** Listens to a diagnosis, and keeps the wanted mends of the earliest stage, and all wanted settlements. */
export class MendPicker {
  mends: Mend[] = []
  readonly settlements: LiveHit[] = []
  private stage: number = STAGES.length

  constructor(private readonly wanted: Wanted) {}

  readonly listener: Listener = (liveHit) => {
    const { settle, mend } = liveHit
    const stage = STAGES.indexOf(liveHit.stage)
    if (isConsequence(liveHit) || !(settle || (mend && stage <= this.stage)) || !this.wanted(liveHit)) return
    if (settle) this.settlements.push(liveHit)
    else this.keep(liveHit, mend?.() ?? [], stage)
  }

  private keep(liveHit: LiveHit, edits: Edit[], stage: number): void {
    // One rewrite serves for any number of blank lines.
    const repeats = isSameKind(liveHit, this.mends.at(-1)) && edits.every(({ kind }) => kind === 'rewrite')
    if (edits.length === 0 || repeats) return
    if (stage < this.stage) this.mends = []
    this.stage = stage
    const { code, rule, variant, fromBridge, note, place, during } = liveHit
    this.mends.push({ code, rule, variant, fromBridge, seq: (place ?? during)?.seq, edits, note })
  }
}
