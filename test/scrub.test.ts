import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { bytesOf, framesOf, logPath, plainOf, put, readLog, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Random } from '../fixtures/builder/random.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { Secret } from '../src/edits/scrub/secret.ts'
import { cli, codesOf, dsh, holdLock, scratch, snapshot } from './support/harness.ts'
import { leaky, STARS, scrub } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

test.each([0, 1, 2, 3, 4])(
  'no part of it stays in a v%i home, and earlier operations can still be undone',
  async (format) => {
    const [home, temporary] = [scratch(), scratch()]
    const story = leaky(format)
    const log = writeLog(home, story)
    writeLog(home, story.fork('session-fork'))
    writeLog(home, leaky(format, 'session-aside'))
    if (format > 0) writeLog(home, leaky(format - 1))
    put(`${log}.bak`, plainOf(story))
    fs.linkSync(log, `${log}.0123456789ab.tmp`)
    writeCache(home, story, `Use ${KEY.slice(0, 14)}`)
    const spill = `dsh-spill-Ab12Cd/session-${createHash('sha256').update('session-leak').digest('hex').slice(0, 12)}/out.txt`
    put(path.join(temporary, spill), `${'x'.repeat(524_280)}${KEY} 密钥\n`)
    put(path.join(temporary, 'dsh-subprocess-Ab12Cd/stdout.log'), KEY)
    const earlier = [await dsh(home, 'quarantine', 'aside'), await dsh(home, 'rewind', 'fork', '--to-turn', '1')]
    await dsh(home, 'list')
    const [before, diagnosis] = [snapshot(home), codesOf(await dsh(home, 'doctor'))]
    const found = holders(KEY, home, temporary)
    expect(found.length).toBeGreaterThan(9)

    const plan = await scrub(home, ['--dry-run'], KEY, temporary)
    expect([snapshot(home), holders(KEY, home, temporary)]).toEqual([before, found])
    const report = await scrub(home, [], `\ufeff${KEY}\r\n`, temporary)
    expect([report.exit, report.left, report.undo, report.cleaned]).toEqual([0, [], undefined, plan.cleaned])
    expect(report.notes.join()).toContain('Revoke')
    expect(holders(KEY, home, temporary)).toEqual([])
    expect(JSON.stringify(readLog(log).events)).toContain(`Your key is ${STARS}.`)
    expect(fs.readFileSync(path.join(temporary, spill), 'utf8').slice(524_280)).toBe(`${STARS} 密钥\n`)
    expect(codesOf(await dsh(home, 'doctor'))).toEqual(diagnosis)
    expect((await scrub(home)).operation).toBeNull()

    expect((await dsh(home, 'undo')).error.message).toContain('cannot be undone')
    expect((await dsh(home, 'history', report.operation)).exit).toBe(0)
    for (const { operation } of earlier) expect((await dsh(home, 'undo', operation)).exit).toBe(0)
    expect([(await dsh(home, 'list')).sessions.length, holders(KEY, home)]).toEqual([3, []])
  },
)

test('frames without it keep their bytes, and a home without it is not written', async () => {
  const home = scratch()
  const other = writeLog(home, richStory(4))
  const story = leaky(4)
  const log = writeLog(home, story)
  const before = fs.statSync(other).ino
  await scrub(home)
  const clean = framesOf(story).filter(({ rows }) => !JSON.stringify(rows).includes(KEY.slice(0, 6)))
  expect(clean.length).toBeGreaterThan(3)
  expect([clean.every(({ bytes }) => fs.readFileSync(log).includes(bytes)), fs.statSync(other).ino]).toEqual([
    true,
    before,
  ])
})

test('with a session named, its forks are cleaned and others are not', async () => {
  const home = scratch()
  for (const story of [leaky(4), leaky(4).fork('session-fork')]) writeLog(home, story)
  const other = writeLog(home, leaky(4, 'session-other'))
  await scrub(home, ['leak'])
  expect(holders(KEY, home)).toEqual([other])
})

test('a damaged log is cleaned as far as it reads, and the advice finishes the job', async () => {
  const home = scratch()
  const frames = framesOf(leaky(4).turn('More.', 'Yes.')).map(({ bytes }) => bytes)
  const torn = frames.at(-4) as Buffer
  torn.fill(7, 12, torn.length - 4)
  writeLog(home, leaky(4), Buffer.concat(frames))
  const first = await scrub(home)
  expect([first.exit, first.cleaned.length, first.left[0].reason]).toEqual([1, 1, 'damaged-log'])
  expect(fs.readFileSync(logPath(home, leaky(4).header)).includes(torn)).toBe(true)
  await dsh(home, 'repair', '--yes')
  expect((await scrub(home)).left.map(({ reason }) => reason)).toEqual(['damaged-copy'])
  const { exit, cleaned, notes } = await scrub(home, ['--wipe-unreadable'])
  expect([exit, cleaned[0].wiped, notes[0]]).toEqual([0, true, expect.stringContaining('1 copy are zeroed')])
  expect([(await scrub(home)).exit, (await dsh(home, 'doctor')).exit]).toEqual([0, 0])
})

test("the user's own files and those that are no text are named, and left as they are", async () => {
  const home = scratch()
  writeLog(home, richStory(4))
  put(path.join(home, '.credentials.yaml'), `key: ${KEY}\n`)
  put(path.join(home, 'cache/index.sqlite'), `\0\0${KEY}`)
  const before = snapshot(home)
  const { exit, left } = await scrub(home)
  expect([exit, left.map(({ reason }) => reason), snapshot(home)]).toEqual([1, ['binary', 'settings'], before])
})

test.skipIf(process.platform === 'win32')(
  'a session that a host has open is listed, and the others are cleaned',
  async () => {
    const home = scratch()
    const held = writeLog(home, leaky(4))
    writeLog(home, leaky(4, 'session-other'))
    const release = await holdLock(held)
    const { exit, left } = await scrub(home)
    release()
    expect([exit, left.map(({ reason }) => reason), holders(KEY, home)]).toEqual([3, ['refused'], [held]])
  },
)

test.each(['', 'hunter2', 'configuration', 'aaaaaaaaaaaaaaaaaaa1'])('%j is refused', async (input) => {
  const home = scratch()
  writeLog(home, leaky(4))
  expect((await scrub(home, [], input)).error.code).toBe('usage')
})

test('it is not taken as an argument, and not shown there', async () => {
  expect((await scrub(scratch(), [KEY])).error.code).toBe('usage')
})

test('a word that the host acts on is never changed', async () => {
  const home = scratch()
  writeLog(home, new Story(4, 'session-wide').preset('danger-full-access').turn('Hi.', 'Hello.'))
  const before = snapshot(home)
  const { exit, left } = await scrub(home, [], 'danger-full-access')
  expect([exit, left[0].reason, snapshot(home)]).toEqual([1, 'vital', before])
})

test('it asks, says that there is no undo, and does nothing without a yes', async () => {
  const home = scratch()
  writeLog(home, leaky(4), bytesOf(leaky(4)))
  const { exit, stdout } = await cli(['scrub', '--stdin', '--home', home], { input: KEY })
  expect([exit, stdout.includes('cannot be undone'), holders(KEY, home).length]).toEqual([2, true, 1])
})

test('a secret with quotes or lines is found as JSON and as a tool spell it, and the text around it stays', () => {
  const password = 'pa"ss\\w0rd with spaces'
  const input = JSON.stringify({ command: `login ${password}` })
  expect(JSON.parse(Secret.from(password).masked(input)).command).toMatch(/^login \*+$/)
  expect(Secret.from(password).masked('text with spaces in it')).toBe('text with spaces in it')
  const lines = [1, 2].map((seed) => new Random(seed).bytes(48).toString('base64'))
  const pem = Secret.from(`-----BEGIN KEY-----\r\n${lines.join('\r\n')}\r\n-----END KEY-----`)
  expect(pem.masked(`2: ${lines[0]}\n3: ${lines[1]}\n`)).toMatch(/^2: \*{64}\n3: \*{64}\n$/)
})

test.each([
  '"K"',
  "'K'",
  'K,',
  'K。',
  'Bearer K',
  'DEEPSEEK_API_KEY=K',
  'export DEEPSEEK_API_KEY="K"',
  '"apiKey": "K",',
  'Authorization: Bearer K',
  'curl -u K: example.test',
])('a key that was copied as %s is found alone, and the words around it stay', (line) => {
  const secret = Secret.from(line.replace(/\bK\b/, KEY))
  const around = 'Set DEEPSEEK_API_KEY or Authorization: Bearer in "apiKey", as in export DEEPSEEK'
  expect(secret.masked(`Use ${KEY}. ${around}`)).toBe(`Use ${STARS}. ${around}`)
})

test('each line of several counts, and one that may be ordinary text is pointed out', async () => {
  const password = 'P@ssw0rd!2024#xyz'
  const input = `${KEY}\n${password}\ncorrect horse battery staple\n`
  expect(Secret.from(input).masked(`${password} and ${KEY}`)).toMatch(/^\*+ and \*+$/)
  const home = scratch()
  writeLog(home, leaky(4))
  expect((await scrub(home, [], input)).notes[0]).toContain('1 may be ordinary text')
})

test.each(['P%40ss%2Fw0rd!x%202024', 'P%40ss/w0rd%21x%202024', 'P%40ss%2fw0rd%21x+2024'])(
  '%s is percent-encoded',
  (text) => {
    expect(Secret.from('P@ss/w0rd!x 2024').masked(`?p=${text}&`)).toMatch(/^\?p=\*+&$/)
  },
)
