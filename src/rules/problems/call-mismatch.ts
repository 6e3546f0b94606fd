import { brief, type Dict, list, name, parseJson, sameJson } from '../../json.ts'
import { callsOnlyMessage, draft, OUR_NAME } from '../../log/drafts.ts'
import { dataOf, isReplacement, type LogEvent, messageOf } from '../../log/events.ts'
import type { Call } from '../../log/replay/calls.ts'
import type { Row } from '../../log/rows.ts'
import { drop, type Edit, insert, patch, patchData } from '../../plan/edits.ts'
import { type Check, problem } from '../problem.ts'
import { editBlock, onWrongIds } from '../support/call-edits.ts'
import { watchSubCalls } from '../support/sub-calls.ts'
import { claimsNotStarted } from './not-started-result.ts'

function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '{}')
}

/** Block and `tool/call` both take the name and arguments of what ran. */
function agreeing(call: Call, event: LogEvent, row: number): Edit[] {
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

/** Announces calls that no block announced: in the step's assistant message, or else in one of ours. */
class Announcer {
  private ours: { step: number; blocks: Dict[] } | undefined

  constructor(private readonly check: Check) {}

  edits(call: Call, { row, seq }: Row): Edit[] {
    const { replay, format } = this.check
    const block = {
      type: 'tool-call',
      id: call.id,
      name: name(call.name) ?? 'unknown_tool',
      arguments: asText(call.arguments),
    }
    const { message } = replay.calls
    if (message) {
      const added = message.added++
      const content = list(messageOf(message.event).content)
      const edits = [patch(message.place.row, ['data', 'message', 'content', content.length + added], block)]
      const records = list(dataOf(message.event).stream)
      if (
        records.length === 0 ||
        message.stream.blocks.some((streamed) => streamed.id === call.id || streamed.ended?.block.id === call.id)
      )
        return edits
      const index = Math.max(-1, ...message.stream.blocks.map((streamed) => Number(streamed.index))) + 1 + added
      const record = { type: 'chunk', time: message.event.time, chunk: { type: 'block-end', index, block } }
      // The record takes the place of the finish record, which moves up to stay last.
      const finish = message.stream.finish ? records.slice(-1) : []
      const at = records.length - finish.length + added
      return [
        ...edits,
        ...[record, ...finish].map((value, offset) => patch(message.place.row, ['data', 'stream', at + offset], value)),
      ]
    }
    if (this.ours?.step === replay.turns.steps) {
      this.ours.blocks.push(block)
      return [{ kind: 'rewrite' }]
    }
    this.ours = { step: replay.turns.steps, blocks: [block] }
    const { provider = 'unknown', model = 'unknown' } = replay.facts.lastRoute ?? {}
    return [
      insert(
        row,
        callsOnlyMessage(format, replay.turns.position, `${OUR_NAME}-calls-${seq}`, this.ours.blocks, {
          provider,
          model,
        }),
      ),
    ]
  }
}

export const callMismatch = problem({
  code: 'call-mismatch',
  title: 'A tool call, its announcement and its result do not agree',
  cause:
    "A hook or a plugin changed a call's name or arguments after the model asked for it, ran a call that the model never " +
    'announced, or recorded a result twice.',
  cost: 'A host that migrates the log, and every v4 host, refuses it.',
  remedy: '`repair` makes both sides agree with what ran. Of two results it keeps the real one.',
  hostErrors: [
    /does not match one advertised tool call|has no advertised tool lifecycle|not-started error requires an object|arguments must be a string/,
    /dispatch(-start)? (has no unique start|does not match its start|changes its rootCallId)|parentCallId does not belong/,
  ],
  phase: 'calls',
  shape: {
    claims: ({ path, kind }, { type }) =>
      kind !== 'extra' &&
      (type === 'tool/call'
        ? path.length === 2 && path[1] !== 'callId' && 'watched'
        : type === 'assistant/message' && path.at(-1) === 'arguments'),
  },
  watch(check, report) {
    const { replay, strict } = check
    const { calls } = replay
    const announcer = new Announcer(check)
    const raise = (rule: string, message: string, hostError: string, mend: () => Edit[]): void =>
      report({ rule, message, hostError, since: strict, echo: replay.breakInTurn && rule !== 'differs', mend })
    const ids = onWrongIds(check, ({ call, event, stored, edits }) => {
      if (!name(stored) || !name(call.storedId) || stored === call.storedId) return
      raise(
        'id',
        `${event.type} names the call ${brief(stored)} and means ${brief(call.id)}`,
        `${event.type} ${brief(stored)} has no advertised tool lifecycle`,
        edits,
      )
    })
    return {
      on: {
        'tool/call'(event, row) {
          const call = calls.current as Call
          const id = brief(call.id)
          const { name: ran, arguments: input } = dataOf(event)
          const hostError = `tool/call ${id} does not match one advertised tool call`
          const malformed = check.format <= 2 && (typeof input !== 'string' || !name(ran))
          ids['tool/call']?.(event, row)
          if (calls.repeated)
            raise('call-twice', `The call ${id} is recorded twice, or after its result`, hostError, () => [
              drop(row.row),
            ])
          else if (!call.block)
            raise(
              'unadvertised',
              `No assistant message announced the call ${id}`,
              check.host.format === 4 ? `tool/call ${id} has no advertised tool lifecycle` : hostError,
              () => announcer.edits(call, row),
            )
          else if (ran !== call.name || input !== call.arguments || (malformed && ran !== '')) {
            raise(
              'differs',
              `The call ${id} ran with another name or other arguments than were announced`,
              hostError,
              () => agreeing(call, event, row.row),
            )
          }
        },
        'tool/result'(event, row) {
          if (isReplacement(event)) return
          const call = calls.current as Call
          const id = brief(call.id)
          const hostError = `tool/result ${id} has no advertised tool lifecycle`
          const earlier = calls.repeated as Call['result']
          ids['tool/result']?.(event, row)
          if (earlier) {
            const loser = call.result === earlier ? row.row : earlier.place.row
            raise('result-twice', `The call ${id} has two results`, hostError, () => [drop(loser)])
          } else if (!call.started && !(call.block && claimsNotStarted(event))) {
            const started = {
              ...replay.turns.position,
              callId: call.id,
              name: name(call.name) ?? 'unknown_tool',
              arguments: asText(call.arguments),
            }
            raise(
              'no-call',
              `The result for ${id} has no tool/call`,
              call.block ? 'not-started error requires an object' : hostError,
              () => [
                ...(call.block ? [] : announcer.edits(call, row)),
                ...(claimsNotStarted(event) ? [] : [insert(row.row, draft('tool/call', started))]),
              ],
            )
          }
        },
        ...watchSubCalls(check, (fault) => fault.rule !== 'sub-call-id' && report(fault)),
      },
    }
  },
})
