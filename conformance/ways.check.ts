// What the page asks of the plugin, through the real host's own channel and with no browser.
// The corpus shares a host where its homes can. With HOST_PER_HOME=1 each home is served as it is, by a host of its own.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { type TestContext, test } from 'node:test'
import zlib from 'node:zlib'
import { broken } from '../fixtures/builder/cases.ts'
import { failing, GONE, onRoute, REFUSED_HISTORY, talk } from '../fixtures/builder/choice-cases.ts'
import { framesOf, logPath, put, writeCache, writeLog, writeWorkspace } from '../fixtures/builder/files.ts'
import { dsh } from '../test/support/run.ts'
import { copyOf, emptyHome, logsIn } from './host.ts'
import { liveHost, textIn, until } from './live-host.ts'
import { folderOf, testOn } from './real-logs.ts'

const MODEL_LIMIT = 600_000
const CHOSEN = ['standard', 'deepseek-official/deepseek-flash']

async function served(t: TestContext, home: string, project: string) {
  assert.equal((await dsh(home, 'install', '--profile', 'web')).exit, 0)
  fs.copyFileSync(new URL('tools/judge-plugin.mjs', import.meta.url), path.join(home, 'profiles/judge-plugin.mjs'))
  // Healing would mend some sessions before their buttons are tried.
  const host = await liveHost({ home, config: { heal: { enabled: false } }, modelLimit: MODEL_LIMIT })
  t.after(() => host.stop())
  const url = new URL(await until(host.pageUrl))
  const [cookie] = (await fetch(url, { redirect: 'manual' })).headers.getSetCookie()
  const post = (method: string, payload: object, headers: object = { cookie: cookie?.split(';')[0] }) =>
    fetch(new URL(`/dsh-surgeon/${method}`, url), {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({ type: 'client-request', rpcId: '1', method, payload: { lang: 'en', ...payload } }),
    })
  async function ask(method: string, payload: object = {}): Promise<any> {
    const { result } = (await (await post(method, payload)).json()) as any
    if (!result.ok) throw new Error(`${method} ${JSON.stringify(payload)}: ${result.error.message}`)
    return result.value
  }
  function take({ id, label, cost, choice }: any, session?: string): Promise<any> {
    assert.match(label, /^Repair/)
    assert.notEqual(cost, '', id)
    const chosen = choice && (choice.options?.find(({ value }) => CHOSEN.includes(value)).value ?? project)
    return ask('repair', { session, way: id, choice: chosen })
  }
  async function answers(id: string): Promise<boolean> {
    const words = `Are you there, ${crypto.randomUUID()}?`
    const requests = await host
      .remote('migrate', id)
      .then(() => host.say(id, words))
      .catch(() => [])
    const { user, assistant } = (await dsh(home, 'recall', id)).rounds?.at(-1) ?? {}
    return requests.some((request) => textIn(request).includes(words)) && user === words && assistant === 'Noted.'
  }
  /** Takes the first way on offer until none is left. A child takes no prompt, so it only has to be free of problems. */
  async function goOn(session: string, isChild = false): Promise<void> {
    let problems: any[] = []
    for (let round = 0; round < 4; round++) {
      problems = (await ask('session', { session })).problems
      if (problems.length === 0 && (isChild || (await answers(session)))) return
      if (problems[0]?.ways[0]) await take(problems[0].ways[0], session)
    }
    assert.fail(`${session} has no way forward: ${JSON.stringify(problems)} ${host.stderr().slice(-500)}`)
  }
  return { host, post, ask, take, answers, goOn }
}

test('the page has a way forward for built sessions', async (t) => {
  const [home, project, newProject] = [emptyHome(), emptyHome('project'), emptyHome('new-project')]
  const story = (id: string, header = {}) => talk(id, 4, { cwd: project, ...header })
  const hurt = (id: string) => broken(story(id).turn('More', 'Done.', { calls: [1] }), 'unanswered-call')
  const holed = story('holed').turn('And the tax?', 'It is fine.').turn('Thanks.', 'Welcome.')
  const parent = story('parent')
  const child = story('child', { origin: 'subagent', parentSession: 'parent' })
  const moved = story('moved', { cwd: path.join(project, 'gone') })
  for (const log of [
    ...['hurt', 'sore', 'typed'].map(hurt),
    ...['no-preset', 'no-preset-typed'].map((id) => story(id, { agentPreset: 'gone' })),
    ...['no-model', 'no-model-typed'].map((id) => onRoute(story(id), GONE)),
    failing(failing(story('refused'), 'One', REFUSED_HISTORY), 'Two', REFUSED_HISTORY),
    ...[parent, child, moved],
  ])
    writeLog(home, log)
  writeCache(home, moved, 'Moved')
  writeWorkspace(home, moved.header.cwd, ['moved'])
  const frames = framesOf(holed, 1).filter(({ rows }) => !JSON.stringify(rows).includes('It is fine.'))
  writeLog(home, holed, Buffer.concat(frames.map(({ bytes }) => bytes)))
  const { host, post, ask, take, answers, goOn } = await served(t, home, newProject)
  const wayOf = async (session: string) => (await ask('session', { session })).problems[0].ways[0]

  await t.test('a request without the page’s authentication is refused', async () => {
    assert.equal((await post('delete', { session: 'parent' }, {})).status, 401)
    assert.ok(logsIn(home).has('parent'))
  })
  await t.test(
    'a session that fails every prompt is mended while it is open, with the model that was chosen',
    async () => {
      assert.deepEqual([await answers('no-model'), await host.remote('isOpen', 'no-model')], [false, true])
      const way = await wayOf('no-model')
      await assert.rejects(ask('repair', { session: 'no-model', way: way.id }), /needs your choice/)
      await take(way, 'no-model')
      assert.ok(await answers('no-model'))
    },
  )
  await t.test('a hole says what it costs, and its repair can be undone', async () => {
    const before = fs.readFileSync(logPath(home, holed.header))
    const { turns, problems } = await ask('session', { session: 'holed' })
    assert.deepEqual(
      turns.map(({ state }) => state),
      ['whole', 'lost', 'whole'],
    )
    assert.match(problems[0].ways[0].cost, /reply in turn 2.* is lost/)
    const { operation } = await take(problems[0].ways[0], 'holed')
    assert.equal((await ask('home')).mended[0].operation, operation)
    await ask('undo', { operation })
    assert.deepEqual(fs.readFileSync(logPath(home, holed.header)), before)
  })
  for (const id of ['holed', 'no-preset', 'refused', 'moved']) await t.test(`${id} goes on`, () => goOn(id))
  await t.test('a project that moved has a workspace in its new folder', async () => {
    assert.deepEqual((await host.remote('listed')).workspaces[newProject], ['moved'])
    const { tables } = JSON.parse(fs.readFileSync(path.join(home, 'storages/workspace.json'), 'utf8'))
    assert.equal(
      Object.values<any>(tables.workspaces).filter(({ sessionIds }) => sessionIds.includes('moved')).length,
      1,
    )
  })
  await t.test('the fix that /doctor names works, also for the session that it is typed in', async () => {
    const command = async (line: string, id = 'no-model') => (await host.remote('command', id, line)).text
    const [, fix] = /fix: (.*)/.exec(await command('/doctor no-preset-typed')) as string[]
    assert.equal(fix, '/repair no-preset-typed --agent-preset <name>')
    assert.match(await command(fix.replace('<name>', 'standard')), /mended missing-agent-preset/)
    assert.equal(await answers('no-model-typed'), false)
    assert.match(
      await command(`/repair no-model-typed --model ${CHOSEN[1]}`, 'no-model-typed'),
      /mended missing-provider/,
    )
    assert.deepEqual([await answers('no-preset-typed'), await answers('no-model-typed')], [true, true])
    assert.equal((await dsh(home, 'doctor', 'no-model-typed')).exit, 0)
    assert.match(await command('/repair --dry-run'), /Sessions to mend: 3/)
    assert.match(await command('/repair typed'), /mended unanswered-call/)
  })
  await t.test('one way of the home mends all the sessions that have its problem', async () => {
    const [{ sessions, ways }] = (await ask('home')).problems
    assert.deepEqual(sessions.map(({ id }) => id).sort(), ['hurt', 'sore'])
    await take(ways[0])
    assert.deepEqual([await answers('hurt'), await answers('sore')], [true, true])
  })
  await t.test('delete takes an open session and its child off the list, and undo brings both back', async () => {
    const listed = async () => (await host.remote('listed')).ids.filter((id) => ['parent', 'child'].includes(id)).sort()
    assert.ok(await answers('parent'))
    const { operation } = await ask('delete', { session: 'parent' })
    assert.deepEqual([await listed(), logsIn(home).has('child')], [[], false])
    await ask('undo', { operation })
    assert.deepEqual([await listed(), await answers('parent')], [['child', 'parent'], true])
  })
})

/** The log with another id and project. Only its first frame is written again, so damage behind that stays as it is. */
function rehome(file: string, home: string, id: string, cwd: string): any {
  const bytes = fs.readFileSync(file)
  const { buffer, engine } = zlib.zstdDecompressSync(bytes, { info: true } as object) as any
  const end = buffer.indexOf('\n')
  const header = { ...JSON.parse(buffer.subarray(0, end)), id, cwd }
  const frame = zlib.zstdCompressSync(Buffer.concat([Buffer.from(JSON.stringify(header)), buffer.subarray(end)]), {
    params: { [zlib.constants.ZSTD_c_checksumFlag]: 1 },
  })
  put(logPath(home, header), Buffer.concat([frame, bytes.subarray(engine.bytesWritten)]))
  return header
}

const GROUPS = ['corpus/damaged', 'corpus/stuck']
/** The host's session service does not start there, so there is no page. */
const NO_PAGE = ['plain-twin', 'session-in-two-workspaces']
/** Their fault is in more than one log file. */
const ALONE = ['plugin-event-with-cache-v0', 'dangling-auto']

testOn(GROUPS, 'each home of the corpus whose page starts has a way forward there', async (t) => {
  const folders = GROUPS.map(folderOf)
    .flatMap((group) => fs.readdirSync(group).map((name) => path.join(group, name)))
    .filter((folder) => !['README.md', ...NO_PAGE].includes(path.basename(folder)))
  const alone = folders.filter((folder) => process.env.HOST_PER_HOME || ALONE.includes(path.basename(folder)))
  const project = emptyHome('project')
  for (const folder of alone) {
    await t.test(path.basename(folder), async (t) => {
      const home = copyOf(folder)
      const { goOn } = await served(t, home, project)
      // The project of the corpus is on no machine, and follows only once all its logs are whole.
      for (const { id, parent } of (await dsh(home, 'list')).sessions) await goOn(id, Boolean(parent))
    })
  }
  if (alone.length === folders.length) return

  const home = emptyHome()
  const headers = folders
    .filter((folder) => !alone.includes(folder))
    .flatMap((folder) => {
      if (fs.existsSync(path.join(folder, 'attachments')))
        copyOf(path.join(folder, 'attachments'), path.join(home, 'attachments'))
      return [...logsIn(folder).values()].map((file) => rehome(file, home, path.basename(folder), project))
    })
  const { ask, take, answers, goOn } = await served(t, home, project)
  const { problems } = await ask('home')
  for (const { code, severity, ways } of problems) assert.ok(severity === 'warning' || ways.length > 0, code)
  // A repair mends all that a session has, so a later way may have nothing left to do.
  for (const { ways } of problems.filter(({ severity }) => severity === 'error'))
    await take(ways[0]).catch((error) => assert.match(error.message, /no longer there/))
  for (const { id, origin } of headers) {
    await t.test(id, async () => {
      if (origin === 'subagent' || !(await answers(id))) await goOn(id, origin === 'subagent')
    })
  }
})
