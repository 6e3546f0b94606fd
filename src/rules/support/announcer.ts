import { type Dict, list, name } from '../../json.ts'
import { callsOnlyMessage, OUR_NAME } from '../../log/drafts.ts'
import { dataOf, messageOf } from '../../log/events.ts'
import type { Call } from '../../log/replay/calls.ts'
import type { Row } from '../../log/rows.ts'
import { type Edit, insert, patch } from '../../plan/edits.ts'
import type { Check } from '../problem.ts'

/** A call's arguments as the host stores them. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '{}')
}

/** Announces calls that no block announced: in the step's assistant message, or else in one of ours. */
export class Announcer {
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
