import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, plainOf, put, readLog, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { IMAGE, writeImage } from '../fixtures/builder/image.ts'
import { PROJECT, richStory, Story } from '../fixtures/builder/story.ts'
import { codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const chat = (format = 4, header = {}) =>
  new Story(format, 'session-chat', header).preset('workspace-write').turn('One.', 'Yes.')
const results = ({ imported }: any) => imported.map(({ result }) => result)
const everything = (dir: string) => [snapshot(dir), fs.readdirSync(dir, { recursive: true })]
const workspaces = (home: string): any[] =>
  Object.values(JSON.parse(fs.readFileSync(path.join(home, 'storages/workspace.json'), 'utf8')).tables.workspaces)

function homes() {
  const [there, here] = [scratch(), scratch()]
  writeLog(here, richStory(4))
  writeWorkspace(here, PROJECT, ['session-rich'])
  const run = (...argv: string[]) => dsh(here, ...argv, '--host', 'v4')
  return { there, here, run, bring: (...argv: string[]) => run('import', there, ...argv) }
}

test('a home comes with its children, attachments, titles and places; twice changes nothing; undo takes it all back', async () => {
  const { there, here, run, bring } = homes()
  team(there, 4)
  const story = chat()
  story.events.findLast(({ type }) => type === 'user/message').data.content.push(IMAGE)
  writeLog(there, story)
  writeImage(there)
  const [source, before] = [everything(there), snapshot(here)]
  const plan = await bring('--dry-run')
  expect(snapshot(here)).toEqual(before)
  const report = await bring()
  expect([results(report), report.imported]).toEqual([['added', 'added', 'added'], plan.imported])
  expect(fs.readFileSync(logPath(here, story.header))).toEqual(bytesOf(story))
  expect(codesOf(await run('doctor'))).toEqual([])
  expect(workspaces(here)[0].sessionIds.sort()).toEqual(['session-chat', 'session-lead', 'session-rich'])
  expect((await run('usage')).sessions.find(({ id }) => id === 'session-chat').title).toBe('One.')
  expect(await bring()).toMatchObject({ exit: 0, operation: null })
  await run('undo')
  expect([snapshot(here), everything(there)]).toEqual([before, source])
})

test('a session folder comes with its children and no other', async () => {
  const { there, run } = homes()
  team(there, 4)
  writeLog(there, chat())
  const { imported } = await run('import', path.join(there, 'sessions/--tmp--/session-lead'))
  expect(imported.map(({ id }) => id)).toEqual(['member-reviewer', 'session-lead'])
})

test('a Windows project needs --map, and gets a workspace of its own', async () => {
  const { there, here, run, bring } = homes()
  const story = chat(4, { cwd: 'C:\\Work\\shop' })
  story.emit('working-directory/change', { cwd: 'C:\\Work\\shop\\api' })
  put(logPath(there, story.header, true), plainOf(story))
  const work = scratch()
  fs.mkdirSync(path.join(work, 'shop/api'), { recursive: true })
  expect((await bring()).error.message).toContain('--map')
  expect((await bring('--map', `D:\\x=${work}`)).error.code).toBe('not-found')
  const cwd = path.join(work, 'shop')
  expect((await bring('--map', `c:\\work=${work}`)).imported).toMatchObject([{ cwd }])
  expect(readLog(logPath(here, { ...story.header, cwd })).events.at(-1).data.cwd).toBe(path.join(cwd, 'api'))
  expect(workspaces(here)[1]).toMatchObject({ path: cwd, title: 'shop', sessionIds: ['session-chat'] })
  expect([codesOf(await run('doctor')), results(await bring())]).toEqual([[], ['already-here']])
  expect((await bring('--map', `c:\\work=${work}`)).notes.join()).not.toContain('relocate')
  expect((await bring('--map', `c:\\work=${scratch()}`)).notes.join()).toContain('`relocate` moves it')
})

test.each([0, 2, 4])(
  'v%i: a longer copy extends, a shorter does nothing, and a diverged one is kept beside, once',
  async (format) => {
    const { there, here, run, bring } = homes()
    const opened = chat(format)
    opened.emit('session/end-seed', {})
    const file = writeLog(here, opened)
    const longer = chat(format).turn('Two.', 'There.')
    writeLog(there, longer)
    expect([results(await bring()), readLog(file).events]).toEqual([['extended'], longer.events])
    writeLog(there, chat(format))
    expect(results(await bring())).toEqual(['already-here'])

    const branch = () => chat(format).turn('Two.', 'Elsewhere.')
    writeLog(there, branch().turn('Three.', '', { calls: [1], crash: true }))
    const [{ id, result }] = (await bring()).imported
    expect([result, readLog(file).events, results(await bring())]).toEqual(['beside', longer.events, ['already-here']])
    expect((await run('recall', id)).rounds[1].assistant).toBe('Elsewhere.')
    expect((await run('doctor')).exit).toBe(0)
  },
)

test('a longer copy of a branch extends its fork, and a longer one in a newer format becomes a new generation', async () => {
  const { there, here, run, bring } = homes()
  writeLog(here, chat().turn('Two.', 'Here.'))
  writeLog(there, chat().turn('Two.', 'There.'))
  const [{ id }] = (await bring()).imported
  writeLog(there, chat().turn('Two.', 'There.').turn('Three.', 'More.'))
  expect((await bring()).imported).toMatchObject([{ id, result: 'extended' }])
  const old = homes()
  const file = writeLog(old.here, chat(0))
  expect(results(await old.run('import', there))).toEqual(['extended'])
  expect([
    fs.readdirSync(path.dirname(file)).filter((name) => name.endsWith('.zstd')).length,
    (await run('doctor')).exit,
  ]).toEqual([2, 0])
})

test('wider access is announced, for a new session and for one that grows', async () => {
  const { there, here, bring } = homes()
  writeLog(here, chat().preset('read-only'))
  writeLog(there, chat().preset('read-only').preset('workspace-write'))
  writeLog(there, new Story(4, 'session-full').preset('danger-full-access').turn('Hi.', 'Hi.'))
  writeLog(there, new Story(4, 'session-usual').preset('workspace-write').turn('Hi.', 'Hi.'))
  const { imported, sessions } = await bring()
  expect(imported.map(({ access }) => access.wider)).toEqual([true, true, false])
  expect(sessions.map(({ notes }) => notes.join().includes('wider'))).toEqual([true, true, false])
})

test('one session that would harm the home refuses all, unless it may be skipped', async () => {
  const { there, here, run, bring } = homes()
  writeLog(there, chat())
  put(logPath(there, { ...chat().header, id: 'session-zeroed' }), Buffer.alloc(300))
  const before = snapshot(here)
  expect([(await bring()).exit, (await dsh(here, 'import', there, '--host', 'v0')).exit, snapshot(here)]).toEqual([
    2,
    2,
    before,
  ])
  const skipping = await bring('--skip-refused')
  expect([skipping.exit, skipping.sessions.map(({ status }) => status)]).toEqual([1, ['changed', 'failed']])
  for (const source of [here, path.join(there, 'absent'), scratch()]) expect((await run('import', source)).exit).toBe(2)
})
