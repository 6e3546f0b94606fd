// conformance/content.check.ts shows on the real host what its model is sent afterwards.
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { readLog, writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const [PASTE, OUTPUT, REPLY] = ['paste ', 'output ', 'reply '].map((word) => word.repeat(2000))
const story = (format: number) =>
  new Story(format, 'session-big')
    .preset('workspace-write')
    .turn('First task.', 'Begun.')
    .turn(PASTE, REPLY, { calls: [2], output: OUTPUT })
    .turn('Later.', 'Still here.')

function homeWith(log: Story) {
  const home = scratch()
  const file = writeLog(home, log)
  writeImage(home)
  const messages = () => JSON.stringify(readLog(file).events.filter(({ type }) => type !== 'assistant/chunk'))
  return { home, file, messages, run: (...argv: string[]) => dsh(home, ...argv, '--host', 'v4') }
}

describe.each([0, 1, 2, 3, 4])('in v%i', (format) => {
  test('trim --over shortens just the large messages and their copies, says so, and is undone to the byte', async () => {
    const { home, messages, run } = homeWith(story(format))
    const before = snapshot(home)
    const plan = await run('trim', 'big', '--over', '10k', '--dry-run')
    expect(snapshot(home)).toEqual(before)
    const { trimmed } = await run('trim', 'big', '--over', '10k')
    expect(trimmed).toEqual(plan.trimmed)
    expect(trimmed.map(({ turn, kind, characters }) => [turn, kind, characters])).toEqual([
      [2, 'prompt', 12_000],
      [2, 'result', 14_000],
      [2, 'result', 14_000],
      [2, 'reply', 12_000],
    ])
    for (const text of [PASTE, OUTPUT, REPLY]) expect(messages()).not.toContain(text.slice(0, 400))
    expect(messages()).toMatch(/Begun.*It began: paste paste.*Still here/)
    expect(codesOf(await run('doctor'))).toEqual([])
    expect((await run('trim', 'big', '--over', '10k')).operation).toBeNull()
    await run('undo')
    expect(snapshot(home)).toEqual(before)
  })

  test('trim --turn leaves no word of that turn, and every call has its result', async () => {
    const { messages, run } = homeWith(story(format))
    expect((await run('trim', 'big', '--turn', '2')).exit).toBe(0)
    expect(messages()).not.toMatch(/paste |output |reply /)
    expect([codesOf(await run('doctor')), (await run('trim', 'big', '--turn', '2')).operation]).toEqual([[], null])
  })

  test('compact only appends, hides the earlier turns, and says where its text is from', async () => {
    const { file, run } = homeWith(story(format))
    const before = fs.readFileSync(file)
    const { compacted, sessions } = await run('compact', 'big', '--keep-turns', '1')
    const next = story(format).nextSeq
    expect([compacted.turns, sessions[0].invented]).toEqual([[1, 2], [[next, next + 3]]])
    expect(compacted.charactersAfter).toBeLessThan(2000)
    expect(fs.readFileSync(file).subarray(0, before.length)).toEqual(before)
    const [{ text }] = readLog(file).events.at(-2).data.content
    expect([/No model wrote.*First task.*Begun.*paste/s.test(text), text.includes('Later')]).toEqual([true, false])
    expect([codesOf(await run('doctor')), (await run('compact', 'big', '--keep-turns', '1')).operation]).toEqual([
      [],
      null,
    ])
  })

  test('compact goes on from an earlier summary, and leaves an open turn whole', async () => {
    const { file, run } = homeWith(
      richStory(format)
        .compact('The old summary.')
        .turn('Next.', 'Yes.')
        .turn('Now.', '', { calls: [1], crash: true }),
    )
    expect((await run('compact', 'rich', '--keep-turns', '0')).exit).toBe(0)
    const [{ text }] = readLog(file).events.at(-2).data.content
    expect([/The old summary.*Next/s.test(text), text.includes('Now.'), (await run('doctor')).exit]).toEqual([
      true,
      false,
      0,
    ])
  })
})

test('trim --seq takes an image out, and a prompt that still waits is trimmed too', async () => {
  const log = story(4)
  const { seq, data } = log.events.findLast(({ type }) => type === 'user/message')
  data.content.push(IMAGE)
  log.queue(PASTE)
  const { messages, run } = homeWith(log)
  expect((await run('trim', 'big', '--seq', String(seq))).trimmed).toMatchObject([{ seq, attachments: 1 }])
  expect((await run('trim', 'big', '--over', '10k')).trimmed.at(-1)).toMatchObject({ turn: 4, kind: 'prompt' })
  expect(messages()).not.toMatch(/attachmentId|(paste ){50}/)
})

test('what a compaction has hidden is not trimmed, since its size is on record', async () => {
  const { run } = homeWith(story(4).compact())
  expect((await run('trim', 'big', '--over', '10k')).operation).toBeNull()
})

test.each([
  [[]],
  [['--turn', '9']],
  [['--seq', '0']],
  [['--over', '10']],
  [['--over', 'much']],
  [['--turn', '1', '--turn', '2']],
])('trim %j is refused', async (argv) => {
  expect((await homeWith(story(4)).run('trim', 'big', ...argv)).exit).toBe(2)
})

test('a second compaction still quotes the turns that the first hid', async () => {
  const long = new Story(4, 'session-long')
  for (let turn = 1; turn <= 20; turn++)
    long.turn(`Task ${turn} ${'word '.repeat(30)}`, `Done ${turn}.`, { calls: [1], output: OUTPUT })
  const { file, run } = homeWith(long)
  for (const keep of ['2', '1', '0']) expect((await run('compact', 'long', '--keep-turns', keep)).exit).toBe(0)
  const { text } = readLog(file).events.findLast(({ type }) => type === 'user/message').data.content[0]
  expect([text.match(/"Task \d+/g).length, text.match(/No model wrote/g).length]).toEqual([20, 1])
})

describe.each([0, 4])('a turn behind a summary in v%i', (format) => {
  const lastSummary = (file: string) => {
    const { events } = readLog(file)
    const copies = ['compaction/summary', 'user/message'].map((wanted) =>
      events.findLast(({ type }) => type === wanted),
    )
    expect(copies[0].data.summary).toEqual(copies[1].data.content)
    return copies[1].data.content[0].text
  }

  test('is trimmed out of our own, and the next does not quote it again', async () => {
    const { home, file, run } = homeWith(story(format))
    await run('compact', 'big', '--keep-turns', '1')
    expect(lastSummary(file)).toMatch(/paste paste.*reply reply/s)
    const before = snapshot(home)
    const { trimmed } = await run('trim', 'big', '--turn', '2')
    expect(trimmed).toMatchObject([
      { turn: 2, kind: 'prompt' },
      { turn: 2, kind: 'reply' },
    ])
    expect([/First task.*Begun/s.test(lastSummary(file)), /paste|reply reply/.test(lastSummary(file))]).toEqual([
      true,
      false,
    ])
    expect([codesOf(await run('doctor')), (await run('trim', 'big', '--turn', '2')).operation]).toEqual([[], null])
    await run('compact', 'big', '--keep-turns', '0')
    expect([/Later/.test(lastSummary(file)), /paste|reply reply/.test(lastSummary(file))]).toEqual([true, false])
    for (const _ of ['compact', 'trim']) await run('undo')
    expect(snapshot(home)).toEqual(before)
  })

  test('loses only the quote of the message that --seq names', async () => {
    const log = story(format)
    const { seq } = log.events.find(({ type, data }) => type === 'user/message' && data.content[0].text === PASTE)
    const { file, run } = homeWith(log)
    await run('compact', 'big', '--keep-turns', '1')
    expect((await run('trim', 'big', '--seq', String(seq))).trimmed).toMatchObject([{ kind: 'prompt' }])
    expect([/paste/.test(lastSummary(file)), /reply reply/.test(lastSummary(file))]).toEqual([false, true])
  })

  test("is not said to be unsent where a model's summary may retell it", async () => {
    const { run } = homeWith(story(format).compact('It was about a paste.'))
    const [note] = (await run('trim', 'big', '--turn', '2')).sessions[0].notes
    const [, seq = ''] = /may retell it. `trim --seq (\d+)`/.exec(note) ?? []
    expect((await run('trim', 'big', '--seq', seq)).trimmed).toMatchObject([{ characters: 21 }])
    expect((await run('trim', 'big', '--turn', '2')).sessions[0].notes).toEqual([expect.stringMatching(/^Nothing/)])
  })
})
