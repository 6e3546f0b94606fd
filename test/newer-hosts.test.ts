// Releases 0.2.2 and 0.2.3, from logs and cache records that are shaped after their descriptions.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { namedChild, newerLogs, withEvents, withSource } from '../fixtures/builder/newer.ts'
import { Story, text } from '../fixtures/builder/story.ts'
import { cli, codesOf, dsh, scratch, snapshot } from './support/harness.ts'

const chat = (id = 'session-a') => new Story(4, id).preset('workspace-write').turn('One.', 'Yes.')

function newerHome() {
  const [home, worktree] = [scratch(), scratch()]
  const [team, moved] = newerLogs(worktree).map(([, log]) => writeLog(home, log))
  return { home, worktree, team, moved }
}

function writeRecord(home: string, id: string, lastPromptAt: number, rows: object, version = 7) {
  const listed = { sessionListMetadata: { ver: 1, seq: 0, val: { blank: false, lastPromptAt } } }
  const record = { identity: { createdAt: 1 }, rows: { ...listed, ...rows } }
  put(path.join(home, `storages/session_projcache/sessions/${id}.json`), { version, record })
}

test.each(newerLogs('/tmp'))('a log of %s names its host, is healthy, and keeps its bytes', async (release, log) => {
  const home = scratch()
  writeLog(home, log)
  const report = await dsh(home, 'doctor')
  expect([report.hostRelease, report.hostOrigin, codesOf(report)]).toEqual([release, 'log', []])
  expect(await dsh(home, 'repair', '--yes', '--host', 'v4')).toMatchObject({ exit: 0, operation: null })
})

test('the cache record with the latest prompt names the host, after a downgrade too', async () => {
  const { home } = newerHome()
  const release = async () => (await dsh(home, 'doctor')).hostRelease
  const later = Date.now() + 60_000
  writeRecord(home, 'session-x', later, { agentTeam: { ver: 6 } })
  expect(await release()).toBe('0.2.2')
  writeRecord(home, 'session-y', later + 2, { systemSections: { ver: 1 } })
  writeRecord(home, 'session-old', later + 1, { agentTeam: { ver: 4 } })
  expect(await release()).toBe('0.2.3')
  writeRecord(home, 'session-retired', later + 3, {})
  expect(await release()).toBe('0.2.3')
  writeRecord(home, 'session-old', later + 4, { agentTeam: { ver: 4 } })
  expect([await release(), codesOf(await dsh(home, 'doctor'))]).toEqual([
    undefined,
    expect.arrayContaining(['unknown-event']),
  ])
})

test('an old record does not outweigh a newer log whose own record a repair has retired', async () => {
  const { home } = newerHome()
  writeRecord(home, 'session-old', 5, { agentTeam: { ver: 4 } })
  writeRecord(home, 'session-worktree', 9, {})
  expect((await dsh(home, 'doctor')).hostRelease).toBe('0.2.3')
})

test.each([
  ['0.1.5rc1', 'v3'],
  ['0.2.3a1', 'v4'],
])("--host takes PyPI's %s", async (release, host) => {
  expect(await dsh(newerHome().home, 'doctor', '--host', release)).toMatchObject({ host, hostRelease: release })
})

test('the way back keeps every child findable, says what is given up, and can be undone', async () => {
  const { home, team, moved, worktree } = newerHome()
  const before = snapshot(home)
  const report = await dsh(home, 'repair', '--yes', '--host', '0.2.1')
  expect([report.exit, codesOf(await dsh(home, 'doctor', '--host', '0.2.1'))]).toEqual([0, []])
  const notes = report.sessions.flatMap((session) => session.notes).join('\n')
  for (const words of [
    'lose their names',
    'names of their owners',
    'project folder again',
    'action cards',
    'side chat',
    'Teams on',
  ])
    expect(notes).toContain(words)
  const dataOf = (file: string, type: string) => readLog(file).events.find((event) => event.type === type).data
  expect(dataOf(team, 'subagent/catalog')).toEqual({ ...namedChild('child-1', ''), version: 0, name: undefined })
  expect(dataOf(moved, 'working-directory/change')).toEqual({ cwd: worktree })
  expect([(await dsh(home, 'undo', '--host', '0.2.1')).exit, snapshot(home)]).toEqual([0, before])
})

test('two children with one name stop 0.2.2, and the second gives it up', async () => {
  const [home, story] = [scratch(), chat()]
  for (const id of ['one', 'two']) story.emit('subagent/catalog', namedChild(id, 'reviewer'))
  const file = writeLog(home, story)
  expect((await dsh(home, 'doctor')).sessions[0].findings).toMatchObject([
    { rule: 'duplicate-name', severity: 'error' },
  ])
  await dsh(home, 'repair', 'a')
  expect(
    readLog(file)
      .events.slice(-2)
      .map(({ data }) => [data.childId, data.name]),
  ).toEqual([
    ['one', 'reviewer'],
    ['two', undefined],
  ])
})

test.each([null, { kind: 'error' }])(
  'a turn that ends with %j stops 0.2.2, and is mended for every v4 host',
  async (reason) => {
    const [home, story] = [scratch(), chat()]
    story.events.at(-1).data.reason = reason
    writeLog(home, story)
    const exits = async () => [(await dsh(home, 'doctor')).exit, (await dsh(home, 'doctor', '--host', '0.2.2')).exit]
    expect(await exits()).toEqual([0, 1])
    await dsh(home, 'repair', 'a')
    expect(await exits()).toEqual([0, 0])
  },
)

test('for a release beyond the table an unknown type is a warning, which only a request mends', async () => {
  const [home, story] = [scratch(), chat()]
  story.emit('weather/report', {})
  writeLog(home, story)
  const { exit, sessions } = await dsh(home, 'doctor', '--host', '0.3.0')
  expect([exit, sessions[0].findings[0].message]).toEqual([0, expect.stringContaining('repair --host 0.2.3')])
  expect((await dsh(home, 'repair', 'a', '--host', '0.3.0')).operation).toBeNull()
  expect((await dsh(home, 'repair', 'a', '--host', '0.2.3')).sessions[0].applied).toEqual(['unknown-event'])
})

const UNKNOWN_MEMBERS: Record<string, () => Story> = {
  'a member of the header': () => new Story(4, 'session-a', { colour: 'red' }).turn('One.', 'Yes.'),
  'an origin': () => new Story(4, 'session-a', { origin: 'scheduled' }).turn('One.', 'Yes.'),
  'a member of a catalog entry': () => withEvents('a', ['subagent/catalog', { ...namedChild('c', 'bob'), pin: 1 }]),
  'a version of the catalog': () => withEvents('a', ['subagent/catalog', { ...namedChild('c', 'bob'), version: 4 }]),
  'a sandbox mode': () => withEvents('a', ['sandbox/mode', { mode: 'network-only' }]),
}

test.each(Object.keys(UNKNOWN_MEMBERS))('so is %s', async (name) => {
  const home = scratch()
  writeLog(home, UNKNOWN_MEMBERS[name]())
  const { exit, sessions, hostIsUnknown } = await dsh(home, 'doctor', '--host', '0.3.0')
  expect([exit, hostIsUnknown]).toEqual([0, true])
  expect(sessions[0].findings).toMatchObject([{ message: expect.stringContaining('repair --host 0.2.3') }])
  expect((await dsh(home, 'repair', 'a', '--host', '0.3.0')).operation).toBeNull()
  expect((await dsh(home, 'doctor', '--host', '0.2.3')).exit).toBe(1)
  await dsh(home, 'repair', 'a', '--host', '0.2.3')
  expect(codesOf(await dsh(home, 'doctor', '--host', '0.2.3'))).toEqual([])
})

test('a log with something unknown is renumbered only on request, and one without is as usual', async () => {
  const twice = ['subagent/catalog', namedChild('twice', 'reviewer')] as [string, unknown]
  const home = scratch()
  writeLog(home, withEvents('plain', twice, twice))
  const file = writeLog(home, withEvents('novel', twice, twice, ['weather/report', { since: 3 }]))
  const before = fs.readFileSync(file)
  const { exit, sessions } = await dsh(home, 'repair', '--yes', '--host', '0.3.0')
  expect([exit, fs.readFileSync(file)]).toEqual([1, before])
  expect(sessions.find(({ id }) => id === 'session-plain').status).toBe('changed')
  expect((await dsh(home, 'repair', 'novel', '--host', '0.3.0')).error.message).toContain('--host 0.2.3')
  expect((await dsh(home, 'repair', 'novel', '--host', '0.2.3')).exit).toBe(0)
})

test('a version number from the future shows a host beyond the table, with no flag', async () => {
  const future = ['subagent/catalog', { ...namedChild('c', 'bob'), version: 4 }] as [string, unknown]
  const [byLog, byRecord, damaged] = [scratch(), newerHome().home, scratch()]
  writeLog(byLog, withEvents('a', ['action-cards/decision', {}], future))
  writeLog(damaged, withEvents('a', future))
  writeRecord(byRecord, 'session-x', Date.now() + 60_000, { systemSections: { ver: 1 } }, 8)
  const isUnknown = async (home: string, ...flags: string[]) => (await dsh(home, 'doctor', ...flags)).hostIsUnknown
  expect([await isUnknown(byLog), await isUnknown(byRecord), await isUnknown(damaged)]).toEqual([true, true, undefined])
  expect(await isUnknown(byLog, '--host', '0.2.3')).toBeUndefined()
  expect((await cli(['doctor', '--home', byLog])).stdout).toContain('after 0.2.3 (v4), newer than this tool knows')
})

function withSections(content: unknown[], indexes: number[]): Story {
  const story = chat()
  const { message } = story.events.find(({ type }) => type === 'system/message').data
  const sections = indexes.map((contentIndex) => ({
    name: `s${contentIndex}`,
    state: 'active',
    order: 0,
    contentIndex,
  }))
  Object.assign(message, { content, source: { kind: 'system-prompt', sections, reset: true } })
  return story.turn('Two.', 'No.')
}

const systemMessageIn = (file: string) =>
  readLog(file).events.find(({ type }) => type === 'system/message').data.message

test('a section that points at no text stops only 0.2.3, and its message keeps every word', async () => {
  const home = scratch()
  const file = writeLog(home, withSections(text('Be kind.'), [0, 1]))
  expect([(await dsh(home, 'doctor')).exit, (await dsh(home, 'doctor', '--host', '0.2.2')).exit]).toEqual([1, 0])
  await dsh(home, 'repair', 'a')
  const { content, source } = systemMessageIn(file)
  expect([content, source]).toEqual([text('Be kind.'), { kind: 'system-prompt' }])
})

test('a repair, a trim and a compaction leave each section at its index', async () => {
  const home = scratch()
  const long = 'Be kind. '.repeat(400)
  const file = writeLog(home, withSections([['One', 'Two'], 'a', 'b', ...text(''), ...text(long)], [0, 1, 2, 3, 4]))
  const commands = [['repair'], ['trim', '--over', '3000'], ['trim', '--turn', '1'], ['compact', '--keep-turns', '1']]
  for (const [command, ...flags] of commands) {
    await dsh(home, command, 'a', ...flags)
    const { content, source } = systemMessageIn(file)
    expect([content.slice(1).map((block) => block.text), source.sections.length]).toEqual([['a', 'b', '', long], 5])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  }
})

test('renumbering moves `through` and `contextSeq` with the events that they name', async () => {
  const [home, story] = [scratch(), chat()]
  for (const _ of [1, 2]) story.emit('subagent/catalog', namedChild('twice', 'reviewer'))
  const seq = story.emit('action-cards/decision', { cardId: 'm-1', action: 'save', phase: 'settled' })
  story.emit('plugin:timeline/request', { contextSeq: seq }, { ignorable: true })
  story.emit('plugin:timeline/report', { report: { contextSeq: seq } }, { ignorable: true })
  const file = writeLog(home, withSource(story.turn('Two.', 'No.'), { kind: 'action-cards', through: seq }))
  await dsh(home, 'repair', 'a')
  const { events } = readLog(file)
  expect(events[seq - 1].type).toBe('action-cards/decision')
  const named = [...JSON.stringify(events).matchAll(/"(?:through|contextSeq)":(\d+)/g)].map(([, value]) =>
    Number(value),
  )
  expect(named).toEqual([seq - 1, seq - 1, seq - 1, seq - 1])
})

test('rewind keeps the write boundary, and relocate moves it', async () => {
  const { home, moved, worktree } = newerHome()
  expect((await dsh(home, 'rewind', 'worktree', '--to-turn', '0')).exit).toBe(0)
  expect(readLog(moved).events.at(-1)).toMatchObject({ type: 'workspace-root/change', data: { cwd: worktree } })
  const [old, now] = [scratch(), scratch()]
  const story = new Story(4, 'session-b', { cwd: old }).turn('One.', 'Yes.')
  story.emit('workspace-root/change', { cwd: path.join(old, 'tree') })
  writeLog(home, story)
  await dsh(home, 'relocate', old, now)
  const { sessions } = await dsh(home, 'doctor', 'session-b')
  expect(readLog(sessions[0].path).events.at(-1).data.cwd).toBe(path.join(now, 'tree'))
})

test('a person who writes through a chat app is recalled, and a notice is not', async () => {
  const said = async (kind: string) => {
    const file = writeLog(scratch(), withSource(chat().turn('Two.', 'No.'), { kind }, 'Marker'))
    return (await cli(['recall', file])).stdout.includes('Marker')
  }
  expect([await said('im'), await said('todo-reminder')]).toEqual([true, false])
})

test('a redacted copy is as healthy as its original', async () => {
  const { home, team } = newerHome()
  const out = path.join(scratch(), 'report')
  await dsh(home, 'redact', team, '--out', out)
  const report = await dsh(out, 'doctor')
  expect([report.sessions[0].opens, codesOf(report)]).toEqual([true, []])
  expect(JSON.stringify(readLog(report.sessions[0].path))).not.toContain('reviewer')
})

test.each([[['routes', 'set', 'team', 'p/m'], 'from its settings']])(
  '%j would have no effect on 0.2.3, and says so',
  async (argv, reason) => {
    const { home, team } = newerHome()
    const before = fs.readFileSync(team)
    expect(await dsh(home, ...argv)).toMatchObject({ exit: 2, error: { message: expect.stringContaining(reason) } })
    expect(fs.readFileSync(team)).toEqual(before)
  },
)
