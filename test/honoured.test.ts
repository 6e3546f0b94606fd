// An edit counts only if the host reads it, and can go on after it.
import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { logPath, put, readLog, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { Story, text } from '../fixtures/builder/story.ts'
import { projectPath } from '../src/home/project-path.ts'
import { workspaceRefusal } from '../src/home/workspace-rules.ts'
import { dsh, scratch, snapshot } from './support/harness.ts'

const readJson = (file: string) => JSON.parse(fs.readFileSync(file, 'utf8'))
const WEB_PATCH = 'profiles/web/cordis.patch.yml'

function editJson(file: string, edit: (document: any) => unknown): void {
  const document = readJson(file)
  edit(document)
  put(file, document)
}

function teamHome(files: Record<string, string> = {}, edit?: (lead: Story, member: Story) => unknown): string {
  const home = scratch()
  team(home, 4, edit)
  for (const [file, content] of Object.entries(files)) put(path.join(home, file), content)
  return home
}

describe('routes settings on a v4 host', () => {
  const enable = (home: string, ...flags: string[]) => dsh(home, 'routes', 'settings', 'enable', 'a/b', ...flags)
  const SECTION = 'subagent-model-selection:\n  enabled: false\n'

  test.each<[string, Record<string, string>]>([
    ['no profile', {}],
    ['other profiles', { 'profiles/sdk/cordis.patch.yml': '[]', [WEB_PATCH]: '[]' }],
    ['a row of the home that sets nothing', { 'cordis.patch.yml': '- id: subagent-model-selection-settings\n' }],
    ['an old section', { 'settings.yaml': SECTION }],
  ])('writes where the settings page does, in a home with %s', async (_what, files) => {
    const home = teamHome(files)
    const report = await enable(home)
    expect(report).toMatchObject({ exit: 0, file: path.join(home, WEB_PATCH) })
    expect(report.notes.join().includes('discards')).toBe('settings.yaml' in files)
    expect(await dsh(home, 'routes', 'settings')).toMatchObject({ enabled: true })
  })

  test('edits a row of the home, which beats the profile, and says what that costs', async () => {
    const home = teamHome({ 'cordis.patch.yml': '- id: subagent-model-selection-settings\n  config: {}\n' })
    const { file, notes } = await enable(home)
    expect([file, notes.join()]).toEqual([path.join(home, 'cordis.patch.yml'), expect.stringContaining('cannot save')])
  })

  test('asks which of two apps is meant, and refuses a profile without the setting', async () => {
    const home = teamHome(
      Object.fromEntries(['web', 'desk', 'sdk'].map((one) => [`profiles/${one}/cordis.patch.yml`, ''])),
    )
    expect((await dsh(home, 'routes', 'settings')).exit).toBe(0)
    expect((await enable(home)).error.code).toBe('ambiguous')
    expect((await enable(home, '--profile', 'sdk')).error.code).toBe('not-allowed')
    expect((await enable(home, '--profile', 'desk')).exit).toBe(0)
  })
})

describe('a route that the home does not show', () => {
  const MODELS = '[{ id: plain, reasoningEfforts: false }, { id: deep, reasoningEfforts: { medium: m } }]'
  const PROVIDERS = { [WEB_PATCH]: `- id: llm-pi-ai\n  config: { providers: { mine: { models: ${MODELS} } } }\n` }

  test.each([
    ['provider "deepseek"', 'set-model', 'lead', 'deepseek/chat'],
    ['model "other"', 'set-model', 'lead', 'mine/other'],
    ['effort "medium"', 'set-model', 'lead', '--effort', 'medium'],
    ['effort "low"', 'set-model', 'lead', 'mine/plain', '--effort', 'low'],
    ['effort "high"', 'set-model', 'lead', 'mine/deep', '--effort', 'high'],
    ['effort "hihg"', 'add-member', 'lead', 'tester', '--description', 'Tests', '--effort', 'hihg'],
    ['provider "gone"', 'rename-member', 'lead', 'reviewer', 'auditor', '--model', 'gone/model'],
  ])('the %s stops %s until it is forced', async (words, ...argv) => {
    const home = teamHome(PROVIDERS)
    await dsh(home, 'routes', 'set', 'lead', 'gone/model')
    const before = snapshot(home)
    expect(await dsh(home, ...argv)).toMatchObject({ exit: 2, error: { message: expect.stringContaining(words) } })
    expect(snapshot(home)).toEqual(before)
    expect((await dsh(home, ...argv, '--force')).sessions[0].notes.join()).toContain('shows no such')
  })

  test('is only warned of where a plugin may bring it', async () => {
    const home = teamHome({ [WEB_PATCH]: '- insert:\n    - { id: theirs, name: their-provider }\n' })
    expect((await dsh(home, 'set-model', 'lead', 'theirs/model')).sessions[0].notes.join()).toContain('shows no such')
  })

  test('set-model says which clients pass over the choice for a top-level session', async () => {
    const home = teamHome(PROVIDERS)
    const notes = async (...argv: string[]) => (await dsh(home, 'set-model', 'lead', ...argv)).sessions[0].notes.join()
    expect(await notes('mine/deep', '--effort', 'medium')).toContain('SDK client')
    expect(await notes('--members', '--follow-lead')).not.toContain('SDK client')
  })
})

describe('relocate', () => {
  function project(story = new Story(4, 'session-cart', { cwd: '/old' }).turn('Hello', 'Hi')) {
    const home = scratch()
    writeLog(home, story)
    return { home, store: writeWorkspace(home, '/old', ['session-cart']), cache: writeCache(home, story, 'Hello') }
  }
  const opening = (store: string, id: string, folder: string, sessionIds: string[]) =>
    editJson(store, ({ global, tables: { workspaces } }) => {
      workspaces[id] = { ...workspaces.w1, path: folder, sessionIds }
      global.workspaceIds.unshift(id)
    })

  test('moves the folders that a session changed to, in its log and in the cache', async () => {
    const story = new Story(4, 'session-cart', { cwd: '/old' }).turn('Hello', 'Hi')
    for (const cwd of ['/elsewhere', '/old/api']) story.emit('working-directory/change', { cwd })
    const { home, cache } = project(story)
    editJson(cache, ({ record }) =>
      Object.assign(record.rows, { workingDirectory: { ver: 1, seq: 1, val: '/old/api' } }),
    )
    await dsh(home, 'relocate', '/old', '/new')
    const { events } = readLog(logPath(home, { ...story.header, cwd: '/new' }))
    expect(events.slice(-2).map(({ data }) => data.cwd)).toEqual(['/elsewhere', '/new/api'])
    expect(readJson(cache).record.rows.workingDirectory.val).toBe('/new/api')
  })

  test('does not close a gap in the seqs on the way', async () => {
    const story = new Story(4, 'session-cart', { cwd: '/old' }).turn('Hello', 'Hi')
    story.emit('working-directory/change', { cwd: '/old/api' })
    story.events.splice(3, 1)
    expect((await dsh(project(story).home, 'relocate', '/old', '/new')).error.code).toBe('damaged')
  })

  test('takes the letter case from the disk', () => {
    const native = vi.spyOn(fs.realpathSync, 'native').mockReturnValue('/On/Disk')
    const found = projectPath(scratch())
    native.mockRestore()
    expect(found).toBe('/On/Disk')
  })

  test('refuses while workspace.json cannot be read', async () => {
    const { home, store } = project()
    fs.truncateSync(store, 40)
    const before = snapshot(home)
    expect(await dsh(home, 'relocate', '/old', '/new')).toMatchObject({ exit: 2, error: { code: 'damaged' } })
    expect(snapshot(home)).toEqual(before)
  })

  test('writes no store that the host would refuse', async () => {
    const { home, store } = project(new Story(4, 'session-cart', { cwd: 'C:\\shop' }))
    opening(store, 'w2', 'C:\\shop', [])
    opening(store, 'w3', 'C:\\SHOP', [])
    const before = snapshot(home)
    expect((await dsh(home, 'relocate', 'C:\\shop', '/new')).error.code).toBe('verification-failed')
    expect(snapshot(home)).toEqual(before)
  })

  test('its undo merges with a workspace that has since been opened on the old folder', async () => {
    const { home, store } = project()
    await dsh(home, 'relocate', '/old', '/new')
    opening(store, 'w2', '/old', ['session-later'])
    expect((await dsh(home, 'undo')).notes.join()).toContain('are for the same folder')
    expect(workspaceRefusal(readJson(store))).toBeUndefined()
    expect(Object.values(readJson(store).tables.workspaces)).toMatchObject([
      { path: '/old', sessionIds: ['session-later', 'session-cart'] },
    ])
  })

  test('its undo takes a session out of a workspace that has listed it since', async () => {
    const { home, store } = project()
    opening(store, 'w2', '/new', [])
    await dsh(home, 'relocate', '/old', '/new')
    editJson(store, ({ tables }) => tables.workspaces.w2.sessionIds.pop())
    opening(store, 'w3', '/third', ['session-cart'])
    await dsh(home, 'undo')
    expect(readJson(store).tables.workspaces).toMatchObject({
      w1: { sessionIds: ['session-cart'] },
      w3: { sessionIds: [] },
    })
  })
})

test("a rewrite keeps the session's place in the list, by its last prompt that is left", async () => {
  const home = scratch()
  const story = new Story(4, 'session-cart').turn('Hello', 'Hi').turn('More', 'Yes')
  const [first, last] = story.events.filter(({ type, data }) => type === 'user/message' && data.source.kind === 'user')
  writeLog(home, story)
  const cache = writeCache(home, story, 'Hello')
  const sessionListMetadata = { ver: 1, seq: last.seq, val: { blank: false, lastPromptAt: last.time } }
  editJson(cache, ({ record }) => Object.assign(record.rows, { sessionListMetadata }))
  await dsh(home, 'rewind', 'cart', '--to-turn', '1', '--yes')
  const { rows } = readJson(cache).record
  expect(rows.sessionListMetadata).toEqual({
    ver: 1,
    seq: rows.title.seq,
    val: { blank: false, lastPromptAt: first.time },
  })
})

test.each([
  ['[]', 2],
  ['- { id: agent-team, config: { maxMembers: 9 } }', 0],
  ['- { id: agent-team, config: { maxTasks: 9 } }', 0],
])('with the patch %s, a ninth member exits %i', async (patch, exit) => {
  const home = teamHome({ [WEB_PATCH]: patch }, (lead) =>
    Array.from({ length: 7 }, (_, n) => lead.spawn(`m${n}`, `m${n}`)),
  )
  expect((await dsh(home, 'add-member', 'lead', 'ninth', '--description', 'Tests')).exit).toBe(exit)
})

test.each([
  ['0.2.1', 'auditor will not get 1 undelivered message'],
  ['0.1.7', 'auditor takes over 0 open tasks and 1 undelivered message'],
])('rename-member says what %s does with queued mail', async (host, words) => {
  const message = {
    id: 'mail-1',
    senderId: 'session-lead',
    senderName: 'lead',
    targetId: 'member-reviewer',
    content: text('Hi'),
  }
  const home = teamHome({}, (lead) => lead.team('team/message/queued', { message }))
  const { sessions } = await dsh(home, 'rename-member', 'lead', 'reviewer', 'auditor', '--host', host)
  expect(sessions.flatMap(({ notes }) => notes).join()).toContain(words)
})

test('a new member starts in the folder that its lead has changed to', async () => {
  const home = teamHome({}, (lead) => lead.emit('working-directory/change', { cwd: '/usr' }))
  const { member } = await dsh(home, 'add-member', 'lead', 'tester', '--description', 'Tests')
  const { events } = readLog(logPath(home, { id: member.id, cwd: '/tmp', version: 4 }))
  expect(events.find(({ type }) => type === 'working-directory/change')?.data).toEqual({ cwd: '/usr' })
})
