// What the real host makes of a home after scrub, scrub --find and clean.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import { json } from 'node:stream/consumers'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { readLog } from '../fixtures/builder/files.ts'
import { madeUpSecrets } from '../test/made-up-secrets.ts'
import { cli, dsh } from '../test/support/run.ts'
import { holders, KEY } from '../test/support/secrets.ts'
import { inTerminal } from '../test/support/terminal.ts'
import { emptyHome, logsIn } from './host.ts'
import { insideWeb, promptWeb } from './host-apps.ts'
import { hostTool } from './real-host.ts'

const { driveHost } = await hostTool('drive')
const { pluginRow } = await hostTool('host')
const { startModel } = await hostTool('mock-model')
const SESSION = 'session-leak'

async function scrub(home: string): Promise<void> {
  const argv = ['scrub', '--stdin', '--yes', '--home', home, '--host-stopped']
  const { exit, stdout } = await cli(argv, { input: KEY, env: { TMPDIR: emptyHome('temporary') } })
  assert.equal(exit, 0, stdout)
  assert.deepEqual(holders(KEY, home), [])
}

async function withHost(options: object, use: (host: any) => Promise<unknown>): Promise<void> {
  const host = await driveHost(options)
  try {
    await use(host)
  } finally {
    await host.stop()
  }
}

test('the host reads an attached file after scrub, and tells the model where it is', async (t) => {
  const [home, cwd] = [emptyHome('attached'), emptyHome('project')]
  const model = await startModel()
  t.after(() => model.close())
  async function withStore(task: object, use: (host: any, result: any) => Promise<unknown>): Promise<void> {
    const out = path.join(emptyHome('result'), 'result.json')
    const rows = [pluginRow(home, path.join(import.meta.dirname, 'attachment-plugin.mjs'), { ...task, out })]
    await withHost(
      { home, cwd, modelUrl: model.url, rows, env: { DSH_PERMISSION_MODE: 'read-only' } },
      async (host) => {
        for (let tries = 0; tries < 300 && !fs.existsSync(out); tries++) await setTimeout(100)
        await use(host, JSON.parse(fs.readFileSync(out, 'utf8')))
      },
    )
  }
  await withStore({ save: `API_KEY=${KEY}\n` }, async (host, attachment) => {
    await host.call('session/prompt', { sessionId: SESSION, contentBlocks: [{ type: 'file', attachment }] })
    await host.call('session/wait', { sessionId: SESSION })
  })
  await scrub(home)

  const { events } = readLog((await dsh(home, 'doctor')).sessions[0].path)
  const { attachment: reference } = events.flatMap(({ data }) => data.content ?? []).find(({ type }) => type === 'file')
  await withStore({ reference }, async (host, content) => {
    assert.equal(content, `API_KEY=${'*'.repeat(KEY.length)}\n`)
    await host.call('session/resume', { sessionId: SESSION })
    await host.say(SESSION, 'Go on.')
  })
  const sent = JSON.stringify(model.requests.findLast(({ tools }) => tools).messages)
  assert.match(sent, new RegExp(`${reference.attachmentId.slice('sha256:'.length)}/keys.env.*Go on`))
})

/** The items of a reply in the OpenAI Responses protocol: first a call with its reasoning, then only words. */
function replyTo({ input, tools }: any): object[] {
  if (!tools || input.some(({ type }) => type === 'function_call')) {
    const content = [{ type: 'output_text', text: 'Done.', annotations: [] }]
    return [{ type: 'message', id: `msg_${input.length}`, role: 'assistant', status: 'completed', content }]
  }
  const summary = [{ type: 'summary_text', text: `The key is ${KEY}.` }]
  const call = { call_id: 'call_1', name: 'bash', arguments: '{"description":"look","command":"true"}' }
  return [
    { type: 'reasoning', id: 'rs_1', summary, encrypted_content: 'sealed' },
    { type: 'function_call', id: 'fc_1', ...call },
  ]
}

test('after scrub, an OpenAI Responses request names no call whose reasoning item is gone', async (t) => {
  const requests: any[] = []
  const server = createServer(async (incoming, response) => {
    const request = await json(incoming)
    requests.push(request)
    const output = replyTo(request)
    const events = [
      { type: 'response.created', response: { id: 'resp_1' } },
      ...output.flatMap((item, index) =>
        ['added', 'done'].map((stage) => ({ type: `response.output_item.${stage}`, output_index: index, item })),
      ),
      { type: 'response.completed', response: { id: 'resp_1', status: 'completed', output } },
    ]
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close())
  const modelUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const [home, cwd] = [emptyHome('signed'), emptyHome('project')]
  const gateway = {
    api: 'openai-responses',
    baseURL: modelUrl,
    apiKeyEnv: 'DEEPSEEK_API_KEY',
    models: [{ id: 'thinker' }],
  }
  const rows = [{ id: 'llm-pi-ai', config: { providers: { gateway } } }]
  /** Takes one turn, and returns the provider's own items in its last request. */
  async function itemsSent(prompt: string, resumes: boolean): Promise<string[]> {
    await withHost({ home, cwd, modelUrl, rows, env: { DSH_PERMISSION_MODE: 'danger-full-access' } }, async (host) => {
      await host.call('initialize', { cwd, provider: 'gateway', model: 'thinker' })
      if (resumes) await host.call('session/resume', { sessionId: SESSION })
      await host.say(SESSION, prompt)
    })
    const { input } = requests.findLast(({ tools }) => tools)
    assert.ok(JSON.stringify(input).includes(prompt) && input.some(({ type }) => type === 'function_call'))
    return input.map(({ id }) => id).filter((id) => id === 'rs_1' || id === 'fc_1')
  }
  assert.deepEqual(await itemsSent('Look.', false), ['rs_1', 'fc_1'])
  await scrub(home)
  assert.deepEqual(await itemsSent('Go on.', true), [])
})

test('scrub --find sees a pasted key and what cat .env printed, and the host goes on without them', async (t) => {
  const [home, cwd] = [emptyHome('found'), emptyHome('project')]
  const calls = {
    'Print the settings.': { tool: 'bash', input: { description: 'Print the settings', command: 'cat .env' } },
    'Read the settings.': { tool: 'read', input: { file_path: path.join(cwd, '.env') } },
  }
  const model = await startModel(({ tools, messages }: any) => {
    const asked = Object.entries(calls).find(([prompt]) => JSON.stringify(messages.at(-1)).includes(prompt))
    return [tools && asked ? asked[1] : { text: 'Noted.' }]
  })
  t.after(() => model.close())
  const [pasted, ...printed] = madeUpSecrets(3).filter(({ name }) => /DeepSeek|database URL|^\.env/.test(name))
  const secrets = [pasted, ...printed]
  fs.writeFileSync(path.join(cwd, '.env'), `PORT=8080\n${printed.map(({ text }) => `${text}\n`).join('')}`)
  const options = { home, cwd, modelUrl: model.url, env: { DSH_PERMISSION_MODE: 'danger-full-access' } }
  await withHost(options, async (host) => {
    await host.say(SESSION, `Please use this key: ${pasted.text}`)
    for (const prompt of Object.keys(calls)) await host.say(SESSION, prompt)
  })
  const { finds } = await dsh(home, 'scrub', '--find')
  assert.deepEqual(
    finds.map(({ kind, sessions }) => [kind, sessions[0].turns]),
    secrets.map((secret) => [secret.kind, secret === pasted ? [1] : [2, 3]]),
  )

  const argv = ['scrub', '--find', '--home', home, '--host-stopped']
  const { exit, screen } = await inTerminal(argv, ['all', 'y'], { TMPDIR: emptyHome('temporary') })
  assert.equal(exit, 0, screen)
  await withHost(options, async (host) => {
    await host.call('session/resume', { sessionId: SESSION })
    await host.say(SESSION, 'Go on.')
  })
  assert.match(JSON.stringify(model.requests.findLast(({ tools }) => tools).messages), /key: \*{35}.*PORT=8080.*Go on/)
  for (const { value } of secrets) assert.deepEqual(holders(value, home), [])
  assert.deepEqual((await dsh(home, 'scrub', '--find')).finds, [])
})

test('after clean has freed a cached record, the web app lists the others by title, and they go on', async () => {
  const [home, folder] = [emptyHome('records'), emptyHome('project')]
  const launch = { home, profile: 'web' }
  const visits = ['kept', 'aside', 'gone'].map((name) => ({ id: `session-${name}`, folder }))
  assert.equal((await promptWeb({ ...launch, prompt: 'Hello' }, visits)).error, undefined)
  fs.rmSync(path.dirname(logsIn(home).get('session-gone') as string), { recursive: true })
  const { operation } = await dsh(home, 'quarantine', 'session-aside', '--host-stopped')
  const { exit, freed } = await dsh(home, 'clean', '--yes', '--host-stopped')
  assert.deepEqual([exit, freed.map(({ kind, session }) => `${kind} ${session}`)], [0, ['caches session-gone']])
  assert.equal((await dsh(home, 'undo', operation, '--host-stopped')).exit, 0)

  const value = { enabled: false, allowedModels: [] }
  const { error, seen } = await insideWeb(launch, 'web-after-plugin.mjs', { value })
  assert.deepEqual([error, seen.titles], [undefined, { 'session-kept': 'Hello', 'session-aside': 'Hello' }])
  const next = await promptWeb({ ...launch, prompt: 'Go on' }, [{ id: 'session-kept' }, { id: 'session-aside' }])
  const continued = next.requests.filter(
    ({ tools, messages }) => tools && /Hello.*Go on/.test(JSON.stringify(messages)),
  )
  assert.deepEqual([next.error, continued.length], [undefined, 2])
})
