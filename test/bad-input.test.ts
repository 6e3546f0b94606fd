import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import {
  bytesOf,
  encode,
  linesOf,
  logPath,
  plainOf,
  put,
  readLog,
  wordsOf,
  writeLog,
} from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { semaphoreName } from '../src/home/lock.ts'
import { decodeId, encodeId, projectKey } from '../src/home/names.ts'
import { BIN, cli, codesOf, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'

const { header } = new Story(4, 'session-a')
const frame = (text: string) => encode(Buffer.from(text))
const HEADER = frame(linesOf([header]))
const row = (seq: number, data: string) => `{"type":"acme/x","seq":${seq},"time":1,"ignorable":true,"data":${data}}\n`

/** Four bytes stand for each 128 KiB of one repeated byte. */
function bomb(gigabytes: number, byte: number, windowByte = 0x58): Buffer {
  const blocks = Buffer.alloc(gigabytes * 8192 * 4, Buffer.from([0x02, 0x00, 0x10, byte]))
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, windowByte]), blocks, Buffer.from([1, 0, 0])])
}

describe('past a limit, with the heap capped at 256 MB', () => {
  test.each<[string, RegExp, () => Buffer[]]>([
    ['a decompression bomb', /expands/, () => [HEADER, bomb(100, 0x0a)]],
    ['a bomb of small frames', /not events|expands/, () => [HEADER, ...Array(5000).fill(frame('\n'.repeat(1 << 20)))]],
    [
      'a line of 260 MiB',
      /longer than 256 MiB/,
      () => [
        HEADER,
        ...Array(260).fill(
          frame(
            new Random(1)
              .bytes(1500)
              .toString('hex')
              .padEnd(1 << 20, 'x'),
          ),
        ),
      ],
    ],
    ['nesting', /nests deeper/, () => [HEADER, frame(row(0, '['.repeat(200_000) + ']'.repeat(200_000)))]],
    ['a zstd window of 2 GiB', /window/, () => [bomb(0, 0, 21 << 3)]],
    [
      'more breaks than any real log has',
      /breaks/,
      () => [HEADER, frame(Array.from({ length: 110_000 }, (_, n) => row(2 * n, '1')).join(''))],
    ],
  ])('%s is refused', (_, words, frames) => {
    const home = scratch()
    const file = put(logPath(home, header), Buffer.concat(frames()))
    const before = snapshot(home)
    for (const command of ['doctor', 'repair']) {
      const { status, stderr } = spawnSync(process.execPath, ['--max-old-space-size=256', BIN, command, file], {
        encoding: 'utf8',
      })
      expect([status, stderr]).toEqual([2, expect.stringMatching(words)])
    }
    expect(snapshot(home)).toEqual(before)
  })

  test('a range pair or a hole of a trillion seqs is never expanded', () => {
    const home = scratch()
    const story = richStory(4)
    story.events.find(({ type }) => type === 'tool/result').sourceEventSeqs = [[0, 1e12]]
    story.events.push(...[0, 1].map((n) => ({ type: 'plan/mode', seq: 1e12 + n, time: 1, data: { active: true } })))
    const file = writeLog(home, story)
    expect(spawnSync(process.execPath, ['--max-old-space-size=256', BIN, 'repair', file]).status).toBe(0)
    expect(readLog(file).events.at(-1).seq).toBeLessThan(100)
  })
})

describe('a wild number in a small log costs no more than the log, with the heap capped at 256 MB', () => {
  const FAR = 1e12
  const WIDE = 1_999_999

  function repaired(story, ...flags: string[]) {
    const file = writeLog(scratch(), story)
    const run = (command: string) =>
      spawnSync(process.execPath, ['--max-old-space-size=256', BIN, command, file, ...flags]).status
    expect(['doctor', 'repair', 'doctor'].map(run)).toEqual([1, 0, 0])
    const { events } = readLog(file)
    expect(wordsOf(events)).toEqual(expect.arrayContaining(wordsOf(story.events)))
    return events
  }

  test.each(['turn', 'step'])('a %s number behind a hole that claims room for it', (level) => {
    const story = new Story(4, 'session-a').turn('one', '1').turn('two', '2')
    const at = story.events.findLastIndex(({ type }) => type === `${level}/start`)
    for (const event of story.events.slice(at)) {
      event.seq += FAR
      if (event.data[level] !== undefined) event.data[level] = 1e9
    }
    expect(repaired(story).length).toBeLessThan(100)
  })

  function citing(format: number, cited: unknown[], replaces = false) {
    const story = new Story(format, 'session-a').turn('one', '1', { calls: [100] })
    for (const event of story.events.filter(({ type }) => type === 'tool/result')) event.sourceEventSeqs = cited
    const { seq, data } = story.events.find(({ type }) => type === 'user/message')
    for (let count = 0; replaces && count < 100; count++)
      story.emit(
        'user/message',
        { ...data, id: `edit-${count}` },
        { sourceEventSeqs: cited, surfaceOp: { op: 'replace', start: seq, end: seq } },
      )
    return story
  }

  test.each<[string, () => Story, string[]]>([
    ['written out for an old host', () => citing(0, [[0, WIDE]]), ['--host', '0.1.1']],
    ['cited by a replacement', () => citing(0, [[0, WIDE]], true), ['--host', 'v0']],
    [
      'renumbered',
      () => {
        const story = citing(4, [[5, WIDE], 0])
        for (const event of story.events.slice(2)) event.seq += FAR
        for (const event of story.events) if (event.sourceEventSeqs) event.sourceEventSeqs = [[FAR + 5, FAR + WIDE], 0]
        return story
      },
      [],
    ],
  ])('many wide ranges, %s', (_, story, flags) => {
    const events = repaired(story(), ...flags)
    expect(Math.max(...events.flatMap(({ sourceEventSeqs = [] }) => sourceEventSeqs.flat()))).toBeLessThan(1000)
  })
})

test('nesting just below the limit is read, repaired and redacted', async () => {
  const home = scratch()
  put(logPath(home, header), Buffer.concat([HEADER, frame(row(1, '['.repeat(990) + ']'.repeat(990)) + row(1, '{}'))]))
  for (const argv of [
    ['redact', 'a', '--out', path.join(scratch(), 'x')],
    ['show', 'a'],
    ['repair', 'a'],
  ])
    expect((await dsh(home, ...argv)).exit).toBe(0)
})

test('a log that is decoded ahead on a second thread gets the same verdict, past damage too', async () => {
  const home = scratch()
  const random = new Random(1)
  const frames = Array.from({ length: 2500 }, (_, seq) => frame(row(seq, `"${random.bytes(4000).toString('base64')}"`)))
  frames[2200]?.fill(0)
  const file = put(logPath(home, header), Buffer.concat([HEADER, ...frames]))
  expect(fs.statSync(file).size).toBeGreaterThan(9e6)
  const [session] = JSON.parse(
    spawnSync(process.execPath, [BIN, 'doctor', file, '--json'], { encoding: 'utf8' }).stdout,
  ).sessions
  expect(session).toMatchObject({ events: 2499, findings: [{ code: 'frame-damage', seq: 2200, frame: 2201 }] })
})

describe('text from a log stays text', () => {
  const HOSTILE = '../../\x1b]0;pwned\x07\x9b31m\u202e$(touch pwned) `id` \'"\\\n; 名'

  test('in a terminal', async () => {
    const home = scratch()
    const lead = new Story(4, HOSTILE, { cwd: `/${HOSTILE}` }).preset(HOSTILE).turn(HOSTILE, HOSTILE)
    writeLog(home, lead.spawn(`child${HOSTILE}`, HOSTILE))
    lead.emit(HOSTILE, { [HOSTILE]: HOSTILE })
    lead.emit('subagent/model-selection-policy', { allowedModels: [{ provider: HOSTILE, model: HOSTILE }] })
    const file = writeLog(home, lead)
    const commands = [
      ['doctor'],
      ['list'],
      ['check', home],
      ['doctor', 'pwned'],
      ['routes', 'show', file],
      ['show', file, '--full'],
      ['export', file, '--format', 'jsonl'],
    ]
    commands.push(...['show', 'recall', 'export', 'members', 'repair', 'quarantine'].map((name) => [name, file]), [
      'history',
    ])
    for (const argv of commands.flatMap((one) =>
      one[0] === 'repair' || one[0] === 'quarantine' ? [one] : [[...one, '--json'], one],
    )) {
      const { stdout, stderr } = await cli([...argv, '--home', home])
      expect(stdout + stderr, argv.join(' ')).toMatch(/^([^\p{Cc}\u202e]|\n)+$/u)
    }
  })

  test.skipIf(process.platform === 'win32')('in a suggested command, which works as it is printed', async () => {
    const home = path.join(scratch(), "我的 home's")
    const log = broken(richStory(4, HOSTILE), 'unanswered-call')
    writeLog(home, log)
    const [{ fix }] = (await dsh(home, 'doctor')).sessions[0].findings
    const cwd = scratch()
    execFileSync('bash', ['-c', `dsh() { "${process.execPath}" "${BIN}" "$@"; }; ${fix}`], { cwd })
    expect([codesOf(await dsh(home, 'doctor')), fs.readdirSync(cwd)]).toEqual([[], []])
  })

  test('in a suggested command, where it cannot pass for a flag', async () => {
    const home = scratch()
    writeLog(home, new Story(4, 'session-a', { cwd: '--host-stopped' }))
    expect((await dsh(home, 'doctor')).sessions[0].findings[0].fix).toBe(
      `dsh relocate --home ${home} -- --host-stopped NEW-DIR`,
    )
  })

  test.each(['..', '../../../escaped', '/etc/passwd'])('in a path: the id %s cannot leave the root', async (id) => {
    const outer = scratch()
    const home = path.join(outer, 'home')
    put(logPath(home, header), bytesOf(new Story(4, id, { cwd: '/../..' }).preset('read-only')))
    expect((await dsh(home, 'repair', '--yes')).sessions[0].applied).toEqual(['misplaced-session'])
    expect(Object.keys(snapshot(outer)).filter((name) => !name.startsWith('home/surgeon'))).toEqual([
      `home/sessions/--..-..--/${encodeId(id)}/session.v4.jsonl.zstd`,
    ])
  })
})

test("names are encoded as the host's are", () => {
  expect(['a/b', '.', '~', '😀'].map(encodeId)).toEqual(['a~002Fb', '~002E', '~007E', '~D83D~DE00'])
  expect(decodeId(encodeId('a~0041/名'))).toBe('a~0041/名')
  expect(['/home/mia/my app', 'C:\\src\\x', '/', undefined].map(projectKey)).toEqual([
    '--home-mia-my~0020app--',
    '--C-src-x--',
    '--root--',
    '_no-cwd',
  ])
  expect(projectKey(`/${'x'.repeat(300)}`)).toHaveLength(255)
  expect(semaphoreName('C:\\Users\\Mia\\x\\..\\session.lock')).toBe(semaphoreName('c:/users/mia/session.lock'))
})

describe('a plain log as people save it', () => {
  const clean = plainOf(richStory(4)).toString()

  test.each([
    ['CRLF', clean.replaceAll('\n', '\r\n'), []],
    ['a byte-order mark', `\ufeff${clean}`, ['frame-layout']],
    ['blank lines', clean.replaceAll('\n', '\n\n'), ['frame-layout']],
    ['no last line break', clean.trimEnd(), ['frame-layout']],
  ])('with %s reads the same', async (_, text, codes) => {
    const file = put(path.join(scratch(), 'session.v4.jsonl'), text)
    const report = await dsh(file, 'doctor')
    expect([codesOf(report), report.sessions[0].events]).toEqual([codes, richStory(4).events.length])
    await dsh(file, 'repair', '--yes')
    expect([codesOf(await dsh(file, 'doctor')), readLog(file).events]).toEqual([[], richStory(4).events])
  })

  test.each([
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le'), 'UTF-8'],
    [
      'a JSON formatter',
      richStory(4).events.reduce(
        (text, event) => `${text}\n${JSON.stringify(event, undefined, 2)}`,
        JSON.stringify(header, undefined, 2),
      ),
      'each line',
    ],
  ])('by %s gets a message that names the cause, and no write', async (_, content, words) => {
    const file = put(path.join(scratch(), 'session.v4.jsonl'), content)
    for (const command of ['doctor', 'repair']) expect((await cli([command, file])).stderr).toContain(words)
    expect(fs.readFileSync(file)).toEqual(Buffer.from(content))
  })
})

describe.skipIf(process.platform === 'win32')('odd homes', () => {
  test('a root that is a link, to another file system if there is one, stays a link', async () => {
    const [home, original] = [scratch(), copyOfFixture('demo')]
    const elsewhere = fs.mkdtempSync(path.join(fs.existsSync('/dev/shm') ? '/dev/shm' : scratch(), 'dsh-test-'))
    try {
      fs.cpSync(path.join(original, 'sessions'), path.join(elsewhere, 'sessions'), { recursive: true })
      fs.symlinkSync(path.join(elsewhere, 'sessions'), path.join(home, 'sessions'))
      expect([(await dsh(home, 'repair', '--yes')).exit, (await dsh(home, 'doctor')).exit]).toEqual([0, 0])
      await dsh(home, 'undo')
      expect([snapshot(elsewhere), fs.lstatSync(path.join(home, 'sessions')).isSymbolicLink()]).toEqual([
        snapshot(original),
        true,
      ])
    } finally {
      fs.rmSync(elsewhere, { recursive: true })
    }
  })

  test('a read-only home is diagnosed and listed, and a repair fails cleanly', () => {
    const home = copyOfFixture('demo')
    const before = snapshot(home)
    // Root ignores modes unless it gives up the right to.
    const prefix = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : ['env']
    const exitOf = (...argv: string[]) =>
      spawnSync(prefix[0] as string, [...prefix.slice(1), process.execPath, BIN, ...argv, '--home', home]).status
    execFileSync('chmod', ['-R', 'a-w', home])
    const exits = [
      exitOf('doctor'),
      exitOf('list'),
      exitOf('repair', '--yes'),
      exitOf('set-preset', '51f0', 'read-only'),
    ]
    execFileSync('chmod', ['-R', 'u+w', home])
    expect([exits, snapshot(home)]).toEqual([[1, 0, 4, 4], before])
  })

  test.runIf(process.getuid?.() === 0)("under sudo, every file stays the user's", async () => {
    const home = copyOfFixture('demo')
    execFileSync('chown', ['-R', '1234:1234', home])
    await dsh(home, 'repair', '--yes')
    await dsh(home, 'add-member', '31aa', 'tester', '--description', 'Tests')
    await dsh(home, 'list')
    expect(execFileSync('find', [home, '-not', '-uid', '1234'], { encoding: 'utf8' })).toBe('')
  })
})
