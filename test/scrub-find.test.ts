import fs from 'node:fs'
import path from 'node:path'
import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { framesOf, put, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { displayWidth } from '../src/cli/render/width.ts'
import { findSecrets } from '../src/operations/find-secrets.ts'
import { madeUpSecrets } from './made-up-secrets.ts'
import { cli, codesOf, dsh, scratch, snapshot } from './support/harness.ts'
import { holders } from './support/secrets.ts'
import { inTerminal } from './support/terminal.ts'

const secrets = madeUpSecrets(2)
const named = (name) => secrets.find((secret) => secret.name === name)
const [key, token, password] = ['DeepSeek', 'GitHub', '.env short password'].map(named)
const story = (format = 4, id = 'session-leak') => new Story(format, id).preset('workspace-write')
const find = (home, ...argv) => dsh(home, 'scrub', '--find', ...argv)
const kindsIn = async (home) => (await find(home)).finds.map(({ kind }) => kind)

const leaky = (format = 4, id = undefined) =>
  story(format, id)
    .turn(`Use ${key.text}`, 'I will.')
    .turn('Show the settings.', `It has ${key.text} too.`, { calls: [1], output: `PORT=80\n${password.text}\n` })
    .turn('And the token?', `It is ${token.text}.`)

function leakyHome() {
  const home = scratch()
  writeLog(home, leaky())
  return home
}

const onTerminal = (home, answers, ...argv) =>
  inTerminal(['scrub', '--find', '--home', home, '--host-stopped', ...argv], answers, { TMPDIR: scratch() })

function expectNoSecretIn(text) {
  for (const { value } of secrets) expect(text).not.toContain(value.slice(0, 8))
}

test.each([0, 1, 2, 3, 4])('each secret of a v%i log is listed once, with its sessions and turns', async (format) => {
  const home = scratch()
  writeLog(home, leaky(format))
  writeLog(home, story(format, 'session-other').turn('Hello.', 'Hi.').turn(key.text, 'Thanks.'))
  const before = snapshot(home)
  const report = await find(home, '--yes')
  expect(
    report.finds.map(({ kind, sessions }) => [kind, ...sessions.map(({ id, turns }) => `${id} ${turns}`)]),
  ).toEqual([
    ['deepseek', 'session-leak 1,2', 'session-other 2'],
    ['setting', 'session-leak 2'],
    ['github', 'session-leak 3'],
  ])
  expect([report.exit, report.searched, report.unread, snapshot(home)]).toEqual([1, 2, [], before])
  expectNoSecretIn(JSON.stringify(report) + inspect(await findSecrets([], { home }), { depth: null }))
})

test.each([0, 4])('all the kinds that it finds in a v%i log, it removes, and then finds none', async (format) => {
  const home = scratch()
  const log = story(format)
  for (const { text } of secrets) log.turn(`Take ${text}`, `Got ${text}`, { calls: [1], output: `${text}\r\n` })
  writeLog(home, log)
  writeCache(home, log, `Take ${key.text.slice(0, 20)}`)
  const diagnosis = codesOf(await dsh(home, 'doctor'))
  expect(await kindsIn(home)).toEqual(secrets.map(({ kind }) => kind))
  const { exit, screen } = await onTerminal(home, ['all', 'y'])
  expectNoSecretIn(screen)
  expect([exit, await find(home)]).toMatchObject([0, { exit: 0, finds: [] }])
  expect(secrets.flatMap(({ value }) => holders(value.replace(/^(sk-proj|sk-ant-api03)-/, ''), home))).toEqual([])
  expect(codesOf(await dsh(home, 'doctor'))).toEqual(diagnosis)
})

test('only the chosen ones go, and an unclear answer is asked again without being repeated', async () => {
  const home = leakyHome()
  const { exit, screen } = await onTerminal(home, ['4', '0', '2-1', key.value, '１， 3 - 3', 'y'])
  expect(screen).not.toContain('Dry run')
  expect(screen.match(/from 1 to 3/g)).toHaveLength(4)
  expect(screen).toMatch(/You chose:\n1\. DeepSeek.*\n3\. GitHub.*\nTo remove from:/)
  expectNoSecretIn(screen)
  expect([exit, await kindsIn(home)]).toEqual([1, ['setting']])
})

test.each([
  ['no choice', [''], [], 1],
  ['the end of input', [], [], 1],
  ['--yes with no choice', [''], ['--yes'], 1],
  ['a no to the plan', ['all', 'n'], [], 2],
  ['--dry-run', ['all'], ['--dry-run'], 0],
  ['--json', [], ['--json'], 1],
  ['--stdin', [], ['--stdin'], 2],
])('%s changes nothing', async (_, answers, argv, exit) => {
  const home = leakyHome()
  const before = snapshot(home)
  expect([(await onTerminal(home, answers, ...argv)).exit, snapshot(home)]).toEqual([exit, before])
})

test.each(['en', 'zh'])('in %s every line fits 80 columns', async (language) => {
  const home = scratch()
  for (let index = 0; index < 6; index++) {
    const log = story(4, `session-${index}b1c2d3e-0000-4000-8000-000000000000`)
    for (let turn = 0; turn < 9; turn++) log.turn(`${'LONG_'.repeat(10)}${password.text}`, named('key file').text)
    log.emit('session/title', { title: '很长的标题'.repeat(20), messageSeqs: [], source: { kind: 'user' } })
    writeLog(home, log)
  }
  const { screen } = await inTerminal(['scrub', '--find', '--home', home, '--lang', language], ['all', 'y'], {}, 80)
  expect(screen).toContain(language === 'zh' ? '私钥' : 'Private key')
  expect(screen.split('\n').filter((line) => displayWidth(line) > 80)).toEqual([])
})

test('a title that cuts a key short is no second find, and is shown masked', async () => {
  const home = scratch()
  const { text } = named('.env key')
  const log = story().turn(text, 'Yes.').turn(password.text, 'Yes.')
  const title = `${password.value} ${text.slice(0, -9)}`
  log.emit('session/title', { title, messageSeqs: [], source: { kind: 'user' } })
  writeLog(home, log)
  const { finds } = await find(home)
  expect(finds).toHaveLength(2)
  expect(finds[0].sessions[0].title).toBe('**** MAPS_API_KEY=****')
})

test('it reads the arguments of a call, and a reply of which only the stream is left', async () => {
  const home = scratch()
  const { value } = named('YAML')
  const log = story(0)
    .turn('One.', `Here: ${token.text}`)
    .turn('Two.', 'Yes.', { calls: [1] })
  const reply = log.events.find(({ type }) => type === 'assistant/message')
  reply.data.message.content = []
  const input = { command: `cat > .env <<END\nDB_PASSWORD="two words 7"\nEND`, headers: { api_key: value } }
  log.events.find(({ type }) => type === 'tool/call').data.arguments = JSON.stringify(input)
  writeLog(home, log)
  expect(await kindsIn(home)).toEqual(['github', 'setting', 'setting'])
  await onTerminal(home, ['all', 'y'])
  expect([await kindsIn(home), holders('two words 7', home), holders(value, home)]).toEqual([[], [], []])
})

test('it reads past damage and in older generations, and says what it could not read', async () => {
  const home = scratch()
  const frames = framesOf(leaky()).map(({ bytes }) => Buffer.from(bytes))
  frames[2].fill(0)
  writeLog(home, leaky(), Buffer.concat(frames))
  writeLog(home, story(0).turn(named('npm').text, 'Yes.'))
  const newer = story(4, 'session-newer')
  newer.header.version = 99
  writeLog(home, newer)
  fs.symlinkSync(path.join(scratch(), 'unmounted'), path.join(home, 'sessions/--away--'), 'junction')
  const { exit, finds, unread } = await find(home)
  expect([exit, finds.map(({ kind }) => kind)]).toEqual([1, ['deepseek', 'setting', 'github', 'npm']])
  expect(unread.map(({ session, path: place }) => session ?? path.basename(place))).toEqual([
    'session-leak',
    'session-newer',
    '--away--',
  ])
  expect((await cli(['scrub', '--find', '--home', home])).stdout).toMatch(/Not read.*\n {2}session-leak: a part/)
})

test('what could not be read is never an all-clear', async () => {
  const home = scratch()
  const log = writeLog(home, story().turn('Hello.', 'Hi.'))
  expect((await find(home)).exit).toBe(0)
  put(log, Buffer.alloc(500, 7))
  expect(await find(home)).toMatchObject({ exit: 1, finds: [], unread: [{ session: 'session-leak' }] })
})

test('a named session brings its forks, and a secret in its place is not repeated', async () => {
  const home = leakyHome()
  writeLog(home, leaky().fork('session-fork'))
  writeLog(home, leaky(4, 'session-other'))
  const { finds } = await find(home, 'leak')
  expect(finds[0].sessions.map(({ id }) => id)).toEqual(['session-fork', 'session-leak'])
  const refusal = await find(home, key.value)
  expect(refusal.exit).toBe(2)
  expectNoSecretIn(JSON.stringify(refusal))
})

test('a log full of keys gives the first thousand, and says that there are more', async () => {
  const home = scratch()
  const output = Array.from({ length: 1100 }, (_, index) => `${token.value.slice(0, -4)}${1000 + index}`).join('\n')
  writeLog(home, story().turn('List them.', 'Done.', { calls: [1], output }))
  const { finds, hasMore } = await find(home)
  expect([finds.length, hasMore]).toEqual([1000, true])
})
