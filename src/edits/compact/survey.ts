import type { Diagnosis } from '../../check/diagnose.ts'
import type { Workbench } from '../../write/workbench.ts'
import { diagnoseSound } from '../edit-log.ts'
import { Cuts } from './cuts.ts'
import { Digest } from './digest.ts'

/** The first pass of a split. It refuses a damaged log, and finds where the log can be cut and what it says. */
export async function survey(
  bench: Workbench,
  keepTurns: number,
): Promise<{ before: Diagnosis; cuts: Cuts; digest: Digest }> {
  const [cuts, digest] = [new Cuts(), new Digest(keepTurns)]
  const before = await diagnoseSound(bench, {
    visit(row, replay) {
      cuts.visit(row, replay)
      digest.visit(row, replay)
    },
  })
  return { before, cuts, digest }
}
