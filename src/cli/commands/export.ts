import fs from 'node:fs'
import { Option } from 'commander'
import type { ExportOptions, ExportReport } from '../../index.ts'
import { printable, seqRange } from '../../text/words.ts'
import { type Call, command } from '../command.ts'
import { counted, some } from '../render/findings.ts'
import { lossLines } from '../render/losses.ts'
import type { Terminal } from '../terminal.ts'

/** Linux can say which file the shell has redirected the output to. */
function redirection({ io }: Terminal): string | undefined {
  const isFile = process.platform === 'linux' && io.stdout === process.stdout && fs.fstatSync(1).isFile()
  return isFile ? fs.readlinkSync('/proc/self/fd/1') : undefined
}

async function tell(
  { out, events, lost, losses, unverified, stale }: ExportReport,
  flags: Call<unknown>['flags'],
  terminal: Terminal,
): Promise<void> {
  const { say } = terminal
  if (out !== undefined) {
    const { en, zh } = counted(events, 'event')
    const file = printable(out)
    await terminal.lines([
      say({
        en: `${flags.dryRun ? 'Would write' : 'Wrote'} ${en} to ${file}.`,
        zh: `${flags.dryRun ? '将' : '已'}把 ${zh}写入 ${file}。`,
      }),
    ])
  }
  if (stale) terminal.warn(printable(stale))
  for (const line of lossLines(losses, terminal, flags.verbose ? losses.length : undefined)) terminal.warn(line)
  const seqs = some(lost.map(seqRange), 20)
  if (lost.length > 0 && (flags.verbose || losses.length === 0))
    terminal.warn(say({ en: `Seq ${seqs.en} could not be read.`, zh: `无法读取的序号：${seqs.zh}。` }))
  const { en, zh } = counted(unverified, 'event')
  if (unverified > 0)
    terminal.warn(
      say({
        en: `No checksum vouches for ${en} from damaged parts.`,
        zh: `有 ${zh}来自损坏的部分，没有校验和可以证实。`,
      }),
    )
}

export const exportCommand = command<ExportOptions>({
  usage: 'export <session>',
  summary: { en: 'Write a transcript, from a damaged log too', zh: '导出对话记录，日志损坏时也可以' },
  details: {
    en: "It never writes into a sessions root, where a plain log would take down the host's list.",
    zh: '绝不会写入会话根目录，因为未压缩的日志会导致宿主的会话列表无法加载。',
  },
  examples: ['export 7d1c --out cart.md', 'export 7d1c --format jsonl'],
  flags: (parsed, say) =>
    parsed
      .addOption(
        new Option(
          '--format <name>',
          say({
            en: 'the form of the output (default: markdown, or jsonl for a .jsonl file)',
            zh: '输出格式（默认：markdown；文件名以 .jsonl 结尾时为 jsonl）',
          }),
        ).choices(['markdown', 'jsonl']),
      )
      .option(
        '--out <file>',
        say({ en: 'a new file to write (default: standard output)', zh: '要写入的新文件（默认：标准输出）' }),
      )
      .option(
        '--dry-run',
        say({ en: 'with --out: read the log and write nothing', zh: '与 --out 同用：只读取日志，不写入' }),
      ),
  async run({ args, flags, options, terminal }) {
    const operations = await import('../../index.ts')
    const write = flags.json ? undefined : terminal.write
    const report = await operations.exportSession(args[0] as string, {
      ...options,
      write,
      writesTo: redirection(terminal),
    })
    await (flags.json ? terminal.json(report) : tell(report, flags, terminal))
    return 0
  },
})
