import { isBeyondTable } from '../home/host.ts'
import { NEWEST_FORMAT } from '../log/events.ts'
import type { Place } from '../log/rows.ts'
import type { ProblemCode } from '../rules/catalogue.ts'
import type { Problem } from '../rules/problem.ts'
import type { AnyRule, Circumstances, Effect, Report, Scope, Stage } from '../rules/rule.ts'
import { maybeNewerMember } from '../rules/support/unknown-type-rules.ts'
import type { Kind } from './kinds.ts'

/** A hit while its log is being read. It holds the functions that mend it, so unlike a `Hit` it cannot be stored. */
export interface LiveHit extends Kind, Circumstances {
  definition: AnyRule
  args: unknown
  stage: Stage
  effect: Effect
  /** What it does on this host; `undefined` if that shows only after an upgrade. */
  standing: Effect['is'] | undefined
  /** It follows from a hole that this repair has filled. */
  fromBridge: boolean
  /** The row being read, and its turn. After the last row there is none. */
  during: (Place & { turn: number | undefined }) | undefined
}

export type Listener = (liveHit: LiveHit) => void

export interface Pass extends Scope {
  bridged: boolean
  now(): LiveHit['during']
}

export function valueFor<Value>(
  varying: Value | ((args: never, scope: Scope) => Value),
  args: unknown,
  scope: Scope,
): Value {
  return typeof varying === 'function' ? (varying as (args: unknown, scope: Scope) => Value)(args, scope) : varying
}

/** What a problem's watchers report to. It weighs each report for the host, and hands it on. */
export function reporter({ code, stage = 'references' }: Problem<ProblemCode>, pass: Pass, listener: Listener): Report {
  const report: Report = (rule, args, circumstances) => {
    // A host that is newer than our table may know this member, so it gets a warning and no mend.
    if (circumstances?.unknown !== undefined && pass.format === NEWEST_FORMAT && isBeyondTable(pass.host))
      return report(maybeNewerMember, { member: circumstances.unknown }, { place: circumstances.place })
    const definition = rule as AnyRule
    const effect = valueFor(definition.effect, args, pass)
    const { since = 0, until = NEWEST_FORMAT } = effect
    if (pass.host.format > until) return
    // Spreading them into the live hit is many times slower, which a file of a million faults shows.
    const { place, turn, plugin, follows, partOf, unknown, mend, note, settle, fix } = circumstances ?? {}
    listener({
      place,
      turn,
      plugin,
      follows,
      partOf,
      unknown,
      mend,
      note,
      settle,
      fix,
      code,
      rule: rule.id,
      variant: rule.variant?.(args),
      definition,
      args,
      stage: valueFor(definition.stage ?? stage, args, pass),
      effect,
      standing: pass.host.format >= since ? effect.is : effect.earlier,
      fromBridge: pass.bridged && follows !== undefined,
      during: pass.now(),
    })
  }
  return report
}

/** It follows from lost or repeated rows that are still there to be reported in its place. */
export function isConsequence({ follows, fromBridge }: LiveHit): boolean {
  return follows !== undefined && !fromBridge
}
