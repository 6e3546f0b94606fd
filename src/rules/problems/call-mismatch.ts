import { brief, type Dict, name, parseJson, sameJson } from '../../json.ts'
import { draft } from '../../log/drafts.ts'
import { dataOf, isReplacement, type LogEvent } from '../../log/events.ts'
import type { Call } from '../../log/replay/calls.ts'
import { drop, type Edit, insert, patchData } from '../../plan/edits.ts'
import { COSTS, problem } from '../problem.ts'
import { type Rule, refusedWhenStrict, rule } from '../rule.ts'
import { Announcer, asText } from '../support/announcer.ts'
import { editBlock, onWrongIds } from '../support/call-edits.ts'
import { watchSubCalls } from '../support/sub-calls.ts'
import { claimsNotStarted } from './not-started-result.ts'

const otherId = rule<{ type: string; stored: string; id: string }>({
  id: 'call-mismatch/id',
  effect: refusedWhenStrict,
  hostError: ({ type, stored }) => noLifecycle(type, stored),
  message: ({ type, stored, id }) => ({
    en: `${type} names the call ${stored} and means ${id}`,
    zh: `${type} 写的是调用 ${stored}，实际指的是 ${id}`,
  }),
})

function unmatched({ id }: { id: string }): string {
  return `tool/call ${id} does not match one advertised tool call`
}

function noLifecycle(type: string, id: string): string {
  return `${type} ${id} has no advertised tool lifecycle`
}

const callTwice = rule<{ id: string }>({
  id: 'call-mismatch/call-twice',
  effect: refusedWhenStrict,
  hostError: unmatched,
  message: ({ id }) => ({
    en: `The call ${id} is recorded twice, or after its result`,
    zh: `调用 ${id} 被记录了两次，或记录在它的结果之后`,
  }),
})

const unadvertised = rule<{ id: string }>({
  id: 'call-mismatch/unadvertised',
  effect: refusedWhenStrict,
  hostError: ({ id }, { host }) => (host.format === 4 ? noLifecycle('tool/call', id) : unmatched({ id })),
  message: ({ id }) => ({ en: `No assistant message announced the call ${id}`, zh: `没有任何回复声明过调用 ${id}` }),
})

const differs = rule<{ id: string }>({
  id: 'call-mismatch/differs',
  effect: refusedWhenStrict,
  hostError: unmatched,
  message: ({ id }) => ({
    en: `The call ${id} ran with another name or other arguments than were announced`,
    zh: `调用 ${id} 执行时的名称或参数与声明的不同`,
  }),
})

const resultTwice = rule<{ id: string }>({
  id: 'call-mismatch/result-twice',
  effect: refusedWhenStrict,
  hostError: ({ id }) => noLifecycle('tool/result', id),
  message: ({ id }) => ({ en: `The call ${id} has two results`, zh: `调用 ${id} 有两条结果` }),
})

const noCall = rule<{ id: string; announced: boolean }>({
  id: 'call-mismatch/no-call',
  effect: refusedWhenStrict,
  hostError: ({ id, announced }) =>
    announced ? 'not-started error requires an object' : noLifecycle('tool/result', id),
  message: ({ id }) => ({ en: `The result for ${id} has no tool/call`, zh: `${id} 的结果没有对应的 tool/call` }),
})

/** Block and `tool/call` both take the name and arguments of what ran. */
function matchWhatRan(call: Call, event: LogEvent, row: number): Edit[] {
  const { name: ran, arguments: input } = dataOf(event)
  const isSameInput =
    typeof input !== 'string' && (input === undefined || sameJson(parseJson(asText(call.arguments)), input))
  const agreed = {
    name: name(ran) ?? name(call.name) ?? name(call.block?.streamed?.firstName) ?? 'unknown_tool',
    arguments: asText(isSameInput ? call.arguments : input),
  }
  const differing = (from: Dict): Dict =>
    Object.fromEntries(Object.entries(agreed).filter(([key, value]) => from[key] !== value))
  return [...editBlock(call, differing({ ...call })), patchData(row, differing(dataOf(event)))]
}

export const callMismatch = problem({
  code: 'call-mismatch',
  title: {
    en: 'A tool call, its announcement and its result do not agree',
    zh: '模型请求的工具调用、实际执行的调用及其结果对不上',
  },
  cause: {
    en:
      "A hook or a plugin changed a call's name or arguments after the model asked for it, ran a call that the model never " +
      'announced, or recorded a result twice.',
    zh: '钩子或插件在模型发出请求后改动了调用的名称或参数、执行了模型从未声明的调用，或把结果记录了两次。',
  },
  cost: COSTS.refusedWhenStrict,
  remedy: {
    en: '`repair` makes both sides agree with what ran. Of two results it keeps the real one.',
    zh: '`repair` 会让两边都与实际执行的调用一致。有两条结果时，保留真实的那条。',
  },
  hostErrors: [
    /does not match one advertised tool call|has no advertised tool lifecycle|not-started error requires an object|arguments must be a string/,
    /dispatch(-start)? (has no unique start|does not match its start|changes its rootCallId)|parentCallId does not belong/,
  ],
  stage: 'calls',
  shape: {
    claims: ({ path, kind }, { type }) =>
      kind !== 'extra' &&
      (type === 'tool/call'
        ? path.length === 2 && path[1] !== 'callId' && 'watched'
        : type === 'assistant/message' && path.at(-1) === 'arguments'),
  },
  watch(check, report) {
    const { replay } = check
    const { calls } = replay
    const announcer = new Announcer(check)
    const raise = <Args>(broken: Rule<Args>, args: NoInfer<Args>, mend: () => Edit[]): void =>
      report(broken, args, { follows: replay.breakInTurn, mend })
    const ids = onWrongIds(check, ({ call, event, stored, edits }) => {
      if (!name(stored) || !name(call.storedId) || stored === call.storedId) return
      raise(otherId, { type: event.type, stored: brief(stored), id: brief(call.id) }, edits)
    })
    return {
      on: {
        'tool/call'(event, row) {
          const call = calls.current as Call
          const id = brief(call.id)
          const { name: ran, arguments: input } = dataOf(event)
          const malformed = check.format <= 2 && (typeof input !== 'string' || !name(ran))
          ids['tool/call']?.(event, row)
          if (calls.repeated) raise(callTwice, { id }, () => [drop(row.row)])
          else if (!call.block) raise(unadvertised, { id }, () => announcer.edits(call, row))
          else if (ran !== call.name || input !== call.arguments || (malformed && ran !== '')) {
            // Both sides are there, so no lost row can explain it.
            report(differs, { id }, { mend: () => matchWhatRan(call, event, row.row) })
          }
        },
        'tool/result'(event, row) {
          if (isReplacement(event)) return
          const call = calls.current as Call
          const id = brief(call.id)
          const earlier = calls.repeated as Call['result']
          ids['tool/result']?.(event, row)
          if (earlier) {
            const loser = call.result === earlier ? row.row : earlier.place.row
            raise(resultTwice, { id }, () => [drop(loser)])
          } else if (!call.started && !(call.block && claimsNotStarted(event))) {
            const started = {
              ...replay.turns.position,
              callId: call.id,
              name: name(call.name) ?? 'unknown_tool',
              arguments: asText(call.arguments),
            }
            raise(noCall, { id, announced: Boolean(call.block) }, () => [
              ...(call.block ? [] : announcer.edits(call, row)),
              ...(claimsNotStarted(event) ? [] : [insert(row.row, draft('tool/call', started))]),
            ])
          }
        },
        ...watchSubCalls(check, { mismatched: report }),
      },
    }
  },
})
