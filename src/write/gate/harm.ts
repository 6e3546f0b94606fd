import { errorsOf, type Hit, type Verdict } from '../../check/hit.ts'
import type { KindSet } from '../../check/kinds.ts'
import type { SurgeonError } from '../../errors.ts'
import { problemFor } from '../../rules/catalogue.ts'
import type { Change } from '../commit/commit.ts'

/** One way in which an operation would leave the home worse than it found it. */
export interface Harm {
  /** The change that is to blame, if a single one is. */
  change: Change | undefined
  error: SurgeonError
}

/** The part of a diagnosis that two states of a log are compared by. */
export interface Standing {
  verdict: Verdict
  hitKinds: KindSet
}

/** The errors that a change adds to a log, and those by which a log that opened would no longer open. */
export function addedErrors(before: Standing | undefined, after: Standing): Hit[] {
  // A fault that only the user can mend, such as a model that is gone, may be uncovered by an edit that is not to blame.
  const isNew = (hit: Hit): boolean => !before?.hitKinds.has(hit) && !problemFor(hit.code)?.needsChoice
  const stopsOpening = (hit: Hit): boolean => hit.blocks === true && before?.verdict.opens === true
  return errorsOf(after).filter((hit) => isNew(hit) || stopsOpening(hit))
}
