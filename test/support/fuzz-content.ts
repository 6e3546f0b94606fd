import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { logPath, put, writeLog } from '../../fixtures/builder/files.ts'
import { mutant } from '../../fixtures/builder/fuzz.ts'
import { Random } from '../../fixtures/builder/random.ts'
import { richStory } from '../../fixtures/builder/story.ts'
import { clean, compact, doctor, importSessions, scrub, search, trim, undo, usage } from '../../src/index.ts'
import { refused } from './fuzz-case.ts'
import { snapshot } from './run.ts'

/** Puts one mutated log through the commands on content. Returns those that wrote. */
export async function fuzzContent(seed: number, folder: string): Promise<string[]> {
  const random = new Random(seed)
  const { header, bytes, plain } = mutant(random)
  fs.rmSync(folder, { recursive: true, force: true })
  const [home, other] = [path.join(folder, 'home'), path.join(folder, 'other')]
  const file = put(logPath(home, header, plain), bytes)
  const options = { home, host: 'v4' }
  const state = async (at = home) => (await doctor([], { ...options, home: at })).sessions
  const errorsIn = (sessions: any[]) =>
    sessions.flatMap(({ findings }) => findings.filter(({ severity }) => severity === 'error').map(({ code }) => code))
  const [before, original] = [await state(), snapshot(home)]
  const wrote: string[] = []
  async function judge(name: string, report: { operation: string | null } | undefined, at = home): Promise<boolean> {
    if (!report?.operation) return false
    const after = await state(at)
    assert.deepEqual(
      errorsIn(after).filter((code) => !errorsIn(before).includes(code)),
      [],
      `${name} adds no error`,
    )
    assert.ok(!before[0]?.opens || after.every(({ opens }) => opens), `it opens after ${name}`)
    wrote.push(name)
    return true
  }

  await usage(options)
  const { matches } = await search('e', { ...options, tools: true })
  const edits = {
    trim: () => trim(file, { ...options, turn: random.int(1, 3) }),
    compact: () => compact(file, random.int(0, 2), options),
  }
  for (const [name, edit] of Object.entries(edits)) {
    if (await judge(name, await edit().catch(refused))) await undo(undefined, options)
    assert.deepEqual(snapshot(home), original)
  }

  writeLog(other, richStory(header.version, seed % 2 ? header.id : 'session-other'))
  const bring = () => importSessions(home, { ...options, home: other }).catch(refused)
  if (await judge('import', await bring(), other))
    assert.equal((await bring())?.operation, null, 'a second import does nothing')
  assert.deepEqual(snapshot(home), original)

  if (header.version > 0) writeLog(home, richStory(0, header.id))
  const freed = await clean(options)
  assert.ok(
    fs.existsSync(file) && (!freed.operation || errorsIn(before).length === 0),
    'only a healthy log frees an older one',
  )
  if (header.version > 0) fs.rmSync(logPath(home, richStory(0, header.id).header), { force: true })

  const words = matches.map(({ excerpt }) => /[^…]{16,24}/.exec(excerpt)?.[0].trim()).find(Boolean) ?? ''
  const report = await scrub(words, [], options).catch(refused)
  if ((await judge('scrub', report)) && report?.left.length === 0)
    assert.equal((await search(words, { ...options, tools: true })).total, 0)
  return wrote
}
