// What each kind of edit does to the events.
import { describe, expect, test } from 'vitest'
import { draft } from '../src/log/drafts.ts'
import { append, drop, type Edit, insert, patch, patchData } from '../src/plan/edits.ts'
import { applyTo, headerOf, note, notes, upTo } from './support/apply-edits.ts'

const ours = draft('ours', {})
const citing = (seq: number, ...sourceEventSeqs: number[]) => note(seq, { sourceEventSeqs })

test('drops may overlap and come in any order, and edits at one row add up', async () => {
  const edits: Edit[] = [drop(7), { kind: 'drop', row: 2, through: 4 }, drop(2), { kind: 'drop', row: 1, through: 3 }]
  edits.push(insert(6, ours), insert(6, draft('too', {})), patch(0, ['a'], 1), patch(0, ['b'], 2))
  const { order, events, ledger } = await applyTo([upTo(8)], edits)
  expect([order, events[0]]).toEqual([[0, 5, 'ours', 'too', 6], note(0, { a: 1, b: 2 })])
  expect(ledger.dropped).toEqual([
    [1, 4],
    [7, 7],
  ])
})

describe('references', () => {
  test('follow their events, in stored rows and in ours', async () => {
    const edits = [insert(0, ours), drop(1), append(draft('ours', {}, { sourceEventSeqs: [0, 2] }))]
    const { events } = await applyTo([[...upTo(3), citing(3, 0, 1, 2)]], edits)
    expect([events[3].sourceEventSeqs, events[4].sourceEventSeqs]).toEqual([
      [1, 2],
      [1, 2],
    ])
  })

  test('lose an event that is dropped just before them, though their own row keeps its seq', async () => {
    const { events } = await applyTo([[...upTo(2)], [citing(2, 0, 1)]], [drop(1), insert(2, ours)])
    expect(events[2]).toEqual(citing(2, 0))
  })

  test('into a filled hole keep their number, however our events there shuffle', async () => {
    const filled = await applyTo([notes(0), [citing(3, 2)]], [{ kind: 'fill', row: 1, lost: [1, 2] }])
    expect(filled.events[3]).toEqual(citing(3, 2))
    const shuffled = await filled.next([insert(2, ours), drop(2)])
    expect([shuffled.events[3], shuffled.ledger.bridges]).toEqual([citing(3, 2), [{ at: [1, 2], lost: [1, 2] }]])
    expect((await filled.next([insert(0, ours, ours)])).events[5].sourceEventSeqs).toEqual([4])
  })

  test('reach a row whose seq was mistyped', async () => {
    const edits: Edit[] = [insert(0, ours), { kind: 'reseat', row: 1, seq: 1 }]
    const { events, seqs, ledger } = await applyTo([[note(0), note(99), citing(2, 1)]], edits)
    expect([seqs, events[3].sourceEventSeqs, ledger.changed]).toEqual([[0, 1, 2, 3], [2], [[2, 2]]])
  })
})

test('a row with no seq gets one, and counts as edited', async () => {
  const { seqs, ledger } = await applyTo([[note(0), note(1, { seq: undefined }), note(2)]], [])
  expect([seqs, ledger.changed]).toEqual([[0, 1, 2], [[1, 1]]])
})

test.each([
  ['unwanted', [[1, 1]]],
  ['stale', [[1, 1]]],
  ['repeat', []],
  ['moved', []],
] as const)('a row that is %s is reported as dropped in %j', async (why, dropped) => {
  const { order, ledger } = await applyTo([notes(0, 1, 1, 2)], [{ kind: 'drop', row: 2, why }])
  expect([order, ledger.dropped]).toEqual([[0, 1, 2], dropped])
})

test('an event that is moved is not reported as ours', async () => {
  const edits: Edit[] = [insert(1, { event: note(1), movedFrom: 1 }), { kind: 'drop', row: 2, why: 'moved' }]
  const { events, ledger } = await applyTo([notes(0, 2, 1)], edits)
  expect([events, ledger.invented, ledger.changed]).toEqual([upTo(3), [], [[1, 1]]])
})

describe('an event of ours', () => {
  test('takes its own time, else that of the event before it, else that of the one after', async () => {
    const edits = [insert(0, ours), insert(1, ours, draft('ours', {}, { time: 7 })), insert(2, ours)]
    const { events } = await applyTo([upTo(3)], edits)
    expect(events.map(({ time }) => time)).toEqual([100, 100, 100, 7, 101, 101, 102])
  })

  test('takes the present time at the end of a log that is otherwise copied', async () => {
    expect((await applyTo([upTo(2)], [append(ours)])).events[2].time).toBeGreaterThan(1e12)
  })

  test('can end its message id in its own seq', async () => {
    const result = draft('tool/result', { message: { id: 'r-' } })
    const { events } = await applyTo([upTo(2)], [append({ ...result, stampId: true }, result)])
    expect(events.slice(2).map(({ data }) => data.message.id)).toEqual(['r-2', 'r-'])
  })
})

describe('a packed row', () => {
  const data = { turn: 1, step: 1, index: 0, dt: [1, 1, 1], texts: ['a', 'b', 'c', 'd'] }
  const rows = [note(0), { type: 'text-chunks', seq0: 1, time0: 50, data }, citing(5, 1, 2, 3, 4)]
  const setting = { header: headerOf(1) }

  test('moves as a whole, and lends its time', async () => {
    const { seqs, events } = await applyTo([rows], [drop(0), insert(1, ours), insert(2, ours)], setting)
    expect([seqs, events[0].time, events[5].time]).toEqual([[0, 1, 2, 3, 4, 5, 6], 50, 50])
  })

  test('is trimmed to some of its members', async () => {
    const trim: Edit = { kind: 'trim', row: 1, first: 1, end: 3, why: 'unwanted' }
    const { events, ledger } = await applyTo([rows], [trim], setting)
    expect(events.map(({ data }) => data.chunk?.text ?? data.was)).toEqual([0, 'b', 'c', 5])
    expect([events[3].sourceEventSeqs, ledger.dropped.flat(), ledger.changed]).toEqual([[1, 2], [1, 1, 4, 4], []])
    const last = await applyTo([rows.slice(0, 2)], [{ ...trim, first: 0 }], setting)
    expect([last.seqs, last.ledger.dropped]).toEqual([[0, 1, 2, 3], [[4, 4]]])
  })
})

describe('a new turn or step number', () => {
  async function relabelled(level: 'turn' | 'step', rows: [type: string, value: number, envelope?: object][]) {
    const events = rows.map(([type, value, envelope], seq) =>
      note(seq, { type, data: { [level]: value }, ...envelope }),
    )
    const result = await applyTo([events], [{ kind: 'relabel', row: 0, level, from: 9, to: 1 }])
    return result.events.map(({ data }) => data[level])
  }
  const nines = (...types: string[]) => types.map((type): [string, number] => [type, 9])

  test('holds until the next of its level starts', async () => {
    expect(await relabelled('turn', nines('turn/start', 'step/start', 'turn/start', 'turn/end'))).toEqual([1, 1, 9, 9])
    expect(await relabelled('step', nines('step/start', 'tool/call', 'step/start'))).toEqual([1, 1, 9])
    expect(await relabelled('step', nines('step/start', 'turn/start', 'tool/call'))).toEqual([1, 9, 9])
  })

  test("leaves other numbers, a plugin's events and replacing results alone", async () => {
    const replaces = { surfaceOp: { op: 'replace', startSeq: 0, endSeq: 0 } }
    const others = nines('plugin:tool/x', 'x-chunks-y')
    expect(
      await relabelled('turn', [
        ...nines('tool/result'),
        ['tool/call', 8],
        ...others,
        ['tool/result', 9, replaces],
        ['system/message', 9, replaces],
      ]),
    ).toEqual([1, 8, 9, 9, 9, 1])
  })
})

test('a replacing result is rebuilt from its original, and keeps only its own content', async () => {
  const result = (seq: number, id: string, content: string) =>
    note(seq, { type: 'tool/result', data: { turn: seq, message: { id, content } } })
  const rows = [result(0, 'first', 'long'), result(1, 'second', 'short')]
  const { events, ledger } = await applyTo([rows], [{ kind: 'rebase', row: 1, original: 0 }])
  expect([events, ledger.changed]).toEqual([
    [rows[0], { ...rows[1], data: result(0, 'first', 'short').data }],
    [[1, 1]],
  ])
})

test('an early v0 event is patched in its modern spelling, and is otherwise left as it is', async () => {
  const early = (seq: number) => note(seq, { type: 'user/message', data: { content: [], source: {} } })
  const edit = [patchData(0, { more: 1 })]
  const { events } = await applyTo([[early(0), early(1)]], edit, { header: headerOf(0) })
  expect([events[0].data, events[1]]).toEqual([
    { content: [], source: {}, more: 1, role: 'user', id: 'legacy-message:s:0' },
    early(1),
  ])
  expect((await applyTo([[early(0)]], edit, { header: headerOf(1) })).events[0].data.role).toBeUndefined()
})
