import fs from 'node:fs'
import { Option } from 'commander'
import type { ExportOptions } from '../../operations/export.ts'
import { plural, printable, seqRange } from '../../text/words.ts'
import { command } from '../command.ts'
import type { Terminal } from '../terminal.ts'

/** Linux can say which file the shell has redirected the output to. */
function redirection({ io }: Terminal): string | undefined {
  const isFile = process.platform === 'linux' && io.stdout === process.stdout && fs.fstatSync(1).isFile()
  return isFile ? fs.readlinkSync('/proc/self/fd/1') : undefined
}

export const exportCommand = command<ExportOptions>({
  usage: 'export <session>',
  summary: 'Write a transcript, from a damaged log too',
  details: "It never writes into a sessions root, where a plain log would take down the host's list.",
  examples: ['export 7d1c --out cart.md', 'export 7d1c --format jsonl'],
  flags: (parsed) =>
    parsed
      .addOption(
        new Option('--format <name>', 'the form of the output (default: markdown, or jsonl for a .jsonl file)').choices(
          ['markdown', 'jsonl'],
        ),
      )
      .option('--out <file>', 'a new file to write (default: standard output)')
      .option('--dry-run', 'with --out: read the log and write nothing'),
  async run({ args, flags, options, terminal }) {
    const operations = await import('../../index.ts')
    const write = flags.json ? undefined : terminal.write
    const report = await operations.exportSession(args[0] as string, {
      ...options,
      write,
      writesTo: redirection(terminal),
    })
    const { out, events, lost, unverified } = report
    if (flags.json) await terminal.json(report)
    else if (out !== undefined)
      await terminal.lines([
        `${flags.dryRun ? 'Would write' : 'Wrote'} ${plural(events, 'event')} to ${printable(out)}.`,
      ])
    if (!flags.json && lost.length > 0)
      terminal.warn(
        `Seq ${lost.slice(0, 20).map(seqRange).join(', ')}${lost.length > 20 ? ' and more' : ''} could not be read.`,
      )
    if (!flags.json && unverified > 0)
      terminal.warn(`No checksum vouches for ${plural(unverified, 'event')} from broken frames.`)
    return 0
  },
})
