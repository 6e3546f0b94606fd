// The checks that read no row: on a session's files and store entries, and on the home.

import { contained, errno, SurgeonError, textOfError } from '../errors.ts'
import type { Home } from '../home/home.ts'
import type { Host } from '../home/host.ts'
import { isNewerFormat } from '../log/layout.ts'
import { strictSince } from '../log/shape/index.ts'
import { CATALOGUE, type ProblemCode } from '../rules/catalogue.ts'
import type { Problem, Summary, Surroundings } from '../rules/problem.ts'
import { newerFormat } from '../rules/problems/newer-format.ts'
import { unexamined, unreadableFile } from '../rules/problems/unreadable-file.ts'
import type { Report } from '../rules/rule.ts'
import { THIS_SESSION } from '../rules/support/going-on.ts'
import type { Hit, Verdict } from './hit.ts'
import { type Listener, reporter } from './live-hit.ts'
import { Tally } from './tally.ts'

function inspection(
  host: Host,
  format: number,
  listener?: Listener,
): { tally: Tally; reporterFor(problem: Problem<ProblemCode>): Report } {
  const pass = { host, format, strict: strictSince(format), bridged: false, now: () => undefined }
  const tally = new Tally(pass)
  const tell: Listener = (liveHit) => {
    listener?.(liveHit)
    tally.add(liveHit)
  }
  return { tally, reporterFor: (problem) => reporter(problem, pass, tell) }
}

export function inspectSession(around: Surroundings, summary: Summary, listener?: Listener): Verdict {
  const { tally, reporterFor } = inspection(around.host, summary.format, listener)
  const session = Object.assign({}, around, summary)
  try {
    for (const problem of CATALOGUE) problem.inspect?.(session, reporterFor(problem))
  } catch (error) {
    throw contained(error)
  }
  return tally.verdict
}

export async function inspectHome(home: Home, host: Host, listener?: Listener): Promise<Verdict> {
  const { tally, reporterFor } = inspection(host, host.format, listener)
  for (const problem of CATALOGUE) await problem.inspectHome?.(home, host, reporterFor(problem))
  return tally.verdict
}

/** The hits of a problem that is seen from outside the checks, such as a log that cannot be read at all. */
export function hitsFrom(problem: Problem<ProblemCode>, host: Host, raise: (report: Report) => void): Hit[] {
  const { tally, reporterFor } = inspection(host, host.format)
  raise(reporterFor(problem))
  return tally.verdict.hits
}

/** A log that could not be examined at all. It must not cost the others their verdict. */
export function hitsOfFailure(error: Error, host: Host): Hit[] {
  const args = { reason: textOfError(error), takesDownList: errno(error) !== undefined }
  // Any other failure already says in its message what to do.
  const isBeyondUs =
    errno(error) !== undefined || (error instanceof SurgeonError && ['limit', 'unreadable'].includes(error.code))
  const fix = isBeyondUs ? ['quarantine', THIS_SESSION] : undefined
  return hitsFrom(isNewerFormat(error) ? newerFormat : unreadableFile, host, (report) =>
    report(unexamined, args, { fix }),
  )
}
