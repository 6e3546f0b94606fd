// Sessions that need a choice of the user's, before and after it, on the real host.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { type TestContext, test } from 'node:test'
import { emitting, GONE, onRoute, talk, writeOwnRows } from '../fixtures/builder/choice-cases.ts'
import { writeLog } from '../fixtures/builder/files.ts'
import { ROUTE, Story } from '../fixtures/builder/story.ts'
import { dsh } from '../test/support/run.ts'
import { copyOf, emptyHome } from './host.ts'
import { judgeHome } from './real-host.ts'
import { folderOf, testOn } from './real-logs.ts'
import { driveHost } from './tools/drive.ts'
import { startModel } from './tools/mock-model.ts'

const CHOICES = ['--agent-preset', 'standard', '--model', 'deepseek-official/deepseek-flash']
const LIMIT = 600_000
const doctor = async (home: string): Promise<any[]> => (await dsh(home, 'doctor', '--host', 'v4')).sessions

/** The scripted model, behind a limit on the size of a request. Resolves to its address. */
async function limitedModel(t: TestContext): Promise<string> {
  const model = await startModel(({ messages }) =>
    JSON.stringify(messages).length > LIMIT
      ? { status: 400, message: 'The input exceeds the context window.' }
      : [{ text: 'Noted.' }],
  )
  t.after(() => model.close())
  return model.url
}

/** As the web app, with the home's own patch file. */
async function judged(home: string) {
  const keep = emptyHome('judged')
  const patch = path.join(home, 'cordis.patch.yml')
  if (fs.existsSync(patch)) fs.copyFileSync(patch, path.join(keep, 'cordis.patch.yml'))
  return new Map((await judgeHome(home, { web: true, keep })).sessions.map((verdict) => [verdict.id, verdict]))
}

test("doctor's error is the host's, and each session goes on after the choice", async (t) => {
  const home = emptyHome()
  writeOwnRows(home, await limitedModel(t))
  const stories = [
    ...[0, 2, 3, 4].flatMap((format) => [
      talk(`preset-v${format}`, format, { agentPreset: 'gone' }),
      talk(`code-v${format}`, format, { agentPreset: 'code' }),
      onRoute(talk(`provider-v${format}`, format), GONE),
    ]),
    emitting(talk('selected-gone', 4, { agentPreset: 'ptc' }), 'agent-preset/selected', { agentPreset: 'gone' }),
    emitting(talk('selected-well', 4, { agentPreset: 'gone' }), 'agent-preset/selected', { agentPreset: 'minimal' }),
    talk('own-preset', 4, { agentPreset: 'mine' }),
    emitting(talk('pending-gone'), 'model/selection', GONE),
    emitting(onRoute(talk('pending-well'), GONE), 'model/selection', ROUTE),
    onRoute(talk('own-model'), { provider: 'gateway', model: 'small' }),
    onRoute(talk('model-gone'), { provider: 'gateway', model: 'large' }),
    onRoute(talk('any-model'), { ...ROUTE, model: 'next' }),
    onRoute(talk('both', 4, { agentPreset: 'gone' }), GONE).fork('fork-of-both', { agentPreset: 'gone' }),
  ]
  for (const story of stories) writeLog(home, story)
  const before = await judged(home)
  for (const { id, findings } of await doctor(home)) {
    const errors = findings.filter(({ severity }) => severity === 'error')
    const { continues, error } = before.get(id) ?? {}
    assert.equal(errors.length === 0, continues === true, `${id}: ${error}`)
    if (error)
      assert.ok(
        errors.some(({ hostError }) => error.includes(hostError)),
        `${id}: ${error}`,
      )
  }
  assert.equal((await dsh(home, 'repair', '--yes', '--host', 'v4', ...CHOICES)).exit, 0)
  const after = [...(await judged(home)).values()]
  assert.equal(after.length, stories.length)
  for (const { id, continues, replayed, error } of after)
    assert.deepEqual([continues, replayed], [true, 0], `${id}: ${error}`)
})

for (const [name, code] of [
  ['corpus/stuck/agent-preset-gone', 'missing-agent-preset'],
  ['corpus/stuck/provider-gone', 'missing-provider'],
] as const) {
  testOn([name], `${name} goes on after the choice`, async () => {
    const home = copyOf(folderOf(name))
    const [{ id, findings }] = await doctor(home)
    assert.ok(findings.some((finding) => finding.code === code && finding.severity === 'error'))
    assert.equal((await dsh(home, 'repair', '--yes', '--host', 'v4', ...CHOICES)).exit, 0)
    const verdict = (await judged(home)).get(id)
    assert.ok(verdict?.continues, verdict?.error)
  })
}

/** `home` holds one session that is too large, whose project folder is `/tmp/demo-project`. */
async function makeItFit(t: TestContext, home: string): Promise<void> {
  const modelUrl = await limitedModel(t)
  const overflows = async () =>
    (await doctor(home)).flatMap(({ id, findings }) =>
      findings.filter(({ code }) => code === 'context-overflow').map((finding) => ({ id, ...finding })),
    )
  const [warned] = await overflows()
  assert.equal(warned.severity, 'warning')
  // The host goes on only in a project folder that exists.
  const project = emptyHome('project')
  assert.equal((await dsh(home, 'relocate', '/tmp/demo-project', project)).exit, 0)

  const prompts = {
    [warned.id]: ['Go on.'],
    'one-prompt': ['Hello.', 'word '.repeat(LIMIT / 4), 'Hello?'],
    // The host compacts this one by itself.
    gradual: Array.from({ length: 4 }, () => 'word '.repeat(LIMIT / 15)),
  }
  const first = await driveHost({ home, modelUrl, cwd: project })
  try {
    await first.call('session/resume', { sessionId: warned.id })
    for (const [id, texts] of Object.entries(prompts))
      for (const text of texts) await first.say(id, text).catch(() => {})
  } finally {
    await first.stop()
  }
  const found = await overflows()
  assert.deepEqual(found.map(({ id, severity }) => `${id} ${severity}`).sort(), [
    'one-prompt error',
    `${warned.id} error`,
  ])
  assert.equal(found.find(({ id }) => id === warned.id).fix, warned.fix)
  const prompted = async (id: string) =>
    (await dsh(home, 'recall', id, '--rounds', '99', '--max-chars', '999999')).rounds.map(({ user }) =>
      user.slice(0, 20),
    )
  const kept = await prompted(warned.id)
  const compacted = copyOf(home, emptyHome('compacted'))
  assert.equal((await dsh(compacted, 'compact', warned.id, '--keep-turns', '2')).exit, 0)
  const third = await driveHost({ home: compacted, modelUrl, cwd: project })
  try {
    await third.call('session/resume', { sessionId: warned.id })
    await third.say(warned.id, 'Are you there?')
  } finally {
    await third.stop()
  }
  assert.equal((await dsh(compacted, 'recall', warned.id)).rounds.at(-1).assistant, 'Noted.')
  for (const { fix } of found) assert.equal((await dsh(home, ...fix.split(' ').slice(1, 5))).exit, 0)

  const second = await driveHost({ home, modelUrl, cwd: project })
  try {
    for (const sessionId of Object.keys(prompts)) {
      await second.call('session/resume', { sessionId })
      await second.say(sessionId, 'Are you there?')
    }
  } finally {
    await second.stop()
  }
  assert.deepEqual(await overflows(), [])
  assert.deepEqual(await prompted(warned.id), [...kept, 'Are you there?'])
  for (const id of Object.keys(prompts)) {
    const { user, assistant } = (await dsh(home, 'recall', id)).rounds.at(-1)
    assert.deepEqual([user, assistant], ['Are you there?', 'Noted.'], id)
  }
}

test('what the host cannot compact is an error, and the command on offer makes it fit with its later turns', (t) => {
  const home = emptyHome()
  const story = new Story(4, 'session-heavy', { cwd: '/tmp/demo-project' }).preset('workspace-write')
  for (const part of [1, 2, 3]) story.turn(`Read part ${part} of the dump below.`, 'I have read it.')
  for (const { type, data } of story.events) {
    if (type === 'user/message' && data.source.kind === 'user')
      data.content = [...data.content, { type: 'text', text: 'word '.repeat(66_000) }]
  }
  writeLog(home, onRoute(story, ROUTE, 900_000))
  return makeItFit(t, home)
})

const REPORTED = 'corpus/stuck/context-overflow'
testOn([REPORTED], `${REPORTED} fits after the command on offer`, (t) => makeItFit(t, copyOf(folderOf(REPORTED))))
