import { Option } from 'commander'
import { command, wholeNumber } from '../command.ts'
import { REPORTERS } from '../render/check.ts'

export const check = command<{ reporter: keyof typeof REPORTERS | 'json'; update?: boolean; maxWarnings?: number }>({
  usage: 'check <dir>',
  summary: {
    en: 'For CI: judge every log under a folder against its expectations',
    zh: '用于 CI：按预期检查文件夹下的每个日志',
  },
  details: {
    en: 'A log must be free of errors, or show exactly the codes in <log>.expected.json. It is judged for the newest host; --host can be repeated. Finding no log is a failure.',
    zh: '日志必须没有错误，或者其问题代码与 <log>.expected.json 完全一致。默认以最新的宿主为准；--host 可以重复指定。找不到任何日志也算失败。',
  },
  examples: [
    'check test/sessions',
    'check test/sessions --host v3 --host v4 --reporter github',
    'check test/sessions --update',
  ],
  fails: {
    en: 'a log is not as expected, there are too many warnings, or there is no log',
    zh: '有日志不符合预期、警告过多，或没有日志',
  },
  flags: (parsed, say) =>
    parsed
      .addOption(
        new Option('--reporter <name>', say({ en: 'the form of the output', zh: '输出格式' }))
          .choices(['terminal', 'json', 'junit', 'github'])
          .default('terminal'),
      )
      .option(
        '--max-warnings <n>',
        say({ en: 'fail on more unexpected warnings than this', zh: '预期之外的警告超过此数量即失败' }),
        wholeNumber,
      )
      .option('--update', say({ en: 'write what is found into the expectations files', zh: '把检查结果写入预期文件' }))
      .option(
        '--dry-run',
        say({
          en: 'with --update: name the files and touch nothing',
          zh: '与 --update 同用：只列出文件，不做任何更改',
        }),
      ),
  async run(call) {
    const { args, flags, options, terminal } = call
    const operations = await import('../../index.ts')
    const report = await operations.check(args[0] as string, { ...options, hosts: flags.host })
    if (flags.json || flags.reporter === 'json') await terminal.json(report)
    else if (flags.reporter === 'terminal') await terminal.lines(REPORTERS.terminal(report, terminal, flags.dryRun))
    else await terminal.data(REPORTERS[flags.reporter](report, terminal))
    return Number(!report.passed)
  },
})
