import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { readLog } from '../../fixtures/builder/files.ts'
import { buildScenario } from '../../fixtures/builder/scenarios.ts'
import { argvIn, type CrashScenario } from './crash-scenarios.ts'
import { codesOf, dsh, snapshot } from './run.ts'

export interface Baseline {
  files: Record<string, string>
  operations: number
  codes: string[]
}

export async function prepare(home: string, scenario: CrashScenario): Promise<Baseline> {
  fs.rmSync(home, { recursive: true, force: true })
  buildScenario(home, scenario)
  const earlier = [scenario.first, scenario.after].filter((argv) => argv !== undefined)
  for (const argv of earlier) assert.equal((await dsh(home, ...argv)).exit, 0)
  return { files: snapshot(home), operations: earlier.length, codes: codesOf(await dsh(home, 'doctor')) }
}

/** What a home holds, without the ids and times that differ from run to run. */
export function contentsOf(home: string): string[] {
  const text = (file: string) =>
    file.endsWith('.zstd') ? JSON.stringify(readLog(file)) : fs.readFileSync(file, 'utf8')
  return Object.keys(snapshot(home))
    .map((name) => `${name} ${text(path.join(home, name))}`)
    .map((entry) => entry.replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\b\d{13}\b/g, '*'))
    .sort()
}

/** The very same command, run once more, has to leave what an undisturbed run leaves, as one operation. */
export async function checkRerun(home: string, scenario: CrashScenario, before: Baseline, done: string[]) {
  const rerun = await dsh(home, ...argvIn(home, scenario))
  assert.equal(rerun.exit, 0, JSON.stringify(rerun))
  assert.deepEqual(contentsOf(home), done, 'the job is done, and done once')
  if (rerun.member)
    assert.ok(Object.keys(snapshot(home)).join().includes(rerun.member.id), 'the member is the real one')

  const operations = path.join(home, 'surgeon/operations')
  const left = fs.readdirSync(path.join(home, 'surgeon'), { recursive: true, encoding: 'utf8' })
  assert.deepEqual(
    left.filter((name) => /^work|(receipt|pending|rollback)\.json/.test(name)),
    [],
  )
  assert.equal(fs.readdirSync(operations).length, before.operations + 1)
  assert.equal((await dsh(home, 'undo', (await dsh(home, 'history')).operations[0].id)).exit, 0)
  assert.deepEqual(snapshot(home), before.files, 'one undo reverts it')
}

export const listIsDown = ({ codes }: Baseline) => codes.includes('dual-format') || codes.includes('misplaced-session')

const settled = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !name.endsWith('.tmp')))

/** Checks a home whose command was cut short, and says whether the next command found it old or made it new. */
export async function checkAfterCrash(home: string, before: Baseline): Promise<'old' | 'new'> {
  const crashed = settled(snapshot(home))
  const { findings } = await dsh(home, 'doctor')
  const warned = findings.some(({ code }) => code === 'unfinished-operation')
  assert.ok(listIsDown(before) || !findings.some(({ takesDown }) => takesDown), 'the list still works')

  // A repair with nothing to mend still finishes what it finds.
  const next = await dsh(home, 'repair', '--yes', '--only', 'missing-cwd')
  assert.ok(next.exit <= 1 && next.operation === null, JSON.stringify(next))
  const recovered = snapshot(home)
  for (const [name, hash] of Object.entries(crashed))
    assert.ok(hash === before.files[name] || hash === recovered[name], `${name} is old or new`)
  if (!warned) assert.deepEqual(crashed, recovered, 'a change that is half made is reported')

  const { operations } = await dsh(home, 'history')
  assert.ok(operations.every(({ state }) => state !== 'unfinished'))
  const happened = operations.length > before.operations
  if (happened) assert.equal((await dsh(home, 'undo', operations[0].id)).exit, 0)
  assert.deepEqual(snapshot(home), before.files, 'no file and no backup is lost')
  return happened ? 'new' : 'old'
}
