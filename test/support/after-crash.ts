import assert from 'node:assert/strict'
import fs from 'node:fs'
import { buildScenario, type Scenario } from '../../fixtures/builder/scenarios.ts'
import { codesOf, dsh, snapshot } from './run.ts'

export interface Baseline {
  files: Record<string, string>
  operations: number
  codes: string[]
}

export async function prepare(home: string, scenario: Scenario): Promise<Baseline> {
  fs.rmSync(home, { recursive: true, force: true })
  buildScenario(home, scenario)
  if (scenario.after) assert.equal((await dsh(home, ...scenario.after)).exit, 0)
  return { files: snapshot(home), operations: scenario.after ? 1 : 0, codes: codesOf(await dsh(home, 'doctor')) }
}

const settled = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !name.endsWith('.tmp')))

/** Checks a home whose command was cut short, and says whether the next command found it old or made it new. */
export async function checkAfterCrash(home: string, before: Baseline): Promise<'old' | 'new'> {
  const crashed = settled(snapshot(home))
  const { findings } = await dsh(home, 'doctor')
  const warned = findings.some(({ code }) => code === 'unfinished-operation')
  const listWasDown = before.codes.includes('dual-format')
  assert.ok(listWasDown || !findings.some(({ takesDown }) => takesDown), 'the list still works')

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
