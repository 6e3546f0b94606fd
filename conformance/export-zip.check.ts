// The ZIP that the real host exports is imported, and the real host goes on with it. And what the host leaves is not "vanished".
import assert from 'node:assert/strict'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { dsh, snapshot } from '../test/support/run.ts'
import { emptyHome, logsIn } from './host.ts'
import { promptWeb } from './host-apps.ts'
import { promptFor, visitHome } from './sequences/web-host.ts'
import { disabledRows, pluginRow, startHost, WEB_ARGS, WEB_OUTBOUND } from './tools/host.ts'
import { startModel } from './tools/mock-model.ts'

const ID = 'session-exported'
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=='
const PLUGIN = fileURLToPath(new URL('export-plugin.mjs', import.meta.url))

/** Downloads the session as a browser does: the address that the host prints gives the cookie. */
async function exported(home: string, folder: string): Promise<Buffer> {
  const model = await startModel()
  const rows = [...disabledRows(WEB_OUTBOUND), pluginRow(home, PLUGIN, { id: ID, folder, text: 'Buy milk.' })]
  const host = startHost({ home, profile: 'web', args: WEB_ARGS, modelUrl: model.url, rows })
  const closed = once(host, 'close')
  let printed = ''
  for (const stream of [host.stdout, host.stderr]) stream.on('data', (chunk) => (printed += chunk))
  const address = (): string | undefined => /http:\/\/127\.0\.0\.1:\d+\S*/.exec(printed)?.[0]
  try {
    for (const deadline = Date.now() + 90_000; !address() || !printed.includes('prepared'); await sleep(100))
      assert.ok(Date.now() < deadline && host.exitCode === null, printed)
    const { headers } = await fetch(address() as string, { redirect: 'manual' })
    const cookie = headers.getSetCookie().map((line) => line.split(';')[0])
    const url = new URL(`/api/session.export?sessionId=${ID}&includeDescendants=true`, address())
    const response = await fetch(url, { headers: { cookie: cookie.join('; ') } })
    assert.equal(response.status, 200)
    return Buffer.from(await response.arrayBuffer())
  } finally {
    host.kill()
    await closed
    model.close()
  }
}

const attachmentsOf = (home: string): object =>
  Object.entries(snapshot(home)).filter(([name]) => /^attachments.v1.(objects|file-objects|files)/.test(name))

test("the host's export is imported with its child, image and file, and goes on; only a real loss is reported", async () => {
  const [there, here, folder] = ['there', 'here', 'project'].map((name) => emptyHome(name)) as [string, string, string]
  const visit = { id: ID, folder, text: promptFor('picture', 'subagent'), image: PNG }
  assert.deepEqual((await visitHome(there, [visit])).errors, [])
  const zip = path.join(emptyHome('downloads'), `dsh-session-${ID}.zip`)
  const bytes = await exported(there, folder)
  fs.writeFileSync(zip, bytes)
  for (const area of ['subagents/', 'media/', 'files/']) assert.ok(bytes.includes(area), area)

  const run = (home: string, ...argv: string[]) => dsh(home, ...argv, '--host', 'v4', '--host-stopped')
  const report = await run(here, 'import', zip)
  assert.deepEqual([report.exit, report.imported?.length], [0, 2], JSON.stringify(report))
  assert.deepEqual(attachmentsOf(here), attachmentsOf(there))
  const { error, requests } = await promptWeb({ home: here, profile: 'web', prompt: 'Go on.' }, [{ id: ID }])
  assert.equal(error, undefined)
  const sent = JSON.stringify(requests.findLast(({ tools }) => tools).messages)
  for (const part of [/"type":"image"/, /notes\.txt/, /Go on\./]) assert.match(sent, part)

  // The host writes no sizes ahead of the bytes, which makes its ZIP the hardest to read without the index.
  fs.writeFileSync(zip, bytes.subarray(0, bytes.indexOf('PK\x01\x02') + 4))
  const rescued = emptyHome('rescued')
  const cut = await run(rescued, 'import', zip)
  assert.deepEqual([cut.exit, cut.imported.length, attachmentsOf(rescued)], [1, 2, attachmentsOf(there)])

  const alarms = async (): Promise<string[]> => (await run(there, 'doctor')).findings.map(({ message }) => message)
  assert.deepEqual(await alarms(), [])
  const logs = logsIn(there)
  for (const id of ['session-blank', ID]) fs.rmSync(path.dirname(logs.get(id) as string), { recursive: true })
  assert.match((await alarms()).join(), /^1 session has vanished: session-exported/)
})
