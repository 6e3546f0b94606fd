import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { dsh } from '../test/support/run.ts'
import { CORPUS, copyOf, DAMAGED, emptyHome, HOST_MENDS } from './host.ts'
import { judgeHome } from './real-host.ts'

/** choices.check.ts and stores.check.ts judge these with the web app. */
const FOR_THE_WEB_APP = ['agent-preset-gone', 'provider-gone', 'context-overflow', 'session-in-two-workspaces']
const STUCK = fs
  .readdirSync(path.join(CORPUS, 'stuck'))
  .filter((name) => name !== 'README.md' && !FOR_THE_WEB_APP.includes(name))

for (const name of [...DAMAGED.map(({ name }) => `damaged/${name}`), ...STUCK.map((name) => `stuck/${name}`)]) {
  test(`${name} goes on on the real host after one repair`, async () => {
    const home = copyOf(name, emptyHome())
    const run = (...argv: string[]) => dsh(home, ...argv, '--host', 'v4')
    assert.equal((await run('doctor')).exit, Number(!HOST_MENDS.includes(path.basename(name))))
    assert.equal((await run('repair', '--yes')).exit, 0)
    const { root, sessions, requests } = await judgeHome(home)
    assert.ok(root.list && sessions.length > 0, root.error)
    assert.deepEqual(
      sessions.filter(({ continues, replayed }) => !continues || replayed),
      [],
    )
    if (name.includes('undo-marker')) {
      const [, , withdrawn] = (await dsh(path.join(CORPUS, 'host-v0'), 'recall', 'session-843d7188')).rounds
      assert.ok(
        !JSON.stringify(requests.map(({ messages }) => messages)).includes(JSON.stringify(withdrawn.user).slice(1, -1)),
      )
    }
    if (name.includes('plugin-kind')) assert.equal((await run('recall', 'session-case-0')).rounds.length, 3)
  })
}
