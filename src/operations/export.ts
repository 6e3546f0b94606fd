import fs from 'node:fs'
import type { Options } from '../context/context.ts'
import { findOne } from '../context/targets.ts'
import { errno, SurgeonError } from '../errors.ts'
import { refuseInsideRoot } from '../home/outside.ts'
import { type LogFile, withLog } from '../log/file.ts'
import { replayLog } from '../log/replay/index.ts'
import { printableJson } from '../text/words.ts'
import { inline, markdownWriter } from '../transcript/markdown.ts'
import { type Passage, readPassages } from '../transcript/read.ts'
import { asSurgeonError } from '../write/write.ts'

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

export interface ExportReport {
  schemaVersion: 1
  id: string
  format: 'markdown' | 'jsonl'
  events: number
  lost: [first: number, last: number | null][]
  /** How many of the events came from broken frames. */
  unverified: number
  out?: string
  content?: string
}

const BATCH_CHARS = 64 * 1024

function jsonLine(passage: Passage): string {
  return passage.kind === 'hole' || passage.kind === 'branch' ? '' : `${printableJson(passage.text.trim())}\n`
}

async function stream(file: LogFile, report: ExportReport, write: (text: string) => Promise<void>): Promise<void> {
  const render = report.format === 'jsonl' ? jsonLine : markdownWriter()
  let batch = ''
  if (report.format === 'markdown') {
    const { title } = (await replayLog(file)).replay.facts
    batch = title ? `# ${inline(title)}\n\n${inline(report.id)}\n\n` : `# ${inline(report.id)}\n\n`
  }
  await readPassages(file, (passage) => {
    if (passage.kind === 'hole') report.lost.push([passage.first, passage.last])
    if (passage.kind === 'event') report.events += passage.count
    if (passage.kind === 'event' && passage.unverified) report.unverified += passage.count
    batch += render(passage)
    if (batch.length < BATCH_CHARS) return undefined
    const full = batch
    batch = ''
    return write(full)
  })
  await write(batch)
}

async function intoFile(out: string, fill: (write: (text: string) => Promise<void>) => Promise<void>): Promise<void> {
  let fd: number | undefined
  try {
    fd = fs.openSync(out, 'wx', 0o600)
    await fill(async (text) => fs.writeFileSync(fd as number, text))
  } catch (error) {
    if (fd !== undefined) fs.rmSync(out)
    throw fd === undefined && errno(error) === 'ENOENT'
      ? new SurgeonError('not-found', `The folder for ${out} does not exist.`)
      : asSurgeonError(error)
  } finally {
    if (fd !== undefined) fs.closeSync(fd)
  }
}

/** A Markdown transcript or plain JSONL of all that can be read, from healthy and damaged logs alike. */
export async function exportSession(session: string, options: ExportOptions = {}): Promise<ExportReport> {
  const { out, write, writesTo, dryRun, format = out?.endsWith('.jsonl') ? 'jsonl' : 'markdown' } = options
  const { context, entry } = await findOne(session, options)
  if (out !== undefined) refuseInsideRoot(context.home, out)
  else if (writesTo !== undefined)
    refuseInsideRoot(context.home, writesTo, 'Your shell has created it already: delete it, and write somewhere else')
  if (out !== undefined && fs.existsSync(out)) throw new SurgeonError('not-allowed', `${out} exists. Name a new file.`)
  context.pace.label = `Reading ${entry.id}`
  const report: ExportReport = {
    schemaVersion: 1,
    id: entry.id,
    format,
    events: 0,
    lost: [],
    unverified: 0,
    ...(out !== undefined && { out }),
  }
  const keep = async (text: string): Promise<void> => {
    if (out === undefined) report.content = (report.content ?? '') + text
  }
  await withLog(entry.log, context.pace, (file) => {
    if (out === undefined) return stream(file, report, write ?? keep)
    return dryRun ? stream(file, report, keep) : intoFile(out, (toFile) => stream(file, report, toFile))
  })
  return report
}
