import childProcess, { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import path from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { put, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { richStory, Story } from '../fixtures/builder/story.ts'
import { hostCommand, wordsOf } from '../src/home/host-command.ts'
import { hostsServing } from '../src/home/running.ts'
import { cli, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'
import { startHost } from './support/stand-in-host.ts'

const SCOPE = 'profiles/node_modules/@deepseek-ai'
const DAY = 86_400
const START_OF_TESTS = Date.now() / 1000

function aged(file: string, days: number): void {
  fs.lutimesSync(file, START_OF_TESTS - days * DAY, START_OF_TESTS - days * DAY)
}

function linked(home: string, version: string, days = 9): void {
  aged(path.dirname(put(path.join(home, SCOPE, 'dsh/package.json'), { version })), days)
}

function started(home: string, profile: string, days: number, isOld = false): void {
  aged(put(path.join(home, 'profiles', profile, 'cordis.yml'), '[]\n'), days)
  if (isOld) fs.mkdirSync(path.join(home, 'profiles', profile, '.dsh-module-fallback'))
}

const story = (format: number, id: string, header = {}) => new Story(format, `session-${id}`, header).turn('a', 'b')

async function hostOf(home: string): Promise<string> {
  const { host, hostRelease, hostOrigin } = await dsh(home, 'doctor')
  return `${hostRelease ?? host} ${hostOrigin}`
}

describe('the host that last started', () => {
  test('is v4 on a home of old logs that it has not opened, and its evidence is shown', async () => {
    const home = copyOfFixture('cases/old-descriptor')
    started(home, 'sdk', 0)
    expect(await dsh(home, 'doctor')).toMatchObject({ exit: 1, host: 'v4', hostEvidence: 'profiles/sdk/cordis.yml' })
    expect((await cli(['doctor', '--home', home])).stdout).toContain('(host v4)')
    expect((await cli(['doctor', '--home', home, '--verbose'])).stdout).toContain(
      'host v4, whose start left profiles/sdk/cordis.yml',
    )
  })

  test('is the one of the newest start, whatever the link and the logs say', async () => {
    const home = scratch()
    writeLog(home, story(4, 'a'))
    linked(home, '0.1.5-rc.2')
    started(home, 'web', 3, true)
    started(home, 'sdk', 2)
    expect(await hostOf(home)).toBe('v4 started')
    started(home, 'acp', 1, true)
    expect(await hostOf(home)).toBe('0.1.5-rc.2 installed')
  })

  test('is read from the packages that the executable from PyPI writes', async () => {
    const home = scratch()
    linked(home, '0.1.0-rc.8')
    put(path.join(home, SCOPE, 'dsh-base/package.json'), { version: '0.1.5-rc.1', dsh: { moduleFallback: {} } })
    started(home, 'sdk', 0, true)
    expect(await hostOf(home)).toBe('0.1.5-rc.1 installed')
  })

  test('beside the link of 0.1.0 is in doubt, until something else tells', async () => {
    const home = copyOfFixture('cases/old-descriptor')
    linked(home, '0.1.0-rc.8')
    started(home, 'web', 5)
    expect(await dsh(home, 'doctor')).toMatchObject({ host: 'v0', hostMayBeStale: true })
    expect((await cli(['doctor', '--home', home])).stdout).toMatch(
      /^1 session would not survive.*\nIf you have upgraded/,
    )
    put(path.join(home, 'settings.yaml.imported'), '')
    expect(await hostOf(home)).toBe('v4 started')
    aged(writeLog(home, story(4, 'new')), 4)
    expect(await hostOf(home)).toBe('v4 log')
    writeLog(home, story(0, 'back', { createdAt: Date.now() }))
    expect(await hostOf(home)).toBe('0.1.0-rc.8 installed')
  })

  test('is not changed by our own install, nor by a manifest that is no file', async () => {
    const home = scratch()
    writeLog(home, story(3, 'a'))
    put(path.join(home, 'profiles/node_modules/dsh-surgeon/package.json'), { version: '1.0.0' })
    fs.mkdirSync(path.join(home, SCOPE, 'dsh/package.json'), { recursive: true })
    expect(await hostOf(home)).toBe('v3 guess')
  })

  test('is the same in a redacted copy', async () => {
    const home = copyOfFixture('cases/old-descriptor')
    linked(home, '0.1.5')
    started(home, 'sdk', 0)
    const out = path.join(scratch(), 'out')
    await dsh(home, 'redact', (await dsh(home, 'doctor')).sessions[0].id, '--out', out)
    expect(await dsh(out, 'doctor')).toMatchObject({ exit: 1, host: 'v4' })
  })
})

describe('a command line', () => {
  test.each([
    ['node /Users/a/.npm/_npx/1f/node_modules/.bin/dsh web', 'web'],
    ['/opt/homebrew/bin/node /opt/homebrew/bin/dsh headless --help me with src/a.ts', 'headless'],
    ['node /Users/Ann Lee/.nvm/bin/dsh acp', 'acp'],
    [
      '"C:\\Program Files\\nodejs\\node.exe" "C:\\A B\\.bin\\\\..\\@deepseek-ai\\dsh\\lib\\bin.js" --profile=tui',
      'tui',
    ],
    ['/Users/Ann Lee/venv/runtime/deepseek-harness-sdk-runtime-macos-arm64 --profile sdk', 'sdk'],
    ['C:\\py\\runtime\\deepseek-harness-sdk-runtime-win-x64.exe doctor', 'doctor'],
    ['/venv/runtime/dsh-jsonrpc-agent-pkg-linux-x64', undefined],
    ['/Applications/DeepSeek Harness.app/Contents/MacOS/DeepSeek Harness', undefined],
    ['"C:\\P\\DeepSeek Harness.exe" --expose-internals "C:\\P\\dsh-desktop-host\\lib\\index.js" ', undefined],
  ])('of a host: %s', (line, profile) => {
    const command = hostCommand(wordsOf(line))
    expect(command).toBeDefined()
    expect(command?.profile).toBe(profile)
  })

  test.each([
    '/usr/bin/dsh -a uptime',
    'node bin/dsh repair',
    `node ${path.resolve('bin/dsh')} repair`,
    'node /usr/local/bin/dsh-surgeon repair',
    'node /usr/local/bin/dsh plugin --profile web add x',
    'node /usr/local/bin/dsh --version',
    '/venv/runtime/deepseek-harness-sdk-runtime-linux-x64-rg word',
    'du /venv/runtime/deepseek-harness-sdk-runtime-linux-x64',
    'git clone https://example.com/deepseek-harness',
    'code work/deepseek-harness',
    '"C:\\P\\DeepSeek Harness.exe" --type=renderer',
  ])('of no host: %s', (line) => {
    expect(hostCommand(wordsOf(line))).toBeUndefined()
  })
})

describe.runIf(process.platform === 'linux')('a running host', () => {
  /** A process with the command line of the executable from PyPI. */
  async function startExecutable(home: string, release: string, profile: string): Promise<void> {
    const packages = scratch()
    fs.mkdirSync(path.join(packages, `deepseek_harness_runtime_bin-${release}.dist-info`))
    put(path.join(packages, profile), "console.log('up'); process.stdin.resume()")
    const argv0 = path.join(packages, 'deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-x64')
    const host = spawn(process.execPath, [profile], { argv0, cwd: packages, env: { DSH_HOME: home } })
    onTestFinished(() => void host.kill())
    await once(host.stdout, 'data')
  }

  test('from PyPI blocks a change to the storages, unless it only runs our command', async () => {
    const home = scratch()
    writeLog(home, richStory(4))
    writeCache(home, richStory(4), 'Cart')
    put(path.join(home, 'profiles/doctor/package.json'), { dshSurgeonLauncher: 1, dsh: { profile: { bundles: [] } } })
    const rewind = () => dsh(home, 'rewind', 'rich', '--to-turn', '1', '--dry-run')
    await startExecutable(home, '0.2.1rc2', 'doctor')
    expect((await rewind()).exit).toBe(0)
    await startExecutable(home, '0.2.1rc2', 'acp')
    expect((await rewind()).error.message).toMatch(/^A host \(0\.2\.1-rc\.2, process \d+\) is serving/)
  })

  test('settles a doubt about the link, and is not taken for lock-less', async () => {
    const home = scratch()
    writeLog(home, richStory(0))
    linked(home, '0.1.0-rc.8')
    started(home, 'web', 0)
    await startExecutable(home, '0.2.1rc2', 'web')
    expect(await hostOf(home)).toBe('0.2.1-rc.2 running')
    expect((await dsh(home, 'set-preset', 'rich', 'read-only')).exit).toBe(0)
  })

  test('that takes no lock is seen after a newer one has started', async () => {
    const home = scratch()
    writeLog(home, richStory(0))
    await startHost(home, '0.1.2')
    started(home, 'sdk', 0)
    expect(await hostOf(home)).toBe('v4 started')
    expect((await dsh(home, 'set-preset', 'rich', 'read-only')).exit).toBe(3)
  })
})

test.each(['darwin', 'win32'])('on %s any host counts, but only for a home that one has served', (platform) => {
  const home = scratch()
  const real = process.platform
  const list = vi.spyOn(childProcess, 'execFileSync').mockReturnValue('  1 init\r\n 77 node /a/.bin/dsh acp\r\n')
  const become = (value: string): void => {
    Object.defineProperty(process, 'platform', { value })
    syncBuiltinESMExports()
  }
  try {
    become(platform)
    put(path.join(home, 'profiles/node_modules/dsh-surgeon/package.json'), {})
    put(path.join(home, 'profiles/doctor/package.json'), { dshSurgeonLauncher: 1 })
    started(home, 'doctor', 0)
    expect(hostsServing(home)).toEqual([])
    started(home, 'acp', 0)
    expect(hostsServing(home)).toMatchObject([{ pid: '77', isCertain: false }])
    list.mockReturnValue('')
    expect(hostsServing(home)).toBeUndefined()
  } finally {
    list.mockRestore()
    become(real)
  }
})

describe('after a downgrade', () => {
  function downgraded(): string {
    const home = scratch()
    for (const format of [0, 3, 4]) writeLog(home, story(format, 'twice'))
    for (const format of [0, 4]) writeLog(home, story(format, 'once'))
    writeLog(home, story(4, 'new'))
    writeLog(home, story(0, 'old'))
    linked(home, '0.1.2')
    started(home, 'sdk', 0, true)
    return home
  }

  test('doctor says what happened, and offers one command', async () => {
    const home = downgraded()
    const report = await dsh(home, 'doctor')
    expect([report.fix, report.causes[0].fix]).toEqual([undefined, `dsh repair --older-generation --home ${home}`])
    expect((await cli(['doctor', '--home', home])).stdout).toContain('The host was downgraded')
    expect((await dsh(home, 'set-preset', 'once', 'read-only')).error.message).toContain('--older-generation')
  })

  test('the whole home goes back after a question, as one operation', async () => {
    const home = downgraded()
    const before = snapshot(path.join(home, 'sessions'))
    expect((await dsh(home, 'repair', '--older-generation')).error.code).toBe('confirmation-required')
    const { sessions } = await dsh(home, 'repair', '--older-generation', '--yes')
    const told = (rows: any[], key: string) => Object.fromEntries(rows.map((row) => [row.id.slice(8), row[key]]))
    expect(told(sessions, 'status')).toEqual({ twice: 'changed', once: 'changed', new: 'unchanged' })
    expect(told((await dsh(home, 'doctor')).sessions, 'format')).toEqual({ twice: 0, once: 0, new: 4, old: 0 })
    await dsh(home, 'undo')
    expect(snapshot(path.join(home, 'sessions'))).toEqual(before)
  })

  test('nothing goes back for a host that reads it all', async () => {
    expect((await dsh(downgraded(), 'repair', '--older-generation', '--yes', '--host', 'v4')).exit).toBe(2)
  })
})
