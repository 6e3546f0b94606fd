import { describe, expect, test } from 'vitest'
import { patched } from '../src/json.ts'
import { expand, renumbering, type SeqMap, seqsBefore } from '../src/log/references.ts'

/** Every seq moves up by 100, and the `gone` ones have no new seq. It shares no code with the product's map. */
function mapWithout(gone: number[], by = 100): SeqMap {
  return {
    ranges: (first, last) =>
      Array.from({ length: last - first + 1 }, (_, n) => first + n)
        .filter((seq) => !gone.includes(seq))
        .map((seq) => [seq + by, seq + by]),
    nearest(seq, side) {
      while (gone.includes(seq)) seq += { before: -1, after: 1 }[side]
      return seq + by
    },
  }
}

const renumbered = (event: any, gone: number[] = [], format = 4): any =>
  patched(event, renumbering(event, format, mapWithout(gone)))

const MARKER = 'session-log-deepseek/delivery-accepted'
const SHADOWING = ['compaction/summary', 'compaction/prune', 'compact/summary', 'compact/prune']

/**
 * Every field that holds a seq, from the host's formats and not from the product's table. `holding` builds the
 * event's members around one seq, and `ifGone` is that field's value once the event at seq 5 is dropped.
 */
const FIELDS: { type: string; format?: number; holding: (seq: any) => object; ifGone: number | undefined }[] = [
  ...SHADOWING.flatMap((type) => [
    { type, holding: (start) => ({ data: { shadowedRange: { start } } }), ifGone: 106 },
    { type, holding: (end) => ({ data: { shadowedRange: { end } } }), ifGone: 104 },
    { type, holding: (seq) => ({ data: { shadowedSeqs: seq ? [seq] : [] } }), ifGone: undefined },
  ]),
  ...['session/title', 'session/title-llm-request'].map((type) => ({
    type,
    holding: (seq) => ({ data: { messageSeqs: seq ? [seq] : [] } }),
    ifGone: undefined,
  })),
  { type: 'command/done', holding: (sourceEventSeq) => ({ data: { sourceEventSeq } }), ifGone: undefined },
  { type: 'developer/message', holding: (headerSeq) => ({ data: { headerSeq } }), ifGone: 104 },
  { type: 'image/offload', holding: (seq) => ({ data: { targets: [{ seq }, { seq }] } }), ifGone: 104 },
  { type: MARKER, holding: (throughSeq) => ({ data: { throughSeq, sessionFormatVersion: 4 } }), ifGone: 104 },
  { type: MARKER, format: 0, holding: (throughSeq) => ({ data: { throughSeq } }), ifGone: 104 },
  {
    type: 'tool/result',
    holding: (seq) => ({ data: { message: { id: `forked-tool-result-c-7-${seq}` } } }),
    ifGone: 104,
  },
  { type: 'tool/result', holding: (seq) => ({ sourceEventSeqs: seq && [seq] }), ifGone: undefined },
  { type: 'assistant/message', holding: (seq) => ({ sourceEventSeqs: seq ? [seq] : [] }), ifGone: undefined },
  { type: 'user/message', holding: (startSeq) => ({ surfaceOp: { op: 'replace', startSeq } }), ifGone: 106 },
  { type: 'user/message', holding: (endSeq) => ({ surfaceOp: { op: 'replace', endSeq } }), ifGone: 104 },
  { type: 'user/message', format: 2, holding: (start) => ({ surfaceOp: { op: 'replace', start } }), ifGone: 106 },
  { type: 'user/message', format: 2, holding: (end) => ({ surfaceOp: { op: 'replace', end } }), ifGone: 104 },
]

describe.each(FIELDS.map((field) => [field.type, JSON.stringify(field.holding(5)), field] as const))(
  '%s %s',
  (type, _shape, { format = 4, holding, ifGone }) => {
    const event = (seq?: number) => ({ type, ...holding(seq) })

    test('follows the event that it names', () => {
      expect(renumbered(event(5), [], format)).toEqual(event(105))
      expect(renumbering(event(5), format, mapWithout([], 0))).toEqual([])
    })

    test('stays true when that event is dropped', () => {
      expect(renumbered(event(5), [5], format)).toEqual(event(ifGone))
    })
  },
)

test.each([
  [4, { type: 'tool-workflow/step', data: { seq: 5, turn: 5, step: 5 } }],
  [4, { type: 'subagent/descriptor', data: { capturedThroughSeq: 5 } }],
  [4, { type: MARKER, data: { throughSeq: 5, sessionFormatVersion: 3 } }],
  [4, { type: MARKER, data: { throughSeq: 5 } }],
  [4, { type: 'tool/result', data: { message: { id: 'interrupted-tool-result-c-5' } } }],
  [4, { type: 'tool/result', data: { message: { id: 'not-forked-tool-result-c-5' } } }],
  [4, { type: 'tool/result', data: { message: { id: 'forked-tool-result-c-5x' } } }],
  [4, { type: 'tool/result', data: { message: { id: 'forked-tool-result-c-05' } } }],
  [3, { type: 'tool/result', data: { message: { id: 'forked-tool-result-c-5' } } }],
  [4, { type: 'assistant/message', data: { message: { id: 'forked-tool-result-c-5' } } }],
  [4, { type: 'user/message', surfaceOp: { op: 'other', startSeq: 5 } }],
  [4, { type: 'developer/message', data: { headerSeq: '5' } }],
])('in v%i, %j holds no seq of this log', (format, event) => {
  expect(renumbering(event, format, mapWithout([]))).toEqual([])
})

test('the id of a fork result keeps all the digits of its seq', () => {
  const event = { type: 'tool/result', data: { message: { id: 'forked-tool-result-c-1234' } } }
  expect(renumbered(event).data.message.id).toBe('forked-tool-result-c-1334')
})

describe('a list of cited seqs', () => {
  const cited = (sourceEventSeqs: unknown[], gone: number[] = []) =>
    renumbered({ type: 'tool/result', sourceEventSeqs }, gone).sourceEventSeqs

  test('keeps its order, and gains no pair that an old host could not read', () => {
    expect(cited([9, 1, 2, 3, 4], [4])).toEqual([109, 101, 102, 103])
  })

  test('with pairs rises, and has a pair only for three or more', () => {
    expect(cited([20, [1, 8]], [4, 7])).toEqual([[101, 103], 105, 106, 108, 120])
  })

  test('is cut below a seq before it is written out', () => {
    expect(
      seqsBefore(4, [
        [2, 1e12],
        [0, 0],
        [2, 2],
      ]),
    ).toEqual([0, 2, 3])
    expect(seqsBefore(4, [[9, 12]])).toEqual([])
  })

  test('is refused past two million seqs', () => {
    expect(() => expand([[0, 2_000_000]])).toThrow('more than 2000000 seqs')
  })
})
