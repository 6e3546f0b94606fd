// What is said to be lost, and what is quoted for it.
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { bytesOf, put, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { Outline } from '../src/transcript/outline.ts'
import { cli, codesOf, dsh, scratch } from './support/harness.ts'

function turns(count: number, format = 4): Story {
  const story = new Story(format, 'session-a').preset('workspace-write')
  for (let turn = 1; turn <= count; turn++) story.turn(`ask ${turn}`, `answer ${turn}`)
  return story
}

const startOf = (story: Story, turn: number): number =>
  story.events.find(({ type, data }) => type === 'turn/start' && data.turn === turn).seq

function homeWithout(story: Story, ...holes: [first: number, last: number][]): string {
  const home = scratch()
  const events = story.events.filter(({ seq }) => !holes.some(([first, last]) => seq >= first && seq <= last))
  writeLog(home, { header: story.header, events })
  return home
}

describe.each([2, 4])('after a hole of several turns in v%i', (format) => {
  const story = turns(6, format)

  test("a later turn's prompt is not quoted as lost, by doctor, export or repair", async () => {
    // The event before a turn's start queues its prompt.
    const home = homeWithout(story, [startOf(story, 2) - 1, startOf(story, 5) - 2])
    const losses = [2, 3, 4].map((turn) => ({ turn, lost: 'turn' }))
    expect((await dsh(home, 'doctor')).sessions[0].losses).toEqual(losses)
    const exported = await dsh(home, 'export', 'a')
    expect([exported.losses, exported.unsent, exported.content.match(/ask 5/g).length]).toEqual([losses, [], 1])
    expect((await dsh(home, 'repair', 'a')).sessions[0].losses).toEqual(losses)
    expect((await dsh(home, 'export', 'a')).content.match(/ask 5/g)).toHaveLength(1)
  })

  test('the prompt that waited before it belongs to its first turn, and is exported once', async () => {
    const home = homeWithout(story, [startOf(story, 2), startOf(story, 5) - 2])
    const losses = [
      { turn: 2, lost: 'turn', prompt: 'ask 2', promptFrom: 'inbox' },
      { turn: 3, lost: 'turn' },
      { turn: 4, lost: 'turn' },
    ]
    expect(await dsh(home, 'export', 'a')).toMatchObject({ losses, unsent: [] })
    expect((await dsh(home, 'repair', 'a')).sessions[0].losses).toEqual(losses)
    expect((await dsh(home, 'export', 'a')).content.match(/ask 2/g)).toHaveLength(1)
  })

  test('a prompt between two holes is given to no turn, but is exported', async () => {
    const home = homeWithout(
      story,
      [startOf(story, 2) - 1, startOf(story, 3) - 2],
      [startOf(story, 3), startOf(story, 5) - 2],
    )
    const { losses, unsent, content } = await dsh(home, 'export', 'a')
    expect(losses).toEqual([2, 3, 4].map((turn) => ({ turn, lost: 'turn' })))
    expect(unsent).toEqual([{ seq: startOf(story, 3) - 1, prompt: 'ask 3', perhapsSent: true }])
    expect(content).toMatch(/may have sent it\)\n\n```text\nask 3/)
  })
})

test('no one or two holes make a turn quote the prompt of another, or a queued prompt vanish', () => {
  const { events } = turns(4)
  const bounds = Array.from({ length: events.length + 1 }, (_, seq) => seq)
  const wrong: unknown[] = []
  let quotes = 0
  for (const a of bounds)
    for (const b of bounds.slice(a + 1))
      for (const c of [b + 1, b + 2, b + 3])
        for (const d of [c, c + 1, c + 5, c + 9, c + 18, events.length]) {
          const isLost = (seq: number) => (seq >= a && seq < b) || (seq >= c && seq < d)
          const outline = new Outline()
          for (const event of events) isLost(event.seq) ? outline.hole() : outline.see(event, event.seq)
          const losses = outline.losses([])
          quotes += losses.filter(({ prompt }) => prompt).length
          const read = events.filter(({ seq }) => !isLost(seq))
          const shown = JSON.stringify([losses, outline.unsent(losses), read.filter(({ surfaceOp }) => surfaceOp)])
          const queued = read.flatMap(({ data }) => data.inserted ?? []).map(({ content }) => content[0].text)
          const isMisquoted = losses.some(({ turn, prompt }) => prompt && prompt !== `ask ${turn}`)
          if (isMisquoted || queued.some((words) => !shown.includes(words))) wrong.push({ holes: [a, b, c, d], losses })
        }
  expect(wrong.slice(0, 2)).toEqual([])
  expect(quotes).toBeGreaterThan(1000)
})

test("a queued prompt is not quoted for a turn that the host's cache shows to have begun otherwise", async () => {
  const story = turns(3)
  const home = homeWithout(story, [startOf(story, 2), startOf(story, 3) - 2])
  const file = writeCache(home, story, 'Title')
  const cache = JSON.parse(fs.readFileSync(file, 'utf8'))
  cache.record.rows.turnOutline = { ver: 1, seq: 0, val: { turns: [{ turn: 2, prompt: 'Asked instead' }] } }
  put(file, cache)
  expect(await dsh(home, 'export', 'a')).toMatchObject({
    losses: [{ turn: 2, prompt: 'Asked instead', promptFrom: 'cache' }],
    unsent: [{ prompt: 'ask 2', perhapsSent: true }],
  })
})

describe.each([0, 4])('the queue at the end of a v%i log', (format) => {
  test('is exported, as never sent', async () => {
    const story = turns(2, format)
    story.queue('Still waiting.')
    const home = homeWithout(story)
    const { unsent, losses, content } = await dsh(home, 'export', 'a')
    expect([unsent, losses]).toEqual([[{ seq: story.nextSeq - 1, prompt: 'Still waiting.' }], []])
    expect(content).toMatch(/answer 2.*never sent\)\n\n```text\nStill waiting\.\n```\n\n$/s)
    expect((await cli(['export', 'a', '--home', home, '--lang', 'zh'])).stdout).toContain('从未发送')
  })

  test('does not have a prompt that was sent under another id', async () => {
    const story = turns(2, format)
    story.events.findLast(({ type }) => type === 'user/message').data.id = 'another'
    expect((await dsh(homeWithout(story), 'export', 'a')).unsent).toEqual([])
  })

  test('has a prompt that a crash caught after it was taken, and none that was withdrawn', async () => {
    const story = turns(1, format)
    const removal = { target: 'next-turn', start: 0, removedCount: 1, inserted: [] }
    story.queue('Withdrawn.')
    story.emit('agent/inbox/spliced', { ...removal, outcome: 'canceled' })
    story.queue('Taken.')
    story.emit('turn/start', { turn: 2 })
    story.emit('agent/inbox/spliced', removal)
    expect((await dsh(homeWithout(story), 'export', 'a')).unsent).toMatchObject([{ prompt: 'Taken.' }])
  })
})

describe("a plugin's last events, which a repair drops", () => {
  async function repaired(unseen: number) {
    const story = turns(1, 0)
    for (const _ of [1, 2]) story.emit('session/review-request', {})
    const home = homeWithout(story)
    writeCache(home, story, 'Title', story.nextSeq - 1 + unseen)
    const [outcome] = (await dsh(home, 'repair', 'a', '--host', 'v4')).sessions
    expect([outcome.dropped, codesOf(await dsh(home, 'doctor', '--host', 'v4'))]).toEqual([
      [[story.nextSeq - 2, story.nextSeq - 1]],
      [],
    ])
    return outcome
  }

  test('are no lost tail, though the cache has seen them', async () => {
    const { losses, applied, notes } = await repaired(0)
    expect([losses, applied, notes.join()]).toEqual([
      undefined,
      ['unknown-event'],
      expect.not.stringContaining('cache'),
    ])
  })

  test('do not hide a tail that is lost', async () => {
    expect((await repaired(1)).losses).toEqual([{ turn: 1, lost: 'tail' }])
  })
})

describe('going back to an older generation', () => {
  async function goneBack(newer: Story, bytes?: Buffer) {
    const home = scratch()
    writeLog(home, turns(2, 3))
    writeLog(home, newer, bytes)
    const argv = ['repair', 'a', '--older-generation', '--host', 'v3']
    const { stdout } = await cli([...argv, '--home', home, '--dry-run'])
    return { stdout, ...(await dsh(home, ...argv)).sessions[0] }
  }

  test('drops the readable events that came after the migration, and loses none', async () => {
    const { lost, dropped, stdout } = await goneBack(turns(4))
    expect([lost, dropped]).toEqual([[], [[turns(2).nextSeq, turns(4).nextSeq - 1]]])
    expect([stdout.includes('cannot be read'), stdout.includes('will be taken out')]).toEqual([false, true])
  })

  test('costs nothing if nothing was written since', async () => {
    expect(await goneBack(turns(2))).toMatchObject({ status: 'changed', lost: [], dropped: [] })
  })

  test('calls lost only what cannot be read', async () => {
    const newer = turns(4)
    const hole = startOf(newer, 4)
    const events = newer.events.filter(({ seq }) => seq !== 5 && seq !== hole)
    expect(await goneBack(newer, bytesOf({ header: newer.header, events }))).toMatchObject({
      lost: [[hole, hole]],
      dropped: [
        [turns(2).nextSeq, hole - 1],
        [hole + 1, newer.nextSeq - 1],
      ],
    })
  })
})
