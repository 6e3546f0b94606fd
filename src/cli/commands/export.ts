import fs from 'node:fs'
import { Option } from 'commander'
import type { ExportOptions, ExportReport } from '../../index.ts'
import { plural, printable, seqRange } from '../../text/words.ts'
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
  { out, events, lost, losses, unverified, stale, images, secretWarning }: ExportReport,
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
        en: `${en} came from damaged parts of the file, and may have wrong characters.`,
        zh: `有 ${zh}来自文件的损坏部分，可能含有错字。`,
      }),
    )
  const leftOut = Object.values(images?.leftOut ?? {}).reduce((sum, count) => sum + count, 0)
  if (leftOut > 0)
    terminal.warn(
      say({
        en: `${plural(leftOut, 'image')} could not be put into the page. It says where, and why.`,
        zh: `有 ${leftOut} 张图片未能放入页面。页面中标出了位置和原因。`,
      }),
    )
  if (secretWarning) terminal.warn(secretWarning)
}

export const exportCommand = command<ExportOptions>({
  usage: 'export <session>',
  summary: { en: 'Write a transcript, from a damaged log too', zh: '导出对话记录，日志损坏时也可以' },
  details: {
    en: "HTML is one page that needs no other file. Nothing from the log can run or fetch anything, in HTML or in Markdown. It never writes into a sessions root, where a plain log would take down the host's list.",
    zh: 'HTML 是单个页面，不依赖其他文件。无论是 HTML 还是 Markdown，日志中的内容都不会运行，也不会发起请求。绝不会写入会话根目录，因为未压缩的日志会导致宿主的会话列表无法加载。',
  },
  examples: [
    'export 7d1c --out cart.html',
    'export 7d1c --turns 2-3 --words-only --out cart.md',
    'export 7d1c --format jsonl',
  ],
  flags: (parsed, say) =>
    parsed
      .addOption(
        new Option(
          '--format <name>',
          say({
            en: 'the form of the output (default: markdown, or html or jsonl if the file name ends in that)',
            zh: '输出格式（默认：markdown；文件名以 .html 或 .jsonl 结尾时为相应格式）',
          }),
        ).choices(['markdown', 'html', 'jsonl']),
      )
      .option(
        '--out <file>',
        say({ en: 'a new file to write (default: standard output)', zh: '要写入的新文件（默认：标准输出）' }),
      )
      .option(
        '--turns <a-b>',
        say({ en: 'only these turns, such as 3, 3-5 or 3-', zh: '只导出这些轮次，例如 3、3-5 或 3-' }),
      )
      .option(
        '--words-only',
        say({
          en: 'only prompts and replies: no reasoning, tool calls or injected context',
          zh: '只导出提问和回复，不含思考过程、工具调用和注入的上下文',
        }),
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
