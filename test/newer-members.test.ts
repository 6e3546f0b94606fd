// Members and routes on releases 0.2.2 and 0.2.3, from logs that are shaped after their source.
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { logPath, put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { namedChild, namedFamily } from '../fixtures/builder/newer.ts'
import { ROUTE, Story } from '../fixtures/builder/story.ts'
import { cli, codesOf, dsh, holdLock, scratch, snapshot } from './support/harness.ts'

const PRO = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }
const [OWN_NAME, PRO_NAME] = [ROUTE, PRO].map(({ provider, model }) => `${provider}/${model}`) as [string, string]
const POLICY = 'subagent/model-selection-policy'

function familyHome(edit: (logs: ReturnType<typeof namedFamily>, home: string) => unknown = () => {}) {
  const [home, worktree] = [scratch(), scratch()]
  const logs = namedFamily(worktree)
  edit(logs, home)
  for (const log of Object.values(logs)) writeLog(home, log)
  return { home, worktree }
}

const logOf = (home: string, id: string) => logPath(home, { id, cwd: '/tmp', version: 4 })
const dataOf = (home: string, id: string, type: string) =>
  readLog(logOf(home, id)).events.flatMap((event) => (event.type === type ? [event.data] : []))
const membersOf = async (home: string, ...flags: string[]) => (await dsh(home, 'members', 'lead', ...flags)).members
const namesOf = async (home: string, ...flags: string[]) => (await membersOf(home, ...flags)).map(({ name }) => name)
const ownersOf = (home: string) => dataOf(home, 'session-lead', 'team/task').map(({ task }) => task.ownerName)

async function expectRefusal(home: string, argv: string[], reason: string) {
  const before = snapshot(home)
  expect(await dsh(home, ...argv)).toMatchObject({ exit: 2, error: { message: expect.stringContaining(reason) } })
  expect(snapshot(home)).toEqual(before)
}

function withOddChildren({ lead }: { lead: Story }, home: string) {
  const family = { parentSession: 'session-lead', origin: 'subagent', delegationDepth: 1 }
  lead.emit('subagent/catalog', { ...namedChild('child-outside', 'outside'), mode: 'external' })
  lead.emit('subagent/catalog', { version: 0, childId: 'child-once', childCreatedAt: 1, mode: 'one-shot' })
  const once = new Story(4, 'child-once', family)
  once.emit('subagent/descriptor', { version: 3, mode: 'one-shot', provider: 'spawn' })
  writeLog(home, once)
  writeLog(home, new Story(4, 'child-unlisted', family).descriptor('Lost'))
}

describe('names', () => {
  test('members lists every descendant by its path, and why one never resumes', async () => {
    expect(await membersOf(familyHome(withOddChildren).home)).toMatchObject([
      { name: 'reviewer', phase: null, resumable: true },
      { name: 'outside', resumable: false, cause: expect.stringContaining('outside the host') },
      { name: null, id: 'child-once', resumable: false, cause: expect.stringContaining('one-shot') },
      { name: null, id: 'child-unlisted', resumable: false, cause: expect.stringContaining('no record') },
      { name: 'reviewer/checker', parent: 'child-reviewer', resumable: true },
    ])
  })

  test.each(['reviewer/checker', 'child-checker'])('--member %s changes that child alone', async (member) => {
    const { home } = familyHome()
    await dsh(home, 'set-preset', 'lead', 'read-only', '--member', member)
    expect((await membersOf(home)).map(({ sandbox }) => sandbox)).toEqual(['workspace-write', 'read-only'])
  })

  test('--members takes those that can resume, and says how many it left out', async () => {
    const { home } = familyHome(withOddChildren)
    const { stdout } = await cli(['set-preset', 'lead', 'read-only', '--members', '--home', home])
    expect(stdout).toContain('Left out: 3 members')
    const changed = (await membersOf(home)).filter(({ sandbox }) => sandbox === 'read-only')
    expect(changed.map(({ name }) => name)).toEqual(['reviewer', 'reviewer/checker'])
  })

  test('--follow-lead gives a nested member the route of the lead that was named', async () => {
    const { home } = familyHome(({ lead }) => lead.emit('model/selection', PRO))
    await dsh(home, 'set-model', 'lead', '--members', '--follow-lead')
    expect((await membersOf(home)).map(({ model }) => model)).toEqual([PRO, PRO])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })

  test.each([
    [['set-preset', 'lead', 'read-only', '--member', 'outside'], 'outside the host'],
    [['set-preset', 'child-once', 'read-only'], 'one-shot'],
    [['set-model', 'child-unlisted', '--follow-lead'], 'no record'],
    [['set-preset', 'lead', 'read-only', '--member', 'checker'], 'reviewer/checker'],
    [['set-preset', 'lead', 'read-only', '--member', 'reviewer', '--host', '0.2.1'], 'child-reviewer'],
    [['rename-member', 'lead', 'reviewer', 'lead'], 'not a valid name'],
    [['rename-member', 'lead', 'reviewer', '2nd'], 'not a valid name'],
    [['rename-member', 'lead', 'reviewer', 'a'.repeat(33)], 'not a valid name'],
    [['rename-member', 'lead', 'reviewer', 'outside'], 'is used'],
    [['rename-member', 'lead', 'child-once', 'bob'], 'cannot have a name'],
    [['rename-member', 'lead', 'reviewer', 'bob', '--model', PRO_NAME], 'makes no copy'],
    [['rename-member', 'child-reviewer', 'checker', 'bob'], 'Name its lead'],
    [['add-member', 'lead', 'reviewer', '--description', 'Tests'], 'is used'],
    [['add-member', 'lead', 'bob', '--description', 'Tests', '--model', PRO_NAME], 'routes settings enable'],
  ])('%j is refused', (argv, reason) => expectRefusal(familyHome(withOddChildren).home, argv, reason))

  test('on 0.2.1 a catalog name addresses nobody, and its lead needs a repair', async () => {
    expect(await membersOf(familyHome().home, '--host', '0.2.1')).toMatchObject([
      { name: null, ignoredName: 'reviewer', resumable: false, fix: expect.stringContaining('repair') },
    ])
  })

  test('a roster name addresses nobody until rename-member puts it in the catalog', async () => {
    const [home, host] = [scratch(), ['--host', '0.2.2']]
    team(home, 4)
    const edit = ['set-preset', 'lead', 'read-only', '--member', 'reviewer', ...host]
    expect(await membersOf(home, ...host)).toMatchObject([{ name: null, phase: null, ignoredName: 'reviewer' }])
    await expectRefusal(home, edit, 'goes by member-reviewer')
    await dsh(home, 'rename-member', 'lead', 'member-reviewer', 'reviewer', ...host)
    expect([await namesOf(home, ...host), (await dsh(home, ...edit)).exit]).toEqual([['reviewer'], 0])
  })
})

describe('rename-member and add-member', () => {
  test.each([
    ['reviewer', 'auditor', ['auditor', 'auditor/checker']],
    ['reviewer/checker', 'reviewer', ['reviewer', 'reviewer/reviewer']],
  ])('%s becomes %s in the catalog and in the tasks, until an undo', async (from, to, paths) => {
    const { home } = familyHome()
    const before = snapshot(home)
    await dsh(home, 'rename-member', 'lead', from, to)
    expect([await namesOf(home), ownersOf(home), codesOf(await dsh(home, 'doctor'))]).toEqual([paths, paths, []])
    expect([(await dsh(home, 'undo')).exit, snapshot(home)]).toEqual([0, before])
  })

  test('a name below a child that has none would address nobody', async () => {
    const { home } = familyHome(({ lead }) =>
      Object.assign(lead.events.find(({ type }) => type === 'subagent/catalog').data, { version: 0, name: undefined }),
    )
    expect(await namesOf(home)).toEqual([null, null])
    await expectRefusal(home, ['rename-member', 'lead', 'child-checker', 'bob'], 'Give child-reviewer a name first')
  })

  test('a nested member is not renamed under a running lead, even one whose log stays as it is', async () => {
    const { home } = familyHome(({ lead }) => lead.events.pop())
    const release = await holdLock(logOf(home, 'session-lead'))
    const { exit } = await dsh(home, 'rename-member', 'lead', 'reviewer/checker', 'bob')
    release()
    expect([exit === 0, await namesOf(home)]).toEqual([false, ['reviewer', 'reviewer/checker']])
    await dsh(home, 'rename-member', 'lead', 'reviewer/checker', 'bob')
    expect(await namesOf(home)).toEqual(['reviewer', 'reviewer/bob'])
  })

  test('a log that is not migrated yet cannot hold a name', () => {
    const home = scratch()
    team(home, 3)
    return expectRefusal(home, ['add-member', 'lead', 'bob', '--description', 'Tests', '--host', '0.2.2'], 'migrates')
  })

  test("a new member has a name, the lead's write boundary, and no roster row or recorded list", async () => {
    const { home, worktree } = familyHome(({ lead }) => lead.emit(POLICY, { allowedModels: [PRO] }))
    const { id } = (await dsh(home, 'add-member', 'lead', 'tester', '--description', 'Tests')).member
    expect((await membersOf(home))[1]).toMatchObject({ id, name: 'tester', model: ROUTE, resumable: true })
    expect(dataOf(home, id, 'workspace-root/change')).toEqual([{ cwd: worktree }])
    expect([dataOf(home, 'session-lead', 'team/member'), dataOf(home, id, POLICY)]).toEqual([[], []])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
  })
})

describe('routes on 0.2.3', () => {
  const allowed = async (home: string, ...flags: string[]) =>
    (await dsh(home, 'routes', 'check', 'lead', OWN_NAME, PRO_NAME, ...flags)).routes.map((route) => route.allowed)
  const setting = (home: string, profile: string, config: string) =>
    put(
      path.join(home, 'profiles', profile, 'cordis.patch.yml'),
      `- id: subagent-model-selection-settings\n  config: ${config}\n`,
    )

  test('the setting decides, and a recorded list grants nothing', async () => {
    const { home } = familyHome(({ lead }) => lead.emit(POLICY, { allowedModels: [PRO] }))
    const edit = ['set-model', 'lead', PRO_NAME, '--member', 'reviewer/checker']
    expect([await allowed(home), await allowed(home, '--host', '0.2.2')]).toEqual([
      [true, false],
      [false, true],
    ])
    expect(await dsh(home, 'routes', 'show', 'lead')).toMatchObject({
      source: 'settings',
      routes: [ROUTE],
      settings: { enabled: false, ignored: [PRO] },
    })
    await expectRefusal(home, edit, `routes settings enable ${PRO_NAME}`)
    await dsh(home, 'routes', 'settings', 'enable', PRO_NAME)
    expect([await allowed(home), (await dsh(home, ...edit)).exit]).toEqual([[false, true], 0])
    expect(codesOf(await dsh(home, 'doctor'))).toEqual([])
    await dsh(home, 'routes', 'settings', 'disable')
    expect([await allowed(home), codesOf(await dsh(home, 'doctor'))]).toEqual([[true, false], ['unauthorised-route']])
  })

  test("what any profile allows counts, unless the home's own row beats it", async () => {
    const { home } = familyHome()
    setting(home, 'web', JSON.stringify({ enabled: true, allowedModels: [ROUTE] }))
    setting(home, 'desktop', JSON.stringify({ enabled: true, allowedModels: [PRO] }))
    expect(await allowed(home)).toEqual([true, true])
    setting(home, '..', JSON.stringify({ enabled: false, allowedModels: [PRO] }))
    expect(await allowed(home)).toEqual([true, false])
  })

  test.each(['!!js routes()', JSON.stringify({ enabled: true, allowedModels: [PRO, PRO] }), '{ enabled: ['])(
    'the setting %s allows nothing, and the refusal names its file',
    async (config) => {
      const { home } = familyHome()
      setting(home, 'web', config)
      expect(await allowed(home)).toEqual([false, false])
      await expectRefusal(home, ['set-model', 'child-reviewer', PRO_NAME], 'cordis.patch.yml')
    },
  )

  test('a malformed list stops 0.2.2, and is only a warning on 0.2.3', async () => {
    const { home } = familyHome(({ checker }) => checker.emit(POLICY, { allowedModels: [] }))
    const findings = async (host: string) =>
      (await dsh(home, 'doctor', 'child-checker', '--host', host)).sessions[0].findings
    expect([await findings('0.2.2'), await findings('0.2.3')]).toMatchObject([
      [{ code: 'route-policy', severity: 'error' }],
      [{ code: 'route-policy', severity: 'warning' }],
    ])
  })
})
