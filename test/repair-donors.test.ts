// When another file's events may fill a log.
import { expect, test } from 'vitest'
import { bytesOf, put, readLog, wordsOf, writeLog } from '../fixtures/builder/files.ts'
import { type Log, Story } from '../fixtures/builder/story.ts'
import { dsh, scratch } from './support/harness.ts'

const whole = () => new Story(4, 'session-a').preset('read-only').turn('one', '1').turn('two', '2')
const HOLE = whole().events.find(({ type }) => type === 'assistant/message').seq
const holed = (): Log => ({ header: whole().header, events: whole().events.toSpliced(HOLE, 1) })
const junk = Buffer.from('no frame starts like this')

async function lostWith(edit: (donor: Log) => unknown) {
  const [home, donor] = [scratch(), whole()]
  edit(donor)
  put(`${writeLog(home, holed())}.bak`, bytesOf(donor))
  return (await dsh(home, 'repair', 'a')).sessions[0].lost
}

test.each<[string, (donor: Log) => unknown]>([
  ['has another id', ({ header }) => Object.assign(header, { id: 'session-b' })],
  ['was created at another time', ({ header }) => header.createdAt++],
  ['is in another format', ({ header }) => header.version--],
  ['differs just before the hole', ({ events }) => events[HOLE - 1].time++],
  ['differs just behind the hole', ({ events }) => events[HOLE + 1].time++],
  ['ends with the hole', ({ events }) => events.splice(HOLE + 1)],
  ['has the same hole', ({ events }) => events.splice(HOLE, 1)],
])('a copy that %s gives nothing', async (_what, edit) => {
  expect(await lostWith(edit)).toEqual([[HOLE, HOLE]])
})

test('a copy that differs only far from the hole fills it', async () => {
  expect(await lostWith(({ events }) => events.at(-1).time++)).toEqual([])
})

test('a copy continues a log whose end is broken, and none whose end is whole', async () => {
  const longer = bytesOf(whole().turn('three', '3'))
  for (const [end, last] of [
    [junk, '3'],
    [Buffer.alloc(0), '2'],
  ] as const) {
    const home = scratch()
    const file = writeLog(home, whole(), Buffer.concat([bytesOf(holed()), end]))
    put(`${file}.bak`, longer)
    await dsh(home, 'repair', 'a')
    expect(wordsOf(readLog(file).events).at(-1)).toBe(last)
  }
})

test('the backup of a rewind does not bring the dropped turns back', async () => {
  const home = scratch()
  const file = writeLog(home, whole())
  await dsh(home, 'rewind', 'a', '--to-turn', '1')
  const { header, events } = readLog(file)
  const kept = events.slice(0, events.findIndex(({ type }) => type === 'turn/end') + 1)
  put(file, Buffer.concat([bytesOf({ header, events: kept }), junk]))
  expect((await dsh(home, 'repair', 'a')).sessions[0].lost).toEqual([[kept.length, null]])
  expect(wordsOf(readLog(file).events)).toEqual(['one', '1'])
})
