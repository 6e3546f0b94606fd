import fs from 'node:fs'
import { asSurgeonError, errno, failure } from '../errors.ts'
import type { Attachments } from '../home/attachments.ts'
import { textOf } from '../log/events.ts'
import type { LogFile } from '../log/file.ts'
import type { Staleness } from '../text/database.ts'
import type { Loss } from '../text/losses.ts'
import { plural, printableJson } from '../text/words.ts'
import { HtmlWriter } from './document/html.ts'
import { type ImageCounts, ImageEmbedder } from './document/images.ts'
import { MarkdownWriter } from './document/markdown.ts'
import { mastheadOf } from './document/masthead.ts'
import { type Choice, Narrator, type Told } from './document/narrator.ts'
import { slicesOf, textsIn, type Writer } from './document/parts.ts'
import { Prose } from './document/prose.ts'
import { type ExportedSecrets, SecretWatch } from './document/secret-watch.ts'
import { rangesMeet, Survey, TurnCursor, type TurnRange } from './document/turns.ts'
import { type Memory, PassageOutline } from './losses.ts'
import type { UnsentPrompt } from './queue.ts'
import { type Passage, readPassages } from './read.ts'

export type ExportFormat = 'markdown' | 'html' | 'jsonl'

/** With a choice of turns, everything in it is about those turns only. */
export interface ExportReport extends Staleness {
  schemaVersion: 1
  id: string
  format: ExportFormat
  events: number
  lost: [first: number, last: number | null][]
  /** How many of the events came from broken frames. */
  unverified: number
  /** The same as `lost`, turn by turn, with the words that were recovered. It includes what earlier repairs found lost. */
  losses: Loss[]
  /** Prompts that were queued and never sent. With `perhapsSent`, an unreadable part follows, which may have sent it. */
  unsent: { seq: number; prompt: string; perhapsSent?: true }[]
  /** The kinds of likely secrets in what was written. */
  secrets: ExportedSecrets[]
  /** The same as a sentence, with the command that removes them. */
  secretWarning?: string
  /** The first and the last turn that were written, if turns were chosen. */
  turns?: [first: number, last: number]
  /** Only a page holds images. */
  images?: ImageCounts
  out?: string
  content?: string
}

export interface Telling extends Choice {
  memory: Memory
  attachments: Attachments
}

type Write = (text: string) => Promise<void>

const BATCH_CHARS = 64 * 1024

/** Gathers small pieces into writes of a useful size. A huge tool result is never held as bytes all at once. */
class Output {
  private batch = ''

  constructor(private readonly write: Write) {}

  async add(pieces: Iterable<string>): Promise<void> {
    for (const piece of pieces) {
      this.batch += piece
      if (this.batch.length >= BATCH_CHARS) await this.flush()
    }
  }

  async flush(): Promise<void> {
    const full = this.batch
    this.batch = ''
    for (const slice of slicesOf(full)) await this.write(slice)
  }
}

/** What must be known of the whole log before its first line is written. */
interface Overview {
  survey: Survey
  losses: Loss[]
  unsent: UnsentPrompt[]
  /** Lost turns count too. */
  lastTurn: number
  /** The first seq of an end that only the host's cache shows to be missing. */
  unseenFrom: number | undefined
}

async function readOverview(file: LogFile, { memory, turns }: Telling): Promise<Overview> {
  const outline = new PassageOutline(memory)
  const survey = new Survey(turns)
  await readPassages(file, (passage) => {
    outline.see(passage)
    survey.see(passage)
  })
  const unseenFrom = outline.unseenTail?.first
  const losses = outline.losses()
  const lastTurn = Math.max(survey.lastTurn, losses.at(-1)?.turn ?? 0)
  if (turns[0] > Math.max(lastTurn, 1))
    throw failure('not-found', {
      en: `There is no turn ${turns[0]}: the session has ${plural(lastTurn, 'turn')}.`,
      zh: `没有第 ${turns[0]} 轮：该会话共有 ${lastTurn} 轮。`,
    })
  return { survey, losses, unsent: outline.unsent(losses), lastTurn, unseenFrom }
}

/** What the second pass works with. */
interface Job {
  file: LogFile
  report: ExportReport
  telling: Telling
  overview: Overview
  output: Output
  watch: SecretWatch
}

/** The second pass. `visit` also sees what lies outside the chosen turns, and the report counts only what lies inside. */
async function readChosenTurns(
  { file, report, overview, telling: { turns: chosen } }: Job,
  visit: (passage: Passage, touched: TurnRange, turn: number) => Promise<void> | undefined,
): Promise<void> {
  const { survey, losses, unsent, lastTurn, unseenFrom } = overview
  const cursor = new TurnCursor(survey)
  await readPassages(file, (passage) => {
    const touched = cursor.pass(passage)
    if (rangesMeet(chosen, ...touched)) {
      if (passage.kind === 'hole') report.lost.push([passage.first, passage.last])
      if (passage.kind === 'event') report.events += passage.count
      if (passage.kind === 'event' && passage.unverified) report.unverified += passage.count
    }
    return visit(passage, touched, cursor.turn)
  })
  report.losses = losses.filter(({ turn }) => rangesMeet(chosen, turn))
  if (chosen[0] > 1 || Number.isFinite(chosen[1]))
    report.turns = [chosen[0], Math.min(chosen[1], Math.max(lastTurn, 1))]
  if (!rangesMeet(chosen, lastTurn)) return
  if (unseenFrom !== undefined) report.lost.push([unseenFrom, null])
  report.unsent = unsent.map(({ seq, content, perhapsSent }) => ({
    seq,
    prompt: textOf(content),
    ...(perhapsSent && { perhapsSent }),
  }))
}

async function writeRows(job: Job): Promise<void> {
  const { telling, output, watch } = job
  await readChosenTurns(job, (passage, touched) => {
    const isWanted = passage.kind === 'header' || (passage.kind === 'event' && rangesMeet(telling.turns, ...touched))
    if (!isWanted) return undefined
    watch.seeJson(passage.text, touched[0])
    return output.add([printableJson(passage.text.trim()), '\n'])
  })
}

async function writerFor(report: ExportReport, { language, attachments }: Telling): Promise<Writer> {
  const prose = await Prose.load(language)
  if (report.format === 'markdown') return new MarkdownWriter(prose, language)
  const images = new ImageEmbedder(attachments)
  report.images = images.counts
  return new HtmlWriter(prose, images, language)
}

async function writeDocument(job: Job): Promise<void> {
  const { report, telling, overview, output, watch } = job
  const { survey, losses, unsent, lastTurn } = overview
  const writer = await writerFor(report, telling)
  const narrator = new Narrator(losses, telling)
  async function writeParts(told: readonly Told[]): Promise<void> {
    for (const { part, turn } of told) {
      for (const text of textsIn(part)) watch.see(text, turn)
      await output.add(writer.part(part))
    }
  }
  const masthead = mastheadOf(report.id, survey, telling, lastTurn)
  watch.see(masthead.title, 0)
  await output.add([writer.start(masthead)])
  await readChosenTurns(job, (passage, touched, turn) => {
    const told = narrator.tell(passage, touched, turn)
    return told.length > 0 ? writeParts(told) : undefined
  })
  await writeParts(narrator.end(unsent, lastTurn))
  await output.add([writer.end()])
}

/** Reads the log twice, holding one event at a time, and counts what it writes into the report. */
export async function writeTranscript(
  file: LogFile,
  report: ExportReport,
  telling: Telling,
  write: Write,
): Promise<void> {
  const output = new Output(write)
  const watch = await SecretWatch.load()
  const overview = await readOverview(file, telling)
  await (report.format === 'jsonl' ? writeRows : writeDocument)({ file, report, telling, overview, output, watch })
  await output.flush()
  report.secrets = watch.finds()
}

/** Leaves no file behind if it fails. */
export async function intoNewFile(out: string, fill: (write: Write) => Promise<void>): Promise<void> {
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
