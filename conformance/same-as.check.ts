// Shows that a change moved code and nothing else: another checkout gives the same JSON and writes the same bytes.
// usage: OTHER=../before conformance/run same-as
import assert from 'node:assert/strict'
import crypto from 'node:crypto'
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import path from 'node:path'
import { mock, type TestContext, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { logPath, put } from '../fixtures/builder/files.ts'
import { mutant } from '../fixtures/builder/fuzz.ts'
import { Random } from '../fixtures/builder/random.ts'
import * as ours from '../src/index.ts'
import { ROOT, snapshot } from '../test/support/run.ts'
import { caseNumbers, copyOf, emptyHome } from './host.ts'
import { folderOf, HEALTHY_IN_CORPUS, RECORDED, testOn } from './real-logs.ts'

const theirs: typeof ours = await import(pathToFileURL(path.resolve(process.env.OTHER as string, 'src/index.ts')).href)

let uuids = 0
mock.timers.enable({ apis: ['Date'], now: 1_800_000_000_000 })
mock.method(crypto, 'randomUUID', () => `00000000-0000-4000-8000-${String(uuids++).padStart(12, '0')}`)
syncBuiltinESMExports()

async function behaviour(library: typeof ours, build: () => string, options: object) {
  uuids = 0
  const all = { ...options, home: build() }
  const answer = (work: Promise<unknown>) => work.catch(({ code, message }) => ({ code, message }))
  const reports = [
    await answer(library.doctor([], all)),
    await answer(library.list(all)),
    await answer(library.repair([], all)),
    await answer(library.doctor([], all)),
  ]
  return JSON.parse(JSON.stringify({ reports, files: snapshot(all.home) }).replace(/\d{8}T\d{6}-[0-9a-f]{4}/g, 'ID'))
}

/** A field that only our side has is an addition, which breaks nobody. */
function differences(old: any, now: any, at = ''): string[] {
  const isLeaf = [old, now].some((value) => typeof value !== 'object' || value === null)
  if (isLeaf) return old === now ? [] : [`${at}: ${JSON.stringify(old)} -> ${JSON.stringify(now)}`.slice(0, 400)]
  const exact = Array.isArray(old) || at === '.files'
  const keys = new Set([...Object.keys(old), ...(exact ? Object.keys(now) : [])])
  return [...keys].flatMap((key) => differences(old[key], now[key], `${at}.${key}`))
}

async function compare(label: string, build: () => string, options: object): Promise<string[]> {
  const found = differences(await behaviour(theirs, build, options), await behaviour(ours, build, options))
  return found.slice(0, 2).map((difference) => `${label} ${JSON.stringify(options)} ${difference}`)
}

const inside = (dir: string) =>
  fs.readdirSync(dir, { withFileTypes: true }).flatMap((item) => (item.isDirectory() ? path.join(dir, item.name) : []))

async function compareHomes(t: TestContext, homes: string[]): Promise<void> {
  const found: string[] = []
  for (const home of homes) {
    for (const options of [{}, { host: 'v4' }, { host: 'v3', truncateFrames: true }])
      found.push(...(await compare(path.basename(home), () => copyOf(home), options)))
  }
  t.diagnostic(`${homes.length} homes`)
  assert.deepEqual(found, [])
}

test('every fixture and every recorded home', (t) =>
  compareHomes(t, [
    ...inside(path.join(ROOT, 'fixtures/cases')),
    path.join(ROOT, 'fixtures/demo'),
    ...RECORDED.map(folderOf),
  ]))

const GROUPS = ['corpus/damaged', 'corpus/stuck']
testOn([...GROUPS, ...HEALTHY_IN_CORPUS], 'every home of the corpus', (t) =>
  compareHomes(t, [...GROUPS.map(folderOf).flatMap(inside), ...HEALTHY_IN_CORPUS.map(folderOf)]),
)

test('fuzzed logs', async (t) => {
  const seeds = caseNumbers(2000)
  const found: string[] = []
  for (const seed of seeds) {
    const random = new Random(seed)
    const { header, bytes, plain } = mutant(random)
    const build = () => {
      const home = emptyHome()
      put(logPath(home, header, plain), bytes)
      return home
    }
    const host = random.pick(['v4', 'v4', 'v3', 'v2', 'v0'].filter((name) => Number(name[1]) >= header.version))
    found.push(...(await compare(`case ${seed}`, build, { host, truncateFrames: random.chance(0.15) })))
  }
  t.diagnostic(`${seeds.length} logs`)
  assert.deepEqual(found, [])
})
