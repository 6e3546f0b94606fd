import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { framesOf, put, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { displayWidth } from '../src/cli/render/width.ts'
import { problemFor } from '../src/rules/catalogue.ts'
import { BIN, cli, copyOfFixture, dsh, scratch } from './support/harness.ts'

const said = async (home, ...argv) => (await cli([...argv, '--home', home])).stdout
const PROMPTS = ['Explain the cart', 'Fix the cart total', 'Add a test', 'Ship it']
const story = (id = 'session-cart') =>
  PROMPTS.reduce(
    (log, prompt) => log.turn(prompt, `Done: ${prompt}`, { calls: [1] }),
    new Story(4, id).preset('workspace-write'),
  )

/** One frame an event, and zeros in place of those that `isLost` picks. */
function wounded(isLost: (event: any, turn: number) => boolean, { cache = false, cut = false } = {}) {
  const home = scratch()
  const log = story()
  let turn = 0
  const frames = framesOf(log, 1).flatMap(({ bytes, rows: [event] }) => {
    if (event?.type === 'agent/inbox/spliced' && event.data.inserted.length > 0) turn++
    return !event || !isLost(event, turn) ? bytes : cut ? [] : Buffer.alloc(bytes.length)
  })
  const file = writeLog(home, log, Buffer.concat(frames))
  if (cache) {
    const stored = writeCache(home, log, 'Cart')
    const record = JSON.parse(fs.readFileSync(stored, 'utf8'))
    const turns = PROMPTS.map((prompt, at) => ({
      turn: at + 1,
      seq: 0,
      prompt: prompt.slice(0, 8),
      response: `Preview ${at + 1}`,
    }))
    record.record.rows.turnOutline = { ver: 2, seq: log.events.length - 1, val: { turns, draft: '' } }
    put(stored, record)
  }
  return { home, file }
}
const replyOf = (number) => (event, turn) =>
  turn === number && event.type === 'assistant/message' && event.data.step === 2

describe('losses', () => {
  test('a lost reply is told by its turn and its prompt, as one finding, with no seq, frame or byte', async () => {
    const { home } = wounded(replyOf(2))
    const text = await said(home, 'doctor')
    expect(text).toContain('The reply in turn 2, to "Fix the cart total", is lost.')
    expect(text.match(/^ +(error|warning) /gm)).toHaveLength(1)
    expect(text).not.toMatch(/\bseq \d|frame \d|byte/)
    expect(await said(home, 'doctor', '--verbose')).toMatch(/seq \d+, turn 2, frame \d+, byte \d+/)
    expect(await said(home, 'repair', 'cart', '--lang', 'zh')).toContain('第 2 轮对“Fix the cart total”的回复已丢失。')
  })

  test('a prompt comes back from the inbox, and a reply from the cache, before a repair and after it', async () => {
    const { home } = wounded((event, turn) => turn === 3 && /^(user|assistant|tool)\//.test(event.type), {
      cache: true,
    })
    const loss = { turn: 3, lost: 'turn', prompt: 'Add a test', promptFrom: 'inbox', reply: 'Preview 3' }
    expect((await dsh(home, 'doctor')).sessions[0].losses).toEqual([loss])
    for (const isRepaired of [false, true]) {
      if (isRepaired) expect((await dsh(home, 'repair', '--yes')).sessions[0].losses).toEqual([loss])
      expect((await dsh(home, 'recall', 'cart')).rounds[1]).toMatchObject({
        turn: 3,
        user: 'Add a test',
        assistant: 'Preview 3',
        recovered: ['user', 'assistant'],
      })
      expect(await said(home, 'export', 'cart')).toMatch(
        /## Turn 3.*User \(recovered from the queue.*Add a test.*Assistant \(recovered from the host's cache.*Preview 3.*## Turn 4/s,
      )
    }
  })

  test('a log that lost whole turns and ends in half a frame is not said to heal', async () => {
    const { home, file } = wounded((_, turn) => turn > 2, { cache: true, cut: true })
    fs.appendFileSync(file, framesOf(story())[3].bytes.subarray(0, 20))
    const text = await said(home, 'doctor')
    expect(text).not.toMatch(/heals/)
    expect(text).toContain('Turn 4 is lost. It began with "Ship it". The reply began "Preview 4".')
    expect(await said(home, 'export', 'cart')).toMatch(/Missing.*## Turn 3.*Preview 3/s)
  })

  test('an end that only the cache shows to be missing is marked', async () => {
    const { home } = wounded((_, turn) => turn > 3, { cache: true, cut: true })
    expect((await dsh(home, 'export', 'cart')).lost).toEqual([[expect.any(Number), null]])
    expect((await dsh(home, 'recall', 'cart')).rounds.at(-1)).toMatchObject({ user: 'Ship it', gap: true })
  })

  test('a flipped bit, which a repair puts right, is no loss', async () => {
    const home = scratch()
    const frames = framesOf(story()).map(({ bytes }) => bytes)
    frames[5][40] ^= 4
    writeLog(home, story(), Buffer.concat(frames))
    const [session] = (await dsh(home, 'doctor')).sessions
    expect([session.opens, session.losses]).toEqual([false, undefined])
  })
})

describe('causes', () => {
  function home33() {
    const home = scratch()
    for (let n = 0; n < 33; n++)
      writeLog(home, n < 30 ? story(`session-${n}`).preset('auto') : broken(story(`session-${n}`), 'unanswered-call'))
    return home
  }

  test.each(['en', 'zh'])('33 sessions with two causes take a few lines in %s', async (lang) => {
    const home = home33()
    for (const argv of [['doctor'], ['repair', '--dry-run']])
      expect((await said(home, ...argv, '--lang', lang)).split('\n').length).toBeLessThan(15)
    expect((await said(home, 'doctor', '--verbose')).match(/^session-/gm)).toHaveLength(33)
  })

  test('the worst comes first, with one command', async () => {
    const { causes } = await dsh(home33(), 'doctor')
    expect(causes.map(({ code, sessions }) => [code, sessions.length])).toEqual([
      ['unanswered-call', 3],
      ['dangling-preset', 30],
    ])
    expect(causes[1].fix).toMatch(/^dsh repair --home \S+$/)
  })
})

test('two swapped rows are not called a renumbering', async () => {
  const home = scratch()
  const log = story()
  log.events.splice(6, 2, log.events[7], log.events[6])
  writeLog(home, log)
  expect(await said(home, 'repair', 'cart', '--verbose')).not.toMatch(/renumbered|new seq/)
  expect((await dsh(home, 'doctor')).exit).toBe(0)
})

test("a lead's repair names its broken member, and the list names members", async () => {
  const home = copyOfFixture('demo')
  expect(await said(home, 'repair', '31aa')).toMatch(
    /member reviewer has an error of its own \(dangling-preset\).*dsh repair b52e/,
  )
  expect(await said(home, 'list')).toMatch(/- b52e +@reviewer/)
})

test('history shows what an operation changed, also after a later one has rewritten the log', async () => {
  const home = copyOfFixture('demo')
  const { operation } = await dsh(home, 'repair', '90af')
  await dsh(home, 'rewind', '90af', '--to-turn', '1')
  const [{ events }] = (await dsh(home, 'history', operation)).operations[0].files
  expect(events).toEqual([expect.objectContaining({ change: 'added', type: 'tool/result', turn: 1 })])
  expect(await said(home, 'history', operation.slice(-4))).toMatch(/added +turn 1 +tool\/result/)
  expect((await dsh(home, 'history', 'nothing')).error.code).toBe('not-found')
})

test('a rule that throws costs one verdict', async () => {
  const problem = problemFor('unanswered-call')
  const { watch } = problem
  const spy = vi.spyOn(problem, 'watch').mockImplementation((check, report) => {
    if (check.entry.id === 'session-51f0') throw new TypeError('a bug')
    return watch(check, report)
  })
  const home = copyOfFixture('demo')
  const { sessions } = await dsh(home, 'doctor')
  const repaired = await dsh(home, 'repair', '--yes')
  spy.mockRestore()
  expect(
    sessions.filter(({ findings }) => findings.some(({ message }) => message.includes('a bug'))).map(({ id }) => id),
  ).toEqual(['session-51f0'])
  expect(sessions.find(({ id }) => id === 'session-90af').findings[0].code).toBe('unanswered-call')
  expect(repaired.sessions.filter(({ status }) => status === 'changed')).toHaveLength(3)
})

describe('Chinese', () => {
  test('the locale chooses it, but JSON stays English until --lang', async () => {
    const home = copyOfFixture('demo')
    const env = { LANG: 'zh_CN.UTF-8' }
    expect((await cli(['doctor', '--home', home], { env })).stdout).toContain('无法打开')
    const message = async (...flags) =>
      JSON.parse((await cli(['doctor', '7d1c', '--home', home, '--json', ...flags], { env })).stdout).sessions[0]
        .findings[0].message
    expect(await message()).toMatch(/bytes are zeros/)
    expect(await message('--lang', 'zh')).toMatch(/全是零/)
  })

  test('the journal holds no sentence, so history speaks the language of its reader', async () => {
    const home = copyOfFixture('demo')
    const { operation } = await dsh(home, 'repair', 'b52e')
    expect(fs.readFileSync(`${home}/surgeon/operations/${operation}/operation.json`, 'utf8')).not.toContain(
      'preset goes from',
    )
    expect(await said(home, 'history', operation)).toContain('The preset goes from auto to workspace-write')
    expect(await said(home, 'history', operation, '--lang', 'zh')).not.toContain('goes from')
  })

  test('columns line up', async () => {
    const rows = (await said(copyOfFixture('demo'), 'list', '--lang', 'zh')).split('\n').slice(0, 6)
    expect(new Set(rows.map((row) => displayWidth(row.replace(/(v4|格式).*/, '')))).size).toBe(1)
  })
})

test('a home that is shared among threads gets the report that one thread gives', async () => {
  const home = scratch()
  for (let n = 0; n < 400; n++)
    writeLog(home, n % 7 ? story(`session-${n}`) : broken(story(`session-${n}`), 'unanswered-call'))
  const { stdout } = spawnSync(process.execPath, [BIN, 'doctor', '--json', '--home', home], {
    encoding: 'utf8',
    env: { DSH_SURGEON_NAME: 'dsh' },
  })
  expect({ exit: 1, ...JSON.parse(stdout) }).toEqual(await dsh(home, 'doctor'))
})
