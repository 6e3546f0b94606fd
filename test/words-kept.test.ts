import { expect, test } from 'vitest'
import { patch, patchData } from '../src/plan/edits.ts'
import { applyTo, note } from './support/apply-edits.ts'

const blocks = (...texts: string[]) => texts.map((text) => ({ type: 'text', text }))
const edited = (type: string, data: any, members: any) =>
  applyTo([[note(0), note(1, { type, data })]], [patchData(1, members)])

test.each([
  ['user/message', { content: blocks('yes', 'no') }, { content: blocks('yes') }],
  ['user/message', { content: blocks('do not delete') }, { content: blocks('do delete') }],
  ['user/message', { content: blocks('ab') }, { content: blocks('a', 'b') }],
  ['user/message', { content: 'bare' }, { content: [] }],
  ['user/message', { text: 'flat' }, { content: [] }],
  ['user/message', { message: { content: blocks('nested') } }, { content: [] }],
  ['assistant/message', { message: { content: blocks('yes') } }, { message: { content: [], text: 'yes' } }],
  ['assistant/message', { message: { content: [{ type: 'reasoning', text: 'hm' }] } }, { message: { content: [] } }],
  ['assistant/message', { message: 'bare' }, { message: { content: [] } }],
  ['assistant/message', { content: blocks('flat') }, { message: { content: [] } }],
])('a %s with %j may not be given %j', async (type, data, members) => {
  await expect(edited(type, data, members)).rejects.toMatchObject({
    code: 'damaged',
    message: expect.stringContaining('seq 1 would lose some of its text'),
    place: { row: 1 },
  })
})

test.each([
  ['user/message', { content: 'bare' }, { content: blocks('bare') }],
  ['user/message', { text: 'flat' }, { content: blocks('flat', 'and more') }],
  ['user/message', { content: blocks('half \ud83d') }, { content: blocks('half \ufffd') }],
  ['user/message', { content: [{ text: 'a "b"' }] }, { content: blocks(JSON.stringify({ text: 'a "b"' })) }],
  ['user/message', { content: [{ type: 'image' }, null] }, { content: [] }],
  ['assistant/message', { content: blocks('flat') }, { message: { content: blocks('flat') } }],
  ['tool/result', { message: { content: blocks('output') } }, { message: { content: [] } }],
])('a %s with %j may be given %j', async (type, data, members) => {
  expect((await edited(type, data, members)).events[1].data).toEqual({ ...data, ...members })
})

test('words may not be hidden by a patch deep inside a message', async () => {
  const said = note(0, { type: 'user/message', data: { content: blocks('yes') } })
  await expect(applyTo([[said]], [patch(0, ['data', 'content', 0, 'text'], 'no')])).rejects.toThrow('lose')
})
