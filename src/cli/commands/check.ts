import { Option } from 'commander'
import { command, show, wholeNumber } from '../command.ts'
import { REPORTERS } from '../render/check.ts'

export const check = command<{ reporter: keyof typeof REPORTERS | 'json'; update?: boolean; maxWarnings?: number }>({
  usage: 'check <dir>',
  summary: 'For CI: judge every log under a folder against its expectations',
  details:
    'A log must be free of errors, or show exactly the codes in <log>.expected.json. It is judged for the newest host; ' +
    '--host can be repeated. Finding no log is a failure.',
  examples: [
    'check test/sessions',
    'check test/sessions --host v3 --host v4 --reporter github',
    'check test/sessions --update',
  ],
  fails: 'a log is not as expected, there are too many warnings, or there is no log',
  flags: (parsed) =>
    parsed
      .addOption(
        new Option('--reporter <name>', 'the form of the output')
          .choices(['terminal', 'json', 'junit', 'github'])
          .default('terminal'),
      )
      .option('--max-warnings <n>', 'fail on more unexpected warnings than this', wholeNumber)
      .option('--update', 'write what is found into the expectations files')
      .option('--dry-run', 'with --update: name the files and touch nothing'),
  async run(call) {
    const { args, flags, options, terminal } = call
    const operations = await import('../../index.ts')
    const report = await operations.check(args[0] as string, { ...options, hosts: flags.host })
    await (flags.reporter === 'json' ? terminal.json(report) : show(call, report, REPORTERS[flags.reporter]))
    return Number(!report.passed)
  },
})
