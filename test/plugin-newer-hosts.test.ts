// The built plugin in stand-ins for releases 0.2.2 and 0.2.3. No such host has run it.
import { describe, expect, test } from 'vitest'
import { writeLog } from '../fixtures/builder/files.ts'
import { newerLogs } from '../fixtures/builder/newer.ts'
import { Notebook } from '../src/index.ts'
import { RELEASES } from '../src/releases.ts'
import { FLASH, PRO, standIn } from './support/plugin-host.ts'

const config = { lang: 'en' }
const hostOf = (release: string, more = {}) => standIn(release, { config, ...more })
const NEW_MEMBER = { name: 'tester', description: 'Tests', prompt: 'Test it.' }

/** Lets the lead give its children both models, in the way that the release honours. */
function allowBoth(host, release: string) {
  if (release.startsWith('0.2.3')) host.state.allowed = [FLASH, PRO]
  else host.lead.session.append('subagent/model-selection-policy', { allowedModels: [FLASH, PRO] })
  return host
}

test('the table of releases says what the stand-ins add and drop', () => {
  const rows = RELEASES.filter(({ services }) => services)
  expect(rows.map(({ name }) => name)).toEqual(['0.2.2', '0.2.3'])
  for (const row of rows) {
    const [before, after] = [RELEASES[RELEASES.indexOf(row) - 1], row].map(({ name }) => hostOf(name).methods)
    expect(before.filter((method) => !after.includes(method)).sort()).toEqual((row.services?.drops ?? []).toSorted())
    expect(after.filter((method) => !before.includes(method))).toEqual(
      expect.arrayContaining([...(row.services?.adds ?? [])]),
    )
  }
})

describe.each(['0.2.2-rc.1', '0.2.2-rc.5', '0.2.3-alpha.3'])('in a stand-in for %s', (release) => {
  test('a model for a closed member becomes its own selection when it opens', async () => {
    const host = allowBoth(hostOf(release), release)
    const { members } = await host.use('set_member_model', PRO)
    expect(members).toEqual([{ id: 'child-1', name: 'reviewer', model: PRO }])
    expect(await host.request(host.open('child-1', 'lead'))).toEqual(PRO)
    expect([new Notebook(host.home, 'overrides').read('child-1'), host.warnings]).toEqual([undefined, []])
  })

  test('an open member gets its model at once, and there is nothing to clear', async () => {
    const host = allowBoth(hostOf(release), release)
    const member = host.open('child-1', 'lead')
    await host.use('set_member_model', { member: 'reviewer', ...PRO })
    expect(await host.request(member)).toEqual(PRO)
    await expect(host.use('set_member_model', { clear: true })).rejects.toThrow(/no override to clear/)
    await expect(host.use('set_member_model', PRO, member)).rejects.toThrow(/Only the lead/)
  })

  test('a stored override changes no request, and one that is not authorised is not selected', async () => {
    const host = hostOf(release)
    for (const id of ['lead', 'child-1']) new Notebook(host.home, 'overrides').write(id, { ...PRO, model: id })
    expect([await host.request(host.lead), await host.request(host.open('child-1', 'lead'))]).toEqual([FLASH, FLASH])
    expect(host.warnings).toEqual([expect.stringMatching(/child-1 is not applied.*not authorised/)])
  })

  test('a new member is a named child that starts on its model, within the limit on depth', async () => {
    const host = allowBoth(hostOf(release), release)
    const { member } = await host.use('add_member', { ...NEW_MEMBER, ...PRO })
    expect(member).toEqual({ id: 'child-2', name: 'tester', model: PRO })
    expect(await host.request(host.agents.get('child-2'))).toEqual(PRO)
    for (const [subagentProvider, why] of [
      ['codex', /cannot be a member/],
      ['nobody', /not a subagent provider\. A model/],
    ])
      await expect(host.use('add_member', { ...NEW_MEMBER, subagentProvider })).rejects.toThrow(why)
    const prompt = [{ type: 'text', text: 'Test it.' }]
    expect(host.started).toEqual([{ name: 'tester', delivery: 'parent', prompt, maxDepth: 1 }])
  })

  test('a member that is stuck on auto is woken by its id, but not before the store has announced it', async () => {
    const host = hostOf(release)
    const { session } = host.open('child-1', 'lead')
    Object.assign(session, { preset: 'auto', isAnnounced: false })
    await expect(host.use('set_member_preset', { preset: 'read-only' })).rejects.toThrow(/not announced/)
    expect([session.events, host.woken]).toEqual([[], []])
    session.isAnnounced = true
    await host.use('set_member_preset', { preset: 'read-only' })
    expect(session.events.map(({ type }) => type)).toEqual(['permission/preset', 'sandbox/mode', 'approval/policy'])
    expect(host.woken).toEqual([['lead', 'child-1', expect.stringContaining('now read-only')]])
  })

  test('a message to a session that is closing is refused, and can be sent again', async () => {
    const host = hostOf(release)
    const letter = { session: 'other', text: 'Hello.', requestId: 'r1' }
    host.agents.get('other').isClosing = true
    await expect(host.use('send_to_session', letter)).rejects.toThrow(/being closed, so the message was not delivered/)
    host.open('other')
    expect(await host.use('send_to_session', letter)).toMatchObject({ delivered: true })
  })

  test.each([
    ['en', 'agentTeams.listMembers (release 0.2.2 dropped it)'],
    ['zh', 'agentTeams.listMembers（0.2.2 版已将其移除）'],
  ])('a rename is refused with the release that dropped the roster, in %s', async (lang, words) => {
    const host = hostOf(release, { config: { lang } })
    await expect(host.use('rename_member', { member: 'reviewer', name: 'auditor' })).rejects.toThrow(words)
  })
})

test.each(['allowedRoutes', 'current'])(
  'on 0.2.3 routes come from %s() at each call, not from the log',
  async (way) => {
    const host = allowBoth(hostOf('0.2.3-alpha.1'), '0.2.2')
    if (way === 'current')
      host.services.subagentModelSelection = {
        current: () => ({ enabled: host.state.allowed !== undefined, allowedModels: [PRO] }),
      }
    await expect(host.use('set_member_model', PRO)).rejects.toThrow(/not authorised/)
    host.state.allowed = [PRO]
    await host.use('set_member_model', PRO)
    host.state.allowed = undefined
    expect(await host.request(host.open('child-1', 'lead'))).toEqual(FLASH)
  },
)

test.each([
  [true, ['notice'], []],
  [false, [], [expect.stringContaining('nothing was recalled')]],
])('where it is %s that a session takes events, a recall fails no request', async (isAnnounced, forms, warnings) => {
  const { lead, state, request, ...host } = hostOf('0.2.3')
  await request(lead)
  lead.session.append('user/message', {}, { surfaceOp: { op: 'replace' } })
  Object.assign(lead.session, { isAnnounced })
  state.tokens = 10
  expect(await request(lead)).toEqual(FLASH)
  expect([lead.session.events.slice(1).map(({ data }) => data.source.form), host.warnings]).toEqual([forms, warnings])
})

test('where an agent cannot select a model, none is set and no request is changed', async () => {
  const host = allowBoth(hostOf('0.2.2'), '0.2.2')
  new Notebook(host.home, 'overrides').write('lead', PRO)
  delete host.lead.model
  await expect(host.use('set_member_model', PRO)).rejects.toThrow('agent.model.select')
  expect(await host.request(host.lead)).toEqual(FLASH)
})

test.each([
  ['0.2.1-rc.2', {}, 1],
  ['0.2.2-rc.5', {}, 1],
  ['0.2.3-alpha.1', {}, 0],
  ['0.2.2-rc.5', { name: 'some-desktop-app' }, 0],
  ['0.2.2-rc.5', { version: '0.2.1-rc.9' }, 0],
])('on %s with %j in its manifest, a log of 0.2.3 counts as %i with errors', async (release, manifest, withErrors) => {
  const host = hostOf(release, { manifest })
  writeLog(host.home, newerLogs(host.home)[2][1])
  expect(await host.use('session_doctor', { session: 'session-cards' })).toMatchObject({ sessions: 1, withErrors })
})

describe('with one service or method taken away', () => {
  const TOOLS = {
    session_doctor: {},
    session_repair: { session: 'asleep' },
    list_sessions: {},
    recall_session: {},
    search_sessions: { text: 'Hello' },
    send_to_session: { session: 'other', text: 'Hello.' },
    set_member_model: {},
    set_member_preset: { preset: 'read-only' },
    add_member: NEW_MEMBER,
    rename_member: { member: 'nobody', name: 'auditor' },
  }
  const COMMANDS = {
    doctor: '',
    repair: 'asleep',
    recall: 'lead',
    members: '',
    'member-model': 'auto',
    'member-preset': 'read-only',
  }
  const READERS = ['session_doctor', 'recall_session', '/doctor', '/recall', 'automatic recall']
  const MODEL = ['set_member_model', '/member-model']
  const PRESET = ['set_member_preset', '/member-preset']
  const FLUSHERS = [...READERS, ...PRESET, 'send_to_session', '/members', 'rename_member']
  const LISTERS = [...MODEL, ...PRESET, '/members', 'rename_member']
  const ROUTERS = [...MODEL, 'add_member']
  const LOST_WITH = {
    'tools.register': Object.keys(TOOLS),
    'commands.register': Object.keys(COMMANDS).map((name) => `/${name}`),
    'sessions.get': [...FLUSHERS, 'session_repair', '/repair'],
    'sessions.flush': FLUSHERS,
    'agents.get': [...ROUTERS, 'send_to_session', 'rename_member', 'overrides'],
    'llm.listProviders': [...ROUTERS, 'overrides'],
    'llm.resolveCallConfig': ROUTERS,
    'tokenMeter.measure': ['automatic recall'],
    'tokenMeter.estimateMessage': ['automatic recall'],
    'sandboxPolicy.resolve': ['send_to_session'],
    'permissionPresets.current': [...PRESET, 'send_to_session'],
    'permissionPresets.resolve': PRESET,
    'agentTeams.tryMembership': [...LISTERS, 'add_member'],
    'agentTeams.listMembers': LISTERS,
    'agentTeams.spawnTeammate': ['add_member'],
    'agentTeams.sendMessage': PRESET,
    'agentTeams.listTasks': ['rename_member'],
    'agentTeams.updateTask': ['rename_member'],
    'subagents.getProvider': ['add_member'],
    'subagents.rootOf': [...LISTERS, 'add_member'],
    'subagents.listDescendants': LISTERS,
    'subagents.resolveMaxDepth': ['add_member'],
    'subagents.startActivation': ['add_member'],
    'subagents.sendMessage': PRESET,
  }

  /** Uses every feature, and returns those that are off or that name what was taken away. */
  async function lostBy(host, without: string): Promise<string[]> {
    new Notebook(host.home, 'overrides').write('child-1', { ...FLASH, reasoningEffort: 'max' })
    const route = await host.request(host.open('child-1', 'lead'))
    expect(await host.request(host.lead)).toEqual(FLASH)
    // What would read a log stops there as cancelled, which spares the test some hundred threads.
    host.state.signal = AbortSignal.abort()
    const replies = await Promise.all([
      ...Object.entries(TOOLS).map(async ([name, input]) => [
        name,
        host.tools.has(name) ? await host.use(name, input).then(() => '', String) : without,
      ]),
      ...Object.entries(COMMANDS).map(async ([name, input]) => [
        `/${name}`,
        host.commands.has(name) ? (await host.command(name, input)).text : without,
      ]),
    ])
    expect([...replies, host.warnings].join('\n')).not.toMatch(/is not a function|Cannot read prop/)
    return [
      ...replies.filter(([, text]) => text.includes(without)).map(([name]) => name),
      ...(route.reasoningEffort === 'max' ? [] : ['overrides']),
      ...(host.state.measured > 0 ? [] : ['automatic recall']),
    ]
  }

  describe.each(['0.2.1', '0.2.3'])('from a stand-in for %s', (release) => {
    // The newer hosts refuse a rename anyway.
    const compared = (names: string[]) =>
      [...new Set(names)].filter((name) => release === '0.2.1' || name !== 'rename_member').sort()

    test('only the features that use the method go', async () => {
      for (const without of hostOf(release).methods)
        expect(compared(await lostBy(hostOf(release, { without }), without)), without).toEqual(
          compared(LOST_WITH[without] ?? []),
        )
    })

    test.each(['tokenMeter', 'agentTeams', 'subagents', 'llm'])('only those that use %s go', async (without) => {
      const gone = hostOf(release).methods.filter((name) => name.startsWith(`${without}.`))
      expect(compared(await lostBy(hostOf(release, { without }), without))).toEqual(
        compared(gone.flatMap((name) => LOST_WITH[name] ?? [])),
      )
    })
  })

  test('a sandbox that cannot be asked changes no preset', async () => {
    const host = hostOf('0.2.3', { without: 'sandboxPolicy.resolve' })
    const { session } = host.open('child-1', 'lead')
    await expect(host.use('set_member_preset', { preset: 'read-only' })).rejects.toThrow('sandboxPolicy.resolve')
    expect(session.events).toEqual([])
  })

  test('a session that is not open cannot be woken without agents.resume', async () => {
    const letter = { session: 'asleep', text: 'Hello.' }
    expect(await hostOf('0.2.3').use('send_to_session', letter)).toMatchObject({ delivered: true })
    await expect(hostOf('0.2.3', { without: 'agents.resume' }).use('send_to_session', letter)).rejects.toThrow(
      'does not offer: agents.resume',
    )
  })
})
