// What a repair makes of a message that the host could not take from its inbox, or could not send.
import { expect, test } from 'vitest'
import { readLog, writeLog } from '../fixtures/builder/files.ts'
import { Story, text } from '../fixtures/builder/story.ts'
import { addTool, hide, reply } from '../fixtures/builder/stuck.ts'
import { APPEND, developer, editedStory, type Last, user } from '../fixtures/builder/v4-rules.ts'
import { codesOf, dsh, scratch } from './support/harness.ts'

async function repaired(edit: (story: Story, last: Last) => unknown) {
  const home = scratch()
  const file = writeLog(home, editedStory(4, edit))
  const found = codesOf(await dsh(home, 'doctor'))
  const { exit, sessions } = await dsh(home, 'repair', '--yes')
  expect([exit, codesOf(await dsh(home, 'doctor'))]).toEqual([0, []])
  return { found, outcome: sessions[0], events: readLog(file).events }
}

const WORDS = 'Watcher paused.'

test.each([
  [[WORDS], WORDS],
  [WORDS, WORDS],
  [text(WORDS), WORDS],
  [{ content: WORDS }, WORDS],
  [[{ content: text(WORDS), source: { kind: 'plugin:unknown' } }], WORDS],
  [[null], '(A queued message was lost.)'],
])('%j in the inbox becomes a whole message that is not passed off as the user’s', async (inserted, words) => {
  const { events } = await repaired((s) => s.emit('agent/inbox/spliced', { target: 'next-step', start: 0, inserted }))
  expect(events.findLast(({ data }) => data.target === 'next-step').data.inserted).toMatchObject([
    {
      id: expect.stringMatching(/^dsh-surgeon-/),
      role: 'user',
      content: text(words),
      source: { kind: 'plugin:unknown' },
    },
  ])
})

test('a prompt whose copy in the inbox has no content is no fault once it has been taken', async () => {
  const { found } = await repaired(({ events }) => {
    events.find(({ data }) => data.inserted?.length > 0).data.inserted[0].content = null
  })
  expect(found).toEqual([])
})

test('an instruction between two replies stays as it is, after a note that is announced', async () => {
  const { outcome, events } = await repaired((s) => [developer(s, text('Answer in French.')), reply(s)])
  const at = events.findIndex(({ type }) => type === 'developer/message')
  expect(events[at].data.message.content).toEqual(text('Answer in French.'))
  expect(events[at - 1]).toMatchObject({ type: 'user/message', data: { source: { kind: 'plugin:dsh-surgeon' } } })
  expect([outcome.notes.join(), outcome.invented.length]).toEqual([expect.stringContaining('in turn 4'), 1])
})

test("the host's own record of a new tool is stranded when the prompt beside it is emptied", async () => {
  const withPrompt = (content: unknown) => (story: Story, last: Last) => [
    story.emit('user/message', user(content), APPEND),
    addTool(story, last),
    reply(story),
  ]
  expect((await repaired(withPrompt(text('Weigh it.')))).found).toEqual([])
  expect((await repaired(withPrompt([]))).found).toEqual(['stranded-instruction'])
})

test('an instruction that the model no longer sees is no fault', async () => {
  const { found } = await repaired((s) => {
    const seq = developer(s, text('Answer in French.'))
    reply(s)
    hide(s, [seq])
  })
  expect(found).toEqual([])
})

test('a repair that builds a developer message from a bare string also gives it a prompt', async () => {
  const { outcome } = await repaired((s, last) => {
    developer(s, [])
    last('developer/message').data.message = 'Answer in French.'
    reply(s)
  })
  expect(outcome.applied.toSorted()).toEqual(['message-shape', 'stranded-instruction'])
})

test('a reply that is a bare list of texts becomes a message with those words', async () => {
  const home = scratch()
  const story = new Story(4, 'session-a').turn('One.', 'Yes.').turn('Two.', 'No.')
  story.events.find(({ type }) => type === 'assistant/message').data.message = ['Only this.']
  const file = writeLog(home, story)
  expect(await dsh(home, 'repair', 'a')).toMatchObject({ exit: 0, sessions: [{ status: 'changed', findings: [] }] })
  const { message } = readLog(file).events.find(({ type }) => type === 'assistant/message').data
  expect(message).toMatchObject({ role: 'assistant', content: [{ type: 'text', text: 'Only this.' }] })
})
