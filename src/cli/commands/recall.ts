import { command, wholeNumber } from '../command.ts'

export const recall = command({
  usage: 'recall <session>',
  summary: 'Print the last rounds, sized for a prompt',
  details:
    "A round is what a person sent in one turn, with that turn's final reply. The oldest rounds are left out first.",
  examples: ['recall 7d1c', 'recall 7d1c --rounds 10 --max-chars 12000'],
  flags: (parsed) =>
    parsed
      .option('--rounds <n>', 'the most rounds (default: 3)', wholeNumber)
      .option('--max-chars <n>', 'the most characters in all (default: 4000)', wholeNumber)
      .option('--max-item-chars <n>', 'the most characters of one message or reply (default: 800)', wholeNumber),
  async run({ args, flags, options, terminal }) {
    const operations = await import('../../index.ts')
    const report = await operations.recall(args[0] as string, options)
    await (flags.json ? terminal.json(report) : terminal.write(report.text))
    if (report.text === '' && !flags.json) terminal.warn('The session has no message from a person.')
    if (report.holes > 0 && !flags.json) terminal.warn('Part of the log could not be read, so rounds may be missing.')
    return 0
  },
})
