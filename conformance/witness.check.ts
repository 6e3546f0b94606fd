// A faulty plugin in the real host: the witness names it or stops it, and doctor's way to turn it off works.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { put } from '../fixtures/builder/files.ts'
import { BIN, dsh } from '../test/support/run.ts'
import { emptyHome } from './host.ts'
import { type LiveHost, liveHost } from './live-host.ts'

const CODE = fs.readFileSync(new URL('faulty-plugin.mjs', import.meta.url))
const home = emptyHome()
const project = emptyHome('project')
const profile = path.join(home, 'profiles/web')
const [manifest, patch] = [path.join(profile, 'package.json'), path.join(profile, 'cordis.patch.yml')]
const loadedFile = path.join(home, 'loaded')
const row = (name: string) => ({ id: 'meter', name, config: { loadedFile } })
execFileSync(process.env.PRODUCT_NODE as string, [BIN, 'install', '--profile', 'web', '--home', home])

function editBundles(edit: (bundles: string[]) => string[]): void {
  const stored = JSON.parse(fs.readFileSync(manifest, 'utf8'))
  stored.dsh.profile.bundles = edit(stored.dsh.profile.bundles)
  put(manifest, stored)
}

async function withHost(config: object | undefined, use: (host: LiveHost) => Promise<void>): Promise<void> {
  fs.rmSync(loadedFile, { force: true })
  const host = await liveHost({ home, ...(config && { config }) })
  await use(host).finally(() => host.stop())
}

async function commit(host: LiveHost, id: string, fault: string): Promise<string> {
  await host.say(id, 'Hello', project)
  const { text } = await host.remote('command', id, `/fault ${fault}`)
  // The host cannot store a retired source at all.
  if (fault !== 'retired') await host.remote('settle')
  return text
}

const recordOf = (id: string) => path.join(home, 'surgeon/plugin/witness', `${id}.json`)
const seenIn = (id: string) =>
  JSON.parse(fs.readFileSync(recordOf(id), 'utf8')).entry.seen.map(({ name, code, refused }) => [name, code, refused])
const culpritsOf = async (id: string) => (await dsh(home, 'doctor', id)).causes.flatMap(({ culprits = [] }) => culprits)

test('by default a faulty bundle is recorded, and doctor and repair name it', async () => {
  const folder = path.join(profile, 'node_modules/dsh-meter')
  const dshField = { bundle: { patch: './cordis.patch.yml' } }
  put(path.join(folder, 'package.json'), { name: 'dsh-meter', version: '1.0.0', main: 'lib/index.mjs', dsh: dshField })
  put(path.join(folder, 'lib/index.mjs'), CODE)
  put(path.join(folder, 'cordis.patch.yml'), JSON.stringify([{ insert: [row('dsh-meter')] }]))
  editBundles((bundles) => [...bundles, 'dsh-meter'])
  await withHost(undefined, async (host) => {
    for (const fault of ['sound', 'unknown', 'unsendable', 'retired'])
      assert.equal(await commit(host, fault, fault), 'written')
  })
  assert.equal(fs.existsSync(recordOf('sound')), false)
  assert.deepEqual(seenIn('retired'), [['dsh-meter', 'retired-source', false]])
  for (const id of ['unknown', 'unsendable']) {
    assert.doesNotMatch(fs.readFileSync(recordOf(id), 'utf8'), /private/)
    const [{ name, evidence, message }, ...others] = await culpritsOf(id)
    assert.deepEqual([name, evidence, others], ['dsh-meter', 'witness', []])
    assert.ok(message.includes(`take dsh-meter out of dsh.profile.bundles in ${manifest}`), message)
  }
  assert.match((await dsh(home, 'repair', '--yes')).notes.join('\n'), /dsh-meter .* will come again/)
})

const looseFile = path.join(profile, 'meter.mjs')

test('refuse stops a plugin that is loaded by path, and its sessions go on', async () => {
  // This is doctor's advice. Were the bundle still on, the refusals would name it.
  editBundles((bundles) => bundles.filter((bundle) => bundle !== 'dsh-meter'))
  put(looseFile, CODE)
  put(patch, JSON.stringify([{ insert: [{ ...row('./meter.mjs'), id: 'loose' }] }]))
  const codes = { unknown: 'unknown-event', retired: 'retired-source', unsendable: 'unsendable-content' }
  await withHost({ guard: 'refuse' }, async (host) => {
    for (const [fault, code] of Object.entries(codes)) {
      const id = `refused-${fault}`
      const text = await commit(host, id, fault)
      assert.ok(text.includes(`event of ${fs.realpathSync(looseFile)}, which would break the session [${code}]`), text)
      assert.equal((await host.say(id, 'Again')).length, 1)
      assert.deepEqual(seenIn(id), [[fs.realpathSync(looseFile), code, true]])
    }
    assert.equal(await commit(host, 'allowed', 'sound'), 'written')
  })
  assert.deepEqual((await dsh(home, 'doctor')).causes, [])
})

test('with the witness off, doctor finds the plugin by its code', async () => {
  await withHost({ guard: 'off' }, async (host) => assert.equal(await commit(host, 'unseen', 'unknown'), 'written'))
  assert.equal(fs.existsSync(recordOf('unseen')), false)
  const [{ name, evidence, message }, ...others] = await culpritsOf('unseen')
  assert.deepEqual([name, evidence, others], [fs.realpathSync(looseFile), 'code', []])
  assert.ok(message.includes(`add "disabled: true" to the row that loads ./meter.mjs in ${patch}`), message)

  put(patch, JSON.stringify([{ insert: [{ ...row('./meter.mjs'), id: 'loose', disabled: true }] }]))
  await withHost(undefined, async (host) => assert.equal((await host.say('after', 'Hello', project)).length, 1))
  assert.equal(fs.existsSync(loadedFile), false)
})
