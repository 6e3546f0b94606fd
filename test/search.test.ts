import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { framesOf, logPath, plainOf, put, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { cli, dsh, scratch, snapshot } from './support/harness.ts'

const story = (format: number) =>
  new Story(format, 'session-cart')
    .turn('Hello.', 'Hi.')
    .turn('Fix the Cart "Total" of ÉCOLE/库存', 'ΟΔΟΣ is \x1b[31mfixed.', { calls: [1], output: 'only in output' })
    .turn('Thanks.', 'Bye.')

async function found(home: string, ...argv: string[]): Promise<string[]> {
  return (await dsh(home, 'search', ...argv)).matches.map(({ turn, role }) => `${turn} ${role}`)
}

test.each([0, 1, 2, 3, 4])('v%i: each message once, whatever its case or script', async (format) => {
  const home = scratch()
  writeLog(home, story(format))
  const before = snapshot(home)
  for (const text of ['cart "total"', 'école/库存', '库存']) expect(await found(home, text), text).toEqual(['2 user'])
  expect(await found(home, 'οδος')).toEqual(['2 assistant'])
  expect([await found(home, 'ONLY IN'), await found(home, 'ONLY IN', '--tools')]).toEqual([[], ['2 tool']])
  expect(await found(home, '--regex', '^(hi|bye)\\.$')).toEqual(['1 assistant', '3 assistant'])
  expect(await found(home, 'user/message')).toEqual([])
  const { seq } = story(format).events.find(
    ({ type, data }) => type === 'user/message' && data.content[0].text === 'Thanks.',
  )
  expect((await dsh(home, 'search', 'thanks')).matches).toEqual([
    { session: 'session-cart', title: 'Hello.', turn: 3, seq, role: 'user', excerpt: 'Thanks.' },
  ])
  expect([snapshot(home), fs.existsSync(path.join(home, 'surgeon'))]).toEqual([before, false])
})

test('a text is found across two blocks of a message, and a long one only if its end is there too', async () => {
  const home = scratch()
  const log = story(4)
  const long = 'Please add up every line of the cart once more, with tax'
  const reply = log.events.findLast(({ type }) => type === 'assistant/message')
  reply.data.message.content.push({ type: 'text', text: long })
  writeLog(home, log)
  for (const text of ['bye.\nplease', long]) expect(await found(home, text), text).toEqual(['3 assistant'])
  expect(await found(home, `${long}es`)).toEqual([])
})

test('a log that was saved with escapes, CRLF and a byte-order mark gives the same', async () => {
  const home = scratch()
  const escaped = plainOf(story(4))
    .toString()
    .replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`)
  for (const text of [escaped, `\ufeff${escaped.replaceAll('\n', '\r\n')}`]) {
    put(logPath(home, story(4).header, true), text)
    expect(await found(home, 'école/库存')).toEqual(['2 user'])
  }
})

test('a prompt that is lost is found in the queue, what lies behind damage is found, and both are said', async () => {
  const home = scratch()
  const frames = framesOf(story(4), 1)
  frames
    .find(({ rows: [row] }) => row?.type === 'user/message' && row.data.content[0].text.includes('Cart'))
    ?.bytes.fill(0)
  writeLog(home, story(4), Buffer.concat(frames.map(({ bytes }) => bytes)))
  put(logPath(home, { ...story(4).header, id: 'session-wide' }), Buffer.from('\ufeff{"type"', 'utf16le'))
  expect([await found(home, 'cart'), await found(home, 'bye')]).toEqual([['2 queued'], ['3 assistant']])
  const { incomplete } = await dsh(home, 'search', 'bye')
  expect(incomplete.map(({ session, reason }) => `${session} ${Boolean(reason)}`).sort()).toEqual([
    'session-cart false',
    'session-wide true',
  ])
})

test('an excerpt cannot steer the terminal, and the limit says what it left out', async () => {
  const home = scratch()
  writeLog(home, story(4))
  const { stdout } = await cli(['search', 'fixed', '--home', home])
  expect([stdout.includes('\x1b'), stdout.includes('\\u001b[31mfixed')]).toEqual([false, true])
  expect(await dsh(home, 'search', 'e', '--limit', '2')).toMatchObject({ matches: [{}, {}], total: 4 })
  expect((await cli(['search', 'e', '--limit', '2', '--home', home])).stdout).toContain('. --limit shows the other 2.')
})

test('a runaway or a broken expression is refused', async () => {
  const home = scratch()
  writeLog(home, new Story(4, 'session-a').turn(`${'a'.repeat(60)}!`, 'Yes.'))
  expect((await dsh(home, 'search', '--regex', '(a+)+$')).error.message).toContain('ran away')
  for (const argv of [['--regex', '('], [' ']]) expect((await dsh(home, 'search', ...argv)).exit).toBe(2)
})
