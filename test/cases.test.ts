import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { CATALOGUE } from '../src/rules/catalogue.ts'
import { codesOf, copyOfFixture, dsh, ROOT, snapshot } from './support/harness.ts'

const folder = path.join(ROOT, 'fixtures/cases')
const cases = fs
  .readdirSync(folder)
  .map((name) => ({ name, ...JSON.parse(fs.readFileSync(path.join(folder, name, 'expected.json'), 'utf8')) }))

/** The host has one error for several causes here. */
const SAME_WORDS = {
  'frame-layout': ['dual-format', 'bad-header', 'bad-row'],
  'message-shape': ['turn-structure'],
  'outside-turn': ['turn-structure'],
}

test.each(cases)(
  '$name is diagnosed, repaired once and undone to the byte',
  async ({ name, host = 'v4', codes, left = [] }) => {
    const home = copyOfFixture(`cases/${name}`)
    const before = snapshot(home)
    const run = (...argv: string[]) => dsh(home, ...argv, '--host', host)
    const diagnosis = await run('doctor')
    expect(codesOf(diagnosis)).toEqual(codes)

    const plan = await run('repair', '--dry-run')
    expect(snapshot(home)).toEqual(before)
    expect(fs.existsSync(path.join(home, 'surgeon'))).toBe(false)

    const repair = await run('repair', '--yes')
    const account = ({ status, applied, lost, dropped, invented }: any) => ({
      status,
      applied,
      lost,
      dropped,
      invented,
    })
    expect([plan.exit, plan.sessions.map(account)]).toEqual([repair.exit, repair.sessions.map(account)])
    const after = await run('doctor')
    expect([codesOf(after), after.exit]).toEqual([left, repair.exit])
    expect((await run('repair', '--yes')).operation).toBeNull()

    expect(repair.operation === null).toBe(codes.length === left.length)
    if (repair.operation) expect((await run('undo')).exit).toBe(0)
    expect(snapshot(home)).toEqual(before)

    // A search for the host's words has to lead back to the same problem.
    for (const { code, hostError } of diagnosis.sessions
      .flatMap(({ findings }) => findings)
      .filter(({ hostError }) => hostError)) {
      expect([code, ...(SAME_WORDS[code] ?? [])], hostError).toContain((await dsh(home, 'explain', hostError)).code)
    }
  },
)

test('every problem that a file in git can show has a case', () => {
  const shown = cases.flatMap(({ codes }) => codes)
  const without = CATALOGUE.map(({ code }) => code).filter((code) => !shown.includes(code))
  // A case is compared with the real host's verdict, and a stale log has none of ours: see database.test.ts.
  // An oversized log is too slow to read in every run over the cases: see split.test.ts.
  expect(without).toEqual(['stale-log', 'bad-block', 'oversized-log', 'unreadable-file', 'unfinished-operation'])
})
