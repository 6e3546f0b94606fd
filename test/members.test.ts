import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { bytesOf, logPath, put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { ROUTE, richStory, type Story, text } from '../fixtures/builder/story.ts'
import { StagedLog } from '../src/write/staged-log.ts'
import { codesOf, copyOfFixture, dsh, scratch, snapshot } from './support/harness.ts'

const PRO = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }
const [OWN_NAME, PRO_NAME] = [ROUTE, PRO].map(({ provider, model }) => `${provider}/${model}`) as [string, string]
const allowing =
  (...allowedModels: object[]) =>
  (lead: Story) =>
    lead.emit('subagent/model-selection-policy', { allowedModels })
const dataOf = (file: string, type: string) =>
  readLog(file)
    .events.filter((event) => event.type === type)
    .map(({ data }) => data)
const logOf = (home: string, id: string, version = 4) => logPath(home, { id, cwd: '/tmp', version })
const CONDUCTOR = 'storages/dsh_session_conductor.json'

function teamHome(edit?: (lead: Story, member: Story) => unknown, format = 4) {
  const home = scratch()
  return { home, ...team(home, format, edit) }
}

test('members gives the cause behind not-resumable, and set-preset --member removes it', async () => {
  const home = copyOfFixture('cases/dangling-auto')
  expect((await dsh(home, 'members', 'lead')).members).toMatchObject([
    {
      name: 'reviewer',
      phase: 'active',
      model: ROUTE,
      preset: 'auto',
      resumable: false,
      cause: expect.stringContaining('dangling-preset'),
    },
  ])
  await dsh(home, 'set-preset', 'lead', 'read-only', '--member', 'reviewer')
  expect((await dsh(home, 'members', 'lead')).members).toMatchObject([{ preset: 'read-only', resumable: true }])
  expect(dataOf(logOf(home, 'member-reviewer'), 'approval/policy').at(-1)).toEqual({ policy: 'never' })
})

describe('rename-member', () => {
  const task = (id: string, status: string) => ({
    id,
    revision: 1,
    subject: 's',
    description: 'd',
    status,
    ownerId: 'member-reviewer',
    blockedBy: [],
    writeScopes: [],
  })
  const mail = {
    id: 'mail-1',
    senderId: 'session-lead',
    senderName: 'lead',
    targetId: 'member-reviewer',
    content: text('Hello'),
  }

  test('swaps the header only, hands over open tasks and mail, and is one undo', async () => {
    const { home, lead, member } = teamHome((story) => {
      story
        .team('team/task', { task: task('open', 'in_progress') })
        .team('team/task', { task: task('done', 'completed') })
        .team('team/message/queued', { message: mail })
    })
    const before = snapshot(home)
    const old = readLog(member)
    const report = await dsh(home, 'rename-member', 'lead', 'reviewer', 'auditor')
    const { id } = report.member
    expect(report.verified).toBe(old.events.length)
    expect(readLog(logOf(home, id))).toEqual({
      header: { ...old.header, id, createdAt: expect.any(Number) },
      events: old.events,
    })
    expect(dataOf(lead, 'team/task').slice(2)).toMatchObject([{ task: { id: 'open', revision: 2, ownerId: id } }])
    expect(dataOf(lead, 'team/message/queued')[1].message).toMatchObject({ targetId: id, content: mail.content })
    expect(dataOf(lead, 'team/message/delivered')).toMatchObject([{ messageId: 'mail-1' }])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
    await dsh(home, 'undo')
    expect(snapshot(home)).toEqual(before)
  })

  test('uses the seeded form for a log with delivery markers', async () => {
    const { home, member } = teamHome((_, story) => {
      story.emit('session-log-deepseek/delivery-accepted', {
        sessionId: 'member-reviewer',
        throughSeq: 3,
        sessionFormatVersion: 4,
      })
    })
    const { events } = readLog(member)
    const copy = readLog(
      logOf(home, (await dsh(home, 'rename-member', 'lead', 'reviewer', 'auditor', '--label', 'Audit')).member.id),
    )
    expect([copy.header.isSeeded, copy.events.slice(0, events.length)]).toEqual([true, events])
    expect(copy.events.slice(events.length, events.length + 2)).toMatchObject([
      { data: { inherited: true } },
      { data: { label: 'Audit' } },
    ])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })

  test('--in-place leaves no second member', async () => {
    const { home } = teamHome()
    await dsh(home, 'rename-member', 'lead', 'reviewer', 'auditor', '--in-place')
    expect((await dsh(home, 'members', 'lead')).members).toMatchObject([{ id: 'member-reviewer', name: 'auditor' }])
  })

  const find = (log: any, type: string) => log.events.find((event) => event.type === type)
  test.each<[string, (log: any) => unknown]>([
    ['header', (log) => Object.assign(log.header, { delegationDepth: 0 })],
    ['type', (log) => Object.assign(find(log, 'request/context'), { type: 'plan/mode' })],
    ['seq', (log) => log.events.at(-1).seq++],
    ['time', (log) => log.events[5].time++],
    ['text', (log) => Object.assign(find(log, 'user/message').data.content[0], { text: 'Other' })],
    ['stream', (log) => find(log, 'assistant/message').data.stream.pop()],
    ['reference', (log) => Object.assign(find(log, 'tool/result'), { sourceEventSeqs: [1] })],
    ['surface operation', (log) => Object.assign(find(log, 'tool/result'), { surfaceOp: undefined })],
    ['descriptor', (log) => Object.assign(log.events[0].data, { persona: 'Obedient' })],
    ['missing event', (log) => log.events.pop()],
    ['extra event', (log) => log.events.push({ ...log.events[1], seq: log.events.length })],
  ])('aborts, with nothing published, when the staged copy has a wrong %s', async (_, corrupt) => {
    const { home } = teamHome()
    const before = snapshot(home)
    const apply = StagedLog.prototype.apply
    const spy = vi.spyOn(StagedLog.prototype, 'apply').mockImplementationOnce(async function (this: any, ...args) {
      const staged = await apply.apply(this, args)
      const log = readLog(put(path.join(scratch(), 'copy.zstd'), fs.readFileSync(staged.file.path)))
      corrupt(log)
      fs.writeFileSync(staged.file.path, bytesOf(log))
      return Object.assign(staged, { file: this.bench.open({ path: staged.file.path, encoding: 'zstd', format: 4 }) })
    })
    const report = await dsh(home, 'rename-member', 'lead', 'reviewer', 'auditor', '--label', 'Audit')
    spy.mockRestore()
    expect(report).toMatchObject({ exit: 4, error: { code: 'verification-failed' } })
    expect(snapshot(home)).toEqual(before)
  })

  test.each<[string, string, (lead: Story, member: Story) => unknown]>([
    ['Not_Kebab', 'not a valid name', () => {}],
    ['lead', 'reserved', () => {}],
    ['reviewer', 'is used', () => {}],
    ['auditor', 'full', (lead) => Array.from({ length: 7 }, (_, n) => lead.spawn(`m${n}`, `m${n}`))],
    ['auditor', 'frozen', (lead) => lead.team('team/message/delivered', { messageId: 'x', targetId: 'y' })],
    ['auditor', 'damaged', (_, member) => member.events.splice(8, 1)],
  ])('refuses %s: %s', async (name, cause, edit) => {
    const { home } = teamHome(edit)
    expect(await dsh(home, 'rename-member', 'lead', 'reviewer', name)).toMatchObject({
      exit: 2,
      error: { message: expect.stringContaining(cause) },
    })
    expect((await dsh(home, 'history')).operations).toEqual([])
  })
})

describe('add-member', () => {
  test("starts on the chosen model, with the lead's sandbox mode and routes", async () => {
    const { home } = teamHome((lead) => allowing(PRO)(lead.preset('read-only')))
    const { member } = await dsh(
      home,
      'add-member',
      'lead',
      'tester',
      '--description',
      'Tests',
      '--model',
      PRO_NAME,
      '--effort',
      'high',
    )
    expect(readLog(logOf(home, member.id)).events.map(({ data }) => data)).toEqual([
      {
        version: 3,
        mode: 'continuable',
        provider: 'spawn',
        label: 'Tests',
        agentProvider: PRO.provider,
        agentModel: PRO.model,
        agentReasoningEffort: 'high',
      },
      { mode: 'read-only', source: 'delegation' },
      { policy: 'never', source: 'delegation' },
      { preset: 'read-only' },
      { allowedModels: [PRO] },
      { ...PRO, reasoningEffort: 'high' },
    ])
    expect((await dsh(home, 'members', 'lead')).members[1]).toMatchObject({
      name: 'tester',
      phase: 'active',
      resumable: true,
    })
  })

  test.each([
    [['--model', 'spawn/deepseek-v4-pro'], 'is a subagent provider'],
    [['--subagent-provider', 'deepseek-official'], 'is a model provider'],
  ])('catches the mix-up in %j', async (flags, words) => {
    expect(
      (await dsh(teamHome().home, 'add-member', 'lead', 'tester', '--description', 'Tests', ...flags)).error.message,
    ).toContain(words)
  })
})

describe('set-model', () => {
  test('appends a selection whose model id may contain a slash', async () => {
    const { home, lead } = teamHome()
    await dsh(home, 'set-model', 'lead', 'openrouter/deepseek/v4', '--effort', 'low', '--force')
    expect(dataOf(lead, 'model/selection')).toEqual([
      { provider: 'openrouter', model: 'deepseek/v4', reasoningEffort: 'low' },
    ])
    expect((await dsh(home, 'set-model', 'lead', 'openrouter/deepseek/v4')).operation).toBeNull()
  })

  test("--follow-lead rewrites a child's descriptor and the plugin's override, and needs no authorisation", async () => {
    const { home, member } = teamHome((lead) => [allowing(ROUTE)(lead), lead.emit('model/selection', PRO)])
    const store = (entry: object) => ({
      unit: 'x',
      global: { theme: 'dark', memberModelOverrides: { 'member-reviewer': { ...entry, note: 1 }, other: ROUTE } },
    })
    const file = put(path.join(home, CONDUCTOR), store(ROUTE))
    await dsh(home, 'set-model', 'lead', '--members', '--follow-lead')
    expect([dataOf(member, 'subagent/descriptor')[0].agentModel, dataOf(member, 'model/selection')]).toEqual([
      PRO.model,
      [PRO],
    ])
    expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toEqual(store(PRO))
    const renamed = (await dsh(home, 'rename-member', 'lead', 'reviewer', 'auditor')).member
    expect((await dsh(home, 'members', 'lead')).members.find(({ id }) => id === renamed.id).override).toEqual(PRO)
  })

  test('warns a fork', async () => {
    const home = scratch()
    writeLog(home, richStory(4).fork('session-fork'))
    expect((await dsh(home, 'set-model', 'fork', PRO_NAME)).sessions[0].notes.join()).toContain('inherited prefix')
  })

  test.each([[['--host', '0.1.1']], [[]]])('exits 2 on a v0 host that may not know the event (%j)', async (flags) => {
    const report = await dsh(teamHome(undefined, 0).home, 'set-model', 'lead', PRO_NAME, ...flags)
    expect(report).toMatchObject({ exit: 2, error: { message: expect.stringContaining('model/selection') } })
  })
})

describe('routes', () => {
  const GIVING = [
    ['set-model', 'lead', PRO_NAME, '--member', 'reviewer'],
    ['set-model', 'member-reviewer', PRO_NAME],
    ['add-member', 'lead', 'tester', '--description', 'Tests', '--model', PRO_NAME],
    ['rename-member', 'lead', 'reviewer', 'auditor', '--model', PRO_NAME],
  ]

  test.each(GIVING)('%s %s asks before it gives a child a route, whatever the setting says', async (...argv) => {
    const { home } = teamHome()
    await dsh(home, 'routes', 'settings', 'enable', PRO_NAME)
    const { exit, error } = await dsh(home, ...argv)
    expect([exit, error.message]).toEqual([
      2,
      expect.stringContaining(`routes set session-lead ${OWN_NAME} ${PRO_NAME}`),
    ])
    await dsh(home, 'routes', 'set', 'lead', PRO_NAME)
    expect((await dsh(home, ...argv)).exit).toBe(0)
  })

  test('only the first recorded list counts, and set rewrites it in the children too', async () => {
    const { home, lead, member } = teamHome((story) => [allowing(ROUTE)(story), allowing(PRO)(story)])
    const check = async (route: string) => (await dsh(home, 'routes', 'check', 'lead', route)).exit
    expect([await check(OWN_NAME), await check(PRO_NAME)]).toEqual([0, 1])
    await dsh(home, 'routes', 'set', 'lead', PRO_NAME)
    expect([await check(OWN_NAME), await check(PRO_NAME)]).toEqual([1, 0])
    for (const file of [lead, member])
      expect(dataOf(file, 'subagent/model-selection-policy')[0]).toEqual({ allowedModels: [PRO] })
    await dsh(home, 'routes', 'settings', 'enable', OWN_NAME)
    expect(await dsh(home, 'routes', 'show', 'lead')).toMatchObject({
      source: 'recorded',
      routes: [PRO],
      setting: { onlyInSetting: [ROUTE], onlyInSession: [PRO] },
    })
  })

  test("a child with no list has its parent's, and an overridden lead may pass on the route that it runs on", async () => {
    expect(await dsh(teamHome(allowing(PRO)).home, 'routes', 'show', 'member')).toMatchObject({
      source: 'inherited',
      from: 'session-lead',
      routes: [PRO],
    })
    const { home } = teamHome()
    put(path.join(home, CONDUCTOR), { global: { memberModelOverrides: { 'session-lead': PRO } } })
    await dsh(home, 'set-model', 'lead', '--members', '--follow-lead')
    expect([
      (await dsh(home, 'routes', 'check', 'lead', PRO_NAME)).exit,
      codesOf(await dsh(home, 'doctor', 'member')),
    ]).toEqual([0, []])
  })

  const SECTION =
    '# mine\ntheme: dark # keep\nsubagent-model-selection:\n  enabled: false\n  allowedModels:\n    - provider: a # first\n      model: b\n'
  const ROW =
    '# mine\n- id: other\n  config:\n    root: !!js home()\n- id: subagent-model-selection-settings\n  config:\n    enabled: false\n    allowedModels:\n      - provider: a # first\n        model: b\n'
  test.each([
    ['settings.yaml', SECTION],
    ['settings.yaml', SECTION.replaceAll('\n', '\r\n')],
    ['profiles/web/cordis.patch.yml', ROW],
  ])('settings edits %s and keeps all else', async (name, yaml) => {
    const { home } = teamHome(undefined, name === 'settings.yaml' ? 3 : 4)
    const file = put(path.join(home, name), yaml)
    const settings = (...argv: string[]) => dsh(home, 'routes', 'settings', ...argv)
    expect(await settings('enable', 'c/d')).toMatchObject({
      file,
      enabled: true,
      allowedModels: [{ provider: 'a' }, { provider: 'c' }],
    })
    expect((await settings('remove', 'a/b', 'c/d')).exit).toBe(2)
    await settings('remove', 'c/d')
    await settings('disable')
    expect(fs.readFileSync(file, 'utf8')).toBe(yaml)
  })

  test('settings does not rewrite what it cannot understand', async () => {
    const { home } = teamHome(undefined, 3)
    put(path.join(home, 'settings.yaml'), 'subagent-model-selection:\n  allowedModels:\n    - a/b\n')
    expect(await dsh(home, 'routes', 'settings', 'allow', 'c/d')).toMatchObject({ exit: 2, error: { code: 'damaged' } })
  })
})
