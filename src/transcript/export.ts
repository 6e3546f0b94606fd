import fs from 'node:fs'
import { asSurgeonError, errno, failure } from '../errors.ts'
import { name } from '../json.ts'
import { dataOf, textOf } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import type { Staleness } from '../text/database.ts'
import type { Loss } from '../text/losses.ts'
import type { Language } from '../text/text.ts'
import { printableJson } from '../text/words.ts'
import { type Memory, PassageOutline } from './losses.ts'
import { inline, MarkdownWriter, unsentSection } from './markdown.ts'

import { type Passage, readPassages } from './read.ts'

export interface ExportReport extends Staleness {
  schemaVersion: 1
  id: string
  format: 'markdown' | 'jsonl'
  events: number
  lost: [first: number, last: number | null][]
  /** How many of the events came from broken frames. */
  unverified: number
  /** The same as `lost`, turn by turn, with the words that were recovered. It includes what earlier repairs found lost. */
  losses: Loss[]
  /** Prompts that were queued and never sent. With `perhapsSent`, an unreadable part follows, which may have sent it. */
  unsent: { seq: number; prompt: string; perhapsSent?: true }[]
  out?: string
  content?: string
}

const BATCH_CHARS = 64 * 1024

function jsonLine(passage: Passage): string {
  return passage.kind === 'hole' || passage.kind === 'branch' ? '' : `${printableJson(passage.text.trim())}\n`
}

/** A huge tool result is never held as bytes all at once. */
async function inSlices(text: string, write: (text: string) => Promise<void>): Promise<void> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + 4 * BATCH_CHARS
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++
    await write(text.slice(start, end))
  }
}

/** Counts what it writes into the report. */
export async function writeTranscript(
  file: LogFile,
  report: ExportReport,
  { memory, language }: { memory: Memory; language: Language },
  write: (text: string) => Promise<void>,
): Promise<void> {
  const outline = new PassageOutline(memory)
  let title: string | undefined
  await readPassages(file, (passage) => {
    outline.see(passage)
    if (passage.kind === 'event' && passage.event.type === 'session/title')
      title = name(dataOf(passage.event).title) ?? title
  })
  const { unseenTail } = outline
  report.losses = outline.losses()
  const unsent = outline.unsent(report.losses)
  report.unsent = unsent.map(({ seq, content, perhapsSent }) => ({
    seq,
    prompt: textOf(content),
    ...(perhapsSent && { perhapsSent }),
  }))
  const markdown = report.format === 'markdown' ? new MarkdownWriter(report.losses, language) : undefined
  const render = (passage: Passage): string => markdown?.write(passage) ?? jsonLine(passage)
  let batch = !markdown ? '' : title ? `# ${inline(title)}\n\n${inline(report.id)}\n\n` : `# ${inline(report.id)}\n\n`
  await readPassages(file, (passage) => {
    if (passage.kind === 'hole') report.lost.push([passage.first, passage.last])
    if (passage.kind === 'event') report.events += passage.count
    if (passage.kind === 'event' && passage.unverified) report.unverified += passage.count
    batch += render(passage)
    if (batch.length < BATCH_CHARS) return undefined
    const full = batch
    batch = ''
    return inSlices(full, write)
  })
  if (unseenTail) report.lost.push([unseenTail.first, null])
  await write(batch + (markdown ? markdown.end() + unsentSection(unsent, language) : ''))
}

/** Leaves no file behind if it fails. */
export async function intoNewFile(
  out: string,
  fill: (write: (text: string) => Promise<void>) => Promise<void>,
): Promise<void> {
  let fd: number | undefined
  try {
    fd = fs.openSync(out, 'wx', 0o600)
    await fill(async (text) => fs.writeFileSync(fd as number, text))
  } catch (error) {
    if (fd !== undefined) fs.rmSync(out)
    throw fd === undefined && errno(error) === 'ENOENT'
      ? failure('not-found', { en: `The folder for ${out} does not exist.`, zh: `${out} 所在的文件夹不存在。` })
      : asSurgeonError(error)
  } finally {
    if (fd !== undefined) fs.closeSync(fd)
  }
}
