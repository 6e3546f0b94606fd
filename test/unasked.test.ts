import fs from 'node:fs'
import { expect, test } from 'vitest'
import { CASES } from '../fixtures/builder/cases.ts'
import { framesOf, readLog, wordsOf, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { repair, undo } from '../src/index.ts'
import { scratch, snapshot } from './support/harness.ts'

const story = (format = 4) => new Story(format, 'one').preset('workspace-write').turn('Hello.', 'Yes.', { calls: [1] })
const options = (home: string) => ({ home, host: '0.2.1', hostStopped: true })

function withEvent(type: string, data: object = {}, format = 4): Story {
  const log = story(format)
  log.emit(type, data)
  return log
}

async function unasked(home: string, session = 'one', dryRun = false) {
  return (await repair([session], { ...options(home), unasked: true, dryRun })).sessions[0]
}

test.each([4, 0])('a plugin’s event in a v%i log is mended unasked, and every word stays', async (format) => {
  const home = scratch()
  const log = withEvent('cost/tick', {}, format)
  const file = writeLog(home, log)
  expect(await unasked(home)).toMatchObject({ status: 'changed', applied: ['unknown-event'] })
  expect(wordsOf(readLog(file).events)).toEqual(wordsOf(log.events))
})

const caseOf = (code: string) => (home: string) => CASES.find(({ codes }) => codes.includes(code)).build(home)

test.each<[string, string, (home: string) => unknown]>([
  ['a healthy log', 'not-needed', (home) => writeLog(home, story())],
  [
    'a hole',
    'content',
    (home) => {
      const log = story().turn('More.', 'Yes.')
      writeLog(home, log, Buffer.concat(framesOf(log).flatMap(({ bytes }, index) => (index === 3 ? [] : [bytes]))))
    },
  ],
  [
    'an image whose file is gone',
    'content',
    (home) => {
      const log = story()
      const attachment = {
        attachmentId: `sha256:${'a'.repeat(64)}`,
        mediaType: 'image/png',
        bytes: 9,
        width: 1,
        height: 1,
      }
      log.events.find(({ type }) => type === 'user/message').data.content.push({ type: 'image', attachment })
      writeLog(home, log)
    },
  ],
  ['a preset that is gone', 'access', (home) => writeLog(home, story().preset('danger-full-access').preset('auto'))],
  ['a later release’s event', 'newer-host', (home) => writeLog(home, withEvent('team/mode', { enabled: true }))],
  ['an unknown event in a namespace of the host', 'newer-host', (home) => writeLog(home, withEvent('session/novel'))],
  ['a provider that is gone', 'choice', caseOf('missing-provider')],
])('%s is left alone, as %s', async (_name, withheld, build) => {
  const home = scratch()
  build(home)
  const before = snapshot(home)
  const log = fs.readdirSync(home, { recursive: true, encoding: 'utf8' }).find((file) => file.endsWith('.zstd'))
  for (const dryRun of [true, false])
    expect(await unasked(home, `${home}/${log}`, dryRun)).toMatchObject({ status: 'unchanged', withheld })
  expect(snapshot(home)).toEqual(before)
})

test('a repair that was undone waits until a person repairs the session', async () => {
  const home = scratch()
  writeLog(home, withEvent('cost/tick'))
  const { operation } = await repair(['one'], options(home))
  await undo(operation, options(home))
  expect((await unasked(home)).withheld).toBe('undone')
  await repair(['one'], options(home))
  writeLog(home, withEvent('cost/tock'))
  expect((await unasked(home)).status).toBe('changed')
})

test('a whole home is never repaired unasked', async () => {
  await expect(repair([], { ...options(scratch()), unasked: true })).rejects.toMatchObject({ code: 'usage' })
})
