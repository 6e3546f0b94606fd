// What the page asks of the plugin, on a stand-in for the host. conformance/ways.check.ts has the real one.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { broken } from '../fixtures/builder/cases.ts'
import { failing, GONE, onRoute, talk } from '../fixtures/builder/choice-cases.ts'
import { bytesOf, writeLog } from '../fixtures/builder/files.ts'
import { actionOf } from '../src/check/action.ts'
import { parseRepair, slashFix } from '../src/plugin/repair-line.ts'
import { madeUpSecrets } from './made-up-secrets.ts'
import { contextWith, plugin } from './support/plugin-host.ts'
import { dsh, snapshot } from './support/run.ts'
import { scratch } from './support/scratch.ts'

const OWNER = { principal: { kind: 'owner' } }

function page() {
  const [home, cwd] = [scratch(), scratch()]
  let handler: any
  const context: any = contextWith({
    profileContext: { home },
    connection: { admit() {}, rpc: { handle: (_channel, given) => (handler = given) } },
    webServer: { register() {} },
    sessions: { get() {}, flush() {} },
    llm: {
      listProviders: () => [{ id: 'deepseek-official' }, { id: 'down' }],
      listModels: async (provider) =>
        provider === 'down' ? Promise.reject(new Error('down')) : [{ provider, id: 'deepseek-flash', name: 'Flash' }],
    },
  })
  plugin.apply(Object.assign(context, { extend: () => context }), {})
  const call = (name: string, payload: unknown, peer: unknown) =>
    handler(name, payload, new AbortController().signal, peer)
  async function ask(name: string, payload: object = {}) {
    const { value, error } = await call(name, { lang: 'en', ...payload }, OWNER)
    if (error) throw new Error(error.message)
    return value
  }
  return { home, call, ask, story: (id: string) => talk(id, 4, { cwd }) }
}

test('the cost of a hole names a command that works inside the host', async () => {
  const { home, ask, story } = page()
  const log = story('one').turn('Two.', 'Yes.').turn('Three.', 'Yes.')
  const [first, last] = log.events.filter(({ type }) => type === 'turn/end').slice(-3, -1)
  writeLog(home, { header: log.header, events: log.events.filter(({ seq }) => seq <= first.seq || seq > last.seq) })
  const [{ cause, ways }] = (await ask('session', { session: 'one' })).problems
  expect([cause, ways[0].cost]).toEqual([
    expect.stringMatching(/^A part of the log is gone/),
    expect.stringMatching(/is lost\..*: \/repair one --from/),
  ])
})

test('only the owner is served, and only a request that is valid', async () => {
  const { home, call, story } = page()
  writeLog(home, story('one'))
  const before = snapshot(home)
  const codeOf = async (name, payload, peer) => (await call(name, payload, peer)).error.code
  for (const peer of [{ principal: { kind: 'guest' } }, undefined])
    expect(await codeOf('delete', { session: 'one' }, peer)).toBe('dsh-surgeon/not-allowed')
  for (const payload of [null, {}, { session: '' }, { session: 'one', dryrun: true }])
    expect(await codeOf('delete', payload, OWNER)).toBe('dsh-surgeon/usage')
  expect(await codeOf('constructor', {}, OWNER)).toBe('dsh-surgeon/usage')
  expect(await codeOf('backup', { dir: 'relative' }, OWNER)).toBe('dsh-surgeon/usage')
  expect(snapshot(home)).toEqual(before)
})

test('a way takes only a model that the host has and the person chose, and only once', async () => {
  const { home, ask, story } = page()
  writeLog(home, onRoute(story('one'), GONE))
  const [{ ways }] = (await ask('home', { lang: 'zh' })).problems
  const value = 'deepseek-official/deepseek-flash'
  expect(ways).toMatchObject([{ label: '修复：改用此模型', choice: { options: [{ value }] } }])
  const take = (choice?: string) => ask('repair', { session: 'one', way: ways[0].id, choice })
  await expect(take()).rejects.toThrow(/needs your choice/)
  await expect(take('other/model')).rejects.toThrow(/does not exist here/)
  expect((await take(value)).operation).not.toBeNull()
  await expect(take(value)).rejects.toThrow(/no longer there/)
})

test('content that a provider rejects can be blanked, sent elsewhere or rewound', async () => {
  const { home, ask, story } = page()
  const error = { code: 'INVALID_REQUEST', message: 'Content Exists Risk' }
  writeLog(home, failing(failing(story('one'), 'Risky', error), 'Again', error))
  const [{ cause, ways }] = (await ask('session', { session: 'one' })).problems
  expect(cause).toMatch(/^[^`]*Content Exists Risk[^`]*$/)
  expect(ways.map(({ id }) => id.split(':')[1])).toEqual(['trim', 'set-model', 'rewind'])
  expect(ways[2].cost).not.toMatch(/No turn is lost/)
  await ask('repair', { session: 'one', way: ways[2].id })
  expect((await dsh(home, 'doctor')).sessions[0]).toMatchObject({ turns: 1, findings: [] })
})

test('turns that come back from the backup are shown as recovered', async () => {
  const { home, ask, story } = page()
  const log = story('one').turn('And the tax?', 'It is fine.').turn('Thanks.', 'Welcome.')
  const file = writeLog(home, log)
  const dir = path.join(scratch(), 'backup')
  await ask('backup', { dir })
  expect((await ask('home')).backup).toMatchObject({ dir, isReachable: true })
  const events = log.events.filter((event) => !JSON.stringify(event).includes('It is fine.'))
  fs.writeFileSync(file, bytesOf({ header: log.header, events }))
  await ask('repair', { way: (await ask('session', { session: 'one' })).problems[0].ways[0].id })
  const { turns, problems } = await ask('session', { session: 'one' })
  expect([turns.map(({ state }) => state), problems]).toEqual([['whole', 'recovered', 'whole'], []])
})

test('an export that holds a likely secret comes with a warning', async () => {
  const { home, ask, story } = page()
  writeLog(home, story('one').turn(madeUpSecrets(1)[0].text, 'Noted.'))
  expect((await ask('export', { session: 'one' })).secretWarning).toMatch(/DeepSeek API key.*scrub .*--find/)
})

test('a session that does not load can be exported', async () => {
  const { home, ask, story } = page()
  writeLog(home, broken(story('one').turn('More', 'Done.', { calls: [1] }), 'unanswered-call'))
  expect(await ask('export', { session: 'one' })).toMatchObject({
    fileName: 'one.html',
    mediaType: 'text/html',
    content: expect.stringContaining('<p>It rounds twice.</p>'),
  })
})

test.each([
  ['repair', '/repair one'],
  [['repair', '\0session', '--agent-preset', '<name>'], '/repair one --agent-preset <name>'],
  [['set-model', '\0session', '<provider/model>'], '/repair one --model <provider/model>'],
  [['repair', '--older-generation'], '/repair one --older-generation'],
  [['uninstall'], 'the CLI'],
])('/doctor suggests %j as %s', (remedy: any, line) => {
  const cause: any = { action: actionOf({ remedy }), fix: 'the CLI', count: 1, sessions: [{ id: 'one' }] }
  expect(slashFix(cause)).toBe(line)
})

test('/repair reads a title and quoted values, and refuses what it does not know', () => {
  expect(parseRepair('--dry-run the cart --cwd "/my shop"')).toMatchObject({
    session: 'the cart',
    dryRun: true,
    choices: { cwd: '/my shop' },
  })
  for (const line of ['--dryrun', '--model', '""']) expect(() => parseRepair(line)).toThrow(/Usage/)
})
