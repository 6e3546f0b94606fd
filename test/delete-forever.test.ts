import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import type { Story } from '../fixtures/builder/story.ts'
import { deleteSessions } from '../src/index.ts'
import { copyHome } from './support/copy-home.ts'
import { beforeCalls, CHANGES } from './support/disk-hooks.ts'
import { familyHome, idsIn, PRIVATE, storeOf } from './support/family-home.ts'
import { cli, codesOf, dsh, scratch, snapshot } from './support/harness.ts'
import { holders } from './support/secrets.ts'

const forever = (home: string, ...names: string[]) => dsh(home, 'delete', ...names, '--forever', '--yes')
const showImage = ({ events }: Story) => events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
const STAYING = ['session-fork', 'session-other']

/** Leaves the lead's words in backups, journals, caches, and the backup with its own history. */
async function usedHome() {
  const home = familyHome((lead, _, place) => writeImage(place) && showImage(lead))
  const backup = path.join(home, '../backup')
  const run = async (...argv: string[]) => (await dsh(home, ...argv)).operation
  await run('backup', backup)
  await run('set-preset', 'lead', 'read-only', '--members')
  const others = await run('rewind', 'other', '--to-turn', '1')
  await run('rename-member', 'lead', 'reviewer', 'auditor', '--in-place')
  await run('backup')
  await run('list')
  return { home, backup, others }
}

test('no word of the session is left in the home or the backup, and other operations can still be undone', async () => {
  const { home, backup, others } = await usedHome()
  const temporary = scratch()
  const spills = `dsh-spill-abcdef/session-${createHash('sha256').update('session-lead').digest('hex').slice(0, 12)}`
  put(path.join(temporary, spills, 'out.txt'), PRIVATE)
  expect(holders(PRIVATE, path.join(backup, 'surgeon'))).not.toEqual([])
  const { stdout } = await cli(['delete', 'lead', '--forever', '--yes', '--json', '--home', home], {
    env: { TMPDIR: temporary },
  })
  expect(JSON.parse(stdout)).toMatchObject({ irreversible: true, left: [], purged: { attachments: 2 } })
  expect(holders(PRIVATE, home, backup, temporary)).toEqual([])
  for (const place of [home, backup]) {
    expect([await idsIn(place), codesOf(await dsh(place, 'doctor'))]).toEqual([STAYING, []])
    expect(Object.keys(snapshot(place)).filter((name) => name.startsWith('attachments'))).toEqual([])
  }
  expect((await dsh(home, 'undo')).exit).toBe(2)
  expect((await dsh(home, 'history')).operations.map(({ command }) => command)).toEqual(['delete', 'rewind'])
  expect(fs.readdirSync(path.join(home, 'surgeon/operations'))).toHaveLength(2)
  expect((await dsh(home, 'undo', others)).exit).toBe(0)
  expect(holders(PRIVATE, home)).toEqual([])
  expect((await dsh(home, 'backup')).exit).toBe(0)
})

test('an operation on several sessions can still be undone for those that stay', async () => {
  const home = familyHome()
  const moved = await dsh(home, 'relocate', '/tmp', scratch())
  await forever(home, 'lead')
  expect(holders(PRIVATE, home)).toEqual([])
  expect((await dsh(home, 'undo', moved.operation)).exit).toBe(0)
  expect(fs.readdirSync(path.join(home, 'sessions/--tmp--'))).toEqual(STAYING)
  expect(storeOf(home, 'workspace').tables.workspaces.w1).toMatchObject({ path: '/tmp', sessionIds: STAYING })
})

test.each([
  ['delete', 'session-lead'],
  ['delete', `Plan ${PRIVATE}`],
  ['quarantine', 'lead'],
])('it works after %s, by the name %s', async (command, name) => {
  const { home, backup } = await usedHome()
  await dsh(home, command, 'lead')
  expect((await forever(home, name)).deleted).toHaveLength(3)
  expect(holders(PRIVATE, home, backup)).toEqual([])
  expect([await idsIn(home), codesOf(await dsh(home, 'doctor'))]).toEqual([STAYING, []])
  expect(await forever(home, 'session-lead')).toMatchObject({ exit: 0, operation: null })
})

test('it works on a session that only the backup has', async () => {
  const home = familyHome()
  const backup = path.join(home, '../backup')
  await dsh(home, 'backup', backup)
  fs.rmSync(path.join(home, 'sessions/--tmp--/session-other'), { recursive: true })
  expect((await forever(home, 'other')).backup).toEqual({ dir: backup, sessions: ['session-other'] })
  expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
})

test('a backup that is not mounted is named with the command that finishes the job', async () => {
  const { home, backup } = await usedHome()
  fs.renameSync(backup, `${backup}-away`)
  const report = await forever(home, 'lead')
  expect(report).toMatchObject({ exit: 1, left: [{ path: backup }] })
  fs.renameSync(`${backup}-away`, backup)
  const argv = report.left[0].message.split('run: dsh ')[1].split(' ')
  expect((await cli(argv)).exit).toBe(2)
  expect((await cli(argv, { answer: () => 'y' })).exit).toBe(0)
  expect(holders(PRIVATE, home, backup)).toEqual([])
})

test('one question shows all that will go, and "no" leaves it', async () => {
  const { home, backup } = await usedHome()
  const before = holders(PRIVATE, home, backup)
  const argv = ['delete', 'lead', '--forever', '--home', home]
  const refused = await cli(argv, { answer: () => 'n' })
  expect(refused.stdout).toMatch(
    /will delete 3 sessions.*member-helper.*attachments.*3 sessions in the backup.*cannot be undone/s,
  )
  expect([refused.exit, holders(PRIVATE, home, backup)]).toEqual([2, before])
  expect((await cli(argv, { answer: () => 'y' })).stderr.match(/\[y\/N\]/g)).toHaveLength(1)
})

test.each([
  ['another session uses it', async () => {}, 0],
  ['only the backup of another session uses it', (home) => dsh(home, 'rewind', 'other', '--to-turn', '1'), 0],
  [
    'the log that used it cannot be read',
    (home) => put(path.join(home, 'sessions/--tmp--/session-other/session.v4.jsonl.zstd'), Buffer.alloc(500)),
    1,
  ],
] as [string, (home: string) => unknown, number][])('an attachment stays if %s', async (_, prepare, exit) => {
  const home = familyHome((lead, other) => [lead, other].forEach(showImage))
  const image = writeImage(home)
  await prepare(home)
  expect([(await forever(home, 'lead')).exit, fs.existsSync(image)]).toEqual([exit, true])
})

test('nothing goes if a session starts to use its attachment while the question waits', async () => {
  const home = familyHome(showImage)
  const image = writeImage(home)
  const confirm = async () => {
    const other = readLog(path.join(home, 'sessions/--tmp--/session-other/session.v4.jsonl.zstd'))
    showImage(other as Story)
    return Boolean(writeLog(home, other))
  }
  await expect(deleteSessions(['lead'], { home, forever: true, confirm })).rejects.toThrow('uses the attachment')
  expect([fs.existsSync(image), (await idsIn(home)).length]).toEqual([true, 5])
})

test('after a crash at any point, the same command finishes the job', async () => {
  const home = familyHome()
  await dsh(home, 'set-preset', 'lead', 'read-only')
  const { operation } = await dsh(home, 'rewind', 'other', '--to-turn', '1')
  const [folder, crashes] = [scratch(), [] as string[]]
  const crash = (count: number) => count % 3 === 0 && crashes.push(copyHome(home, path.join(folder, String(count))))
  await beforeCalls(CHANGES, crash, () => forever(home, 'lead'))
  expect(crashes.length).toBeGreaterThan(20)
  for (const copy of crashes) {
    expect((await forever(copy, 'lead')).exit, copy).toBe(0)
    expect([holders(PRIVATE, copy), snapshot(copy)], copy).toEqual([[], snapshot(home)])
    expect((await dsh(copy, 'undo', operation)).exit).toBe(0)
  }
})
