// The built plugin in a stand-in for the host: what it asks the person, and what it does with the answer.
import { describe, expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { PROJECT, richStory, Story } from '../fixtures/builder/story.ts'
import { dsh, scratch, snapshot } from './support/harness.ts'
import { contextWith, plugin } from './support/plugin-host.ts'

const PRESETS = ['read-only', 'workspace-write', 'danger-full-access']
const NOT_APPROVALS = ['rejected', 'cancelled', 'unavailable', 'a word of a later host', undefined]

function openAgent(id: string, mode: string, folder = '/shop') {
  const written: unknown[] = []
  const append = (type: string) => written.push(type)
  const session = { id, seq: 0, header: { cwd: PROJECT }, mode, folder, eventAt: () => undefined, append }
  return { id, session, written, followup: (message: unknown) => written.push(message) }
}

/** The first agent calls the tools. With no `answer`, the profile has no approval service. */
function hostWith(agents: ReturnType<typeof openAgent>[], answer: string | undefined, home = scratch()) {
  const tools = new Map()
  const questions: string[] = []
  const agentOf = (id: string) => agents.find((agent) => agent.id === id)
  const request = async ({ reason }) => {
    questions.push(reason)
    return answer
  }
  const services = {
    profileContext: { home },
    tools: { register: (tool) => tools.set(tool.name, tool) },
    agents: { get: agentOf },
    sessions: { get: (id: string) => agentOf(id)?.session, flush: async () => {} },
    sandboxPolicy: { resolve: ({ session }) => ({ mode: session.mode, workspaceRoot: session.folder }) },
    permissionPresets: {
      names: PRESETS,
      current: ({ mode }) => mode,
      resolve: (sandbox: string) => ({ sandbox, approval: 'ask' }),
    },
    agentTeams: {
      config: { maxMembers: 8 },
      tryMembership: () => ({ role: 'lead' }),
      sendMessage: async () => {},
      listMembers: () => agents.slice(1).map(({ id }) => ({ id, name: id, role: 'teammate', status: 'running' })),
    },
    approval: answer && { request },
  }
  plugin.apply(contextWith(services), { lang: 'en' })
  const call = { agent: agents[0], callId: 'c1', signal: new AbortController().signal }
  return {
    questions,
    use: async (name: string, input: object) => JSON.parse(await tools.get(name).execute(input, call)),
  }
}

describe('a message to another session', () => {
  const LETTER = { session: 'them', text: 'Delete the build.' }

  test.each([
    ['read-only', 'workspace-write', '/shop', 1],
    ['workspace-write', 'danger-full-access', '/shop', 1],
    ['workspace-write', 'workspace-write', '/bank', 1],
    ['workspace-write', 'workspace-write', '/shop', 0],
    ['danger-full-access', 'read-only', '/bank', 0],
  ])('from %s to %s in %s takes %i approvals', async (ours, theirs, folder, count) => {
    const receiver = openAgent('them', theirs, folder)
    const { use, questions } = hostWith([openAgent('us', ours), receiver], 'allowed-once')
    expect(await use('send_to_session', LETTER)).toMatchObject({ delivered: true })
    expect(questions).toEqual(Array(count).fill(expect.stringContaining(`${theirs} in ${folder}): "${LETTER.text}"`)))
    expect(receiver.written).toHaveLength(1)
  })

  test.each(NOT_APPROVALS)('does not reach a wider one when the answer is %s', async (answer) => {
    const receiver = openAgent('them', 'danger-full-access')
    const { use } = hostWith([openAgent('us', 'read-only'), receiver], answer)
    await expect(use('send_to_session', LETTER)).rejects.toThrow(/approval, which was not given/)
    expect(receiver.written).toEqual([])
  })
})

test.each([
  ['rejected', false],
  ['allowed-once', true],
])('when the answer is %s, it is %s that a session is repaired', async (answer, isApproved) => {
  const home = scratch()
  writeLog(home, broken(richStory(4), 'unanswered-call'))
  const before = snapshot(home)
  const { use, questions } = hostWith([openAgent('us', 'read-only')], answer, home)
  const repair = use('session_repair', { session: 'session-rich' })
  if (isApproved) expect([(await repair).status, (await dsh(home, 'doctor')).exit]).toEqual(['changed', 0])
  else {
    await expect(repair).rejects.toThrow(/not given \(rejected\)/)
    expect(snapshot(home)).toEqual(before)
  }
  expect(questions).toEqual([expect.stringContaining('unanswered-call')])
})

test.each([
  ['danger-full-access', 'rejected', 1, 0],
  ['danger-full-access', 'allowed-once', 1, 3],
  ['read-only', 'rejected', 0, 3],
])(
  'giving a member %s, with the answer %s, asks %i times and writes %i events',
  async (preset, answer, asked, events) => {
    const home = scratch()
    const lead = new Story(4, 'lead').preset('workspace-write').turn('Review it.', 'I will ask.')
    for (const log of [lead.spawn('reviewer', 'reviewer'), lead]) writeLog(home, log)
    const member = openAgent('reviewer', 'workspace-write')
    const { use, questions } = hostWith([openAgent('lead', 'workspace-write'), member], answer, home)
    const setting = use('set_member_preset', { preset })
    await (events > 0 ? setting : expect(setting).rejects.toThrow(/not given/))
    expect([questions.length, member.written.length]).toEqual([asked, events])
  },
)

test('on a host before v4 the plugin turns itself off and says so, whatever its config', () => {
  const registered: unknown[] = []
  const warnings: string[] = []
  const services = { tools: { register: (tool) => registered.push(tool) }, sessions: {} }
  plugin.apply(contextWith(services, warnings), { unheardOf: true })
  expect([registered, warnings]).toEqual([[], [expect.stringContaining('needs a v4 host')]])
})
