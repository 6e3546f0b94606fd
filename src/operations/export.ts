import fs from 'node:fs'
import type { Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { failure } from '../errors.ts'
import { refuseInsideRoot } from '../home/outside.ts'
import { stalenessOf } from '../report/stale-logs.ts'
import { secretWarning } from '../transcript/document/secret-watch.ts'
import type { TurnRange } from '../transcript/document/turns.ts'
import { type ExportFormat, type ExportReport, intoNewFile, writeTranscript } from '../transcript/export.ts'
import { memoryOf } from '../transcript/losses.ts'
import { rangeOf } from '../transcript/stored.ts'

export interface ExportOptions extends Options {
  /** Default: markdown, unless `out` ends in `.html`, `.htm` or `.jsonl`. */
  format?: ExportFormat | undefined
  /** One turn, or `first-last`, or `first-`. Default: all. */
  turns?: string | undefined
  /** Leaves out reasoning, tool calls, commands, summaries and injected context. */
  wordsOnly?: boolean | undefined
  /** A new file to write. */
  out?: string | undefined
  dryRun?: boolean | undefined
  /** With no `out`: takes the text piece by piece. With neither, the report holds it. */
  write?: ((text: string) => Promise<void>) | undefined
  /** The file that `write` goes to, if the shell has redirected it. */
  writesTo?: string | undefined
}

/** A report that holds the text must still fit into one string when it is written as JSON. */
const MOST_KEPT_CHARS = 200_000_000

function formatOf(out = ''): ExportFormat {
  if (/\.html?$/i.test(out)) return 'html'
  return /\.jsonl$/i.test(out) ? 'jsonl' : 'markdown'
}

function chosenTurns(text: string | undefined): TurnRange {
  const [first, last] = rangeOf(text, '--turns')
  if (last < 1) throw failure('usage', { en: 'Turns are numbered from 1.', zh: '轮次从 1 开始编号。' })
  return [Math.max(first, 1), last]
}

/** A page, a Markdown transcript or plain JSONL of all that can be read, from healthy and damaged logs alike. */
export async function exportSession(session: string, options: ExportOptions = {}): Promise<ExportReport> {
  const { out, write, writesTo, dryRun, wordsOnly = false, format = formatOf(out) } = options
  const turns = chosenTurns(options.turns)
  if (wordsOnly && format === 'jsonl')
    throw failure('usage', {
      en: 'JSONL holds the rows as they are stored. Use --words-only with --format html or --format markdown.',
      zh: 'JSONL 按原样保存各行。请将 --words-only 与 --format html 或 --format markdown 一起使用。',
    })
  const { context, entry } = await findOne(session, options)
  if (out !== undefined) refuseInsideRoot(context.home, out)
  else if (writesTo !== undefined)
    refuseInsideRoot(context.home, writesTo, {
      en: 'Your shell has created it already: delete it, and write somewhere else',
      zh: 'shell 已经创建了该文件：请删除它，并写到别处',
    })
  if (out !== undefined && fs.existsSync(out))
    throw failure('not-allowed', { en: `${out} exists. Name a new file.`, zh: `${out} 已存在。请指定一个新文件。` })
  const report: ExportReport = {
    schemaVersion: 1,
    id: entry.id,
    format,
    events: 0,
    lost: [],
    unverified: 0,
    losses: [],
    unsent: [],
    secrets: [],
    ...stalenessOf(context, entry),
    ...(out !== undefined && { out }),
  }
  const name = context.nameOf(entry)
  const toFile = context.command(['export', name, '--out', `transcript.${format === 'markdown' ? 'md' : format}`])
  const keep = async (text: string): Promise<void> => {
    if (out !== undefined) return
    report.content = (report.content ?? '') + text
    if (report.content.length > MOST_KEPT_CHARS)
      throw failure('limit', {
        en: `This transcript is too large to hand over in one piece. Write it to a file: ${toFile}`,
        zh: `这份对话记录太大，无法一次性返回。请写入文件：${toFile}`,
      })
  }
  const telling = {
    memory: memoryOf(context, entry),
    attachments: context.home.attachments,
    language: context.voice.language,
    turns,
    wordsOnly,
  }
  await context.read(entry, (file) => {
    if (out === undefined) return writeTranscript(file, report, telling, write ?? keep)
    return dryRun
      ? writeTranscript(file, report, telling, keep)
      : intoNewFile(out, (intoFile) => writeTranscript(file, report, telling, intoFile))
  })
  if (report.secrets.length > 0)
    report.secretWarning = context.say(secretWarning(report.secrets, context.command(['scrub', name, '--find'])))
  return report
}
