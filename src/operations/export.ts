import fs from 'node:fs'
import type { Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { failure } from '../errors.ts'
import { refuseInsideRoot } from '../home/outside.ts'
import { withLog } from '../log/file.ts'
import { stalenessOf } from '../report/stale-logs.ts'
import { type ExportReport, intoNewFile, writeTranscript } from '../transcript/export.ts'
import { memoryOf } from '../transcript/losses.ts'

export interface ExportOptions extends Options {
  /** Default: markdown, unless `out` ends in `.jsonl`. */
  format?: 'markdown' | 'jsonl' | undefined
  /** A new file to write. */
  out?: string | undefined
  dryRun?: boolean | undefined
  /** With no `out`: takes the text piece by piece. With neither, the report holds it. */
  write?: ((text: string) => Promise<void>) | undefined
  /** The file that `write` goes to, if the shell has redirected it. */
  writesTo?: string | undefined
}

/** A Markdown transcript or plain JSONL of all that can be read, from healthy and damaged logs alike. */
export async function exportSession(session: string, options: ExportOptions = {}): Promise<ExportReport> {
  const { out, write, writesTo, dryRun, format = out?.endsWith('.jsonl') ? 'jsonl' : 'markdown' } = options
  const { context, entry } = await findOne(session, options)
  if (out !== undefined) refuseInsideRoot(context.home, out)
  else if (writesTo !== undefined)
    refuseInsideRoot(context.home, writesTo, {
      en: 'Your shell has created it already: delete it, and write somewhere else',
      zh: 'shell 已经创建了该文件：请删除它，并写到别处',
    })
  if (out !== undefined && fs.existsSync(out))
    throw failure('not-allowed', { en: `${out} exists. Name a new file.`, zh: `${out} 已存在。请指定一个新文件。` })
  context.pace.label = context.say({ en: `Reading ${entry.id}`, zh: `正在读取 ${entry.id}` })
  const report: ExportReport = {
    schemaVersion: 1,
    id: entry.id,
    format,
    events: 0,
    lost: [],
    unverified: 0,
    losses: [],
    unsent: [],
    ...stalenessOf(context, entry),
    ...(out !== undefined && { out }),
  }
  const keep = async (text: string): Promise<void> => {
    if (out === undefined) report.content = (report.content ?? '') + text
  }
  const telling = { memory: memoryOf(context, entry), language: context.voice.language }
  await withLog(entry.log, context.pace, (file) => {
    if (out === undefined) return writeTranscript(file, report, telling, write ?? keep)
    return dryRun
      ? writeTranscript(file, report, telling, keep)
      : intoNewFile(out, (toFile) => writeTranscript(file, report, telling, toFile))
  })
  return report
}
