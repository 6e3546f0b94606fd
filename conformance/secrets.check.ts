// Measures `scrub --find` on logs that real hosts wrote: its false alarms, and how many planted secrets it finds.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { test } from 'node:test'
import { writeLog } from '../fixtures/builder/files.ts'
import { findSecrets } from '../src/operations/find-secrets.ts'
import { findLikelySecrets } from '../src/secrets/detect.ts'
import { madeUpSecrets } from '../test/made-up-secrets.ts'
import { ROOT } from '../test/support/run.ts'
import { emptyHome } from './host.ts'
import { folderOf, HEALTHY_IN_CORPUS, logsOf, RECORDED, testOn } from './real-logs.ts'

const SEEDS_FOR_EACH_HOME = 10
const FAULTY = ['corpus/damaged', 'corpus/stuck']

function homesIn(source: string): string[] {
  const folder = folderOf(source)
  const homes = FAULTY.includes(source) ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : [folder]
  return homes.filter((home) => fs.existsSync(path.join(home, 'sessions')))
}

// Nobody put a secret into these logs, so each find is a false alarm.
for (const [name, sources] of Object.entries({
  recorded: RECORDED,
  corpus: [...HEALTHY_IN_CORPUS, 'corpus/newer', ...FAULTY],
})) {
  testOn(sources, `the ${name} logs raise no false alarm`, async (t) => {
    let sessions = 0
    const alarms = new Set<string>()
    for (const home of sources.flatMap(homesIn)) {
      const { finds, searched } = await findSecrets([], { home, env: {} })
      sessions += searched
      for (const { kind, masked } of finds) alarms.add(`${kind} ${masked}`)
    }
    t.diagnostic(`${alarms.size} false alarms in ${sessions} sessions`)
    assert.ok(sessions >= sources.length)
    assert.deepEqual([...alarms], [])
  })
}

/** The blocks of text in a message, at any depth. */
function textBlocksIn(value: any): { text: string }[] {
  if (typeof value !== 'object' || value === null) return []
  return value.type === 'text' && typeof value.text === 'string' ? [value] : Object.values(value).flatMap(textBlocksIn)
}

test('made-up secrets in the prompts, replies and tool output of the recorded logs are found', async (t) => {
  let planted = 0
  const missed: string[] = []
  for (const [number, source] of RECORDED.entries()) {
    const [home, logs] = [emptyHome('planted'), logsOf(source)]
    const places = ['user/message', 'assistant/message', 'tool/result'].map((type) =>
      logs
        .flatMap(({ events }) => events.filter((event) => event.type === type))
        .flatMap(({ data }) => textBlocksIn(data.message?.content ?? data.content)),
    )
    const seeds = Array.from({ length: SEEDS_FOR_EACH_HOME }, (_, index) => number * SEEDS_FOR_EACH_HOME + index)
    const secrets = seeds.flatMap(madeUpSecrets)
    for (const [index, { text }] of secrets.entries()) {
      const blocks = places[index % places.length]
      blocks[(index * 7) % blocks.length].text += `\n${text}\n`
    }
    for (const log of logs) writeLog(home, log)
    const { finds } = await findSecrets([], { home, env: {} })
    planted += secrets.length
    for (const { name, value } of secrets) if (!finds.some((find) => find.reveal().includes(value))) missed.push(name)
  }
  t.diagnostic(`${planted - missed.length} of ${planted} found; missed: ${missed.join(', ') || 'none'}`)
  // A random value can look like words by chance.
  assert.ok(missed.length <= planted / 200, missed.join(', '))
})

// The recorded logs hold little of the code and manuals that a real agent reads, and those raise most false alarms.
test('the code and manuals of our own dependencies raise few alarms', async (t) => {
  const folder = path.join(ROOT, 'node_modules')
  const files = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(md|js|ts|json|ya?ml)$/.test(name))
    .map((name) => path.join(folder, name))
    .filter((file) => fs.statSync(file).isFile())
  const alarms = new Set<string>()
  let megabytes = 0
  for (const file of files) {
    megabytes += fs.statSync(file).size / 1e6
    for (const { toScrub } of await findLikelySecrets(fs.readFileSync(file, 'utf8'))) alarms.add(toScrub)
  }
  t.diagnostic(`${alarms.size} alarms in ${Math.round(megabytes)} MB`)
  assert.ok(alarms.size < megabytes / 2)
})
