// Destroyed turns come back from copies.
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { zipSync } from 'fflate'
import { expect, test } from 'vitest'
import { bytesOf, put, readLog, wordsOf, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { type Log, randomStory, richStory, Story } from '../fixtures/builder/story.ts'
import { doctor, type Outcome, repair, rewind, scrub, trim, undo } from '../src/index.ts'
import { dsh, scratch } from './support/harness.ts'

function story(turns = 5, format = 4, id = 'session-a'): Story {
  const log = new Story(format, id).preset('read-only')
  for (let turn = 1; turn <= turns; turn++) log.turn(`ask ${turn}`, `answer ${turn}`, { calls: [1] })
  return log
}
const startOf = ({ events }: Log, turn: number) =>
  events.findIndex(({ type, data }) => type === 'turn/start' && data.turn === turn) - 1
const without = (log: Log, first: number, last = first): Log => ({
  header: log.header,
  events: log.events.filter(({ seq }) => seq < startOf(log, first) || seq >= startOf(log, last + 1)),
})
function homeWith(log: Log, bytes = bytesOf(log)) {
  const home = scratch()
  return { home, file: writeLog(home, log, bytes) }
}
const copyOf = (log: Log) => homeWith(log).home
const mend = async (home: string, ...from: string[]) =>
  (await repair(['a'], { home, host: 'v4', from })).sessions[0] as Outcome
const words = (file: string) => wordsOf(readLog(file).events)
const remember = (home: string, dir: string) => put(path.join(home, 'surgeon/backup.json'), { version: 1, dir })
const junk = Buffer.from('no frame starts like this')

/** One more turn, as the host would add it a day later. */
function goOn(file: string): void {
  const log = readLog(file)
  const turns = log.events.filter(({ type }) => type === 'turn/start').length
  const more = Object.assign(new Story(log.header.version, log.header.id), { events: log.events, turns, ids: 9000 })
  const from = more.nextSeq
  for (const event of more.turn('new ask', 'new answer').events.slice(from)) event.time += 86_400_000
  put(file, bytesOf({ header: log.header, events: more.events }))
}

test('copies that each have a part of one hole add up, and undo reverts it', async () => {
  const { home, file } = homeWith(without(story(), 2, 4))
  const before = fs.readFileSync(file)
  const copies = [copyOf(story(2)), copyOf(without(story(), 2, 3)), copyOf(without(story(), 2))]
  const { sessions } = await dsh(home, 'repair', 'a', ...copies.flatMap((copy) => ['--from', copy]))
  expect(readLog(file).events).toEqual(story().events)
  expect(sessions[0]).toMatchObject({ lost: [], invented: [] })
  expect(sessions[0].recovered).toEqual(
    [2, 3, 4].map((turn, index) => ({
      from: [copies[0], copies[2], copies[1]][index],
      turns: [turn],
      seqs: [[startOf(story(), turn), startOf(story(), turn + 1) - 1]],
    })),
  )
  await undo(undefined, { home })
  expect(fs.readFileSync(file)).toEqual(before)
})

test.each<[string, (whole: Buffer) => Buffer]>([
  ['has lost its header', (whole) => Buffer.from(whole).fill(0, 0, 400)],
  ['is empty', () => Buffer.alloc(0)],
  ['is cut short between two frames', () => bytesOf(story(2))],
])('a log that %s comes back', async (_what, damage) => {
  const { home, file } = homeWith(story(), damage(bytesOf(story())))
  expect((await mend(home, copyOf(story()))).lost).toEqual([])
  expect(readLog(file)).toEqual({ header: story().header, events: story().events })
})

test.each([0, 1, 2, 3, 4])('after a lossy repair in v%i the real events take the place of ours', async (format) => {
  for (let seed = 0; seed < Number(process.env.CASES ?? 6); seed++) {
    const random = new Random(seed)
    const whole = seed === 0 ? richStory(format) : randomStory(random, format)
    const first = random.int(0, whole.events.length - 10)
    const events = whole.events.toSpliced(first, random.int(1, Math.min(60, whole.events.length - first - 5)))
    const { home, file } = homeWith({ header: whole.header, events })
    await repair([file], { host: 'v4' })
    if (whole.events.at(-1).type === 'tool/call') continue
    goOn(file)
    fs.rmSync(path.join(home, 'surgeon'), { recursive: true })
    const from = [copyOf(whole)]
    await repair([file], { host: 'v4', from })
    expect(words(file), `seed ${seed}`).toEqual([...wordsOf(whole.events), 'new ask', 'new answer'])
    expect(JSON.stringify(readLog(file)), `seed ${seed}`).not.toContain('dsh-surgeon-lost')
    expect((await doctor([file], { host: 'v4' })).sessions[0]?.continues).toBe(true)
    expect((await repair([file], { host: 'v4', from })).operation).toBeNull()
  }
})

test('a lost end comes back ahead of the turns that were added since', async () => {
  const { home, file } = homeWith(story(), Buffer.concat([bytesOf(story(2)), junk]))
  expect((await mend(home)).notes.join()).toContain('--from <copy>')
  goOn(file)
  expect((await mend(home, copyOf(story()))).recovered?.[0]?.turns).toEqual([3, 4, 5])
  expect(words(file)).toEqual([...wordsOf(story().events), 'new ask', 'new answer'])
})

test('two copies that come one after the other add up later too', async () => {
  const { home, file } = homeWith(without(story(), 2, 4))
  await mend(home)
  await mend(home, copyOf(story(2)))
  expect(words(file)).toContain('answer 2')
  expect(JSON.stringify(readLog(file))).toContain('dsh-surgeon-lost')
  await mend(home, copyOf(without(story(), 2)))
  expect(words(file).filter((said) => !said.startsWith('[dsh'))).toEqual(wordsOf(story().events))
})

test.each<[string, Log]>([
  ['a hole', without(story(), 3)],
  ['nothing missing', story()],
])('a copy that went another way gives nothing to a log with %s', async (_what, log) => {
  const other = story(2).turn('other ask', 'other answer')
  for (const event of other.events.slice(startOf(other, 3))) event.time += 3_600_000
  const { home, file } = homeWith(log)
  const { recovered, notes } = await mend(home, copyOf(other))
  expect([recovered, words(file).includes('other ask')]).toEqual([undefined, false])
  expect(notes.join()).toContain('continues differently')
})

test('what a rewind removed stays out, and the report says so', async () => {
  const { home, file } = homeWith(story())
  await rewind('a', 2, { home })
  expect((await mend(home, copyOf(story()))).notes.join()).toContain('you removed')
  fs.appendFileSync(file, junk)
  await mend(home, copyOf(story()))
  expect(words(file)).toEqual(wordsOf(story(2).events))
})

test('what a trim removed stays out of a hole', async () => {
  const whole = story(1)
    .turn('ask 2', 'answer 2', { calls: [1], output: 'poison '.repeat(500) })
    .turn('ask 3', '3')
  const { home, file } = homeWith(whole)
  await trim('a', { home, over: 1000 })
  put(file, bytesOf(without(readLog(file), 2)))
  expect((await mend(home, copyOf(whole))).notes.join()).toContain('you removed')
  expect(words(file)).toContain('answer 2')
  expect(JSON.stringify(readLog(file))).not.toContain('poison '.repeat(500))
})

test('with no flag it takes from the remembered backup, and says when that is away', async () => {
  const { home, file } = homeWith(without(story(), 3))
  remember(home, path.join(home, 'unmounted'))
  expect((await repair(['a'], { home, dryRun: true })).notes.join()).toContain('may not be mounted')
  expect((await doctor([], { home })).sessions[0]?.losses).toMatchObject([{ turn: 3, lost: 'turn' }])
  remember(home, copyOf(story()))
  expect((await doctor([], { home })).sessions[0]?.losses).toMatchObject([{ turn: 3, inBackup: true }])
  await mend(home)
  expect(readLog(file).events).toEqual(story().events)
})

test('with no flag it takes from a fork what that inherited, and nothing of its own', async () => {
  const { home, file } = homeWith(without(story(), 2, 4))
  writeLog(home, story(3).fork('session-fork').turn('fork ask', 'fork answer'))
  expect((await mend(home)).recovered).toMatchObject([{ from: 'session-fork', turns: [2, 3] }])
  expect(words(file)).not.toContain('fork ask')
})

test('a copy that lacks the session is named', async () => {
  const { home } = homeWith(without(story(), 3))
  const copy = copyOf(story(2, 4, 'session-b'))
  expect((await mend(home, copy)).notes).toContain(`${copy} does not have this session.`)
})

test('threads give the same result', async () => {
  const [home, copy] = [scratch(), scratch()]
  for (const id of ['a', 'b', 'c', 'd']) {
    writeLog(home, without(story(5, 4, `session-${id}`), 3))
    writeLog(copy, story(5, 4, `session-${id}`))
  }
  const built: typeof import('../src/index.ts') = await import(path.resolve('dist/index.js'))
  const plan = (threads: number) => built.repair([], { home, from: [copy], dryRun: true, threads })
  const alone = await plan(1)
  expect(alone.sessions.map(({ recovered }) => recovered?.[0]?.turns)).toEqual([[3], [3], [3], [3]])
  expect(await plan(3)).toEqual(alone)
})

test('a copy that ends in the hole is refused if the cache remembers another prompt there', async () => {
  const { home, file } = homeWith(without(story(), 3, 4))
  const cache = writeCache(home, story(), 'A title')
  const stored = JSON.parse(fs.readFileSync(cache, 'utf8'))
  stored.record.rows.turnOutline = { ver: 1, seq: 0, val: { turns: [{ turn: 3, prompt: 'ask 3' }] } }
  put(cache, stored)
  expect((await mend(home, copyOf(story(2).turn('other ask', 'other answer')))).recovered).toBeUndefined()
  expect(words(file)).not.toContain('other ask')
})

test('what comes back into a scrubbed session comes with a warning', async () => {
  const whole = story(1).turn('the key is hunter2hunter2', 'noted').turn('ask 3', '3')
  const { home, file } = homeWith(whole)
  await scrub('hunter2hunter2', [], { home, hostStopped: true })
  await mend(home, copyOf(whole))
  expect(words(file).join()).not.toContain('hunter2')
  put(file, bytesOf(without(readLog(file), 2)))
  expect((await mend(home, copyOf(whole))).notes.join()).toContain('Scrub it again')
})

test('an image that recovered turns name comes with them, once for all sessions', async () => {
  const gif = Buffer.from('GIF89a\x01\x00\x01\x00\x00\x00\x00;', 'latin1')
  const digest = createHash('sha256').update(gif).digest('hex')
  const stored = `attachments/v1/objects/${digest.slice(0, 2)}/${digest}`
  const attachment = {
    attachmentId: `sha256:${digest}`,
    mediaType: 'image/gif',
    bytes: gif.length,
    width: 1,
    height: 1,
  }
  const [home, copy] = [scratch(), scratch()]
  put(path.join(copy, stored), gif)
  const logs = ['session-a', 'session-b'].map((id) => {
    const whole = story(3, 4, id)
    const prompt = whole.events.slice(startOf(whole, 2)).find(({ type }) => type === 'user/message')
    prompt.data.content.push({ type: 'image', attachment })
    writeLog(copy, whole)
    return { whole, file: writeLog(home, without(whole, 2)) }
  })
  await repair([], { home, from: [copy] })
  for (const { whole, file } of logs) expect(readLog(file).events).toEqual(whole.events)
  expect(fs.readFileSync(path.join(home, stored))).toEqual(gif)
})

test('two homes in one archive add up, and a part of it that was not read is named', async () => {
  const { home, file } = homeWith(without(story(), 2, 3))
  const inside = path.relative(home, file)
  const archive = path.join(scratch(), 'old.zip')
  const [monday, friday] = [2, 3].map((turn) => bytesOf(without(story(), turn)))
  put(
    archive,
    Buffer.from(zipSync({ [`monday/${inside}`]: monday, [`friday/${inside}`]: friday, [`../${inside}`]: monday })),
  )
  const { exit, notes } = await dsh(home, 'repair', 'a', '--from', archive)
  expect([exit, readLog(file).events]).toEqual([0, story().events])
  expect(notes).toEqual([expect.stringMatching(/old\.zip.*leads out of the archive/)])
})
