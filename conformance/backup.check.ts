// What the real host makes of a backup.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { dsh } from '../test/support/run.ts'
import { emptyHome } from './host.ts'
import { liveHost, textIn, until } from './live-host.ts'

test('the real host continues a backup that was made while it ran', async (t) => {
  const [home, dir, project] = [emptyHome('live'), emptyHome('live-backup'), emptyHome('project')]
  const backUp = async () => {
    const { exit, skipped, copied } = await dsh(home, 'backup', dir)
    assert.deepEqual([exit, skipped], [0, []])
    return copied.map(({ id, result }) => `${id} ${result}`).sort()
  }
  const first = await liveHost({ home })
  t.after(first.stop)
  await first.say('session-idle', 'The word is heron.', project)
  await first.say('session-busy', 'The word is otter.', project)
  assert.deepEqual(await backUp(), ['session-busy added', 'session-idle added'])
  await first.prompt('session-busy', 'HOLD')
  await until(() => first.held.length > 0)
  await until(async () => (await backUp()).includes('session-busy extended'))
  for (const release of first.held) release()
  await first.stop()

  const second = await liveHost({ home: dir })
  t.after(second.stop)
  // The prompt that was never answered is sent again, and the model holds it again.
  const releasing = setInterval(() => second.held.pop()?.(), 20)
  t.after(() => clearInterval(releasing))
  for (const [id, word] of Object.entries({ 'session-idle': 'heron', 'session-busy': 'otter' }))
    assert.match(textIn((await second.say(id, 'Go on.')).at(-1)), new RegExp(`${word}[^]*Go on`))
  await second.stop()
  assert.equal((await dsh(dir, 'doctor')).exit, 0)
})
