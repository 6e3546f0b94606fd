// Every command at a usual size and at ten times that, in sessions, events, faults and line size.
import path from 'node:path'
import { dsh, homeOf, type Job, measure, node, onCopy, row, times } from './timing.ts'

type Use = (home: string) => Job

const ANY_VERDICT = [0, 1]
const reads =
  (...argv: string[]): Use =>
  (home) =>
    dsh(home, argv, ANY_VERDICT)
const writes =
  (...steps: string[][]): Use =>
  (home) =>
    onCopy(home, (copy) => steps.map((argv) => dsh(copy, argv, ANY_VERDICT)))
const REPAIR = ['repair', '--yes']

const EVERYWHERE: Record<string, Use> = {
  doctor: reads('doctor'),
  check: (home) => node(['bin/dsh', 'check', home], ANY_VERDICT),
  list: writes(['list']),
  repair: writes(REPAIR),
  history: writes(REPAIR, ['history']),
  undo: writes(REPAIR, ['undo']),
  relocate: writes(REPAIR, ['relocate', '/tmp', '/var']),
}

const ONE_SESSION: Record<string, Use> = {
  ...EVERYWHERE,
  show: reads('show', 'large'),
  recall: reads('recall', 'large'),
  export: reads('export', 'large'),
  'export --format jsonl': reads('export', 'large', '--format', 'jsonl'),
  redact: (home) => onCopy(home, (copy) => [dsh(copy, ['redact', 'large', '--out', path.join(copy, 'out')])]),
  members: reads('members', 'large'),
  'routes show': reads('routes', 'show', 'large'),
  rewind: writes(REPAIR, ['rewind', 'large', '--to-turn', '20']),
  quarantine: writes(['quarantine', 'large']),
  'set-preset': writes(REPAIR, ['set-preset', 'large', 'read-only']),
  'set-model': writes(REPAIR, ['set-model', 'large', 'deepseek-official/deepseek-v4-pro', '--force']),
}

const TEAM: Record<string, Use> = {
  'rename-member': writes(['rename-member', 'lead', 'reviewer', 'auditor', '--host', 'v0']),
  'add-member': writes(['add-member', 'lead', 'tester', '--description', 'Tests', '--host', 'v0']),
}

const DIMENSIONS: [home: string, usual: number, unit: string, uses: Record<string, Use>][] = [
  ['faulty-sessions', 500, 'sessions', EVERYWHERE],
  ['one-fault', 10, 'MB of events', ONE_SESSION],
  ['faults', 100, 'faults', ONE_SESSION],
  ['long-line', 5, 'MB in one line', ONE_SESSION],
  ['team', 10, 'MB in a member', TEAM],
]

/** BENCH_ONLY, a regular expression, picks rows by their name. */
export async function growth(): Promise<void> {
  for (const [name, size, unit, uses] of DIMENSIONS) {
    for (const [command, use] of Object.entries(uses)) {
      const label = `\`${command}\`, ${(10 * size).toLocaleString('en')} ${unit}`
      if (!new RegExp(process.env.BENCH_ONLY ?? '').test(label)) continue
      const { usual, tenfold } = await measure(1, {
        usual: use(homeOf(name, size)),
        tenfold: use(homeOf(name, 10 * size)),
      })
      const ratio = tenfold.seconds / usual.seconds
      row(label, tenfold, `${times(ratio)} the time of a tenth`, '12x', ratio <= 12)
    }
  }
}
