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

/** A server or proxy limits the bytes of a request, whatever the model could take. */
const BODY_TOO_LARGE =
  /(payload|request entity|request body) too large|request_too_large|request body: length limit exceeded|(request failed|API error) \((HTTP )?413\)/i

/** The host gives most of these its own code. The rest, and all in older logs, keep the provider's words. */
export const TOO_LARGE = [
  /context[ _-](length|window|size)[ _-](limit[ _-])?(exceed|overflow)/i,
  /max(imum)?( \w+)? (context|prompt) (length|window)/i,
  /(prompt|input|request|messages?)( is| are)? too (long|large) for (this |the )?(model|context)|prompt is too long/i,
  /(exceeds?|larger than|longer than) .{0,40}(context (length|window|size|limit)|model(.s)? context|number of tokens allowed)/i,
  BODY_TOO_LARGE,
]

export function isAboutSize({ code, status, message }: Failure): boolean {
  return code !== 'RATE_LIMIT' && (status === 413 || TOO_LARGE.some((words) => words.test(`${code} ${message}`)))
}

/** Whether the limit is on the bytes of the whole request, and not on the model's tokens. */
export function isAboutBytes({ code, status, message }: Failure): boolean {
  return code !== 'CONTEXT_WINDOW_EXCEEDED' && (status === 413 || BODY_TOO_LARGE.test(`${code} ${message}`))
}

const latest = new WeakMap<Replay, Failure | undefined>()

/** The watcher of a problem whose `relate` asks for `lastFailure`. */
export function watchFailures({ replay }: Check): Watcher {
  return { on: { 'turn/end': (event) => void latest.set(replay, failureOf(event, replay)) } }
}

export function lastFailure(replay: Replay): Failure | undefined {
  return latest.get(replay)
}
