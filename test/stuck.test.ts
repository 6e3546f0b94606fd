// What the repairs of sessions that cannot go on leave in the log.
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { readLog, writeLog } from '../fixtures/builder/files.ts'
import { BASE, writeProfile } from '../fixtures/builder/home-cases.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { renumber } from '../fixtures/builder/patient.ts'
import { pluginSource, ROUTE, replacing, richStory, Story, text } from '../fixtures/builder/story.ts'
import { BAD_PAGES, hide, visible } from '../fixtures/builder/stuck.ts'
import { APPEND, editedStory, user } from '../fixtures/builder/v4-rules.ts'
import { codesOf, dsh, scratch } from './support/harness.ts'

async function repaired(story: Story, prepare: (home: string) => unknown = () => {}) {
  const home = scratch()
  const file = writeLog(home, story)
  prepare(home)
  const [before] = (await dsh(home, 'doctor', '--host', 'v4')).sessions
  const report = await dsh(home, 'repair', '--yes', '--host', 'v4')
  const [after] = (await dsh(home, 'doctor', '--host', 'v4')).sessions
  expect([report.exit, after.continues]).toEqual([0, true])
  return { home, before, notes: report.sessions[0].notes.join('\n'), events: readLog(file).events }
}

/** The messages that the model is sent, in order. */
function sent(events: any[]): any[] {
  const shown: any[] = []
  for (const event of events.filter(({ surfaceOp }) => surfaceOp)) {
    const { start, end, startSeq = start, endSeq = end } = event.surfaceOp
    const [first, last] = [startSeq, endSeq].map((seq) => shown.findIndex((other) => other.seq === seq)) as [
      number,
      number,
    ]
    if (event.surfaceOp === 'append') shown.push(event)
    else shown.splice(first, last - first + 1, event)
  }
  return shown.map(({ data }) => data.message ?? data).filter(({ content }) => content.length > 0)
}

function waiting(events: any[]): any[] {
  const queue: any[] = []
  for (const { data } of events.filter(({ data }) => data.target === 'next-turn'))
    queue.splice(data.start, data.removedCount ?? 0, ...data.inserted)
  return queue
}

test.each([0, 2, 3, 4])(
  'a v%i prompt that was split into characters is one text again, in the inbox too',
  async (format) => {
    const story = new Story(format, 'session-a').turn('Hi 🙂 there', 'Hello.')
    story.events[0].data.inserted[0].content = 'Hi 🙂 there'.split('')
    story.events.find(({ type }) => type === 'user/message').data.content = 'Hi 🙂 there'.split('')
    const { events, before } = await repaired(story)
    expect(before.continues).toBe(false)
    expect(events[0].data.inserted[0].content).toEqual(text('Hi 🙂 there'))
    expect(events.find(({ type }) => type === 'user/message').data.content).toEqual(text('Hi 🙂 there'))
  },
)

test('a stand-in keeps the words of a block and not its bytes, in the stream too', async () => {
  const story = new Story(3, 'session-a').turn('Draw it.', 'Here.')
  const { message, stream } = story.events.find(({ type }) => type === 'assistant/message').data
  const block = { type: 'canvas', content: 'A red cart', pixels: 'A'.repeat(5000) }
  message.content.push(block)
  stream.splice(
    -2,
    0,
    ...[
      { type: 'block-start', index: 1, blockType: 'canvas' },
      { type: 'block-end', index: 1, block },
    ].map((chunk) => ({ type: 'chunk', time: 1, chunk })),
  )
  const { events, before } = await repaired(story)
  expect([before.opens, before.continues, events.length]).toEqual([true, false, story.events.length])
  expect(sent(events).at(-1).content[1].text).toMatch(/canvas.*\nA red cart$/)
  expect(JSON.stringify(events)).not.toMatch(/AAAA|"blockType":"canvas"/)
})

test('the reference to an image is corrected from its bytes', async () => {
  const story = richStory(4)
  const attachment = { ...IMAGE.attachment, name: 'cart.gif' }
  story.emit(
    'user/message',
    user([{ ...IMAGE, attachment: { ...attachment, mediaType: 'image/webp', width: 9 } }]),
    APPEND,
  )
  const { events } = await repaired(story, writeImage)
  expect(sent(events).at(-1).content).toEqual([{ type: 'image', attachment }])
})

test.each([
  ['missing', () => {}],
  ['corrupt', (home: string) => writeImage(home, Buffer.from('GIF89a'))],
])('an image whose file is %s becomes text, and the report names the folder to copy', async (rule, prepare) => {
  const story = richStory(4)
  story.emit('user/message', user([...text('Look.'), IMAGE]), APPEND)
  const { events, before, notes, home } = await repaired(story, prepare)
  expect(before.findings).toMatchObject([{ code: 'broken-attachment', rule }])
  expect(notes).toContain(`${home}/attachments`)
  expect(
    sent(events)
      .at(-1)
      .content.map(({ type }) => type),
  ).toEqual(['text', 'text'])
})

test('list sees an attachments folder that was copied back', async () => {
  const story = richStory(4)
  story.emit('user/message', user([IMAGE]), APPEND)
  const home = scratch()
  writeLog(home, story)
  const [broken] = (await dsh(home, 'list')).sessions
  writeImage(home)
  expect((await dsh(home, 'list')).sessions[0]).not.toEqual(broken)
})

test.each([
  [0, 2, 0, 4],
  [3, 5, 1, 5],
])('a span of messages %i to %i is widened no further than the pair', async (from, to, wideFrom, wideTo) => {
  const story = richStory(4)
  const nodes = visible(story)
  hide(story, nodes.slice(from, to))
  const { events } = await repaired(story)
  expect(events.at(-1).surfaceOp).toEqual(replacing(4, nodes[wideFrom] as number, nodes[wideTo - 1] as number))
})

test.each([0, 2, 3, 4])('what an undo marker hid in a v%i log stays hidden', async (format) => {
  const story = new Story(format, 'session-a').turn('Keep this.', 'Kept.').turn('Withdrawn.', 'Done.', { calls: [1] })
  const nodes = story.events
    .filter(({ surfaceOp }) => surfaceOp)
    .slice(-4)
    .map(({ seq }) => seq)
  const message = { id: 'marker', role: 'assistant', content: [], source: { kind: 'model', ...ROUTE } }
  story.emit(
    'assistant/message',
    { turn: 2, step: 0, message, ...(format >= 2 && { stream: [] }) },
    { sourceEventSeqs: nodes, surfaceOp: replacing(format, nodes[0], nodes.at(-1)) },
  )
  const { events } = await repaired(story)
  expect(sent(events).at(-1).content).toEqual(text('Kept.'))
  expect(JSON.stringify(events)).toContain('Withdrawn.')
})

test.each([
  [{ kind: 'file-mention', relative: 'a.txt' }, { kind: 'user' }],
  [{ kind: 'reminder', plugin: 'cron' }, pluginSource(0, 'reminder')],
])('a prompt with the source %j gets %j', async (source, mended) => {
  const story = new Story(0, 'session-a').turn('Read it.', 'Read.').turn('Again.', 'Done.')
  story.events.findLast(({ data }) => data.inserted?.length).data.inserted[0].source = source
  story.events.findLast(({ type }) => type === 'user/message').data.source = source
  const { events } = await repaired(story)
  expect(events.findLast(({ type }) => type === 'user/message').data.source).toEqual(mended)
})

test.each([0, 4])("a v%i prompt that lost its source is the person's again", async (format) => {
  const story = new Story(format, 'session-a').turn('Read it.', 'Read.').turn('Again.', 'Done.')
  delete story.events.findLast(({ type }) => type === 'user/message').data.source
  const { events } = await repaired(story)
  expect(events.findLast(({ type }) => type === 'user/message').data.source).toEqual({ kind: 'user' })
})

test.each([
  ['queued twice', (events: any[]) => events.splice(1, 0, { ...events[0], seq: undefined })],
  ['never taken from the queue', (events: any[]) => events.splice(2, 1)],
])('a prompt that was %s does not run again', async (_, edit) => {
  const story = new Story(4, 'session-a').turn('Delete the build.', 'Deleted.')
  edit(story.events)
  renumber(story)
  story.queue('Not sent yet.')
  const { events } = await repaired(story)
  expect(waiting(events).map(({ content }) => content)).toEqual([text('Not sent yet.')])
})

test('an unknown event about the sandbox does not leave full access on', async () => {
  const story = richStory(4).preset('danger-full-access')
  story.emit('sandbox/modes', { mode: 'read-only' })
  const { events } = await repaired(story)
  expect(events.findLast(({ type }) => type === 'sandbox/mode').data.mode).toBe('read-only')
})

test('rewind leaves no word of a dropped prompt, wherever it was queued', async () => {
  const story = new Story(4, 'session-a').turn('Keep this.', 'Kept.').turn('Secret one.', 'No.')
  const early = structuredClone(story)
  const at = early.events.findLastIndex(({ data }) => data.inserted?.length)
  const noise = { type: 'agent/inbox/spliced', data: { target: 'next-step', start: 0, inserted: [] } }
  const injected = [
    { ...noise.data, inserted: [user(text('x'))] },
    { ...noise.data, removedCount: 1 },
  ]
  early.events.splice(at + 1, 0, ...injected.map((data) => ({ ...noise, data })))
  renumber(early)
  for (const log of [story, early]) {
    const home = scratch()
    const file = writeLog(home, log)
    expect((await dsh(home, 'rewind', 'session-a', '--to-turn', '1')).exit).toBe(0)
    const { events } = readLog(file)
    expect([JSON.stringify(events).includes('Secret'), waiting(events)]).toEqual([false, []])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  }
})

test('a line of 70 MB is read', async () => {
  const home = scratch()
  const story = richStory(4)
  story.emit('feedback/record', { text: 'x'.repeat(70e6) })
  const file = writeLog(
    home,
    story,
    Buffer.from([story.header, ...story.events].map((row) => `${JSON.stringify(row)}\n`).join('')),
  )
  fs.renameSync(file, file.replace('.zstd', ''))
  expect((await dsh(home, 'doctor')).sessions).toMatchObject([{ continues: true, findings: [] }])
})

test.each(Object.entries(BAD_PAGES))(
  'a bad %s is an error where the web app is in use, and a warning elsewhere',
  async (_, edit) => {
    const story = editedStory(4, edit)
    const web = await repaired(story, (home) => writeProfile(home, 'web', [BASE]))
    const sdk = await repaired(story)
    expect([web, sdk].map(({ before }) => [before.continues, before.findings.map(({ code }) => code)])).toEqual([
      [false, ['bad-payload']],
      [true, ['bad-payload']],
    ])
  },
)
