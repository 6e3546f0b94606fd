import { name, valueAt } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { patchData } from '../../plan/edits.ts'
import { problem } from '../problem.ts'
import { editBlock, onWrongIds } from '../support/call-edits.ts'

const CALL_KEYS = new Set<unknown>(['callId', 'toolCallId', 'rootCallId', 'parentCallId'])
const UNNAMED = 'unknown_tool'

export const emptyCallId = problem({
  code: 'empty-call-id',
  title: 'A tool call has an empty id or name',
  cause: 'A provider sent the id or name only in its first stream delta, and a later empty one overwrote it.',
  cost: 'The host refuses the session.',
  remedy:
    '`repair` restores it from the stream, or else makes one up, and writes it into block, stream, call and result.',
  hostErrors: [
    /message must have tool source|tool call id requires a nonempty string|requires toolCallId matching|id and optional name must be strings/,
    /(callId|toolCallId|content\[\d+\] (id|name)|tool\/call \d+ name) must be a non-empty string/,
  ],
  phase: 'calls',
  shape: {
    group: 'empty',
    describe: () => 'A tool call has an empty id or name',
    claims({ path }, event) {
      const key = path.at(-1)
      if (valueAt(event, path) !== '') return false
      const inMessage = event.type === 'assistant/message' && path.length > 3 && (key === 'id' || key === 'name')
      if (inMessage || event.type === 'tool/call' || (event.type === 'tool/result' && CALL_KEYS.has(key)))
        return 'watched'
      return (
        CALL_KEYS.has(key) ||
        (event.type.startsWith('assistant/') && (key === 'id' || key === 'name') && path.at(-2) === 'block')
      )
    },
    mend({ path }, event, { replay }) {
      if (CALL_KEYS.has(path.at(-1))) return [{ path, value: replay.calls.running?.id ?? 'call_unknown' }]
      // The end of a block in a stream; the message, if one follows, takes the same value from there.
      const block = replay.attempts.pending?.stream.blocks.find(
        ({ index }) => index === valueAt(event, [...path.slice(0, -2), 'index']),
      )
      const value =
        path.at(-1) === 'id'
          ? (name(block?.firstId) ?? `call_restored_${replay.nextSeq}`)
          : (name(block?.firstName) ?? UNNAMED)
      return [{ path, value }]
    },
  },
  watch(check, report) {
    const { replay, strict, format } = check
    const ids = onWrongIds(check, ({ call, event, stored, edits }) => {
      if (name(stored) && name(call.storedId)) return
      const isResult = event.type === 'tool/result'
      report({
        rule: 'id',
        group: 'empty',
        message: `${event.type} has an empty call id`,
        hostError: isResult
          ? `session event at seq ${replay.nextSeq - 1} message must have tool source`
          : 'tool call id requires a nonempty string',
        since: isResult ? 0 : strict,
        earlier: 'unusable',
        mend: edits,
      })
    })
    return {
      on: {
        ...ids,
        'assistant/message'(event, row) {
          ids['assistant/message']?.(event, row)
          for (const call of replay.calls.advertised) {
            if (call.name !== '') continue
            const restored = name(call.block?.streamed?.firstName) ?? UNNAMED
            report({
              rule: 'name',
              group: 'empty',
              message: 'A tool call has an empty name',
              hostError: `assistant/message ${row.seq} message content[${call.block?.position}] name must be a non-empty string`,
              ...(format <= 2 ? { since: strict, earlier: 'unusable' } : { effect: 'unusable' }),
              mend: () => editBlock(call, { name: restored }),
            })
          }
        },
      },
      ...(format <= 1 && {
        row(event, { row }) {
          const { id, index } = dataOf(event)
          if (id !== '' || event.type !== 'tool-call-chunks') return
          const attempt = replay.attempts.pending
          const restored =
            name(attempt?.stream.blocks.find((block) => block.index === index)?.firstId) ??
            `call_restored_${attempt?.seqs[0]?.[0]}_${index}`
          const hostError = `released tool-call-chunks row ${row} id and optional name must be strings`
          report({
            rule: 'packed',
            message: 'A packed stream row has an empty call id',
            hostError,
            since: 2,
            reader: 'bad-row',
            mend: () => [patchData(row, { id: restored })],
          })
        },
      }),
    }
  },
})
