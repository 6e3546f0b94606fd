// `compact --split` on a log of 1 GB, and how fast the real host opens the session before and after.
import fs from 'node:fs'
import path from 'node:path'
import { hostOpens } from './host.ts'
import { dsh, homeOf, measure, onCopy, row, times, work } from './timing.ts'

const SESSION = 'session-large'

export async function split(): Promise<void> {
  // The judge gives up on a host that stays silent, as it does for long over such a log.
  process.env.JUDGE_PATIENCE_S ??= '900'
  const home = homeOf('large', 1000)
  const argv = ['compact', SESSION, '--keep-turns', '50', '--split', '--host-stopped']
  const { before, ours } = await measure(1, {
    before: hostOpens(home),
    ours: onCopy(home, (copy) => [dsh(copy, argv)]),
  })
  row('The host opens 1 GB', before)
  row('`compact --split`, 1 GB', ours)
  const copy = path.join(work, 'copy')
  const archives = fs.readdirSync(path.join(copy, 'sessions/--tmp--')).filter((id) => id !== SESSION)
  const { left, archive } = await measure(1, {
    left: hostOpens(copy, [SESSION]),
    archive: hostOpens(copy, archives.slice(0, 1)),
  })
  const ratio = before.seconds / left.seconds
  row('The host opens the 50 turns that are left', left, `${times(ratio)} as fast`)
  row(`The host opens one of the ${archives.length} archives`, archive)
}
