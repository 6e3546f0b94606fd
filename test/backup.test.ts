import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import {
  bytesOf,
  framesOf,
  logPath,
  plainOf,
  put,
  writeCache,
  writeLog,
  writeWorkspace,
} from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { PROJECT, richStory, Story } from '../fixtures/builder/story.ts'
import { backup } from '../src/index.ts'
import { cli, codesOf, dsh, holdLock, scratch, snapshot } from './support/harness.ts'
import { leaky, scrub } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

const ID = 'session-chat'
function chat(format = 4) {
  const story = new Story(format, ID).preset('workspace-write').turn('One.', 'Yes.')
  if (format === 4) story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  return story.turn('Two.', 'Yes.').turn('Three.', 'Yes.')
}
const reasons = ({ skipped }: any) => skipped.map(({ reason }) => reason)
const results = ({ copied }: any) => copied.map(({ result }) => result)
const read = (file: string) => fs.readFileSync(file)
const keptIn = (dir: string) =>
  fs
    .readdirSync(path.join(dir, 'surgeon/operations'), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.jsonl/.test(name))

function addTurn(file: string, story: Story): Buffer {
  const from = story.events.length
  story.turn('More.', 'Yes.')
  const frames = framesOf({ header: story.header, events: story.events.slice(from) }).slice(1)
  const bytes = Buffer.concat(frames.map((frame) => frame.bytes))
  fs.appendFileSync(file, bytes)
  return bytes
}

function zero(file: string, from = 300, to = 400): void {
  const { atime, mtime } = fs.statSync(file)
  const bytes = read(file)
  fs.writeFileSync(file, bytes.fill(0, Math.min(from, bytes.length >> 1), Math.min(to, bytes.length)))
  fs.utimesSync(file, atime, mtime)
}

function homes(story = chat()) {
  const [home, dir] = [scratch(), path.join(scratch(), 'copy')]
  const file = writeLog(home, story)
  writeImage(home)
  writeWorkspace(home, PROJECT, [story.header.id])
  const title = writeCache(home, story, 'One.')
  const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
  return { home, dir, file, title, story, run, copy: logPath(dir, story.header) }
}

async function backedUp(story?: Story) {
  const made = homes(story)
  expect(await made.run('backup', made.dir)).toMatchObject({ exit: 0, skipped: [] })
  return made
}

test('the backup has the logs, attachments, titles and workspaces, and no settings', async () => {
  const { home, dir, run } = homes()
  team(home, 4)
  const wanted = snapshot(home)
  for (const name of ['.credentials.yaml', 'settings.yaml', 'storages/plugin.json'])
    put(path.join(home, name), `{"a":"${KEY}"}`)
  const plan = await run('backup', dir, '--dry-run')
  expect([fs.existsSync(dir), fs.existsSync(path.join(home, 'surgeon'))]).toEqual([false, false])
  expect(await run('backup', dir)).toMatchObject({ exit: 0, copied: plan.copied, attachments: 1 })
  expect(snapshot(dir)).toEqual(wanted)
  expect(await run('backup')).toMatchObject({ exit: 0, operation: null, unchanged: 3, backup: dir })
  expect((await cli(['backup', '--home', home, '--lang', 'zh'])).stdout).toContain('未变化的会话：3')
  expect(await run('backup', '--forget')).toMatchObject({ exit: 0, forgotten: true })
  expect(await run('backup')).toMatchObject({ exit: 2, error: { code: 'usage' } })
  expect(await run('backup', dir)).toMatchObject({ exit: 0, operation: null })
})

test('under a host, whole frames are copied, and growth piles nothing up', async () => {
  const { dir, file, copy, story, run } = await backedUp()
  const release = await holdLock(file)
  for (let turn = 0; turn < 3; turn++) {
    addTurn(file, story)
    const whole = read(file)
    fs.appendFileSync(file, whole.subarray(0, 20))
    const report = await run('backup')
    expect([report.exit, results(report), read(copy)]).toEqual([0, ['extended'], whole])
    fs.truncateSync(file, whole.length)
  }
  release()
  expect([keptIn(dir), (await dsh(dir, 'history')).operations.length]).toEqual([[], 2])
})

test('a plain log is copied up to its last whole line', async () => {
  const [home, dir] = [scratch(), scratch()]
  const story = richStory(4)
  put(logPath(home, story.header, true), `${plainOf(story)}{"type":"turn/st`)
  expect(await dsh(home, 'backup', dir)).toMatchObject({ exit: 0, sessions: [{ notes: [] }] })
  expect(read(logPath(dir, story.header, true)).toString()).toBe(plainOf(story).toString())
})

const firstFrames = (story: Story) =>
  Buffer.concat(
    framesOf(story)
      .slice(0, 4)
      .map(({ bytes }) => bytes),
  )
test.each<[string, (file: string, story: Story) => void, string]>([
  ['zeroes', (file) => zero(file), 'damaged'],
  ['an emptied log', (file) => fs.truncateSync(file), 'damaged'],
  ['zeroes at the end', (file) => fs.appendFileSync(file, Buffer.alloc(99)), 'damaged'],
  ['a cut in a frame', (file) => fs.truncateSync(file, fs.statSync(file).size - 9), 'differs'],
  ['a cut between frames', (file, story) => fs.writeFileSync(file, firstFrames(story)), 'differs'],
])('%s never replaces the good copy', async (_, damage, reason) => {
  const { dir, file, story, run } = await backedUp()
  const good = snapshot(dir)
  damage(file, story)
  for (const _again of [1, 2]) {
    const skipped = [{ session: ID, reason, fix: expect.stringContaining(`dsh repair ${ID}`) }]
    expect(await run('backup')).toMatchObject({ exit: 1, skipped })
  }
  expect(snapshot(dir)).toEqual(good)
})

test('turns behind damage are set aside, until a repair is followed', async () => {
  const { file, copy, story, run } = await backedUp()
  zero(file)
  addTurn(file, story)
  const [{ aside }] = (await run('backup')).skipped
  expect(read(aside)).toEqual(read(file))
  await run('repair', ID)
  expect([(await run('backup')).exit, read(copy), fs.existsSync(aside)]).toEqual([0, read(file), false])
  await run('undo')
  expect(reasons(await run('backup'))).toEqual(['damaged'])
})

test('a damaged session is copied if there is no better copy, and set aside if it would stop the others', async () => {
  const { home, dir, file, copy, run } = homes()
  zero(file)
  const other = richStory(4)
  const misplaced = put(path.join(home, 'sessions/--elsewhere--/session-rich/session.v4.jsonl.zstd'), bytesOf(other))
  const report = await run('backup', dir)
  expect([report.exit, reasons(report), read(copy)]).toEqual([1, ['refused'], read(file)])
  expect(read(report.skipped[0].aside)).toEqual(read(misplaced))
})

test('damaged attachments and stores are not copied', async () => {
  const { home, dir, title, run } = await backedUp()
  const good = snapshot(dir)
  const image = Object.keys(good).find((name) => name.startsWith('attachments')) as string
  for (const file of [title, path.join(home, image), path.join(home, 'storages/workspace.json')]) zero(file)
  expect([reasons(await run('backup')), snapshot(dir)]).toEqual([Array(3).fill('damaged-file'), good])
})

test('a session that vanishes stays, in its workspace', async () => {
  const { home, dir, file, copy, run } = await backedUp()
  fs.rmSync(path.dirname(file), { recursive: true })
  writeLog(home, richStory(4))
  writeWorkspace(home, PROJECT, ['session-rich'])
  expect(await run('backup')).toMatchObject({ exit: 0, onlyInBackup: [ID] })
  const { tables } = JSON.parse(read(path.join(dir, 'storages/workspace.json')).toString())
  expect(Object.values<any>(tables.workspaces)[0].sessionIds.sort()).toEqual([ID, 'session-rich'])
  expect([fs.existsSync(copy), (await run('backup')).operation]).toEqual([true, null])
})

test.each([
  [['rewind', ID, '--to-turn', '1']],
  [['trim', ID, '--turn', '1']],
  [['relocate', PROJECT, path.dirname(process.execPath)]],
])('%j and its undo are followed, and the replaced copy stays until it is pruned', async (argv) => {
  const { home, dir, run } = await backedUp()
  const first = snapshot(dir)
  const logs = (at: string) => Object.entries(snapshot(at)).filter(([name]) => name.startsWith('sessions'))
  expect((await run(...argv)).operation).not.toBeNull()
  expect([results(await run('backup')), logs(dir), keptIn(dir).length]).toEqual([['followed'], logs(home), 1])
  expect([(await dsh(dir, 'undo')).exit, snapshot(dir)]).toEqual([0, first])
  expect([(await run('backup', '--force')).exit, logs(dir)]).toEqual([0, logs(home)])
  await run('undo')
  expect([(await run('backup')).exit, logs(dir)]).toEqual([0, logs(home)])
  await dsh(dir, 'history', '--prune', '0s')
  expect(keptIn(dir)).toEqual([])
})

test('an old rewind does not excuse a later cut to the same place', async () => {
  const { file, run } = await backedUp()
  await run('rewind', ID, '--to-turn', '2')
  await run('backup')
  const rewound = read(file)
  await run('set-preset', ID, 'read-only')
  await run('backup')
  fs.writeFileSync(file, rewound)
  expect(reasons(await run('backup'))).toEqual(['differs'])
  expect(results(await run('backup', '--force'))).toEqual(['followed'])
})

test('a migration is followed, and the loss of the new generation is not', async () => {
  const { home, dir, run } = await backedUp(richStory(0))
  const newer = writeLog(home, richStory(4).turn('More.', 'Yes.'))
  expect([results(await run('backup')), snapshot(dir)]).toEqual([['followed'], snapshot(home)])
  fs.rmSync(newer)
  expect(reasons(await run('backup'))).toEqual(['differs'])
})

test.each([true, false])('rot in the backup is healed from the home (with its cache: %s)', async (hasCache) => {
  const { home, dir, run } = await backedUp()
  for (const name of [...Object.keys(snapshot(dir)), 'surgeon/backup-of.json']) zero(path.join(dir, name))
  if (!hasCache) fs.rmSync(path.join(dir, 'surgeon/cache'), { recursive: true })
  const report = await run('backup', '--verify')
  expect([report.exit, results(report), snapshot(dir)]).toEqual([0, ['healed'], snapshot(home)])
})

test('a folder that cannot be the backup is refused, and left as it is', async () => {
  const { home, dir, run } = await backedUp()
  const busy = path.dirname(put(path.join(scratch(), 'notes.txt'), 'mine'))
  const code = async (...argv: string[]) => (await run('backup', ...argv)).error?.code
  for (const place of [
    path.join(home, 'copy'),
    path.dirname(home),
    busy,
    path.join(busy, 'notes.txt'),
    (await backedUp()).dir,
  ])
    expect(await code(place)).toBe('not-allowed')
  expect(await code(path.join(busy, 'unmounted/dsh'))).toBe('not-found')
  fs.renameSync(dir, `${dir}-away`)
  expect(await code()).toBe('not-found')
  fs.mkdirSync(dir)
  expect([await code(), await code(dir), fs.readdirSync(dir), fs.readdirSync(busy)]).toEqual([
    'not-found',
    'not-found',
    [],
    ['notes.txt'],
  ])
})

test('a live host backs up one session with its children', async () => {
  const { home, dir } = homes()
  team(home, 4)
  const live = { root: path.join(home, 'sessions'), release: '0.2.1' }
  const lead = await backup(dir, { home, live, sessions: ['session-lead'] })
  expect([results(lead), lead.attachments]).toEqual([['added', 'added'], 0])
  expect(await backup(undefined, { home, live, sessions: [ID] })).toMatchObject({ attachments: 1, skipped: [] })
  expect(codesOf(await dsh(dir, 'doctor'))).toEqual(codesOf(await dsh(home, 'doctor')))
})

test('the sessions of another root are copied, and those in SQLite are listed', async () => {
  const { home, dir, run } = homes()
  const row = '- id: session-persistence-jsonl\n  config:\n    root: '
  const elsewhere = scratch()
  writeLog(elsewhere, richStory(4))
  for (const name of ['web', 'work'])
    put(path.join(home, 'profiles', name, 'package.json'), { dsh: { profile: { bundles: ['@deepseek-ai/dsh-base'] } } })
  put(path.join(home, 'profiles/work/cordis.patch.yml'), `${row}${JSON.stringify(path.join(elsewhere, 'sessions'))}\n`)
  put(path.join(home, 'sessions/.segments', `${'0'.repeat(64)}.json`), '{}')
  const report = await run('backup', dir)
  expect([report.exit, results(report), reasons(report)]).toEqual([1, ['added', 'added'], ['database']])
})

async function leaked() {
  const made = await backedUp(leaky(4))
  await made.run('rewind', 'leak', '--to-turn', '1')
  await made.run('backup')
  return made
}

test('scrub reaches the backup and its replaced copies', async () => {
  const { home, dir, run } = await leaked()
  const plan = await cli(['scrub', '--stdin', '--json', '--home', home], { input: KEY })
  expect([plan.exit, holders(KEY, dir).length]).toEqual([2, 3])
  const { exit, cleaned } = await scrub(home)
  expect([exit, cleaned, holders(KEY, home, dir)]).toEqual([0, JSON.parse(plan.stdout).cleaned, []])
  expect([(await run('backup')).exit, holders(KEY, dir), keptIn(dir).length]).toEqual([0, [], 1])
})

test.each([false, true])(
  'a backup that scrub missed is listed, and the next one catches up (a session is gone: %s)',
  async (isGone) => {
    const { home, dir, run } = await leaked()
    const other = writeLog(home, leaky(4, 'session-other'))
    await run('backup')
    if (isGone) fs.rmSync(other)
    fs.renameSync(dir, `${dir}-away`)
    expect(await scrub(home)).toMatchObject({ exit: 1, left: [{ reason: 'backup' }] })
    fs.renameSync(`${dir}-away`, dir)
    expect([reasons(await run('backup')), holders(KEY, dir).length]).toEqual(isGone ? [['unscrubbed'], 1] : [[], 0])
    await scrub(home)
    expect([(await run('backup')).exit, holders(KEY, dir)]).toEqual([0, []])
  },
)

test('a log that scrub had to leave does not bring the secret back', async () => {
  const { home, dir, file, run } = await leaked()
  const release = await holdLock(file)
  expect((await scrub(home)).exit).toBe(3)
  release()
  expect([reasons(await run('backup')), holders(KEY, dir)]).toEqual([['scrubbed'], []])
  await scrub(home)
  expect([(await run('backup')).exit, holders(KEY, dir)]).toEqual([0, []])
})

test('clean and usage work on both homes', async () => {
  const { home, dir, run } = await backedUp()
  const before = snapshot(dir)
  for (const at of [home, dir]) {
    expect(await dsh(at, 'clean', '--yes')).toMatchObject({ exit: 0, freed: [] })
    expect((await dsh(at, 'usage')).sessions).toHaveLength(1)
  }
  expect([snapshot(dir), (await run('backup')).operation]).toEqual([before, null])
})
