// Which bytes of a log survive an edit.
import { expect, test } from 'vitest'
import { draft } from '../src/log/drafts.ts'
import { Pace } from '../src/pace.ts'
import { append, drop, type Edit, insert, patchData } from '../src/plan/edits.ts'
import { applyTo, applyToBytes, frameOf, headerOf, note, notes, spaced, upTo } from './support/apply-edits.ts'

const three = [notes(0, 1), notes(2, 3), notes(4, 5)]
const ours = draft('ours', {})
const junk = Buffer.from('no frame starts like this')
const linesIn = (bytes: Buffer) => bytes.toString().split('\n')

test.each<[string, Edit[], number[], unknown[]]>([
  ['nothing', [{ kind: 'rewrite' }], [0, 1, 2, 3], [0, 1, 2, 3, 4, 5]],
  ['an append', [append(ours)], [0, 1, 2, 3], [0, 1, 2, 3, 4, 5, 'ours']],
  ['a patch', [patchData(3, { was: 'x' })], [0, 1, 3], [0, 1, 2, 'x', 4, 5]],
  ['an insertion', [insert(3, ours)], [0, 1], [0, 1, 2, 'ours', 3, 4, 5]],
  ['a drop', [drop(2)], [0, 1], [0, 1, 3, 4, 5]],
  ['a drop of the last row', [drop(5)], [0, 1, 2], [0, 1, 2, 3, 4]],
  ['one row for another', [drop(3), insert(4, ours)], [0, 1, 3], [0, 1, 2, 'ours', 4, 5]],
  ['a new header', [{ kind: 'header', header: headerOf(4, { id: 'new' }) }], [1, 2, 3], [0, 1, 2, 3, 4, 5]],
])('%s costs only the frames that it must', async (_what, edits, copied, order) => {
  expect(await applyTo(three, edits)).toMatchObject({ copied, order, seqs: [...order.keys()] })
})

test('a hole between two frames is filled without touching either, but one inside a frame is filled too', async () => {
  const fill: Edit[] = [{ kind: 'fill', row: 1, lost: [1, 2] }]
  const seqs = [0, 1, 2, 3]
  expect(await applyTo([notes(0), notes(3)], fill)).toMatchObject({ copied: [0, 1, 2], seqs })
  expect(await applyTo([notes(0, 3)], fill)).toMatchObject({ copied: [0], seqs })
})

test('junk and a frame that fails its checksum are never copied', async () => {
  const flipped = frameOf(notes(2, 3))
  flipped[flipped.length - 1] ^= 1
  for (const bad of [junk, flipped]) {
    const { bytes, stored } = await applyTo([three[0], bad, three[2]], [{ kind: 'rewrite' }], { keepSeqs: true })
    expect(bytes).toEqual(Buffer.concat(stored.toSpliced(2, 1)))
  }
})

test('a line that is no event is left out of its frame', async () => {
  expect(await applyTo([[note(0), 'junk', note(1)], notes(2)], [])).toMatchObject({ copied: [0, 2], order: [0, 1, 2] })
})

test('a row that needs no change keeps its bytes in a frame that does, and in another encoding', async () => {
  const { bytes } = await applyTo(three, [patchData(2, { was: 'x' })], { encoding: 'plain' })
  const rows = upTo(6).map(spaced)
  expect(linesIn(bytes)).toEqual([
    JSON.stringify(headerOf(4)),
    ...rows.with(2, JSON.stringify(note(2, { data: { was: 'x' } }))),
    '',
  ])
  expect((await applyToBytes(bytes, [])).bytes.subarray(0, 40)).toEqual(
    (await applyTo([], [{ kind: 'header', header: headerOf(4) }])).bytes.subarray(0, 40),
  )
})

test('a header that shares its frame with events gets one of its own', async () => {
  const { header, order, bytes } = await applyToBytes(frameOf([headerOf(4), ...upTo(2)]), [])
  const alone = (await applyTo([], [{ kind: 'header', header: headerOf(4) }])).bytes
  expect([header, order, bytes.subarray(0, alone.length)]).toEqual([headerOf(4), [0, 1], alone])
})

test('a cut leaves a byte prefix, and keeps gaps and repeats as they are', async () => {
  const frames = [notes(0, 1), notes(1, 7), notes(8)]
  const prefix = Buffer.concat([[headerOf(4)], ...frames.slice(0, 2)].map(frameOf))
  const cut = (offset: number) => applyTo(frames, [{ kind: 'cut', offset }], { keepSeqs: true })
  expect((await cut(prefix.length)).bytes).toEqual(prefix)
  const shorter = prefix.subarray(0, -frameOf(frames[1]).length)
  expect((await applyTo(three, [{ kind: 'cut', offset: shorter.length }])).bytes).toEqual(shorter)
})

test('a restored frame goes back with its own bytes, and rescued lines in their place', async () => {
  const restored = frameOf(three[1])
  const frame: Edit = { kind: 'recover', row: 2, recovered: { kind: 'frame', bytes: restored } }
  const lines: Edit = { kind: 'recover', row: 2, recovered: { kind: 'lines', lines: () => three[1].map(spaced) } }
  const setting = { keepSeqs: true }
  expect((await applyTo([three[0], junk, three[2]], [frame], setting)).bytes).toEqual((await applyTo(three, [])).bytes)
  for (const edit of [frame, lines]) {
    const whole = { seqs: [0, 1, 2, 3, 4, 5] }
    expect(await applyTo([three[0], three[2]], [edit], setting)).toMatchObject({ ...whole, copied: [0, 1, 2] })
    expect(await applyTo([notes(0, 1, 4, 5)], [edit], setting)).toMatchObject({ ...whole, copied: [0] })
    expect((await applyTo([three[0]], [edit], setting)).seqs).toEqual([0, 1, 2, 3])
  }
})

/** A plain log is read a MiB at a time, so each row is a span of its own, which is copied unread or not at all. */
function longLog(more: (seq: number) => object = () => ({})) {
  const padding = 'x'.repeat(600_000)
  const rows = upTo(8).map((row) => ({ ...row, padding, ...more(row.seq) }))
  return Buffer.from([headerOf(4), ...rows].map((row) => `${spaced(row)}\n`).join(''))
}
const plain = { encoding: 'plain' } as const

test('far from an edit, a long log is still renumbered and accounted for', async () => {
  const cites = longLog((seq) => (seq === 7 ? { sourceEventSeqs: [0, 1] } : {}))
  const swapped = await applyToBytes(cites, [drop(0), insert(1, ours)], plain)
  expect([swapped.events[7].sourceEventSeqs, swapped.ledger.size]).toEqual([[1], 8])
  const far = await applyToBytes(cites, [patchData(4, { was: 'x' }), append(ours)], plain)
  expect([far.order, far.ledger.changed, far.ledger.invented, far.ledger.renumberedFrom]).toEqual([
    [0, 1, 2, 3, 'x', 5, 6, 7, 'ours'],
    [[4, 4]],
    [[8, 8]],
    undefined,
  ])
  expect((await applyToBytes(cites, [drop(5)], plain)).order).toEqual([0, 1, 2, 3, 4, 6, 7])
})

test.each(['turn', 'step'] as const)('a new %s number reaches the far end of a long log', async (level) => {
  const log = longLog(() => ({ type: 'tool/call', data: { [level]: 9 } }))
  const { events } = await applyToBytes(log, [{ kind: 'relabel', row: 0, level, from: 9, to: 1 }], plain)
  expect(events.map(({ data }) => data[level])).toEqual(Array(8).fill(1))
})

test('a replacing result finds its original far back in a long log', async () => {
  const log = longLog((seq) => ({ type: 'tool/result', data: { message: { id: `m${seq}`, content: `c${seq}` } } }))
  const { events } = await applyToBytes(log, [{ kind: 'rebase', row: 7, original: 3 }], plain)
  expect(events[7].data.message).toEqual({ id: 'm3', content: 'c7' })
})

test('a cut leaves out every later span of a long log', async () => {
  const log = longLog()
  const offset = log.lastIndexOf('\n', log.indexOf('"seq":3')) + 1
  const { bytes } = await applyToBytes(log, [{ kind: 'cut', offset }], { ...plain, keepSeqs: true })
  expect(bytes.equals(log.subarray(0, offset))).toBe(true)
})

test('a long rewrite can be interrupted', async () => {
  const pace = Object.assign(new Pace(AbortSignal.abort()), { due: () => true })
  for (const edits of [[], [drop(0)]])
    await expect(applyTo(three, edits, { pace })).rejects.toMatchObject({ code: 'interrupted' })
})
