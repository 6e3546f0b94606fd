import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { withBadSectors } from '../fixtures/builder/bad-sector.ts'
import { team } from '../fixtures/builder/cases.ts'
import {
  bytesOf,
  encode,
  framesOf,
  linesOf,
  logPath,
  plainOf,
  put,
  readLog,
  wordsOf,
  writeCache,
  writeLog,
} from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { type Log, randomStory, richStory, Story } from '../fixtures/builder/story.ts'
import { restoreRange } from '../src/frames/restore.ts'
import { ByteSource } from '../src/frames/source.ts'
import { codesOf, copyOfFixture, dsh, scratch } from './support/harness.ts'

/** Writes the log with one event to a frame, and zeroes the frames of these seqs. */
function withZeroed(home: string, log: Log, seqs: number[]): string {
  const frames = framesOf(log, 1).map(({ bytes, rows }) =>
    seqs.includes(rows[0]?.seq) ? Buffer.alloc(bytes.length) : bytes,
  )
  return writeLog(home, log, Buffer.concat(frames))
}

const seqOf = ({ events }: Log, type: string, nth = 0) => events.filter((event) => event.type === type).at(nth).seq
const lastMode = (file: string) => readLog(file).events.findLast(({ type }) => type === 'sandbox/mode').data.mode

describe('restoring exactly', () => {
  test('every single-bit flip of a frame is undone', () => {
    const frame = framesOf(richStory(4), 1)[1]?.bytes as Buffer
    const wrong: number[] = []
    for (let bit = 0; bit < frame.length * 8; bit++) {
      const flipped = Buffer.from(frame)
      flipped[bit >> 3] = (flipped[bit >> 3] as number) ^ (1 << (bit & 7))
      const [part] = restoreRange(ByteSource.of(flipped), { start: 0, end: frame.length })
      const file = part?.restored && put(path.join(scratch(), 'frame.zstd'), part.restored)
      if (
        !file ||
        readLog(file).header.type !== 'permission/preset' ||
        readLog(file).header.data.preset !== 'workspace-write'
      )
        wrong.push(bit)
    }
    expect(wrong).toEqual([])
  })

  test.each([
    ['header', 20],
    ['checksum flag', 4],
  ])('a flip in the %s of the first frame loses nothing', async (_, offset) => {
    const home = scratch()
    const bytes = bytesOf(richStory(4))
    bytes[offset] = (bytes[offset] as number) ^ 4
    const file = writeLog(home, richStory(4), bytes)
    expect((await dsh(home, 'repair', 'rich')).sessions[0]).toMatchObject({ lost: [], invented: [], unverified: [] })
    expect(readLog(file)).toEqual({ header: richStory(4).header, events: richStory(4).events })
  })

  test.each(['twin', 'bak', 'backup'])('lost events come from a %s', async (donor) => {
    const home = scratch()
    const log = richStory(0)
    const file = writeLog(home, log)
    if (donor === 'twin') put(logPath(home, log.header, true), plainOf(log))
    if (donor === 'bak') put(`${file}.bak`, bytesOf(log))
    if (donor === 'backup') await dsh(home, 'set-preset', 'rich', 'read-only')
    const healthy = readLog(file)
    put(file, fs.readFileSync(file).fill(0, 2000, 3000))
    expect((await dsh(home, 'repair', 'rich')).sessions[0]).toMatchObject({ lost: [], invented: [], unverified: [] })
    expect(readLog(file)).toEqual(healthy)
  })

  test('a donor that disagrees with the events around the hole is not believed', async () => {
    const home = scratch()
    const other = richStory(4)
    other.events[21].time++
    put(`${withZeroed(home, richStory(4), [20])}.bak`, bytesOf(other))
    expect((await dsh(home, 'repair', 'rich')).sessions[0].lost).toEqual([[20, 20]])
  })

  test('the longer twin wins, and a diverged one is kept in the backup', async () => {
    const home = copyOfFixture('cases/plain-twin')
    const file = logPath(home, richStory(0).header)
    await dsh(home, 'repair', '--yes')
    expect(wordsOf(readLog(file).events).at(-1)).toBe('Only the plain twin has this.')
    const kept = fs.readFileSync(file)
    put(logPath(home, richStory(0).header, true), plainOf(richStory(0).turn('Other.', 'Way.').turn('And.', 'On.')))
    expect((await dsh(home, 'repair', '--yes')).sessions[0].notes.join()).toContain('differs from the log')
    expect(fs.readFileSync(file)).toEqual(kept)
  })
})

describe('no other copy of a session is removed or passed over while it has more', () => {
  const whole = () =>
    new Story(4, 'session-a')
      .preset('danger-full-access')
      .turn('one', '1')
      .turn('two', '2')
      .preset('read-only')
      .turn('three', '3')
  const upTo = (end: number): Log => ({ header: whole().header, events: whole().events.slice(0, end) })
  const SECOND_PROMPT = seqOf(whole(), 'turn/start', 1)

  test.each<[string, (home: string) => unknown]>([
    [
      'a copied folder, beside a shorter log',
      (home) => put(logPath(home, { ...whole().header, id: 'copy' }), bytesOf(whole())),
    ],
    [
      'a copied folder, beside an empty file',
      (home) => [
        put(logPath(home, { ...whole().header, id: 'copy' }), bytesOf(whole())),
        put(logPath(home, whole().header), ''),
      ],
    ],
    ['a .bak, beside an empty file', (home) => put(`${put(logPath(home, whole().header), '')}.bak`, bytesOf(whole()))],
    [
      'a .bak, where the cache shows a lost end',
      (home) => [put(`${logPath(home, whole().header)}.bak`, bytesOf(whole())), writeCache(home, whole(), 'one')],
    ],
    ['a twin with no header', (home) => put(logPath(home, whole().header, true), `oops\n${linesOf(whole().events)}`)],
  ])('%s', async (_, add) => {
    const home = scratch()
    const file = writeLog(home, upTo(SECOND_PROMPT))
    add(home)
    await dsh(home, 'repair', '--yes')
    expect([readLog(file).events, codesOf(await dsh(home, 'doctor'))]).toEqual([whole().events, []])
  })

  test.each<[string, (home: string) => unknown]>([
    [
      'a twin that is short too',
      (home) => [
        withZeroed(
          home,
          whole(),
          whole()
            .events.slice(10)
            .map(({ seq }) => seq),
        ),
        put(logPath(home, whole().header, true), plainOf(upTo(SECOND_PROMPT))),
      ],
    ],
    ["only the host's cache", (home) => [writeLog(home, upTo(SECOND_PROMPT)), writeCache(home, whole(), 'one')]],
  ])('with %s, the lost end is reported and guarded', async (_, build) => {
    const home = scratch()
    build(home)
    expect((await dsh(home, 'repair', '--yes')).sessions[0].lost).toEqual([[SECOND_PROMPT, null]])
    const file = logPath(home, whole().header)
    expect([lastMode(file), readLog(file).events.at(-1).data.outcome]).toEqual(['workspace-write', 'canceled'])
  })
})

describe('rescuing and bridging', () => {
  test('the lines that a broken frame still decodes to are kept as unverified', async () => {
    const home = scratch()
    const log = new Story(4, 'session-a').preset('read-only')
    const random = new Random(1)
    for (let turn = 0; turn < 300; turn++) log.turn(random.bytes(200).toString('hex'), 'ok')
    const body = encode(Buffer.from(linesOf(log.events)))
    const file = writeLog(
      home,
      log,
      Buffer.concat([encode(Buffer.from(linesOf([log.header]))), body.fill(0, body.length - 3000)]),
    )
    writeLog(home, new Story(0, 'session-a').preset('read-only').turn('old', 'older'))
    const [{ unverified, lost, notes }] = (await dsh(home, 'repair', 'a')).sessions
    expect(unverified[0][1]).toBeGreaterThan(log.events.length / 2)
    expect([unverified[0][0], lost.at(-1)[1]]).toEqual([0, null])
    expect(readLog(file).events.slice(0, 1000)).toEqual(log.events.slice(0, 1000))
    expect(notes.join()).toContain('--older-generation')
    await dsh(home, 'repair', 'a', '--older-generation')
    expect((await dsh(home, 'doctor')).sessions).toMatchObject([{ format: 0, opens: true }])
  })

  test('a bridge keeps the bytes of later frames, and leaves one note that is no human message', async () => {
    const home = scratch()
    const log = richStory(4)
    const first = seqOf(log, 'turn/start', 1)
    const hole = Array.from({ length: 12 }, (_, index) => first + index)
    const file = withZeroed(home, log, hole)
    const diagnosis = (await dsh(home, 'doctor')).sessions[0]
    expect(diagnosis.damage).toMatchObject({ turnsSalvaged: 3, turnsTruncated: 1 })
    expect((await dsh(home, 'repair', 'rich')).sessions[0]).toMatchObject({ lost: [[first, first + 11]], dropped: [] })
    const repaired = fs.readFileSync(file)
    expect(
      framesOf(log, 1)
        .slice(seqOf(log, 'turn/start', 2))
        .every(({ bytes }) => repaired.includes(bytes)),
    ).toBe(true)
    const notes = readLog(file).events.filter(
      ({ type, data }) => type === 'user/message' && data.content[0].text.includes('could not be read'),
    )
    expect(notes.map(({ data }) => data.source)).toEqual([{ kind: 'plugin:dsh-surgeon' }])
  })

  test('a lost result is replaced by one that does not claim success', async () => {
    const home = scratch()
    const seq = seqOf(richStory(4), 'tool/result')
    const file = withZeroed(home, richStory(4), [seq])
    await dsh(home, 'repair', 'rich')
    const results = readLog(file).events.filter(({ type }) => type === 'tool/result')
    expect(results.filter(({ data }) => data.message.isError).map(({ data }) => data.error.code)).toEqual([
      'TOOL_OUTCOME_UNKNOWN',
    ])
  })

  test('a bad sector is found with few reads, and its file is the backup', async () => {
    const home = scratch()
    const file = writeLog(home, randomStory(new Random(3), 4, 40))
    const { ino } = fs.statSync(file)
    await withBadSectors(file, [{ start: 8192, end: 12_288 }], async (failedReads) => {
      const report = await dsh(home, 'doctor')
      expect([codesOf(report), report.sessions[0].findings[0].offset]).toEqual([['bad-block'], 8192])
      expect(failedReads()).toBeLessThanOrEqual(5)
      expect((await dsh(home, 'repair', '--yes')).exit).toBe(0)
      expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
      await dsh(home, 'undo')
    })
    expect(fs.statSync(file).ino).toBe(ino)
  })
})

describe('overlaps', () => {
  test('stale closers go, and nothing is renumbered', async () => {
    const [outcome] = (await dsh(copyOfFixture('cases/stale-closers'), 'repair', '--yes')).sessions
    const [[first, last]] = outcome.dropped
    expect([last - first, outcome.lost, outcome.invented, outcome.renumberedFrom]).toEqual([3, [], [], undefined])
  })

  test('of two branches, the one that does not go on becomes a fork', async () => {
    const home = copyOfFixture('cases/two-branches')
    await dsh(home, 'repair', '--yes')
    const lastWords = (await dsh(home, 'doctor')).sessions.map(({ id, path }) => [
      id === 'session-rich',
      wordsOf(readLog(path).events).at(-1),
    ])
    expect(lastWords.sort()).toEqual([
      [false, 'Left it is.'],
      [true, 'Done.'],
    ])
  })

  test('two writers that take turns each keep their whole conversation', async () => {
    const home = scratch()
    const [a, b] = [richStory(4), richStory(4).preset('read-only')]
    const events = [...a.events]
    for (let turn = 0; turn < 12; turn++) {
      for (const [name, story] of Object.entries({ a, b })) {
        const from = turn === 0 ? richStory(4).nextSeq : story.nextSeq
        events.push(...story.turn(`${name} asks ${turn}`, `${name} answers ${turn}`).events.slice(from))
      }
    }
    writeLog(home, { header: a.header, events })
    const [{ forks }] = (await dsh(home, 'repair', '--yes')).sessions
    const words = ['session-rich', ...forks].map((id) => wordsOf(readLog(logPath(home, { ...a.header, id })).events))
    expect(words).toEqual([wordsOf(b.events), wordsOf(a.events)])
  })

  test('a wild seq on the last row is no hole', async () => {
    const home = scratch()
    const log = richStory(4)
    log.events.at(-1).seq = 900_000
    const file = writeLog(home, log)
    expect([(await dsh(home, 'repair', 'rich')).sessions[0].lost, readLog(file).events]).toEqual([
      [],
      richStory(4).events,
    ])
  })

  test('a mistyped seq is put right, and costs nothing', async () => {
    const home = scratch()
    const log = richStory(4)
    log.events[seqOf(log, 'user/message')].seq = 999_999
    const file = writeLog(home, log)
    await dsh(home, 'repair', 'rich', '--truncate-frames')
    expect(readLog(file).events).toEqual(richStory(4).events)
  })
})

test.each<[string, (story: Story) => Story]>([
  ['a compaction', (story) => story.compact()],
  ['the next turn', (story) => story.turn('three', '3')],
])('a turn that goes on behind a hole ends after its last event, before %s', async (_, goOn) => {
  const home = scratch()
  const story = new Story(4, 'session-a').turn('one', '1').turn('two', '2')
  const lost = [seqOf(story, 'step/end', -1), seqOf(story, 'turn/end', -1)]
  const { type, data } = story.events.find((event) => event.type === 'request/context')
  story.emit(type, data)
  const file = withZeroed(home, goOn(story), lost)
  await dsh(home, 'repair', 'a')
  expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  const repaired = readLog(file)
  expect(seqOf(repaired, 'turn/end', 1)).toBeGreaterThan(seqOf(repaired, type, -1))
  expect(wordsOf(repaired.events)).toEqual(expect.arrayContaining(wordsOf(story.events)))
})

test('late batches that fill a hole between them are put back in order', async () => {
  const home = scratch()
  const log = richStory(4)
  const [header, a, b, c, d, e, ...rest] = framesOf(log, 3).map(({ bytes }) => bytes)
  const file = writeLog(home, log, Buffer.concat([header, a, e, b, d, c, ...rest]))
  expect((await dsh(home, 'repair', 'rich')).sessions).toMatchObject([{ lost: [], dropped: [], invented: [] }])
  expect(readLog(file).events).toEqual(log.events)
})

describe('no cut or hole widens access or runs a prompt again', () => {
  const narrowedLate = () =>
    new Story(4, 'session-a')
      .preset('danger-full-access')
      .turn('one', '1')
      .turn('two', '2')
      .preset('read-only')
      .turn('three', '3')

  test('a cut is a byte prefix plus one frame, which keeps the last preset and cancels the queued prompt', async () => {
    const home = scratch()
    const log = narrowedLate()
    const cut = seqOf(log, 'turn/start', 1)
    const file = withZeroed(home, log, [cut])
    const [outcome] = (await dsh(home, 'repair', 'a', '--truncate-frames')).sessions
    expect(outcome).toMatchObject({
      lost: [[cut, cut]],
      dropped: [[cut + 1, log.nextSeq - 1]],
      invented: [[cut, cut + 3]],
    })
    const added = readLog(file).events.slice(cut)
    expect(added.map(({ data }) => data.mode ?? data.outcome).filter(Boolean)).toEqual(['read-only', 'canceled'])
    expect(fs.readFileSync(file)).toEqual(
      Buffer.concat([
        ...framesOf(log, 1)
          .slice(0, cut + 1)
          .map(({ bytes }) => bytes),
        encode(Buffer.from(linesOf(added))),
      ]),
    )
  })

  test.each([
    ['the whole switch', [-1, 0, 1], 'workspace-write'],
    ['its sandbox event', [0], 'read-only'],
  ])('a hole that took %s narrows full access', async (_, offsets, mode) => {
    const home = scratch()
    const file = withZeroed(
      home,
      narrowedLate(),
      offsets.map((offset) => seqOf(narrowedLate(), 'sandbox/mode', 1) + offset),
    )
    expect((await dsh(home, 'repair', 'a')).sessions[0].notes.join()).toContain('narrowed')
    expect(lastMode(file)).toBe(mode)
  })

  test('full access that was chosen after the hole stays', async () => {
    const home = scratch()
    const file = withZeroed(home, richStory(4).preset('danger-full-access'), [20])
    await dsh(home, 'repair', 'rich')
    expect(lastMode(file)).toBe('danger-full-access')
  })

  test('a prompt whose dispatch was lost is not sent again', async () => {
    const home = scratch()
    const file = withZeroed(home, narrowedLate(), [seqOf(narrowedLate(), 'turn/start') + 1])
    await dsh(home, 'repair', 'a')
    const splices = readLog(file).events.filter(({ type }) => type === 'agent/inbox/spliced')
    expect(splices.reduce((waiting, { data }) => waiting + data.inserted.length - (data.removedCount ?? 0), 0)).toBe(0)
  })

  test('rewind leaves no preset that dangles, and no child without its descriptor', async () => {
    const home = scratch()
    const lead = new Story(4, 'session-a').preset('danger-full-access').turn('one', '1').turn('two', '2').preset('auto')
    writeLog(home, lead.spawn('child', 'helper', true).turn('own', '3'))
    const file = writeLog(home, lead)
    expect(await dsh(home, 'rewind', 'child', '--to-turn', '1')).toMatchObject({
      exit: 2,
      error: { code: 'not-allowed' },
    })
    expect([codesOf(await dsh(home, 'rewind', 'a', '--to-turn', '1')), lastMode(file)]).toEqual([[], 'workspace-write'])
  })

  test('rewind drops the later turns under the same rules', async () => {
    const home = scratch()
    const file = writeLog(home, narrowedLate())
    expect((await dsh(home, 'rewind', 'a', '--to-turn', '9')).exit).toBe(2)
    await dsh(home, 'rewind', 'a', '--to-turn', '1')
    const { events } = readLog(file)
    const queued = events.flatMap(({ data }) => data.inserted ?? []).map(({ content }) => content[0].text)
    expect([wordsOf(events), lastMode(file), queued]).toEqual([['one', '1'], 'read-only', ['one']])
  })
})

describe('a lost header', () => {
  const behead = (file: string) => put(file, fs.readFileSync(file).fill(0, 0, framesOf(readLog(file))[0]?.bytes.length))

  test('needs --cwd where nothing shows the project', async () => {
    const home = scratch()
    const file = behead(writeLog(home, richStory(4)))
    expect(await dsh(home, 'repair', 'rich')).toMatchObject({
      exit: 2,
      error: { message: expect.stringContaining('--cwd') },
    })
    expect((await dsh(home, 'repair', 'rich', '--cwd', '/tmp')).sessions[0].notes.join()).toContain(
      'guesses: createdAt',
    )
    expect({ ...readLog(file).header, createdAt: 0 }).toEqual({ ...richStory(4).header, createdAt: 0 })
  })

  test("comes back from the host's cache", async () => {
    const home = scratch()
    const file = behead(writeLog(home, richStory(4)))
    writeCache(home, richStory(4), 'Cart')
    await dsh(home, 'repair', 'rich')
    expect(readLog(file).header).toEqual(richStory(4).header)
  })

  test("of a child comes back from its parent's log", async () => {
    const home = scratch()
    const { member } = team(home, 4)
    const { header } = readLog(member)
    await dsh(home, 'repair', behead(member))
    expect(readLog(member).header).toEqual(header)
  })
})
