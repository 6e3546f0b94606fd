import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { team } from '../fixtures/builder/cases.ts'
import { emitting, failing, GONE, onRoute, TOO_LARGE, talk, writeOwnRows } from '../fixtures/builder/choice-cases.ts'
import { put, readLog, writeLog } from '../fixtures/builder/files.ts'
import { BASE, writeProfile } from '../fixtures/builder/home-cases.ts'
import { ROUTE, type Story } from '../fixtures/builder/story.ts'
import { dsh, scratch, snapshot } from './support/harness.ts'

const WEB = [BASE, '@deepseek-ai/dsh-web-app']
const MODEL = 'deepseek-official/deepseek-flash'
const NO_ADAPTER = { code: 'NO_ADAPTER', message: 'no adapter registered for provider "gone"' }
const PLUGIN = '- insert:\n    - {id: extra, name: dsh-extra}\n'

function homeWith(...stories: Story[]): string {
  const home = scratch()
  for (const story of stories) writeLog(home, story)
  return home
}

const findings = async (home: string, host = 'v4'): Promise<any[]> =>
  (await dsh(home, 'doctor', '--host', host)).sessions.flatMap((session) => session.findings)
const verdict = async (home: string, host?: string) =>
  (await findings(home, host)).map(({ severity, code }) => `${severity} ${code}`)
const repair = (home: string, ...flags: string[]) => dsh(home, 'repair', '--yes', '--host', 'v4', ...flags)
const withPreset = (agentPreset: string, format = 4) => talk('session-talk', format, { agentPreset })
const selecting = (story: Story, agentPreset: string) => emitting(story, 'agent-preset/selected', { agentPreset })

describe('missing-agent-preset', () => {
  const ERROR = ['error missing-agent-preset']

  test.each([
    ['a selection that is gone', selecting(withPreset('standard'), 'gone'), ERROR],
    ['a selection that replaced a missing one', selecting(withPreset('gone'), 'ptc'), []],
    ['`code`, which migration renames', withPreset('code', 2), []],
    ['`code` in a log that is past that migration', withPreset('code'), ERROR],
  ])('%s', async (_, story, expected) => {
    expect(await verdict(homeWith(story))).toEqual(expected)
  })

  test('is mended only with a choice that the home has, and only where it is needed', async () => {
    const home = homeWith(withPreset('gone'), talk('session-well', 4, { agentPreset: 'ptc' }))
    const before = snapshot(home)
    const [{ message, fix }] = await findings(home)
    expect(message).toContain('standard, minimal, ptc, cordis')
    expect(fix).toMatch(/^dsh repair session-talk --agent-preset '<name>' --home/)
    expect((await repair(home)).exit).toBe(1)
    expect((await repair(home, '--agent-preset', 'typo')).exit).toBe(2)
    expect(snapshot(home)).toEqual(before)
    const { exit, sessions } = await repair(home, '--agent-preset', 'minimal')
    expect([exit, sessions.filter(({ status }) => status === 'changed').map(({ id }) => id)]).toEqual([
      0,
      ['session-talk'],
    ])
    expect(await verdict(home)).toEqual([])
    await dsh(home, 'undo')
    expect(snapshot(home)).toEqual(before)
  })

  test('reads bundles, and rows that disable a preset', async () => {
    const home = homeWith(withPreset('mine'))
    writeProfile(home, 'web', [...WEB, 'my-presets'])
    const bundle = path.join(home, 'profiles/web/node_modules/my-presets')
    put(path.join(bundle, 'package.json'), { dsh: { bundle: { patch: './cordis.patch.yml' } } })
    writeOwnRows(bundle)
    expect(await verdict(home)).toEqual([])
    put(path.join(home, 'cordis.patch.yml'), '- {id: preset-mine, disabled: true}\n')
    expect(await verdict(home)).toEqual(ERROR)
  })

  test('a preset folder works until the upgrade to v4', async () => {
    const home = homeWith(withPreset('mine', 3))
    put(path.join(home, '.agent-presets/mine/preset.yml'), 'name: Mine\n')
    expect(await findings(home, 'v3')).toMatchObject([{ severity: 'warning', upgrade: true }])
    expect(await verdict(home)).toEqual(ERROR)
  })

  test("a child has its parent's preset, unless it chose one before its descriptor", async () => {
    const [inherits, chose] = [scratch(), scratch()]
    team(inherits, 4, (_, member) => Object.assign(member.header, { agentPreset: 'gone' }))
    team(chose, 4, (_, { events }) => {
      Object.assign(events[1], { type: events[0].type, data: events[0].data })
      Object.assign(events[0], { type: 'agent-preset/selected', data: { agentPreset: 'gone' } })
    })
    expect([await verdict(inherits), await verdict(chose)]).toEqual([[], ERROR])
  })
})

describe('missing-provider', () => {
  const [ERROR, WARNING] = [['error missing-provider'], ['warning missing-provider']]
  const unknownModel = { code: 'INVALID_REQUEST', message: 'Model Not Exist' }

  test.each([
    ['a pending selection that is gone', emitting(talk(), 'model/selection', GONE), ERROR],
    ['a pending selection that replaces it', emitting(onRoute(talk(), GONE), 'model/selection', ROUTE), []],
    ['any model of the built-in provider', onRoute(talk(), { ...ROUTE, model: 'next' }), []],
    ['a model that the provider has refused', failing(talk(), 'Hello?', unknownModel), ERROR],
    ['the provider of the first builds', onRoute(talk('session-talk', 0), { ...ROUTE, provider: 'deepseek' }), WARNING],
  ])('%s', async (_, story, expected) => {
    expect(await verdict(homeWith(story))).toEqual(expected)
  })

  test.each([
    ['a plugin', (home: string) => writeProfile(home, 'web', WEB, PLUGIN)],
    ['a bundle that is not there', (home: string) => writeProfile(home, 'web', [...WEB, 'dsh-extra'])],
    ['an expression', (home: string) => writeProfile(home, 'web', WEB, '- id: llm-pi-ai\n  config: !!js routes()\n')],
    ['a home of the SDK alone', (home: string) => writeProfile(home, 'sdk', [BASE, '@deepseek-ai/dsh-sdk-app'])],
  ])('%s makes it a warning, until a turn fails for it', async (_, configure) => {
    const home = homeWith(onRoute(talk(), GONE))
    configure(home)
    expect(await verdict(home)).toEqual(WARNING)
    writeLog(home, failing(onRoute(talk(), GONE), 'Hello?', NO_ADAPTER))
    expect(await verdict(home)).toEqual(ERROR)
  })

  test('a provider that was configured again is no fault, in `list` either', async () => {
    const home = homeWith(failing(onRoute(talk(), GONE), 'Hello?', NO_ADAPTER))
    const listed = async () => JSON.stringify(await dsh(home, 'list'))
    const stuck = await listed()
    put(path.join(home, 'settings.yaml'), 'llm-pi-ai:\n  providers:\n    gone: {}\n')
    expect(await verdict(home)).toEqual([])
    expect(await listed()).not.toEqual(stuck)
  })

  test('`repair --model` moves only the sessions that need it, and invents nothing', async () => {
    const home = homeWith(onRoute(talk(), GONE), talk('session-well'))
    const before = snapshot(home)
    expect((await findings(home))[0].fix).toMatch(/^dsh set-model session-talk '<provider\/model>' --home/)
    expect((await repair(home)).exit).toBe(1)
    expect((await repair(home, '--model', 'typo/x')).exit).toBe(2)
    expect((await dsh(home, 'set-model', 'session-talk', '<provider/model>')).exit).toBe(2)
    expect(snapshot(home)).toEqual(before)
    const { sessions } = await repair(home, '--model', MODEL)
    expect(sessions.filter(({ status }) => status === 'changed')).toMatchObject([
      { id: 'session-talk', applied: ['missing-provider'] },
    ])
    expect(await verdict(home)).toEqual([])
  })

  test('a member moves with its lead, but not to a route that the lead has not authorised', async () => {
    const [both, alone] = [scratch(), scratch()]
    team(both, 4, (lead, member) => [onRoute(lead, GONE), onRoute(member, GONE)])
    expect((await repair(both, '--model', MODEL)).exit).toBe(0)
    expect(await verdict(both)).toEqual([])
    team(alone, 4, (_, member) => onRoute(member, GONE))
    const refused = await repair(alone, '--model', MODEL)
    expect([refused.exit, refused.operation]).toEqual([1, null])
    expect(JSON.stringify(refused.sessions)).toContain('has not authorised')
    expect((await repair(alone, '--model', `${ROUTE.provider}/${ROUTE.model}`)).exit).toBe(0)
  })

  test('a rewind may go back to a route that is gone, and says so', async () => {
    const story = onRoute(talk(), GONE).turn('Again.', 'Done.')
    const { exit, sessions } = await dsh(
      homeWith(emitting(story, 'model/selection', ROUTE)),
      'rewind',
      'session-talk',
      '--to-turn',
      '1',
    )
    expect([exit, sessions[0].findings[0].code]).toEqual([0, 'missing-provider'])
  })

  test('a redacted copy gains no such fault', async () => {
    const out = path.join(scratch(), 'copy')
    await dsh(homeWith(onRoute(withPreset('code', 2), ROUTE, 1_000_000)), 'redact', 'session-talk', '--out', out)
    expect(await verdict(out)).toEqual([])
  })
})

describe('context-overflow', () => {
  const dump = `Read\nthis dump: ${'x'.repeat(200_000)}`
  const stuck = (error: unknown = TOO_LARGE) =>
    failing(failing(talk().turn('More.', 'Yes.'), dump, error), 'Hello?', error)
  const windowed = () => onRoute(talk(), ROUTE, 150_000)

  test('names the heavy message, and the trim that it offers ends the problem', async () => {
    const home = homeWith(stuck())
    const [finding] = await findings(home)
    expect(finding).toMatchObject({ code: 'context-overflow', severity: 'error', turn: 3 })
    expect(finding.message).toMatch(/last 2 turns.*prompt in turn 3: 200,016 characters, starting "Read this dump: x/)
    expect((await repair(home)).operation).toBeNull()
    const words = finding.fix.split(' ').slice(1, 5)
    expect(words).toEqual(['trim', 'session-talk', '--over', '200000'])
    expect((await dsh(home, ...words)).exit).toBe(0)
    expect(await verdict(home)).toEqual([])
  })

  test('offers a compaction where no message is heavy, and it leaves no more than was said', async () => {
    const story = talk()
    for (let turn = 0; turn < 20; turn++) story.turn('word '.repeat(2000), 'Read.')
    const home = homeWith(failing(story, 'And?', TOO_LARGE))
    const [{ fix, message }] = await findings(home)
    const words = fix.split(' ').slice(1, 5)
    expect(words).toEqual(['compact', 'session-talk', '--keep-turns', '9'])
    const promised = Number(/at most ([\d,]+)/.exec(message)?.[1].replace(',', ''))
    const { charactersAfter } = (await dsh(home, ...words)).compacted
    expect([charactersAfter <= promised, charactersAfter > 80_000, await verdict(home)]).toEqual([true, true, []])
  })

  test('a failure after a trim counts again', async () => {
    const home = scratch()
    const file = writeLog(home, stuck())
    await dsh(home, 'trim', 'talk', '--over', '100k')
    const story = Object.assign(stuck(), { events: readLog(file).events })
    expect(await verdict(homeWith(failing(story, 'Now?', TOO_LARGE)))).toEqual(['error context-overflow'])
  })

  test.each([
    [{ code: 'INVALID_REQUEST', message: 'HTTP 413', status: 413 }, 1],
    [{ code: 'INVALID_REQUEST', message: 'prompt is too long: 210000 tokens > 200000 maximum' }, 1],
    [{ code: 'RATE_LIMIT', message: 'Request too large for model: tokens per minute' }, 0],
    [{ code: 'SERVER', message: 'busy' }, 0],
  ])('%o', async (error, count) => {
    const codes = (await findings(homeWith(stuck(error)))).map(({ code }) => code)
    expect(codes).toEqual([count > 0 ? 'context-overflow' : 'repeated-failure'])
  })

  test.each([
    ['a later answer', stuck().turn('Now?', 'Yes.')],
    ['a later compaction', stuck().compact()],
    ['another model', emitting(stuck(), 'model/selection', { ...ROUTE, model: 'wide' })],
    ['a large log that was compacted', windowed().turn(dump, 'Read.').compact()],
    ['a tool result that the host prunes', windowed().turn('Look.', 'Seen.', { calls: [1], output: dump })],
  ])('%s is healthy', async (_, story) => {
    expect(await verdict(homeWith(story))).toEqual([])
  })

  test('size alone is a warning, unless the provider has counted it and taken it', async () => {
    const story = windowed().turn(dump, 'Read.')
    expect(await verdict(homeWith(story))).toEqual(['warning context-overflow'])
    const { data } = story.events.findLast(({ type }) => type === 'assistant/message')
    for (const usage of [data.usage, data.stream.at(-2).chunk.usage]) usage.cacheReadTokens = 50_000
    expect(await verdict(homeWith(story))).toEqual([])
  })
})

test.each([
  ['RemoteError: Unknown agent preset: mine', 'missing-agent-preset'],
  ['LlmError: no adapter registered for provider "gone"', 'missing-provider'],
  ['pi-ai provider "gateway" has no configured model "large"', 'missing-provider'],
  ['CONTEXT_WINDOW_EXCEEDED', 'context-overflow'],
  [TOO_LARGE.message, 'context-overflow'],
  ['agent-preset-missing', 'agent-preset-missing'],
  ['provider-rejects', 'provider-rejects'],
])('explain %s', async (text, code) => {
  expect((await dsh(scratch(), 'explain', text)).code).toBe(code)
})
