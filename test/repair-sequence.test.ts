// How a repair puts seqs in order, and what it says that this cost.
import { expect, test } from 'vitest'
import { bytesOf, logPath, readLog, wordsOf, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { dsh, scratch, snapshot } from './support/harness.ts'

const start = () => new Story(4, 'session-a').preset('read-only').turn('one', '1')
const whole = () => start().turn('two', '2')
const FORK_AT = start().nextSeq

async function repaired(events: any[], ...flags: string[]) {
  const home = scratch()
  const log = { header: start().header, events }
  const file = writeLog(home, log, bytesOf(log, 1))
  const [outcome] = (await dsh(home, 'repair', 'a', ...flags)).sessions
  const forks = (outcome.forks ?? []).map((id: string) => readLog(logPath(home, { ...log.header, id })))
  return { ...outcome, events: readLog(file).events, forks }
}

test.each<[string, (events: any[]) => any[]]>([
  ['a batch that was written twice', (events) => [...events.slice(0, 9), ...events.slice(5)]],
  ['an old batch at the end', (events) => [...events, ...events.slice(5, 9)]],
  ['the whole log twice', (events) => [...events, ...events]],
  ['a first batch that came second', (events) => [...events.slice(3, 6), ...events.slice(0, 3), ...events.slice(6)]],
  ['a wrong seq on the first row', (events) => events.with(0, { ...events[0], seq: 7 })],
  ['a seq that is too low', (events) => events.with(9, { ...events[9], seq: 2 })],
])('%s costs nothing', async (_what, spoil) => {
  const { events } = whole()
  expect(await repaired(spoil(events))).toMatchObject({
    events,
    lost: [],
    invented: [],
    forks: [],
    applied: ['seq-gap'],
  })
})

test('a stray record under a taken seq gives way to the conversation', async () => {
  const { events } = whole()
  const { seq } = events.findLast(({ type }) => type === 'assistant/message')
  const stray = { type: 'plan/mode', seq, time: 1, data: { active: true } }
  for (const at of [seq, seq + 1, events.length])
    expect(await repaired(events.toSpliced(at, 0, stray))).toMatchObject({ events, forks: [], dropped: [[seq, seq]] })
})

test('the branch that loses is a session of its own, no wider than the one that goes on', async () => {
  const lost = start().preset('danger-full-access').turn('left', 'l')
  const kept = start().turn('right', 'r').turn('more', 'm')
  const { events, forks } = await repaired([...lost.events, ...kept.events.slice(FORK_AT)])
  expect([events, forks.length]).toEqual([kept.events, 1])
  expect(forks[0].header).toMatchObject({ parentSession: 'session-a', delegationDepth: 0 })
  expect(wordsOf(forks[0].events)).toEqual(wordsOf(lost.events))
  expect(forks[0].events.findLast(({ type }) => type === 'sandbox/mode').data.mode).toBe('read-only')
})

test('a short branch at the very end does not replace a longer one', async () => {
  const kept = whole().turn('three', '3')
  const { events, forks } = await repaired([...kept.events, ...start().turn('late', 'l').events.slice(FORK_AT)])
  expect([events, forks.map((fork) => wordsOf(fork.events))]).toEqual([kept.events, [['one', '1', 'late', 'l']]])
})

test('past eight branches the oldest are only in the backup, and the user is told', async () => {
  const branches = Array.from({ length: 11 }, (_, n) => start().turn(`ask ${n}`, 'ok').events.slice(FORK_AT))
  const { forks, notes } = await repaired([...start().events, ...branches.flat()])
  expect(forks.map((fork) => wordsOf(fork.events).at(-2))).toEqual([2, 3, 4, 5, 6, 7, 8, 9].map((n) => `ask ${n}`))
  expect(notes.join()).toContain('Further versions of the conversation (2)')
})

test('a hole too wide to fill is closed by renumbering, and still reported as lost', async () => {
  const { events } = start()
  const late = [0, 1].map((n) => ({ type: 'plan/mode', seq: 50_000 + n, time: 1, data: { active: true } }))
  const result = await repaired([...events, ...late])
  expect([result.lost, result.events.length, result.renumberedFrom]).toEqual([
    [[FORK_AT, 49_999]],
    FORK_AT + 2,
    FORK_AT,
  ])
})

test('--truncate-frames cuts at the first of two holes, and accounts for every seq behind it', async () => {
  const { events } = whole()
  const holes = [FORK_AT, FORK_AT + 4]
  expect(
    await repaired(
      events.filter(({ seq }) => !holes.includes(seq)),
      '--truncate-frames',
    ),
  ).toMatchObject({
    events: start().events,
    lost: holes.map((seq) => [seq, seq]),
    dropped: [
      [FORK_AT + 1, FORK_AT + 3],
      [FORK_AT + 5, events.length - 1],
    ],
    notes: [expect.stringContaining(`${events.length - FORK_AT - 2} readable events and 1 whole turn`)],
  })
})

test('--only that leaves a hole leaves the whole log', async () => {
  const home = scratch()
  writeLog(home, { header: start().header, events: whole().events.toSpliced(FORK_AT, 1) })
  const before = snapshot(home)
  const { exit, operation } = await dsh(home, 'repair', 'a', '--only', 'unanswered-call,frame-damage')
  expect([exit, operation, snapshot(home)]).toEqual([1, null, before])
})
