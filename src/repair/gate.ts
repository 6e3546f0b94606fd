import type { Diagnosis } from '../check/diagnose.ts'
import { describeHit, errorsOf, type Hit } from '../check/hit.ts'
import { failure } from '../errors.ts'
import { problemFor } from '../rules/catalogue.ts'
import { isStructural } from './reassemble.ts'

/** The first error that an edit would add, or by which a log that opened would no longer. */
export function harmDone(before: Diagnosis | undefined, after: Diagnosis): Hit | undefined {
  const isNew = (hit: Hit): boolean => !before?.sighted.has(hit) && !problemFor(hit.code)?.needsChoice
  const wasBroken = before?.verdict.hits.some(isStructural)
  const isStillBroken = (hit: Hit): boolean => wasBroken === true && hit.remedy === 'repair' && isStructural(hit)
  return errorsOf(after).find((hit) => isNew(hit) || (hit.blocks && (before?.verdict.opens || isStillBroken(hit))))
}

/** The one gate that every edited log passes before it may be written. `before` is `undefined` for a new log. */
export function passGate(id: string, before: Diagnosis | undefined, after: Diagnosis, isRepair = false): void {
  const harm = harmDone(before, after)
  if (!harm) return
  const { en, zh } = describeHit(harm)
  if (isRepair) {
    throw failure('damaged', {
      en: `The repair would add a fault (${en}), so it was not made.`,
      zh: `这次修复会引入新的问题（${zh}），因此没有执行。`,
    })
  }
  throw failure(harm.code === 'unknown-event' ? 'unsupported' : 'not-allowed', {
    en: `The host would not accept ${id} after this change (${en}), so it was not made.`,
    zh: `这样更改之后宿主将无法接受 ${id}（${zh}），因此没有执行。`,
  })
}
