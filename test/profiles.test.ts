import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { bytesOf, framesOf, logPath, plainOf, put, readLog } from '../fixtures/builder/files.ts'
import { BASE, MINIMAL, writeProfile } from '../fixtures/builder/home-cases.ts'
import { richStory } from '../fixtures/builder/story.ts'
import { openHome } from '../src/home/home.ts'
import { rootRemarks } from '../src/home/root.ts'
import { codesOf, dsh, scratch, snapshot } from './support/harness.ts'

type Form = 'plain' | 'zstd'
type Setup = (home: string) => unknown

const PLUGIN = '@deepseek-ai/dsh-session-persistence-jsonl'
const ROOT = "root: !!js dshHomePath('sessions')"
const row = (id: string, ...config: string[]) =>
  `- id: ${id}\n  config:\n${config.map((line) => `    ${line}\n`).join('')}`
const baseRow = (compression: string) => row('session-persistence-jsonl', ROOT, `compression: ${compression}`)

const profile =
  (name: string, bundles: string[], patch?: string): Setup =>
  (home) =>
    writeProfile(home, name, bundles, patch)
const file =
  (name: string, content: string | object): Setup =>
  (home) =>
    put(path.join(home, name), content)
const web = profile('web', [BASE, '@deepseek-ai/dsh-web-app'])
const minimal = profile('sdk-minimal', [MINIMAL])
const storages = file('storages/other.json', {})
const plainBundle = [
  profile('mine', [BASE, 'plain-logs']),
  file('profiles/mine/node_modules/plain-logs/package.json', { dsh: { bundle: { patch: ['a.yml', 'b.yml'] } } }),
  file('profiles/mine/node_modules/plain-logs/a.yml', baseRow('zstd')),
  file('profiles/mine/node_modules/plain-logs/b.yml', baseRow('none')),
]

function homeWith(setups: Setup[], logs: Form[]): string {
  const home = scratch()
  for (const setup of setups) setup(home)
  for (const [index, form] of logs.entries()) {
    const story = richStory(4, `session-${index}`)
    put(logPath(home, story.header, form === 'plain'), form === 'plain' ? plainOf(story) : bytesOf(story))
  }
  return home
}

const formsIn = (home: string) =>
  Object.keys(snapshot(home))
    .filter((name) => name.startsWith('sessions'))
    .map((name) => (name.endsWith('.zstd') ? 'zstd' : 'plain'))

describe('a root with one encoding is left alone', () => {
  test.each<[string, Setup[], Form]>([
    ['sdk-minimal', [minimal], 'plain'],
    ['a custom profile on the minimal bundle', [profile('bot', [MINIMAL])], 'plain'],
    ['a bare copy', [], 'plain'],
    ['a copy without its profiles', [storages], 'plain'],
    ['a profile that --patch may have made plain', [web, storages], 'plain'],
    ['two profiles, written by the plain one', [web, minimal], 'plain'],
    ['two profiles, written by the other', [web, minimal], 'zstd'],
    ['sdk-minimal beside a profile that is kept elsewhere', [minimal, storages], 'zstd'],
    [
      'sdk-minimal, which a patch for the base row misses',
      [minimal, file('cordis.patch.yml', baseRow('zstd'))],
      'plain',
    ],
    ['one profile that states zstd, and sdk-minimal', [profile('web', [BASE], baseRow('zstd')), minimal], 'plain'],
    ['a patch that replaces the config of sdk-minimal', [profile('bot', [MINIMAL], row('sessions', ROOT))], 'zstd'],
    ['an expression', [profile('bot', [MINIMAL], row('sessions', ROOT, 'compression: !!js process.env.C'))], 'zstd'],
    ['a bundle that is not installed', [profile('bot', [MINIMAL, 'gone'])], 'zstd'],
    ['a manifest that is not JSON', [minimal, file('profiles/bot/package.json', '{')], 'zstd'],
    [
      'zstd stated for a root that may be another',
      [profile('web', [BASE], row('session-persistence-jsonl', 'root: !!js process.env.R', 'compression: zstd'))],
      'plain',
    ],
    [
      'a patch that names another plugin',
      [profile('web', [BASE], `${baseRow('zstd')}  name: another-plugin\n`)],
      'plain',
    ],
  ])('%s', async (name, setups, form) => {
    const home = homeWith(setups, [form, form])
    const before = snapshot(home)
    expect(codesOf(await dsh(home, 'doctor'))).toEqual(name.includes('not JSON') ? ['invalid-setting'] : [])
    expect(await dsh(home, 'repair', '--yes')).toMatchObject({ exit: 0, operation: null })
    expect(snapshot(home)).toEqual(before)
  })
})

describe('logs in the wrong encoding are converted', () => {
  const replaced = [
    { id: 'session-persistence-jsonl', disabled: true },
    { insert: [{ id: 'logs', name: PLUGIN, config: { compression: 'none' } }] },
  ]

  test.each<[string, Setup[], Form[], Form]>([
    ['most logs of a web home unpacked', [web], ['plain', 'plain', 'zstd'], 'zstd'],
    ['a web home that states zstd', [web, file('cordis.patch.yml', baseRow('zstd'))], ['plain'], 'zstd'],
    ['sdk-minimal with a compressed log', [minimal], ['plain', 'zstd'], 'plain'],
    ['sdk-minimal with every log compressed', [minimal], ['zstd'], 'plain'],
    ['sdk-minimal without its manifest', [file('profiles/sdk-minimal/cordis.patch.yml', '[]')], ['zstd'], 'plain'],
    ['sdk-minimal beside a loose plugin file', [minimal, file('profiles/plugin.mjs', '')], ['zstd'], 'plain'],
    [
      'sdk-minimal patched to zstd',
      [profile('sdk-minimal', [MINIMAL], row('sessions', ROOT, 'compression: zstd'))],
      ['plain'],
      'zstd',
    ],
    [
      "the home's patch over the profile's",
      [profile('web', [BASE], baseRow('zstd')), file('cordis.patch.yml', baseRow('none'))],
      ['zstd'],
      'plain',
    ],
    ['an installed bundle, by its last patch file', plainBundle, ['zstd'], 'plain'],
    ['a row in place of the shipped one', [profile('web', [BASE], JSON.stringify(replaced))], ['zstd'], 'plain'],
    ['two profiles and mostly plain logs', [web, minimal], ['plain', 'plain', 'zstd'], 'plain'],
    ['two profiles and mostly zstd logs', [web, minimal], ['plain', 'zstd', 'zstd'], 'zstd'],
  ])('%s', async (_, setups, logs, form) => {
    const home = homeWith(setups, logs)
    expect(codesOf(await dsh(home, 'doctor'))).toEqual(['frame-layout'])
    expect((await dsh(home, 'repair', '--yes')).exit).toBe(0)
    expect(formsIn(home)).toEqual(logs.map(() => form))
    const story = richStory(4, 'session-0')
    expect(readLog(logPath(home, story.header, form === 'plain')).events).toEqual(story.events)
  })
})

test('a damaged log in a plain home is mended as a plain log', async () => {
  const home = homeWith([web, minimal], [])
  const story = richStory(4)
  const lost = framesOf(story)[5]?.rows ?? []
  put(
    logPath(home, story.header, true),
    plainOf({ ...story, events: story.events.filter((one) => !lost.includes(one)) }),
  )
  expect((await dsh(home, 'repair', '--yes')).sessions[0].applied).toContain('seq-gap')
  expect([formsIn(home), codesOf(await dsh(home, 'doctor'))]).toEqual([['plain'], []])
})

test('a patch file that cannot be read decides nothing', async () => {
  const home = homeWith([profile('sdk-minimal', [MINIMAL], '- id: sessions\n  config: [')], ['zstd'])
  expect(codesOf(await dsh(home, 'doctor'))).toEqual(['invalid-setting'])
})

describe('profiles with a root each', () => {
  const apart = profile('bot', [MINIMAL], row('sessions', "root: !!js dshHomePath('plain')", 'compression: none'))

  test('the setting for one root does not reach the other', async () => {
    const home = homeWith([web, apart], ['zstd', 'plain', 'plain'])
    expect(await openHome(home)).toMatchObject({ root: path.join(home, 'sessions'), encoding: 'zstd' })
  })

  test('a root inside the home is found without running the expression', async () => {
    const home = homeWith([apart], ['plain'])
    fs.renameSync(path.join(home, 'sessions'), path.join(home, 'plain'))
    const report = await dsh(home, 'doctor')
    expect([report.sessions.length, codesOf(report)]).toEqual([1, []])
  })

  test('the default root comes first while it has sessions, and the other is named', async () => {
    const home = homeWith([web, apart], ['zstd'])
    fs.mkdirSync(path.join(home, 'plain/--project--'), { recursive: true })
    const { root, encoding, config } = await openHome(home)
    expect(rootRemarks(root, encoding, config.persistence).map(({ en }) => en)).toEqual([
      `The profile bot keeps its sessions in ${path.join(home, 'plain')}. Other commands reach them with --root.`,
    ])
  })

  test('an absolute root comes before the default', async () => {
    const elsewhere = path.join(homeWith([], ['plain']), 'sessions')
    const patch = row('sessions', `root: ${elsewhere}`, 'compression: none')
    const home = homeWith([web, profile('bot', [MINIMAL], patch)], ['zstd'])
    expect(await openHome(home)).toMatchObject({ root: elsewhere, encoding: 'plain' })
  })
})

test('a profile that cannot read the root is worth a remark', async () => {
  const { root, encoding, config } = await openHome(homeWith([web, minimal], ['plain']))
  expect(rootRemarks(root, encoding, config.persistence).map(({ en }) => en)).toEqual([
    expect.stringMatching(/^The profile web takes only zstd logs/),
  ])
})
