import type { Loss } from '../../index.ts'
import { describeLoss } from '../../text/losses.ts'
import { grouped, plural } from '../../text/words.ts'
import type { Terminal } from '../terminal.ts'

/** The most losses shown for one session. `--verbose`, `--json` and `export` have them all. */
const MOST_LOSSES = 8

export function lossLines(losses: readonly Loss[], terminal: Terminal, most = MOST_LOSSES): string[] {
  const more = losses.length - most
  const rest = {
    en: `${plural(more, 'more loss', 'more losses')}: see --verbose.`,
    zh: `另有 ${grouped(more)} 处丢失：见 --verbose。`,
  }
  return [
    ...losses.slice(0, most).map((loss) => describeLoss(loss, terminal.language)),
    ...(more > 0 ? [terminal.say(rest)] : []),
  ]
}
