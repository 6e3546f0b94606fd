// The built plugin in a stand-in for the host: which sessions a model reads, and what another plugin's names cost.
import { expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { standIn } from './support/plugin-host.ts'

function hostWithBank(answer: string, config = {}) {
  const host = standIn('0.2.1', { config: { lang: 'en', ...config } })
  for (const id of ['bank-1', 'bank-2']) {
    const story = new Story(4, id, { cwd: '/bank' }).turn('Payroll secret', 'Done.', { calls: [1] })
    writeLog(host.home, broken(story.turn('More', 'Done.'), 'unanswered-call'))
  }
  const questions: string[] = []
  host.services.approval.request = async ({ reason }) => questions.push(reason) && answer
  const reply = (name: string, input: object) => host.use(name, input).then(JSON.stringify, String)
  return { ...host, questions, reply }
}

const OF_MANY: [string, object][] = [
  ['list_sessions', {}],
  ['search_sessions', { text: 'payroll' }],
  ['session_doctor', {}],
]

test.each(OF_MANY)('%s keeps to the project, unless the person or the config allows more', async (name, input) => {
  const refusing = hostWithBank('rejected')
  const own = await refusing.reply(name, input)
  expect([own.includes('bank'), JSON.parse(own).allProjects, refusing.questions]).toEqual([false, false, []])
  expect(await refusing.reply(name, { ...input, allProjects: true })).toMatch(/not given/)
  expect(await hostWithBank('allowed-once').reply(name, { ...input, allProjects: true })).toMatch(/bank-1/)
  expect(await hostWithBank('rejected', { read: { scope: 'all' } }).reply(name, input)).toMatch(/bank-1/)
})

test.each([
  ['recall_session', { session: 'bank-1' }],
  ['session_doctor', { session: 'bank-1' }],
  ['session_repair', { session: 'bank-1', dryRun: true }],
  ['session_repair', { session: 'bank-1' }],
  ['recall_session', { session: 'bank' }],
  ['send_to_session', { session: 'bank', text: 'Hello.' }],
])('%s with %j asks once, and shows nothing when refused', async (name, input) => {
  const { reply, questions } = hostWithBank('rejected')
  const text = await reply(name, input)
  expect(text).toMatch(/not given/)
  expect([/Payroll|bank-2/.test(text), questions.length]).toEqual([false, 1])
})

test("the caller's project and a name that matches nothing need no approval", async () => {
  const { reply, questions } = hostWithBank('rejected')
  expect(await reply('recall_session', { session: 'asleep' })).toMatch(/Hello/)
  expect(await reply('recall_session', { session: 'nowhere' })).toMatch(/No session/)
  expect(questions).toEqual([])
})

test('when another plugin takes /repair, our messages name the command that is ours', async () => {
  const { services, command } = hostWithBank('rejected')
  services.commands.register({ name: 'repair' })
  expect((await command('doctor', 'bank-1')).text).toMatch(/fix: \/surgeon-repair bank-1/)
})

test('a tool of an agent preset that hides ours gives ours the prefixed name', () => {
  const { services, tools, open } = hostWithBank('rejected')
  services.tools.get = (name: string) => (name === 'list_sessions' ? { description: 'Theirs.' } : tools.get(name))
  open('new')
  expect([...tools.keys()].filter((name) => name.startsWith('surgeon_'))).toEqual(['surgeon_list_sessions'])
})

test('three messages at once open a session once', async () => {
  const { services, use, agents } = hostWithBank('rejected')
  const { resume } = services.agents
  let opened = 0
  services.agents.resume = (request) => (opened++ ? Promise.reject(new Error('already owned')) : resume(request))
  await Promise.all(['a', 'b', 'c'].map((text) => use('send_to_session', { session: 'asleep', text })))
  expect(agents.get('asleep').session.events).toHaveLength(3)
})
