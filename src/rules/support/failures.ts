import { dict, name } from '../../json.ts'
import { dataOf, type LogEvent } from '../../log/events.ts'
import type { Route } from '../../log/replay/facts.ts'
import type { Replay } from '../../log/replay/index.ts'
import type { Check, Watcher } from '../problem.ts'

/** Why a turn failed, and on which route. */
export interface Failure {
  code: string | undefined
  status: unknown
  message: string
  route: Route | undefined
}

/** Enough for any provider's reason, and a bound on the work of a pattern. */
const MAX_ERROR = 1000

/** The failure that a `turn/end` records, if any. */
export function failureOf(event: LogEvent, { facts }: Replay): Failure | undefined {
  const reason = dict(dataOf(event).reason)
  if (reason.kind !== 'error') return undefined
  const { code, status, message } = dict(reason.error ?? reason.failure ?? reason)
  return {
    code: name(code)?.slice(0, MAX_ERROR),
    status,
    message: (name(message) ?? '').slice(0, MAX_ERROR),
    route: facts.pendingRoute ?? facts.lastRoute,
  }
}

const latest = new WeakMap<Replay, Failure | undefined>()

/** The watcher of a problem whose `relate` asks for `lastFailure`. */
export function watchFailures({ replay }: Check): Watcher {
  return { on: { 'turn/end': (event) => void latest.set(replay, failureOf(event, replay)) } }
}

export function lastFailure(replay: Replay): Failure | undefined {
  return latest.get(replay)
}
