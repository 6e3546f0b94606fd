// Healing and the backup at a turn's end, in the real host's web profile. `view` is what the page does on a click.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { broken } from '../fixtures/builder/cases.ts'
import { framesOf, writeCache, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { BIN, dsh } from '../test/support/run.ts'
import { emptyHome, logsIn, readWithHost } from './host.ts'
import { liveHost, textIn, until } from './live-host.ts'

const story = (id: string) =>
  new Story(4, id)
    .preset('workspace-write')
    .turn(`About ${id}`, 'Done.', { calls: [1] })
    .turn('More', 'Done again.')

function brokenByPlugin(id: string): Story {
  const log = story(id)
  log.emit('cost/tick', { cents: 1 })
  return log
}

/** It loads, and every prompt fails. */
function stuck(id: string): Story {
  const log = story(id)
  const { message } = log.events.find(({ type }) => type === 'tool/result').data
  message.content = [message.content]
  return log
}

function installedHome(): string {
  const home = emptyHome()
  execFileSync(process.env.PRODUCT_NODE as string, [BIN, 'install', '--profile', 'web', '--home', home])
  return home
}

async function repairsOf(home: string, id: string): Promise<string[]> {
  const { operations } = await dsh(home, 'history')
  return operations
    .filter(({ command, sessions }: any) => command === 'repair' && sessions.some((one: any) => (one.id ?? one) === id))
    .map((operation: any) => operation.id)
}

test('healing and backup in one run of the host', async (t) => {
  const home = installedHome()
  const [clicked, idle] = ['clicked', 'idle'].map((id) => writeLog(home, brokenByPlugin(id))) as [string, string]
  writeLog(home, broken(story('prompted'), 'unanswered-call'))
  const frames = framesOf(story('holed')).map(({ bytes }) => bytes)
  const holed = writeLog(home, story('holed'), Buffer.concat(frames.toSpliced(3, 1)))
  for (const id of ['viewed', 'failing']) writeLog(home, stuck(id))
  const failedTwice = stuck('failed-twice')
  for (const { type, data } of failedTwice.events)
    if (type === 'turn/end') data.reason = { kind: 'error', error: { message: 'It failed.', code: 'UNKNOWN' } }
  writeLog(home, failedTwice)
  writeCache(home, stuck('viewed'), 'About viewed')
  const before = new Map([clicked, idle, holed].map((file) => [file, fs.readFileSync(file)]))
  const isUntouched = (file: string) => fs.readFileSync(file).equals(before.get(file) as Buffer)
  const host = await liveHost({ home })
  t.after(() => host.stop())
  const answers = async (id: string) => textIn((await host.say(id, 'Go on'))[0]).includes(`About ${id}`)
  const healed = (id: string) => fs.existsSync(path.join(home, `surgeon/plugin/healed/${id}.json`))

  await t.test('listing and searching repair nothing', async () => {
    assert.ok((await host.remote('browse', 'About')).includes('idle'))
    assert.deepEqual([isUntouched(clicked), isUntouched(idle)], [true, true])
  })

  await t.test('two clicks at once open a session that a plugin broke, with one repair', async () => {
    const views = await Promise.all([host.remote('view', 'clicked'), host.remote('view', 'clicked')])
    assert.deepEqual(
      views.map(({ refusal }) => refusal),
      [undefined, undefined],
    )
    assert.ok(await answers('clicked'))
    assert.equal((await repairsOf(home, 'clicked')).length, 1)
  })

  await t.test('a prompt opens a broken session too', async () => assert.ok(await answers('prompted')))

  await t.test('a hole waits, and the host gives its own error', async () => {
    assert.match((await host.remote('view', 'holed')).refusal, /seq/)
    assert.ok(isUntouched(holed))
  })

  await t.test('a session whose last turns failed is healed before the page shows it', async () => {
    assert.equal((await host.remote('view', 'failed-twice')).refusal, undefined)
    assert.ok(healed('failed-twice'))
    assert.ok(await answers('failed-twice'))
  })

  await t.test('a session that opens and cannot go on is released, healed and opened again', async () => {
    assert.equal((await host.remote('view', 'viewed')).refusal, undefined)
    await until(async () => healed('viewed') && (await host.remote('isOpen', 'viewed')))
    assert.ok(await answers('viewed'))
  })

  await t.test('after a prompt has failed, the next one is answered', async () => {
    assert.deepEqual(await host.say('failing', 'Are you there?'), [])
    await until(async () => healed('failing') && (await host.remote('isOpen', 'failing')))
    assert.match(textIn((await host.say('failing', 'Go on'))[0]), /About failing.*Are you there\?.*Go on/s)
  })

  await t.test('a repair that was undone is not made again', async () => {
    assert.equal((await dsh(home, 'repair', 'idle', '--host-stopped')).exit, 0)
    assert.equal((await dsh(home, 'undo', '--yes', '--host-stopped')).exit, 0)
    assert.match((await host.remote('view', 'idle')).refusal, /cost\/tick/)
    assert.ok(isUntouched(idle))
  })

  await t.test('a turn goes to the remembered backup when it ends', async () => {
    const backup = emptyHome('backup')
    await dsh(home, 'backup', backup)
    await host.say('clicked', 'Keep this')
    const copy = logsIn(backup).get('clicked') as string
    await until(() => fs.readFileSync(copy).equals(fs.readFileSync(clicked)))
    assert.match(JSON.stringify(readWithHost(copy).events), /Keep this/)
  })

  await t.test('unloading the plugin takes its hooks out', async () => {
    assert.deepEqual(await host.remote('wrappedMethods'), ['resume', 'observeSession'])
    await host.remote('unload', 'dsh-surgeon')
    assert.deepEqual(await host.remote('wrappedMethods'), [])
    assert.ok(await answers('clicked'))
  })
  assert.doesNotMatch(host.stderr(), /dsh-surgeon:/)
})
