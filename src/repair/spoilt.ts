// A repair's own look at its result, by which it chooses between ways of mending. The gate in `write` has the last word.

import type { Diagnosis } from '../check/diagnose.ts'
import { describeHit, errorsOf, type Hit } from '../check/hit.ts'
import { failure } from '../errors.ts'
import { addedErrors } from '../write/gate/harm.ts'
import { isStructural } from './reassemble.ts'

/** Damage to the bytes or the numbering that a repair set out to mend, and has left. */
function damageLeft(before: Diagnosis, after: Diagnosis): Hit | undefined {
  if (!before.verdict.hits.some(isStructural)) return undefined
  return errorsOf(after).find((hit) => hit.blocks && hit.remedy === 'repair' && isStructural(hit))
}

/** The first error for which this result should not be used. */
export function spoiltBy(before: Diagnosis, after: Diagnosis): Hit | undefined {
  return addedErrors(before, after)[0] ?? damageLeft(before, after)
}

/** Rewriting a damaged log is only worth its risk if the log is whole afterwards. */
export function requireWhole(before: Diagnosis, after: Diagnosis): void {
  const hit = damageLeft(before, after)
  if (!hit) return
  const { en, zh } = describeHit(hit)
  throw failure('damaged', {
    en: `The log would still be damaged (${en}), so it was not changed.`,
    zh: `日志在更改之后仍会处于损坏状态（${zh}），因此未做更改。`,
  })
}
