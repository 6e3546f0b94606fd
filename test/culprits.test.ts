import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { put, writeLog } from '../fixtures/builder/files.ts'
import { Story } from '../fixtures/builder/story.ts'
import { evidenceIn, readCode } from '../src/home/plugin-code.ts'
import { LIMITS } from '../src/limits.ts'
import { doctor } from '../src/operations/doctor.ts'
import { diagnose } from '../src/plugin/care.ts'
import { cli, dsh, scratch } from './support/harness.ts'

const WRITES = 'export const apply = (s) => s.append("cost/step", {})'

/** A home with a session that holds a `cost/step` event. The bundles in `off` are installed and not listed. */
function homeWith(bundles: Record<string, string>, off: string[] = [], ids = ['a']) {
  const home = fs.realpathSync(scratch())
  for (const id of ids) {
    const story = new Story(4, id, { cwd: home }).turn('Hello.', 'Yes.')
    story.emit('cost/step', {})
    writeLog(home, story)
  }
  const profile = path.join(home, 'profiles/web')
  const listed = ['@deepseek-ai/dsh-base', ...Object.keys(bundles).filter((name) => !off.includes(name))]
  put(path.join(profile, 'package.json'), { name: 'profile-web', dsh: { profile: { bundles: listed } } })
  for (const [name, code] of Object.entries(bundles)) {
    const folder = path.join(profile, 'node_modules', name)
    put(path.join(folder, 'package.json'), { name, dsh: { bundle: { patch: 'patch.yml' } } })
    put(path.join(folder, 'patch.yml'), JSON.stringify([{ insert: [{ id: name, name }] }]))
    put(path.join(folder, 'lib/index.js'), code)
  }
  return { home, profile }
}

const culpritsIn = async (home: string) =>
  (await dsh(home, 'doctor')).causes.find(({ code }) => code === 'unknown-event').culprits
const printed = async (...argv: string[]) => (await cli(argv)).stdout

test("the plugin's doctor passes the name on", async () => {
  const { home } = homeWith({ meter: WRITES })
  const surgeon: any = { flush() {}, language: 'en', run: (_name, [sessions]) => doctor(sessions, { home }) }
  const { causes } = await diagnose(surgeon, { agent: { id: 'a' } } as any, 'a')
  expect(causes.flatMap(({ culprits = [] }) => culprits)).toEqual([expect.stringContaining('meter')])
})

describe('doctor', () => {
  test('names the loaded package that writes the type, and no other', async () => {
    const { home, profile } = homeWith(
      {
        meter: `throw new Error('never run')\n${WRITES}`,
        viewer: 'if (e.type === "cost/step") list.append(e)',
        lister: 'const types = ["cost/step"]; list.append(types)',
        unlisted: WRITES,
        disabled: WRITES,
        'dsh-surgeon': WRITES,
        '@deepseek-ai/dsh-cost': WRITES,
      },
      ['unlisted'],
    )
    put(path.join(home, 'cordis.patch.yml'), '- id: disabled\n  disabled: true\n')
    const { causes, sessions } = await dsh(home, 'doctor')
    const file = path.join(profile, 'node_modules/meter/lib/index.js')
    const message = expect.stringMatching(/will come again.*take meter out of dsh\.profile\.bundles/)
    const culprits = [{ name: 'meter', evidence: 'code', file, message }]
    expect(causes).toMatchObject([{ plugins: ['cost'], culprits }])
    expect(sessions[0].findings).toMatchObject([{ plugin: 'cost', culprits }])
  })

  test('says when several match', async () => {
    const several = { isOneOfSeveral: true, message: expect.stringContaining('one of 2 plugins') }
    expect(await culpritsIn(homeWith({ one: WRITES, two: WRITES }).home)).toMatchObject([several, several])
  })

  test.each([[[]], [['a']], [['--verbose']]])('%j names the culprit, and with no evidence nobody', async (args) => {
    const [guilty, clean] = [WRITES, ''].map((meter) => homeWith({ meter }, [], ['a', 'b']).home)
    expect(await printed('doctor', ...args, '--home', guilty)).toContain('The code of the plugin meter writes')
    expect(await printed('doctor', ...args, '--home', clean)).not.toMatch(/meter|(\(|by |plugin )cost\b/)
    expect(await culpritsIn(clean)).toBeUndefined()
  })

  test('follows a file that a row names to what it imports, and leaves its neighbours out', async () => {
    const { home, profile } = homeWith({})
    put(path.join(profile, 'cordis.patch.yml'), '- insert:\n    - name: ./mine.mjs\n')
    const mine = put(path.join(profile, 'mine.mjs'), '')
    const helper = put(path.join(profile, 'helper.mjs'), WRITES)
    expect(await culpritsIn(home)).toBeUndefined()
    put(mine, "import './helper.mjs'")
    expect(await culpritsIn(home)).toMatchObject([{ name: mine, file: helper }])
  })

  test("prefers the witness's record, unless it is of a refused event or cannot be read", async () => {
    const { home } = homeWith({ meter: WRITES })
    const seen = {
      name: 'gone',
      file: '/gone.js',
      code: 'unknown-event',
      type: 'cost/step',
      refused: false,
      told: true,
    }
    const record = (one: object, version = 1) =>
      put(path.join(home, 'surgeon/plugin/witness/a.json'), { version, entry: { seen: [one] } })
    record(seen)
    expect(await culpritsIn(home)).toMatchObject([{ name: 'gone', message: expect.stringContaining('No profile') }])
    for (const [one, version] of [[{ ...seen, refused: true }], [{ ...seen, type: 'x/y' }], [seen, 2], [{}]] as any) {
      record(one, version)
      expect(await culpritsIn(home)).toMatchObject([{ name: 'meter' }])
    }
  })

  test('names the writer of a retired source', async () => {
    const { home } = homeWith(
      { notes: 'const name = "memo"; send({ source: { kind: "plugin", plugin: name } })' },
      [],
      [],
    )
    const story = new Story(4, 'a', { cwd: home }).turn('Hello.', 'Yes.')
    story.events.find(({ type }) => type === 'user/message').data.source = { kind: 'plugin', plugin: 'memo' }
    writeLog(home, story)
    const { causes } = await dsh(home, 'doctor')
    expect(causes.find(({ code }) => code === 'retired-source').culprits).toMatchObject([{ name: 'notes' }])
  })
})

test('repair warns once that the fault will come again', async () => {
  const { home } = homeWith({ meter: WRITES }, [], ['a', 'b'])
  expect((await dsh(home, 'repair', '--dry-run', '--lang', 'zh')).notes).toEqual([expect.stringContaining('还会出现')])
  expect(await printed('repair', 'a', '--home', home)).toMatch(/plugin meter .* will come again/)
  expect((await dsh(home, 'repair', 'a')).notes).toEqual([])
})

test('explain and check tell the author what to change', async () => {
  const advice = 'Do not pass a type of your own to `session.append`'
  expect(await printed('explain', 'unknown-event')).toContain(advice)
  for (const reporter of ['terminal', 'junit', 'github'])
    expect(await printed('check', homeWith({}).home, '--reporter', reporter)).toContain(advice)
})

test.each([
  ["session.append(\n  'cost/step',\n  {})", 'code'],
  ['const STEP = `cost/step`; if (t === STEP) s.append(STEP, {})', 'code'],
  ['const T = { step: "cost/step" }; s.append(T.step, {})', 'code'],
  ['log("cost/step"); s.append(type, {})', 'mention'],
  ['const STEP = "cost/step"; if (t === STEP) s.append("todo/write", {})', undefined],
  ['switch (t) { case "cost/step": node.append(x) }', undefined],
  ['// s.append("cost/step", {})\ns.append("cost/steps", {})', undefined],
  ['const types = ["cost/step"]', undefined],
])('the evidence in %j is %s', (text, evidence) => {
  const code = readCode([put(path.join(scratch(), 'index.js'), text)])
  expect(evidenceIn(code, { is: 'type', text: 'cost/step' })?.evidence).toBe(evidence)
})

test("a package's tests, its dependencies and what is past the limit are not read", () => {
  const folder = scratch()
  for (const file of ['test/a.js', 'a.test.js', 'a.d.ts', 'node_modules/b/index.js', 'README.md', 'huge.js', 'z.js'])
    put(path.join(folder, file), WRITES)
  fs.truncateSync(path.join(folder, 'huge.js'), LIMITS.pluginBytes + 1)
  expect(readCode([folder]).map(({ file }) => path.basename(file))).toEqual(['z.js'])
})
