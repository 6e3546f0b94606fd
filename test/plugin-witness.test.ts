import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import { expect, test } from 'vitest'
import { put } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { eventChecker } from '../src/check/lone-event.ts'
import { parseHost } from '../src/home/host.ts'
import { LATE_V4_TYPES } from '../src/log/vocabulary.ts'
import { parseConfig } from '../src/plugin/config.ts'
import { Surgeon } from '../src/plugin/surgeon.ts'
import { markTold, untoldCulprits, Witness } from '../src/plugin/witness.ts'
import { scratch } from './support/harness.ts'

const UNKNOWN = { type: 'cost/step', seq: 0, data: { remark: 'private' } }
const message = (more = {}) => ({ id: 'm', role: 'user', content: [], source: { kind: 'plugin:meter' }, ...more })
const queued = (more) => ({
  type: 'agent/inbox/spliced',
  seq: 0,
  data: { target: 'next-turn', start: 0, inserted: [message(more)] },
})

/** `append` sends an event to the witness through real files of the named packages, the outermost caller first. */
function witnessed(guard = 'report') {
  const home = fs.realpathSync(scratch())
  const warnings: string[] = []
  let listener: any
  const ctx: any = {
    logger: { warn: (text: string) => warnings.push(text) },
    get: () => undefined,
    effect: () => {},
    on: (_name, given) => (listener = given),
  }
  const surgeon = new Surgeon(ctx, parseConfig({ guard, lang: 'en' }), { home })
  new Witness(surgeon).listen(ctx)
  const session = { id: 'a' }
  const relay = (name: string) => {
    const folder = path.join(home, 'profiles/node_modules', name)
    put(path.join(folder, 'package.json'), { name })
    put(path.join(folder, 'lib/package.json'), { type: 'commonjs' })
    return createRequire(import.meta.url)(
      put(path.join(folder, 'lib/index.js'), 'module.exports = (f, ...a) => f(...a)'),
    )
  }
  function append(event: unknown, ...callers: string[]) {
    const [first, ...rest] = [...callers, '@deepseek-ai/dsh-session'].map(relay)
    first(...rest, listener, 'emit', 'session/event', [session, event])
  }
  const record = path.join(home, 'surgeon/plugin/witness/a.json')
  return { surgeon, warnings, append, record, untold: () => untoldCulprits(surgeon, 'a').map(({ name }) => name) }
}

test('a plugin is recorded with no text of the event, and the person is told once', () => {
  const { surgeon, warnings, append, record, untold } = witnessed()
  append(UNKNOWN, 'meter')
  append(UNKNOWN, 'meter')
  expect([untold(), warnings]).toEqual([['meter'], [expect.stringMatching(/meter .* will come again/)]])
  expect(JSON.parse(fs.readFileSync(record, 'utf8'))).toMatchObject({
    version: 1,
    entry: { seen: [{ name: 'meter' }] },
  })
  expect(fs.readFileSync(record, 'utf8')).not.toContain('private')
  markTold(surgeon, 'a')
  append({ ...UNKNOWN, type: 'cost/turn' }, 'meter')
  append(UNKNOWN, 'other')
  expect(untold()).toEqual(['other'])
})

test('the record of a plugin that makes up types stays small', () => {
  const { append, record } = witnessed()
  for (let index = 0; index < 25; index++) append({ ...UNKNOWN, type: `cost/${index}` }, 'meter')
  expect(JSON.parse(fs.readFileSync(record, 'utf8')).entry.seen).toHaveLength(20)
})

test('refuse throws every time at a plugin, also for a message that it has queued', () => {
  const { append } = witnessed('refuse')
  for (const _ of [1, 2]) expect(() => append(UNKNOWN, 'meter')).toThrow(/of meter.*Do not pass a type of your own/)
  expect(() => append(queued({ content: ['bare'] }), 'meter', '@deepseek-ai/dsh-agent-loop')).toThrow('of meter')
})

test.each([
  [['@deepseek-ai/dsh-goal']],
  [['dsh-surgeon']],
  [['meter', '@deepseek-ai/dsh-agent-loop']],
  [['meter', 'dsh-surgeon']],
])('an event of %j is neither refused nor recorded', (callers) => {
  const { append, untold, warnings } = witnessed('refuse')
  append(UNKNOWN, ...callers)
  expect([untold(), warnings]).toEqual([[], []])
})

test('a failure of ours fails no append, and a newer record is kept', () => {
  const { append, record, warnings } = witnessed()
  put(record, '{"version":2}')
  append(UNKNOWN, 'meter')
  append(null, 'meter')
  expect([fs.readFileSync(record, 'utf8'), warnings]).toEqual(['{"version":2}', [expect.stringContaining('missed')]])
})

const check = eventChecker(parseHost('0.2.1'))

test.each([
  ['unknown-event', UNKNOWN],
  [undefined, { ...UNKNOWN, ignorable: true }],
  ['retired-source', queued({ source: { kind: 'plugin', plugin: 'meter' } })],
  ['unsendable-content', queued({ content: [{ type: 'chart' }] })],
  ['unsendable-content', { type: 'user/message', data: message({ content: [{ type: 'chart' }] }) }],
  ['message-shape', { type: 'user/message', data: message({ content: 'bare' }) }],
  [undefined, queued({})],
])('the fault is %s in %j', (code, event) => expect(check(event)?.code).toBe(code))

test('every event of a healthy session passes', () => {
  const { events } = new Story(4, 'a')
    .preset('read-only')
    .turn('Hello.', 'Yes.', { calls: ['c1'] })
    .compact()
  expect(events.flatMap((event) => check(event) ?? [])).toEqual([])
})

test('a type is unknown only to a host that is known to lack it', () => {
  const isUnknown = (release: string, type: string) =>
    eventChecker(parseHost(release))({ type, data: {} })?.code === 'unknown-event'
  const late = LATE_V4_TYPES.at(-1) as string
  expect([isUnknown('0.2.1', late), isUnknown('0.2.3', late), isUnknown('9.0.0', 'cost/step')]).toEqual([
    true,
    false,
    false,
  ])
})
