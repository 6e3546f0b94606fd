import { isSameKind, type Kind } from '../check/kinds.ts'
import { isConsequence, type Listener, type Sighting } from '../check/sighting.ts'
import type { Edit } from '../plan/edits.ts'
import { STAGES } from '../rules/rule.ts'
import type { Phrase } from '../text/phrase.ts'
import type { StagedLog } from '../write/staged-log.ts'

/** Decides which sightings a repair mends. `log` is the one that was diagnosed, if the sighting is of its rows. */
export type Wanted = (sighting: Sighting, log?: StagedLog) => boolean

export interface Mend extends Kind {
  fromBridge: boolean
  /** The seq of the event that it is for, in the log that was diagnosed. */
  seq: number | undefined
  edits: Edit[]
  note: Phrase | undefined
}

/** `known` are the kinds that the log had before our own edits. What those bring about is ours to mend, for every host. */
export function wantedBy(only: readonly string[] | undefined, known?: (sighting: Sighting) => boolean): Wanted {
  return (sighting) =>
    sighting.fromBridge ||
    known?.(sighting) === false ||
    (sighting.standing !== undefined && (only?.includes(sighting.code) ?? true))
}

/** Listens to a diagnosis, and keeps the wanted mends of the earliest stage, and all wanted settlements. */
export class MendPicker {
  mends: Mend[] = []
  readonly settlements: Sighting[] = []
  private stage: number = STAGES.length

  constructor(private readonly wanted: Wanted) {}

  readonly listener: Listener = (sighting) => {
    const { settle, mend } = sighting
    const stage = STAGES.indexOf(sighting.stage)
    if (isConsequence(sighting) || !(settle || (mend && stage <= this.stage)) || !this.wanted(sighting)) return
    if (settle) this.settlements.push(sighting)
    else this.keep(sighting, mend?.() ?? [], stage)
  }

  private keep(sighting: Sighting, edits: Edit[], stage: number): void {
    // One rewrite serves for any number of blank lines.
    const repeats = isSameKind(sighting, this.mends.at(-1)) && edits.every(({ kind }) => kind === 'rewrite')
    if (edits.length === 0 || repeats) return
    if (stage < this.stage) this.mends = []
    this.stage = stage
    const { code, rule, variant, fromBridge, note, place, during } = sighting
    this.mends.push({ code, rule, variant, fromBridge, seq: (place ?? during)?.seq, edits, note })
  }
}
