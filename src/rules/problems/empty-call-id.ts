import { name, valueAt } from '../../json.ts'
import { dataOf } from '../../log/events.ts'
import { patchData } from '../../plan/edits.ts'
import { COSTS, problem } from '../problem.ts'
import { rule, UNUSABLE } from '../rule.ts'
import { editBlock, onWrongIds } from '../support/call-edits.ts'
import { shapeRule } from '../support/shapes.ts'

const CALL_KEYS = new Set<unknown>(['callId', 'toolCallId', 'rootCallId', 'parentCallId'])
const UNNAMED = 'unknown_tool'

const emptyId = rule<{ type: string; seq: number }>({
  id: 'empty-call-id/id',
  effect: ({ type }, { strict }) => ({
    is: 'refused',
    since: type === 'tool/result' ? 0 : strict,
    earlier: 'unusable',
  }),
  hostError: ({ type, seq }) =>
    type === 'tool/result'
      ? `session event at seq ${seq} message must have tool source`
      : 'tool call id requires a nonempty string',
  message: ({ type }) => ({ en: `${type} has an empty call id`, zh: `${type} 的调用 ID 为空` }),
})

const emptyName = rule<{ seq: number; position: number | undefined }>({
  id: 'empty-call-id/name',
  countsWith: emptyId,
  effect: (_, { format, strict }) => (format <= 2 ? { is: 'refused', since: strict, earlier: 'unusable' } : UNUSABLE),
  hostError: ({ seq, position }) =>
    `assistant/message ${seq} message content[${position}] name must be a non-empty string`,
  message: () => ({ en: 'A tool call has an empty name', zh: '工具调用的名称为空' }),
})

const emptyMember = shapeRule(
  'empty-call-id/member',
  () => ({ en: 'A tool call has an empty id or name', zh: '工具调用的 ID 或名称为空' }),
  emptyId,
)

const emptyPackedId = rule<{ row: number }>({
  id: 'empty-call-id/packed',
  effect: { is: 'refused', since: 2, reader: 'bad-row' },
  hostError: ({ row }) => `released tool-call-chunks row ${row} id and optional name must be strings`,
  message: () => ({ en: 'A packed stream row has an empty call id', zh: '打包存储的流式数据行中，调用 ID 为空' }),
})

export const emptyCallId = problem({
  code: 'empty-call-id',
  title: { en: 'A tool call has an empty id or name', zh: '工具调用的 ID 或名称为空' },
  cause: {
    en: 'A provider sent the id or name only in its first stream delta, and a later empty one overwrote it.',
    zh: '模型提供方只在第一个流式增量中发送了 ID 或名称，随后的空值把它覆盖了。',
  },
  cost: COSTS.refused,
  remedy: {
    en: '`repair` restores it from the stream, or else makes one up, and writes it into block, stream, call and result.',
    zh: '`repair` 会从流式数据中还原它，无法还原就生成一个，并写入内容块、流式数据、调用和结果。',
  },
  hostErrors: [
    /message must have tool source|tool call id requires a nonempty string|requires toolCallId matching|id and optional name must be strings/,
    /(callId|toolCallId|content\[\d+\] (id|name)|tool\/call \d+ name) must be a non-empty string/,
  ],
  stage: 'calls',
  shape: {
    rule: emptyMember,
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
    const { replay, format } = check
    const ids = onWrongIds(check, ({ call, event, stored, edits }) => {
      if (name(stored) && name(call.storedId)) return
      report(emptyId, { type: event.type, seq: replay.nextSeq - 1 }, { mend: edits })
    })
    return {
      on: {
        ...ids,
        'assistant/message'(event, row) {
          ids['assistant/message']?.(event, row)
          for (const call of replay.calls.advertised) {
            if (call.name !== '') continue
            const restored = name(call.block?.streamed?.firstName) ?? UNNAMED
            const args = { seq: row.seq, position: call.block?.position }
            report(emptyName, args, { mend: () => editBlock(call, { name: restored }) })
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
          report(emptyPackedId, { row }, { mend: () => [patchData(row, { id: restored })] })
        },
      }),
    }
  },
})
