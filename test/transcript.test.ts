import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { broken, CASES } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, plainOf, put, writeLog } from '../fixtures/builder/files.ts'
import { pluginSource, richStory, Story, text } from '../fixtures/builder/story.ts'
import * as diagnosis from '../src/check/diagnose.ts'
import { clip } from '../src/text/words.ts'
import { BIN, cli, codesOf, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'

function homeWith(story: Story): string {
  const home = scratch()
  writeLog(home, story)
  return home
}

describe('list', () => {
  test('puts children under their parents, filters and sorts', async () => {
    const home = copyOfFixture('demo')
    const ids = async (...argv: string[]) =>
      (await dsh(home, 'list', ...argv)).sessions.map(({ id, depth }) => ' '.repeat(depth) + id)
    expect(await ids('--sort', 'title')).toEqual([
      'session-51f0',
      'session-7d1c',
      'session-31aa',
      ' b52e',
      'session-90af',
    ])
    expect(await ids('--health', 'error', '--sort', 'size')).toEqual(['session-7d1c', 'session-90af', 'b52e'])
    expect(await ids('--project', 'elsewhere')).toEqual([])
  })

  test.each([0, 60])('lines up Chinese titles, with %d more sessions', async (more) => {
    const home = copyOfFixture('demo')
    for (let n = 0; n < more; n++) writeLog(home, new Story(4, `s${n}`))
    const lines = (await cli(['list', '--home', home])).stdout.split('\n').filter((line) => line.includes(' v4 '))
    expect([
      lines.length,
      new Set(lines.map((line) => line.replace(/\p{Script=Han}/gu, '..').indexOf(' v4 '))).size,
    ]).toEqual([5 + more, 1])
  })

  test('examines only the logs that changed, and gives the same with a cache that is corrupt or cannot be written', async () => {
    const home = copyOfFixture('demo')
    const cold = await dsh(home, 'list')
    const examined = vi.spyOn(diagnosis, 'diagnoseLog')
    expect(await dsh(home, 'list')).toEqual(cold)
    expect(examined).not.toHaveBeenCalled()
    examined.mockRestore()
    const cache = path.join(home, 'surgeon/cache/list.json')
    put(cache, fs.readFileSync(cache, 'utf8').replace('Fix the cart', 'Fix the cars'))
    expect(await dsh(home, 'list')).toEqual(cold)
    fs.rmSync(path.dirname(cache), { recursive: true })
    put(path.dirname(cache), 'a file in the way')
    expect(await dsh(home, 'list')).toEqual(cold)
  })

  test('notices a changed log, a changed parent and another host', async () => {
    const home = copyOfFixture('cases/unauthorised-route')
    const health = async (...argv: string[]) =>
      (await dsh(home, 'list', ...argv)).sessions.map((session) => session.health)
    expect(await health()).toEqual(['ok', 'warning'])
    await dsh(home, 'set-model', 'lead', 'deepseek-official/expensive')
    expect([await health(), await health('--host', 'v3')]).toEqual([
      ['ok', 'ok'],
      ['error', 'error'],
    ])
  })

  test('is not broken by a log that cannot be read at all', async () => {
    const home = homeWith(richStory(4))
    fs.mkdirSync(logPath(home, { ...richStory(4).header, id: 'session-folder' }), { recursive: true })
    expect((await dsh(home, 'list')).sessions.map(({ health }) => health)).toEqual(['ok', 'error'])
  })
})

test('show picks by seq, turn and type, and puts damage in the frame table', async () => {
  const home = copyOfFixture('demo')
  const seqs = async (...argv: string[]) =>
    (await dsh(home, 'show', '7d1c', ...argv)).events.map(({ kind, seq }) => (kind === 'event' ? seq : kind))
  expect(await seqs('--seq', '22-28')).toEqual([22, 23, 'damage', 28])
  expect(await seqs('--turn', '1', '--type', 'tool')).toEqual([14, 15])
  const { frames } = await dsh(home, 'show', '7d1c', '--frames')
  const [{ frame, offset }] = (await dsh(home, 'doctor', '7d1c')).sessions[0].findings
  expect(frames[7]).toMatchObject({ kind: 'damage', frame, offset })
  expect(frames.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(
    fs.statSync(logPath(home, { id: 'session-7d1c', cwd: '/tmp', version: 4 })).size,
  )
})

describe('recall', () => {
  test('pairs what a person sent in one turn with its final reply, across a compaction', async () => {
    const story = richStory(4)
    const say = (words: string, source: object) =>
      story.emit('user/message', { id: words, role: 'user', content: text(words), source }, { surfaceOp: 'append' })
    story.emit('turn/start', { turn: 4 })
    for (const words of ['First.', 'Second.']) say(words, { kind: 'user' })
    say('User: recalled text', pluginSource(4, 'recall'))
    const { rounds, omitted } = await dsh(homeWith(story), 'recall', 'rich', '--rounds', '4')
    expect([omitted, rounds[0], rounds[3]]).toEqual([
      0,
      { turn: 1, user: 'Why is the cart total wrong?', assistant: 'The total is rounded twice.' },
      { turn: 4, user: 'First.\nSecond.', assistant: '' },
    ])
  })

  test('drops the oldest rounds first, and stays within its limits', async () => {
    const story = new Story(4, 'session-a')
    for (let turn = 1; turn <= 9; turn++) story.turn(`${turn}${'问'.repeat(2000)}`, 'a'.repeat(2000))
    const home = homeWith(story)
    const usual = await dsh(home, 'recall', 'a')
    expect([usual.omitted, usual.rounds.map(({ user }) => [user[0], user.length])]).toEqual([
      7,
      [
        ['8', 800],
        ['9', 800],
      ],
    ])
    expect(usual.text).toMatch(/^\[7 earlier rounds omitted\]/)
    for (const most of [80, 500, 1700, 3300])
      expect((await dsh(home, 'recall', 'a', '--max-chars', `${most}`)).text.length).toBeLessThanOrEqual(most)
  })

  test('loses no reply to stale closers, no branch to its rival, and sees no hole behind a stray row', async () => {
    const story = new Story(4, 'session-a').turn('ask', 'answer', { calls: [1] })
    expect((await dsh(homeWith(broken(story, 'stale-closers') as Story), 'recall', 'a')).rounds).toMatchObject([
      { assistant: 'answer' },
    ])
    const { rounds } = await dsh(copyOfFixture('cases/two-branches'), 'recall', 'rich')
    expect(rounds.map(({ assistant }) => assistant)).toEqual(['Left it is.', 'Right it is.', 'Done.'])
    story.events.splice(12, 0, { type: 'plan/mode', seq: 2, time: 1, data: { active: true } })
    const home = homeWith(story)
    expect([(await dsh(home, 'export', 'a')).lost, (await dsh(home, 'doctor')).sessions[0].findings.length]).toEqual([
      [],
      1,
    ])
  })

  test('no cut splits a character', () => {
    const cuts = Array.from({ length: 17 }, (_, most) => clip('a👨‍👩‍👧‍👦𠮷e\u0301z', most))
    expect([...new Set(cuts)]).toEqual(['', '…', 'a…', 'a👨‍👩‍👧‍👦…', 'a👨‍👩‍👧‍👦𠮷…'])
  })
})

describe('export', () => {
  test('gives the same Markdown in every format, and JSONL as stored', async () => {
    const contents = new Set<string>()
    for (const format of [0, 1, 2, 3, 4])
      contents.add((await dsh(homeWith(richStory(format)), 'export', 'rich')).content)
    expect([...contents]).toEqual([expect.stringContaining('<details><summary>bash: ls 0</summary>')])
    expect((await cli(['export', 'rich', '--format', 'jsonl', '--home', homeWith(richStory(0))])).stdout).toBe(
      plainOf(richStory(0)).toString(),
    )
  })

  test('marks a hole, and reads through a flipped bit', async () => {
    expect(await dsh(copyOfFixture('demo'), 'export', '7d1c')).toMatchObject({
      lost: [[24, 27]],
      content: expect.stringContaining('**Missing:** seq 24-27'),
    })
    expect(await dsh(copyOfFixture('cases/flipped-bit'), 'export', 'rich')).toMatchObject({
      lost: [],
      events: richStory(2).events.length,
    })
  })

  test('keeps text from the log as text', async () => {
    const { content } = await dsh(
      homeWith(new Story(4, 'session-a').turn('<img src=x>[a](b)', '```\n</details># x')),
      'export',
      'a',
    )
    expect(content).toContain('# &lt;img src=x>\\[a\\](b)\n')
    expect(content).toContain('```text\n</details># x\n```\n')
  })

  test('refuses to write into a sessions root, through a link too, or over a file', async () => {
    const [home, other] = [homeWith(richStory(4)), homeWith(richStory(4))]
    const link = path.join(scratch(), 'link')
    fs.symlinkSync(path.join(home, 'sessions/--tmp--'), link)
    const before = snapshot(home)
    for (const out of [path.join(link, 'x.jsonl'), path.join(other, 'sessions/--tmp--/x.jsonl'), BIN]) {
      expect(await dsh(home, 'export', 'rich', '--out', out)).toMatchObject({ exit: 2, error: { code: 'not-allowed' } })
    }
    expect(snapshot(home)).toEqual(before)
  })

  test.runIf(process.platform === 'linux')('notices a redirection into a sessions root', () => {
    const home = homeWith(richStory(4))
    const fd = fs.openSync(path.join(home, 'sessions/--tmp--/x.jsonl'), 'w')
    const { status, stderr } = spawnSync(process.execPath, [BIN, 'export', 'rich', '--home', home], {
      stdio: ['ignore', fd, 'pipe'],
      encoding: 'utf8',
    })
    fs.closeSync(fd)
    expect([status, stderr]).toEqual([2, expect.stringContaining('delete it')])
  })

  test('ends quietly when its reader goes away', async () => {
    const story = new Story(4, 'session-a')
    for (let turn = 0; turn < 200; turn++) story.turn('x'.repeat(5000), 'y')
    const child = spawn(process.execPath, [BIN, 'export', writeLog(scratch(), story, bytesOf(story, 200))])
    child.stdout.once('data', () => child.stdout.destroy())
    const stderr = child.stderr.toArray()
    expect([await once(child, 'exit'), await stderr]).toEqual([[0, null], []])
  })
})

// A redacted home has no settings, no packages, and no trace of other sessions.
test.each(
  CASES.filter(
    ({ name }) => !['invalid-setting', 'outdated-plugin', 'stale-bundle', 'vanished-session'].includes(name),
  ),
)('redact keeps the findings of $name, and none of its words', async ({ name, codes, host = 'v4' }) => {
  const home = copyOfFixture(`cases/${name}`)
  const out = path.join(scratch(), 'report')
  const { sessions } = await dsh(home, 'doctor')
  await dsh(home, 'redact', (sessions.find(({ findings }) => findings.length > 0) ?? sessions[0]).path, '--out', out)
  const copy = await dsh(out, 'doctor', '--host', host)
  expect(codesOf(copy)).toEqual(codes)
  const rows = await Promise.all(
    copy.sessions.map(async (session) => (await cli(['show', session.path, '--full'])).stdout),
  )
  expect([...Object.keys(snapshot(out)), ...rows].join()).not.toMatch(
    /cart|round|修复|bash|deepseek-o|reviewer|clock|shop|session-(rich|lead)/i,
  )
})
