import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { bytesOf, put, writeLog } from '../fixtures/builder/files.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { cli, codesOf, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'

describe('doctor', () => {
  test('prints one calm line for a healthy home, and writes nothing', async () => {
    const home = copyOfFixture('cases/healthy')
    expect(await cli(['doctor'], { env: { DSH_HOME: home } })).toEqual({
      exit: 0,
      stdout: 'Healthy: 5 sessions (host v4, a guess).\n',
      stderr: '',
    })
    expect(fs.readdirSync(home)).toEqual(['sessions'])
  })

  test('counts events with packed rows expanded', async () => {
    const { sessions } = await dsh(copyOfFixture('cases/healthy'), 'doctor')
    expect(sessions.map(({ events }) => events)).toEqual(
      [0, 1, 2, 3, 4].map((format) => richStory(format).events.length),
    )
  })

  test('reports each cause once, with a count and its first place', async () => {
    const home = scratch()
    const story = broken(broken(richStory(4), 'unclosed-turn'), 'title-citation')
    const first = story.events.length
    for (let n = 0; n < 5000; n++) story.events.push({ type: 'shop/status', seq: first + n, time: 1, data: {} })
    writeLog(home, story, bytesOf(story, 500))
    const [{ findings }] = (await dsh(home, 'doctor')).sessions
    expect(findings.map(({ code, count }) => [code, count])).toEqual([
      ['title-citation', 1],
      ['turn-structure', 1],
      ['unknown-event', 5000],
    ])
    expect(findings[2]).toMatchObject({
      seq: first,
      turn: 3,
      plugin: 'shop',
      fix: `dsh repair session-rich --home ${home}`,
    })
  })

  test('tells a torn tail, which the host heals, from a damaged length, which costs good frames', async () => {
    const verdict = async (name: string) => (await dsh(copyOfFixture(`cases/${name}`), 'doctor')).sessions[0]
    expect(await verdict('torn-tail')).toMatchObject({ opens: true, findings: [{ severity: 'warning' }] })
    expect(await verdict('damaged-length')).toMatchObject({
      opens: true,
      findings: [{ severity: 'error', dropsRest: true }],
    })
  })

  test('leads with the upgrade count when the host is a guess, and reads the installed host otherwise', async () => {
    const home = copyOfFixture('cases/old-descriptor')
    expect((await cli(['doctor', '--home', home])).stdout).toMatch(
      /^1 session would not survive an upgrade.*\n.*repair .*--host v4/,
    )
    put(path.join(home, 'profiles/node_modules/@deepseek-ai/dsh/package.json'), { version: '0.1.5-rc.2' })
    expect(await dsh(home, 'doctor')).toMatchObject({ exit: 1, host: 'v3', hostOrigin: 'installed' })
  })

  test('says first which file takes down the root', async () => {
    const home = copyOfFixture('cases/left-plain')
    const { findings, sessions } = await dsh(home, 'doctor')
    expect(findings[0].message).toMatch(/session-rich.session\.v4\.jsonl takes down every session/)
    expect(sessions.map(({ opens }) => opens)).toEqual([false, false])
  })

  test('a newer format gets a clear message and no write', async () => {
    const home = scratch()
    writeLog(home, new Story(5, 'session-rich'))
    const before = snapshot(home)
    for (const argv of [
      ['doctor', 'rich'],
      ['repair', 'rich'],
      ['set-preset', 'rich', 'read-only'],
    ]) {
      expect(await dsh(home, ...argv)).toMatchObject({ exit: 2, error: { code: 'unsupported' } })
    }
    expect(snapshot(home)).toEqual(before)
  })

  test('finds a session by prefix, title, folder or file, and lists the candidates when in doubt', async () => {
    const home = copyOfFixture('demo')
    const folder = path.join(home, 'sessions/--tmp--/session-90af')
    for (const name of ['90', 'session-9', '迁移', folder, path.join(folder, 'session.v4.jsonl.zstd')]) {
      expect((await dsh(home, 'doctor', name)).sessions).toMatchObject([{ id: 'session-90af' }])
    }
    expect(await dsh(home, 'doctor', 'session-')).toMatchObject({
      exit: 2,
      error: { code: 'ambiguous', message: expect.stringContaining('session-51f0') },
    })
    expect(await dsh(home, 'doctor', 'nothing')).toMatchObject({ exit: 2, error: { code: 'not-found' } })
  })

  test('says what only looks like damage, and does not take a sessions root for an empty home', async () => {
    const home = copyOfFixture('cases/open-turn')
    expect((await cli(['doctor', '--home', home])).stdout).toMatch(/^Healthy.*still open.*\n$/)
    expect(await dsh(path.join(home, 'sessions'), 'doctor')).toMatchObject({
      exit: 2,
      error: { message: expect.stringContaining('folder above') },
    })
  })

  test('warns of a type that an old release would refuse only while the host is a guess', async () => {
    const home = scratch()
    const story = richStory(0)
    story.emit('model/selection', { provider: 'deepseek-official', model: 'm' })
    writeLog(home, story)
    const severities = async (...argv: string[]) =>
      (await dsh(home, 'doctor', ...argv)).sessions[0].findings.map(({ severity }) => severity)
    expect([await severities(), await severities('--host', '0.1.1'), await severities('--host', '0.1.2')]).toEqual([
      ['warning'],
      ['error'],
      [],
    ])
  })

  test('colours only when asked or on a terminal', async () => {
    const argv = ['doctor', '--home', copyOfFixture('demo')]
    expect((await cli(argv)).stdout).not.toContain('\x1b')
    expect((await cli(argv, { env: { FORCE_COLOR: '1' } })).stdout).toContain('\x1b[31m')
  })
})

describe('explain', () => {
  const GAP = 'corrupt session log: seq gap in committed region at line 60 (expected 59, got 55)'

  test.each([
    [
      `Failed to load history: history unavailable for session "session-7d1c": Error: ${GAP}`,
      'seq-gap',
      'dsh repair session-7d1c --host v0',
    ],
    [
      `历史加载失败:history unavailable for session \\"session-7d1c\\": Error: ${GAP.replace(' in ', '\n  in ')}`,
      'seq-gap',
      'dsh repair session-7d1c --host v0',
    ],
    [
      'subagent/descriptor 0 uses unsupported descriptor version 2; source v0 artifact remains unchanged (raw log: C:\\Users\\me\\.dsh\\sessions\\--C-x--\\b52e\\session.jsonl.zstd)',
      'old-descriptor',
      'dsh repair b52e --host v4',
    ],
    [
      'session "$(reboot)": turn/start 2 does not open expected turn 1',
      'turn-structure',
      "dsh repair '~0024~0028reboot~0029' --host v3",
    ],
    ['session "a" is already owned by an active write handle', 'session-locked', undefined],
    ['本轮运行失败 format v4 message requires a producer-owned source kind', 'outdated-plugin', 'dsh doctor --host v4'],
    ['unanswered-call', 'unanswered-call', 'dsh repair'],
  ])('%s', async (input, code, fix) => {
    const explanation = JSON.parse((await cli(['explain', '--json'], { input })).stdout)
    expect([explanation.code, explanation.fix]).toEqual([code, fix])
  })

  test('does not guess', async () => {
    expect(await cli(['explain', 'it broke'])).toMatchObject({ exit: 2, stderr: expect.stringContaining('dsh doctor') })
  })
})

describe('check', () => {
  function project() {
    const dir = scratch()
    put(path.join(dir, 'good.jsonl.zstd'), bytesOf(new Story(4, 'session-a', { cwd: 'C:\\gone' }).turn('a', 'b')))
    put(path.join(dir, 'metrics.jsonl'), '{"latency":3}\n')
    const bad = put(path.join(dir, 'a<b>,c/session.v3.jsonl.zstd'), bytesOf(broken(richStory(3), 'title-citation')))
    return { dir, bad, check: (...argv: string[]) => cli(['check', dir, ...argv]) }
  }

  test('fails on a fault until it is expected, and again when it is gone', async () => {
    const { bad, check } = project()
    expect((await check()).exit).toBe(1)
    expect((await check('--host', 'v4', '--host', 'v3', '--update')).exit).toBe(0)
    expect(JSON.parse(fs.readFileSync(`${bad}.expected.json`, 'utf8'))).toEqual({
      version: 1,
      hosts: { v4: ['title-citation'], v3: ['title-citation'] },
    })
    expect(await check()).toMatchObject({ exit: 0, stdout: '2 checks: 2 passed, 0 failed, 0 warnings.\n' })
    put(bad, bytesOf(richStory(3)))
    expect(await check()).toMatchObject({
      exit: 1,
      stdout: expect.stringContaining('title-citation was expected and not found'),
    })
  })

  test('--max-warnings counts warnings that are not expected', async () => {
    const { bad } = project()
    const exits = [
      await cli(['check', bad, '--host', 'v3']),
      await cli(['check', bad, '--host', 'v3', '--max-warnings', '0']),
    ].map(({ exit }) => exit)
    expect(exits).toEqual([0, 1])
  })

  test('its reporters escape what they print', async () => {
    const { check } = project()
    expect((await check('--reporter', 'junit')).stdout).toMatch(
      /tests="2" failures="1">\n.*\n.*a&#60;b&#62;,c.*<failure message="title-citation/,
    )
    expect((await check('--reporter', 'github')).stdout).toMatch(
      /^::error file=.*a<b>%2Cc\/session\.v3\.jsonl\.zstd,title=host v4::title-citation/,
    )
    expect(JSON.parse((await check('--reporter', 'json')).stdout).logs.map(({ unexpected }) => unexpected)).toEqual([
      [],
      ['title-citation'],
    ])
  })

  test('finding no log is a failure', async () => {
    expect((await cli(['check', scratch()])).exit).toBe(1)
  })
})

test('a bad command line is exit 2, as JSON if that was asked for', async () => {
  expect(await dsh(scratch(), 'repair', '--only', 'nonsense')).toMatchObject({ exit: 2, error: { code: 'usage' } })
  expect(await dsh(scratch(), 'doctor', '--host', 'v9')).toMatchObject({ exit: 2, error: { code: 'usage' } })
  expect(await dsh(scratch(), 'doctr')).toMatchObject({
    exit: 2,
    error: { message: expect.stringContaining('doctor') },
  })
  expect(codesOf(await dsh(scratch(), 'doctor'))).toEqual([])
})
