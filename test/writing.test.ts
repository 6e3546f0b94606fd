import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { broken, team } from '../fixtures/builder/cases.ts'
import {
  bytesOf,
  encode,
  framesOf,
  linesOf,
  logPath,
  put,
  readLog,
  writeCache,
  writeLog,
  writeWorkspace,
} from '../fixtures/builder/files.ts'
import { PROJECT, richStory, Story } from '../fixtures/builder/story.ts'
import { cli, codesOf, copyOfFixture, dsh, holdLock, scratch, snapshot } from './support/harness.ts'
import { startHost } from './support/stand-in-host.ts'

const readJson = (file: string) => JSON.parse(fs.readFileSync(file, 'utf8'))

function hostAppends(file: string, add: (story: Story) => unknown): void {
  const { header, events } = readLog(file)
  const story = Object.assign(new Story(header.version, header.id), {
    events: [...events],
    turns: events.filter(({ type }) => type === 'turn/start').length,
    ids: 1000,
  })
  add(story)
  fs.appendFileSync(file, encode(Buffer.from(linesOf(story.events.slice(events.length)))))
}

describe('set-preset', () => {
  test('appends one frame with all three events, and changes no existing byte', async () => {
    const home = scratch()
    const file = writeLog(home, new Story(4, 'session-a').preset('danger-full-access'))
    fs.chmodSync(file, 0o640)
    const before = fs.readFileSync(file)
    const report = await dsh(home, 'set-preset', 'a', 'read-only')
    expect(report.sessions[0]).toMatchObject({ status: 'changed', invented: [[3, 5]], lost: [], dropped: [] })
    const added = readLog(file).events.slice(3)
    expect(added.map(({ data }) => data)).toEqual([{ preset: 'read-only' }, { mode: 'read-only' }, { policy: 'ask' }])
    expect(fs.readFileSync(file)).toEqual(Buffer.concat([before, encode(Buffer.from(linesOf(added)))]))
    expect(fs.statSync(file).mode & 0o777).toBe(0o640)
    expect(fs.statSync(path.join(home, 'surgeon')).mode & 0o777).toBe(0o700)
    expect((await dsh(home, 'set-preset', 'a', 'read-only')).operation).toBeNull()
  })

  test('refuses an unknown preset with the catalog', async () => {
    const { exit, error } = await dsh(copyOfFixture('demo'), 'set-preset', '51f0', 'root')
    expect([exit, error.message]).toEqual([
      2,
      expect.stringContaining('read-only, workspace-write, danger-full-access'),
    ])
  })

  test('never appends behind a torn frame', async () => {
    const home = copyOfFixture('cases/torn-tail')
    const before = snapshot(home)
    expect(await dsh(home, 'set-preset', 'rich', 'read-only')).toMatchObject({ exit: 2, error: { code: 'damaged' } })
    expect(snapshot(home)).toEqual(before)
  })

  test('writes to the generation that the host reads', async () => {
    const home = scratch()
    const [old, newest] = [0, 4].map((format) => writeLog(home, richStory(format))) as [string, string]
    await dsh(home, 'set-preset', 'rich', 'read-only')
    expect(fs.readFileSync(old)).toEqual(bytesOf(richStory(0)))
    expect(readLog(newest).events.at(-2).data.mode).toBe('read-only')
  })
})

describe('a dangling preset', () => {
  test.each([
    ['read-only', [], 'read-only'],
    ['danger-full-access', [], 'workspace-write'],
    ['read-only', ['--preset', 'danger-full-access'], 'danger-full-access'],
  ])('after %s, with %j, becomes %s', async (earlier, flags, expected) => {
    const home = scratch()
    const file = writeLog(home, new Story(4, 'session-a').preset(earlier).preset('auto'))
    await dsh(home, 'repair', 'a', ...flags)
    expect(
      readLog(file)
        .events.slice(6, 8)
        .map(({ data }) => data),
    ).toEqual([{ preset: expected }, { mode: expected }])
  })

  test('is no fault where the catalog has auto', async () => {
    expect(
      codesOf(await dsh(copyOfFixture('cases/dangling-auto'), 'doctor', '--presets', 'workspace-write,auto')),
    ).toEqual([])
  })
})

describe('locks', () => {
  test.each([
    ['set-preset', 'lead', 'read-only'],
    ['set-model', 'lead', 'p/m', '--force'],
    ['rewind', 'lead', '--to-turn', '0'],
    ['quarantine', 'lead'],
    ['relocate', PROJECT, '/srv/shop'],
    ['add-member', 'lead', 'tester', '--description', 'Tests'],
    ['rename-member', 'lead', 'reviewer', 'auditor'],
    ['routes', 'set', 'lead', 'p/m'],
    ['undo'],
  ])('%s exits 3 and changes nothing while a host holds the lock', async (...argv) => {
    const home = scratch()
    const { lead } = team(home, 4)
    await dsh(home, 'set-preset', 'lead', 'danger-full-access')
    await holdLock(lead)
    const before = snapshot(home)
    expect([(await dsh(home, ...argv)).exit, (await dsh(home, ...argv, '--dry-run')).exit]).toEqual([3, 3])
    expect(snapshot(home)).toEqual(before)
  })

  test('a repair of the home goes on past a locked session, and a member is mended under a running lead', async () => {
    const home = copyOfFixture('demo')
    for (const id of ['session-90af', 'session-31aa']) await holdLock(logPath(home, { id, cwd: PROJECT, version: 4 }))
    const { exit, sessions } = await dsh(home, 'repair', '--yes')
    expect(exit).toBe(3)
    expect(Object.fromEntries(sessions.map(({ id, status }) => [id, status]))).toMatchObject({
      b52e: 'changed',
      'session-7d1c': 'changed',
      'session-90af': 'locked',
    })
  })

  test('a log that grows while the user is asked is left alone', async () => {
    const home = scratch()
    const file = writeLog(home, broken(richStory(4), 'unanswered-call'))
    const answer = () => {
      hostAppends(file, (story) => story.turn('Still there?', 'Yes.'))
      return 'y'
    }
    expect((await cli(['repair', '--home', home], { answer })).exit).toBe(3)
    expect(readLog(file).events.at(-1).data.turn).toBe(4)
  })
})

describe.runIf(process.platform === 'linux')('a running host', () => {
  test('that takes no lock blocks every write, until the user vouches', async () => {
    const home = scratch()
    writeLog(home, richStory(0))
    await startHost(home, '0.1.1-rc.2')
    expect(await dsh(home, 'set-preset', 'rich', 'read-only', '--host', 'v4')).toMatchObject({
      exit: 3,
      error: { code: 'host-running' },
    })
    expect((await dsh(home, 'set-preset', 'rich', 'read-only', '--host-stopped')).exit).toBe(0)
  })

  test('that locks blocks only what changes its storages', async () => {
    const home = scratch()
    writeLog(home, richStory(4))
    writeCache(home, richStory(4), 'Cart')
    await startHost(home, '0.1.7')
    expect((await dsh(home, 'set-preset', 'rich', 'read-only')).exit).toBe(0)
    expect((await dsh(home, 'rewind', 'rich', '--to-turn', '1')).exit).toBe(3)
  })

  test('on another home blocks nothing', async () => {
    const home = scratch()
    writeLog(home, richStory(0))
    await startHost(scratch(), '0.1.1-rc.2')
    expect((await dsh(home, 'set-preset', 'rich', 'read-only')).exit).toBe(0)
  })
})

describe('a repair of the whole home', () => {
  test('asks once, and with no terminal prints its plan and exits 2', async () => {
    const home = copyOfFixture('demo')
    const before = snapshot(home)
    expect(await cli(['repair', '--home', home])).toMatchObject({
      exit: 2,
      stdout: expect.stringContaining('3 sessions to change'),
    })
    expect((await cli(['repair', '--home', home], { answer: () => '' })).exit).toBe(2)
    expect(snapshot(home)).toEqual(before)
    expect((await cli(['repair', '--home', home], { answer: () => 'y' })).exit).toBe(0)
    expect((await dsh(home, 'doctor')).exit).toBe(0)
  })

  test('--only leaves the rest, and says so with exit 1', async () => {
    const report = await dsh(copyOfFixture('demo'), 'repair', '--yes', '--only', 'dangling-preset')
    expect([report.exit, codesOf(report)]).toEqual([1, ['frame-damage', 'unanswered-call']])
  })

  test('leaves what only a newer host would refuse until --host names it', async () => {
    const home = copyOfFixture('cases/old-descriptor')
    expect((await dsh(home, 'repair', '--yes')).operation).toBeNull()
    expect((await dsh(home, 'doctor')).upgrade).toEqual({ sessions: 1, fix: `dsh repair --home ${home} --host v4` })
  })

  test('retires stale cache rows, keeps the title, and lists the session again', async () => {
    const home = scratch()
    const log = broken(richStory(4), 'unanswered-call')
    writeLog(home, log)
    const [cache, workspace] = [writeCache(home, log, 'Old title'), writeWorkspace(home, PROJECT, ['session-other'])]
    await dsh(home, 'repair', '--yes')
    expect(readJson(cache).record.rows).toEqual({
      title: { ver: 1, seq: log.events.length, val: 'Why is the cart total wrong?' },
    })
    expect(readJson(workspace).tables.workspaces.w1.sessionIds).toEqual(['session-rich', 'session-other'])
  })

  test('keeps the bytes of every frame that needs no change', async () => {
    const home = scratch()
    const log = broken(richStory(4), 'call-mismatch')
    const file = writeLog(home, log)
    await dsh(home, 'repair', '--yes')
    const after = fs.readFileSync(file)
    expect(framesOf(log).filter(({ bytes }) => !after.includes(bytes))).toHaveLength(1)
  })
})

describe('undo', () => {
  async function repaired() {
    const home = scratch()
    const file = writeLog(home, broken(richStory(3), 'unanswered-call'))
    const before = snapshot(home)
    return { home, file, before, ...(await dsh(home, 'repair', 'rich')) }
  }

  test('does not count opening the session as work', async () => {
    const { home, file, before } = await repaired()
    hostAppends(file, (story) => story.emit('session/end-seed', {}))
    expect((await dsh(home, 'undo')).exit).toBe(0)
    expect(snapshot(home)).toEqual(before)
  })

  test('counts the turns that it would cost, and with --force backs them up', async () => {
    const { home, file, before } = await repaired()
    hostAppends(file, (story) => story.turn('a', 'b').turn('c', 'd'))
    const worked = snapshot(home)
    expect(await dsh(home, 'undo')).toMatchObject({ exit: 2, error: { message: expect.stringContaining('2 turns') } })
    const { operation } = await dsh(home, 'undo', '--force')
    expect(snapshot(home)).toEqual(before)
    await dsh(home, 'undo', operation)
    expect(snapshot(home)).toEqual(worked)
  })

  test('says that a newer generation would hide the restored log', async () => {
    const { home } = await repaired()
    writeLog(home, richStory(4))
    expect((await dsh(home, 'undo')).error.message).toContain('session.v4.jsonl.zstd')
  })

  test('refuses a backup that has changed', async () => {
    const { home, operation } = await repaired()
    const folder = path.join(home, 'surgeon/operations', operation)
    put(path.join(folder, readJson(path.join(folder, 'operation.json')).files[0].before.backup), Buffer.alloc(9000))
    expect(await dsh(home, 'undo')).toMatchObject({ exit: 2, error: { code: 'damaged' } })
  })

  test('reverts one session, and then the rest', async () => {
    const home = copyOfFixture('demo')
    const before = snapshot(home)
    await dsh(home, 'repair', '--yes')
    await dsh(home, 'undo', '--session', '90af')
    expect(codesOf(await dsh(home, 'doctor'))).toEqual(['unanswered-call'])
    await dsh(home, 'undo')
    expect(snapshot(home)).toEqual(before)
    expect((await dsh(home, 'history')).operations.map(({ state }) => state)).toEqual(['done', 'done', 'undone'])
    expect((await dsh(home, 'undo')).exit).toBe(2)
  })

  test('reverts a store entry by entry when the host has written to it since', async () => {
    const home = copyOfFixture('cases/unlisted-session')
    await dsh(home, 'repair', '--yes')
    const workspace = writeWorkspace(home, PROJECT, ['session-new', 'session-rich'])
    await dsh(home, 'undo')
    expect(readJson(workspace).tables.workspaces.w1.sessionIds).toEqual(['session-new'])
  })

  test('works for a stray file, whose backups lie beside it', async () => {
    const bytes = bytesOf(broken(richStory(4), 'unanswered-call'))
    const file = put(path.join(scratch(), 'my log.jsonl.zstd'), bytes)
    const { undo, operation } = JSON.parse((await cli(['repair', file, '--json'])).stdout)
    expect(undo).toBe(`dsh undo --home '${file}' ${operation}`)
    expect(fs.readdirSync(path.dirname(file))).toEqual(['my log.jsonl.zstd', 'my log.jsonl.zstd.surgeon'])
    await dsh(file, 'undo')
    expect(fs.readFileSync(file)).toEqual(bytes)
  })

  test('still reverts an operation that was stored in version 1 of the backup format', async () => {
    const home = copyOfFixture('backup-v1')
    expect((await dsh(home, 'undo')).exit).toBe(0)
    expect(codesOf(await dsh(home, 'doctor'))).toEqual(['broken-store', 'dual-format'])
  })

  test('history --prune frees only what is old enough', async () => {
    const { home } = await repaired()
    expect((await dsh(home, 'history', '--prune', '1h')).pruned).toEqual([])
    expect((await dsh(home, 'history', '--prune', '0s', '--dry-run')).pruned).toHaveLength(1)
    expect((await dsh(home, 'history', '--prune', '0s')).pruned).toHaveLength(1)
    expect(fs.readdirSync(path.join(home, 'surgeon/operations'))).toEqual([])
  })
})
