import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, put, readLog, wordsOf, writeLog } from '../fixtures/builder/files.ts'
import { namedFamily } from '../fixtures/builder/newer.ts'
import { Story, text } from '../fixtures/builder/story.ts'
import { familyHome, idsIn, storeOf } from './support/family-home.ts'
import { cli, codesOf, dsh, holdLock, scratch, snapshot } from './support/harness.ts'

const eventsOf = (home: string, id: string, version = 4) => readLog(logPath(home, { id, cwd: '/tmp', version })).events
const mentions = (home: string, id: string) =>
  Object.keys(snapshot(home)).filter((name) => name.includes(id) || fs.readFileSync(path.join(home, name)).includes(id))

describe('a session', () => {
  test('goes with its children and all its entries, and undo gives every byte back', async () => {
    const home = familyHome()
    const before = snapshot(home)
    const report = await dsh(home, 'delete', 'lead')
    expect(report).toMatchObject({ exit: 0, forks: ['session-fork'], left: [] })
    expect(report.deleted).toMatchObject([
      { id: 'session-lead', turns: 2 },
      { id: 'member-reviewer', parent: 'session-lead' },
      { id: 'member-helper', parent: 'member-reviewer' },
    ])
    expect(report.notes.join()).toMatch(/session-fork.* stays\. It holds a copy/)
    expect(report.sessions.at(-1).notes).toEqual(['This includes its 1 scheduled task.'])
    expect(await idsIn(home)).toEqual(['session-fork', 'session-other'])
    expect(
      [...mentions(home, 'session-lead'), ...mentions(home, 'member-')].filter((name) => /json$/.test(name)),
    ).toEqual([])
    expect(Object.keys(storeOf(home, 'schedule').tables.tasks)).toEqual(['other'])
    expect(fs.readdirSync(path.join(home, 'surgeon/plugin/overrides'))).toEqual([])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
    expect((await dsh(home, 'undo')).exit).toBe(0)
    expect(snapshot(home)).toEqual(before)
    expect(fs.readdirSync(path.join(home, 'surgeon/plugin/overrides'))).toEqual(['member-reviewer.json'])
  })

  test('gets its entries back one by one, when the stores have changed since', async () => {
    const home = familyHome()
    const first = await dsh(home, 'delete', 'lead')
    await dsh(home, 'delete', 'other')
    await dsh(home, 'undo', first.operation)
    const { global, tables } = storeOf(home, 'workspace')
    expect(tables.workspaces.w1.sessionIds).toEqual(['session-lead', 'session-fork'])
    expect([global.archivedSessionIds, global.pinnedSessionIds]).toEqual([['session-lead'], ['session-lead']])
    expect(Object.keys(storeOf(home, 'schedule').tables.tasks)).toEqual(['lead'])
  })

  test.each([
    ['a dry run', ['lead', '--dry-run'], 0],
    ['one name that fits nothing', ['lead', 'nothing'], 2],
    ['a member of two leads', ['lead', 'other', '--member', 'reviewer'], 2],
    ['a member that is not there', ['lead', '--member', 'nobody'], 2],
    ['--forever with nobody to ask', ['lead', '--forever'], 2],
  ])('stays whole after %s', async (_, argv, exit) => {
    const home = familyHome()
    const before = snapshot(home)
    expect((await dsh(home, 'delete', ...argv)).exit).toBe(exit)
    expect(snapshot(home)).toEqual(before)
  })

  test('stays whole if a host has one of its children open', async () => {
    const home = familyHome()
    const before = snapshot(home)
    await holdLock(path.join(home, 'sessions/--tmp--/member-helper/session.v4.jsonl.zstd'))
    expect((await dsh(home, 'delete', 'lead')).exit).toBe(3)
    expect(snapshot(home)).toEqual(before)
  })

  test('takes along the archives of its earlier turns', async () => {
    const home = familyHome()
    const { split } = await dsh(home, 'compact', 'other', '--keep-turns', '1', '--split')
    const ids = ['session-other', split.archives[0].id]
    expect((await dsh(home, 'delete', 'other')).deleted.map(({ id }) => id)).toEqual(ids)
    expect((await dsh(home, 'delete', 'other', '--forever', '--yes')).deleted.map(({ id }) => id)).toEqual(ids)
    expect((await dsh(home, 'history')).operations.map(({ command }) => command)).toEqual(['delete'])
  })

  test('leaves its archives to a branch of it that stays', async () => {
    const home = familyHome()
    const { split } = await dsh(home, 'compact', 'other', '--keep-turns', '1', '--split')
    const { header, events } = readLog(logPath(home, { id: 'session-other', cwd: '/tmp', version: 4 }))
    const branch = 'branch-0123abcd-session-other'
    writeLog(home, { header: { ...header, id: branch }, events })
    expect(await dsh(home, 'delete', 'other')).toMatchObject({ deleted: [{ id: 'session-other' }], forks: [branch] })
    expect((await dsh(home, 'delete', branch)).deleted).toMatchObject([{ id: branch }, { id: split.archives[0].id }])
  })

  test('takes along a child whose header is destroyed', async () => {
    const home = scratch()
    put(team(home, 4).member, Buffer.alloc(300))
    expect((await dsh(home, 'delete', 'lead')).deleted).toHaveLength(2)
    expect(snapshot(home)).toEqual({})
  })

  test('that is in two folders keeps its children and entries when one of them goes', async () => {
    const home = familyHome()
    const before = snapshot(home)
    const copy = path.join(home, 'sessions/--elsewhere--/session-lead')
    fs.cpSync(path.join(home, 'sessions/--tmp--/session-lead'), copy, { recursive: true })
    expect((await dsh(home, 'delete', copy, '--forever', '--yes')).deleted).toMatchObject([{ hasNamesake: true }])
    expect(snapshot(home)).toEqual(before)
  })

  test('does not come back with an import, unless it is named', async () => {
    const [home, there] = [familyHome(), familyHome()]
    await dsh(home, 'delete', 'other', '--forever', '--yes')
    await dsh(home, 'import', there)
    expect(await idsIn(home)).not.toContain('session-other')
    await dsh(home, 'import', there, 'session-other')
    expect(await idsIn(home)).toContain('session-other')
  })

  test('is deleted with exit code 1 if a store that may name it cannot be read', async () => {
    const home = familyHome()
    const store = put(path.join(home, 'storages/schedule.json'), Buffer.alloc(64))
    expect(await dsh(home, 'delete', 'other')).toMatchObject({ exit: 1, left: [{ path: store }] })
  })

  test('has its title shown as text', async () => {
    const home = scratch()
    const story = new Story(4, 'session-a').turn('One.', 'Yes.')
    story.emit('session/title', { title: 'A\u001b[2Jb', messageSeqs: [], source: { kind: 'user' } })
    writeLog(home, story)
    const { stdout } = await cli(['delete', 'session-a', '--home', home, '--lang', 'zh'])
    expect(stdout).toMatch(/已删除 1 个会话：\n {2}session-a {2}A.+b {2}\(1 轮\)/)
    expect(stdout).not.toContain('\u001b')
  })
})

describe('a member', () => {
  const task = (id: string, status: string) => ({
    task: {
      id,
      revision: 1,
      subject: id,
      description: '',
      status,
      ownerId: 'member-reviewer',
      blockedBy: [],
      writeScopes: [],
    },
  })
  const busy = (lead: Story) => {
    const message = { id: 'mail', senderId: 'session-lead', senderName: 'lead', targetId: 'member-reviewer' }
    lead.team('team/task', task('open', 'in_progress')).team('team/task', task('done', 'completed'))
    const delivery = lead.format < 3 && { delivery: 'quiet' }
    lead.team('team/message/queued', { message: { ...message, ...delivery, content: text('Hello') } })
    lead.turn('And now?', 'We wait.', { calls: [1] }).compact()
  }

  test.each([0, 2, 3, 4])('leaves the roster of a v%i lead, and frees its name and its tasks', async (format) => {
    const home = scratch()
    team(home, format, busy)
    const run = (...argv: string[]) => dsh(home, ...argv, '--host', `v${format}`)
    const [before, words] = [snapshot(home), wordsOf(eventsOf(home, 'session-lead', format))]
    const faults = codesOf(await run('doctor'))
    const report = await run('delete', 'lead', '--member', 'reviewer')
    expect(report.sessions[0].notes).toEqual([
      expect.stringContaining('reviewer, so that name is free'),
      'The task "open" goes back to pending, with no owner.',
      expect.stringContaining('1 completed task'),
      expect.stringContaining('drops 1 message'),
    ])
    const events = eventsOf(home, 'session-lead', format)
    expect([wordsOf(events), JSON.stringify(events).includes('member-reviewer')]).toEqual([words, false])
    expect(events.flatMap(({ data }) => data.task?.status ?? [])).toEqual(['pending', 'completed'])
    expect(faults).toEqual(expect.arrayContaining(codesOf(await run('doctor'))))
    expect((await run('add-member', 'lead', 'reviewer', '--description', 'Again')).exit).toBe(0)
    for (const _ of ['add-member', 'delete']) await run('undo')
    expect(snapshot(home)).toEqual(before)
  })

  test('is also found by its id, and the other members stay', async () => {
    const home = scratch()
    team(home, 4, (lead) => writeLog(home, lead.spawn('member-writer', 'writer')))
    await dsh(home, 'delete', 'member-reviewer')
    expect((await dsh(home, 'members', 'lead')).members).toMatchObject([{ name: 'writer', resumable: true }])
  })

  test('whose log is gone leaves the roster, which clears the warning', async () => {
    const home = scratch()
    fs.rmSync(path.dirname(team(home, 4).member), { recursive: true })
    expect(codesOf(await dsh(home, 'doctor'))).toEqual(['missing-member'])
    expect((await dsh(home, 'delete', 'lead', '--member', 'reviewer')).exit).toBe(0)
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })

  test('stays if its lead is damaged', async () => {
    const home = scratch()
    team(home, 4, (lead) => lead.turn('More.', 'Yes.').events.splice(-6, 2))
    const before = snapshot(home)
    expect(await dsh(home, 'delete', 'member-reviewer')).toMatchObject({ exit: 2, error: { code: 'damaged' } })
    expect(snapshot(home)).toEqual(before)
  })

  test('does not come back when its lead is repaired from an older copy', async () => {
    const [home, copy] = [scratch(), scratch()]
    for (const place of [home, copy]) team(place, 4, busy)
    await dsh(home, 'delete', 'member-reviewer')
    const log = readLog(logPath(home, { id: 'session-lead', cwd: '/tmp', version: 4 }))
    writeLog(home, log, bytesOf({ ...log, events: log.events.toSpliced(-12, 5) }))
    await dsh(home, 'repair', 'lead', '--from', copy)
    expect(wordsOf(eventsOf(home, 'session-lead'))).toEqual(wordsOf(log.events))
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })

  test("of a newer host leaves its parent's catalog and its lead's tasks", async () => {
    const home = scratch()
    for (const log of Object.values(namedFamily(scratch()))) writeLog(home, log)
    const report = await dsh(home, 'delete', 'lead', '--member', 'reviewer/checker')
    expect(report.sessions.map(({ id }) => id)).toEqual(['child-reviewer', 'session-lead', 'child-checker'])
    const tasks = eventsOf(home, 'session-lead').flatMap(({ data }) => data.task ?? [])
    expect(tasks.map(({ status, ownerName }) => [status, ownerName])).toEqual([
      ['in_progress', 'reviewer'],
      ['pending', undefined],
    ])
    expect((await dsh(home, 'members', 'lead')).members).toMatchObject([{ name: 'reviewer' }])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })
})
