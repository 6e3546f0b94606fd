import { plural, printable } from '../../text/words.ts'
import { command, show } from '../command.ts'

export const redact = command<{ out: string }>({
  usage: 'redact <session>',
  summary: 'Make a home to attach to a bug report: the same faults, and none of the content',
  details:
    "It holds the session, its parent and its children. Event types, the host's own words and timestamps are kept.",
  examples: ['redact 7d1c --out report'],
  flags: (parsed) =>
    parsed
      .requiredOption('--out <dir>', 'a new folder (required)')
      .option('--dry-run', 'name the sessions and write nothing'),
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.redact(call.args[0] as string, call.flags.out, call.options)
    await show(call, report, ({ out, sessions, notes, doctor }) => [
      printable(`${call.flags.dryRun ? 'Would write' : 'Wrote'} ${plural(sessions.length, 'session')} to ${out}:`),
      ...sessions.map(({ id, redactedId }) => printable(`  ${id} is ${redactedId} there`)),
      ...notes,
      `To see its findings: ${doctor}`,
    ])
    return 0
  },
})
