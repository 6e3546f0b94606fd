import fs from 'node:fs'
import path from 'node:path'
import { deflateSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { encode, plainOf, put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { codesOf, dsh, scratch } from './support/harness.ts'
import { leaky, STARS, scrub } from './support/scrub.ts'
import { holders, KEY } from './support/secrets.ts'

/** Gives every reply a replay state, in the message and at the end of its stream. */
function signed(story, signature = 'c2lnbmVk') {
  let finish: any
  for (const { type, data } of story.events) {
    if (data.chunk?.type === 'finish') finish = data.chunk
    if (type !== 'assistant/message') continue
    finish = data.stream?.find(({ chunk }) => chunk?.type === 'finish').chunk ?? finish
    const blocks = data.message.content.map((block) => ({
      type: block.type,
      ...(block.type === 'reasoning' && { thinkingSignature: signature }),
    }))
    finish.replayState = { response: { kind: 'pi-ai', version: 2, api: 'openai-responses' }, blocks }
    data.message.source = { ...data.message.source, replayState: finish.replayState }
  }
  return story
}

const REASONING = 'Step 1 needs a look.'

test.each([0, 1, 2, 3, 4])(
  'in v%i, a reply loses its whole replay state if what was signed changes',
  async (format) => {
    for (const [secret, signature, kept] of [
      [REASONING, undefined, [false, true, true]],
      [KEY, `{"summary":"${KEY}"}`, [false, true, true]],
      [KEY, undefined, [true, true, true]],
    ] as const) {
      const home = scratch()
      const log = writeLog(home, signed(leaky(format), signature))
      const codes = codesOf(await dsh(home, 'doctor'))
      expect((await scrub(home, [], secret)).exit).toBe(0)
      const { events } = readLog(log)
      const replies = events.filter(({ type }) => type === 'assistant/message')
      const chunks = events.flatMap(({ data }) => data.stream ?? data).map(({ chunk }) => chunk)
      expect(replies.map(({ data }) => 'replayState' in data.message.source)).toEqual(kept)
      expect(chunks.filter((chunk) => chunk?.type === 'finish').map((chunk) => 'replayState' in chunk)).toEqual(kept)
      expect(codesOf(await dsh(home, 'doctor'))).toEqual(codes)
    }
  },
)

test("the host's copies of edited files are cleaned, and a Git snapshot with the secret is listed", async () => {
  const [home, temporary] = [scratch(), scratch()]
  writeLog(home, leaky(4))
  const inChanges = (name: string) => path.join(temporary, 'dsh-workspace-changes-Ab12Cd', name)
  const capture = put(inChanges(`captures/${'a'.repeat(40)}`), `KEY=${KEY}\n`)
  put(inChanges(`objects/bb/${'b'.repeat(38)}`), deflateSync('blob 4\0fine'))
  expect([(await scrub(home, [], KEY, temporary)).exit, fs.readFileSync(capture, 'utf8')]).toEqual([
    0,
    `KEY=${STARS}\n`,
  ])
  const object = put(inChanges(`objects/cc/${'c'.repeat(38)}`), deflateSync(`blob 35\0${KEY}`))
  const { exit, left } = await scrub(home, [], KEY, temporary)
  expect([exit, left.map((file) => path.resolve(home, file.path))]).toEqual([1, [object]])
})

const nested = (depth: number) => `${'['.repeat(depth)}"${KEY}"${']'.repeat(depth)}`

test.each([
  ['a list', nested(100_000)],
  ['an event', `{"type":"plugin/deep","data":${nested(100_000)}}`],
  ['an event at the limit', `{"type":"plugin/deep","data":${nested(999)}}`],
])('%s that nests deeply is cleaned in a copy and a cache, and stops nothing in a log', async (_, line) => {
  const home = scratch()
  const log = writeLog(home, leaky(4))
  put(`${log}.bak`, `${plainOf(leaky(4))}${line}\n`)
  const cache = put(path.join(home, 'cache/deep.json'), line)
  expect([(await scrub(home)).exit, holders(KEY, home)]).toEqual([0, []])
  expect(fs.readFileSync(cache, 'utf8').replace(/\s/g, '')).toBe(line.replace(KEY, STARS))

  writeLog(home, leaky(4))
  fs.appendFileSync(writeLog(home, leaky(4, 'session-deep')), encode(Buffer.from(`${line}\n`)))
  const { left } = await scrub(home)
  // A log that is past our limits cannot be diagnosed, so it may be left, but then it is listed.
  const listed = left.map((file) => path.join(home, file.path))
  expect([holders(KEY, home), listed.includes(log)]).toEqual([listed, false])
})

test('a session on a disk that is not mounted is listed', async () => {
  const home = scratch()
  writeLog(home, leaky(4))
  fs.symlinkSync(path.join(scratch(), 'unmounted'), path.join(home, 'sessions/--far--'), 'junction')
  const { exit, left } = await scrub(home)
  expect([exit, left.map((file) => file.path)]).toEqual([1, ['sessions/--far--']])
})
