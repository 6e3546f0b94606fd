// Every command at a usual size and at ten times that, in sessions, events, faults and line size.
import { homeOf, measure, row, times } from './timing.ts'
import { cleans, EVERYWHERE, ONE_SESSION, TEAM, type Use } from './uses.ts'

const DIMENSIONS: [home: string, usual: number, unit: string, uses: Record<string, Use>][] = [
  ['faulty-sessions', 500, 'sessions', EVERYWHERE],
  ['one-fault', 10, 'MB of events', ONE_SESSION],
  ['faults', 100, 'faults', ONE_SESSION],
  ['long-line', 5, 'MB in one line', ONE_SESSION],
  ['team', 10, 'MB in a member', TEAM],
  ['upgraded', 10, 'MB in each generation', { clean: cleans }],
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
      row(label, tenfold, `${times(ratio)} the time of a tenth`)
    }
  }
}
