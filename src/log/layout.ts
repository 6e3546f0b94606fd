import { SurgeonError } from '../errors.ts'
import { LIMITS, pastLimit } from '../limits.ts'
import { NEWEST_FORMAT } from './events.ts'
import type { LogFile } from './file.ts'
import { type Header, readHeader } from './header.ts'
import { type Damage, type Flaw, type Item, LOG_START, type Place, placeOf, type Row, RowReader } from './rows.ts'

/** A stretch of the file that can be read, or copied, on its own. */
export interface Span extends Place {
  end: number
  endRow: number
  /** The seq that is due after it. */
  endSeq: number
  /** The time of its last row, as stored. */
  endTime: unknown
  minSeq: number
  maxSeq: number
  /** Holds nothing but whole, numbered rows in unbroken order. */
  clean: boolean
  /** Every row has a usable seq. */
  numbered: boolean
}

/** Rows whose seqs follow on from each other. A healthy log is one run. */
export interface Run extends Place {
  endRow: number
  endSeq: number
  /** The last boundary before the run's first row. */
  cut: Place
}

export interface PlacedDamage extends Damage {
  /** The last boundary before the damage. */
  cut: Place
}

/** What one pass learns about the file, as opposed to the conversation in it. */
export interface Layout {
  format: number
  header: Header | undefined
  /** Where the first frame ends, if it holds the header line and nothing else. */
  headerEnd: number | undefined
  spans: Span[]
  runs: Run[]
  damage: PlacedDamage[]
  rows: number
  events: number
  frames: number
}

export interface Visitor {
  /** Called once, before any row, when the format is known. */
  begin?(layout: Layout): void
  row?(row: Row): void
  damage?(damage: Damage): void
  flaw?(flaw: Flaw): void
}

/** An edit reads its whole span again, so a small log has small ones. */
const SPAN_BYTES = 128 * 1024
const MIN_SPANS = 32

class LayoutBuilder {
  readonly layout: Layout
  private span: Span
  private run: Run | undefined
  private cut: Place = LOG_START
  private dueSeq = 0

  constructor(
    format: number,
    private readonly plain: boolean,
    private readonly spanBytes: number,
  ) {
    this.layout = {
      format,
      header: undefined,
      headerEnd: undefined,
      spans: [],
      runs: [],
      damage: [],
      rows: 0,
      events: 0,
      frames: 0,
    }
    this.span = spanFrom(LOG_START)
  }

  add(item: Item): void {
    if (item.kind === 'row') this.addRow(item)
    else if (item.kind === 'boundary') this.addBoundary(item)
    else if (item.kind === 'header') this.layout.header = readHeader(item.stored)
    else this.span.clean = false
    if (item.kind === 'damage') this.addDamage(item)
  }

  finish(size: number): Layout {
    const { rows, frames } = this.layout
    if (this.span.offset < size) this.endSpan({ row: rows, seq: this.dueSeq, offset: size, frame: frames })
    return this.layout
  }

  private addRow(row: Row): void {
    const { layout, span } = this
    if (row.seq !== this.dueSeq || !row.numbered) span.clean = false
    if (!row.numbered) span.numbered = false
    if (row.seq !== this.run?.endSeq) {
      this.run = { ...placeOf(row), endRow: 0, endSeq: 0, cut: this.cutBefore(row) }
      checkBreaks(layout.runs.push(this.run))
    }
    const run = this.run as Run
    run.endSeq = this.dueSeq = row.seq + row.count
    run.endRow = layout.rows = row.row + 1
    layout.events += row.count
    span.endTime = row.event.time ?? row.event.time0
    if (row.seq < span.minSeq) span.minSeq = row.seq
    if (run.endSeq > span.maxSeq) span.maxSeq = run.endSeq - 1
  }

  private addBoundary(boundary: Place): void {
    const { layout, span } = this
    const endsHeader = span.offset === 0 && layout.header !== undefined && layout.rows === 0
    if (endsHeader && span.clean && this.cut.offset === 0) layout.headerEnd = boundary.offset
    this.cut = boundary
    layout.frames = boundary.frame
    if (endsHeader || boundary.offset - span.offset >= this.spanBytes) this.endSpan(boundary)
  }

  private addDamage(damage: Damage): void {
    const last = this.layout.damage.at(-1)
    if (last?.fault === 'line' && damage.fault === 'line' && last.row === damage.row) last.end = damage.end
    else checkBreaks(this.layout.damage.push({ ...damage, cut: this.cutBefore(damage) }))
  }

  /** A plain log can be cut before any line. */
  private cutBefore(place: Place): Place {
    return this.plain ? { ...placeOf(place), seq: this.dueSeq } : this.cut
  }

  private endSpan(boundary: Place): void {
    const { span } = this
    span.end = boundary.offset
    span.endRow = boundary.row
    span.endSeq = boundary.seq
    this.layout.spans.push(span)
    this.span = spanFrom(boundary)
  }
}

function spanFrom({ row, seq, offset, frame }: Place): Span {
  return {
    row,
    seq,
    offset,
    frame,
    end: 0,
    endRow: 0,
    endSeq: 0,
    endTime: undefined,
    minSeq: Number.MAX_SAFE_INTEGER,
    maxSeq: -1,
    clean: true,
    numbered: true,
  }
}

function checkBreaks(count: number): void {
  if (count > LIMITS.breaks)
    throw pastLimit({
      en: `The log breaks in more than ${LIMITS.breaks} places`,
      zh: `日志的断裂超过 ${LIMITS.breaks} 处`,
    })
}

/** The one streaming pass: maps the file and shows every row to the visitor. */
export async function scanLog(file: LogFile, visitor: Visitor = {}): Promise<Layout> {
  const reader = RowReader.whole(file)
  const spanBytes = Math.min(SPAN_BYTES, Math.ceil(file.source.size / MIN_SPANS))
  const builder = new LayoutBuilder(reader.format, file.encoding === 'plain', spanBytes)
  const early: (Damage | Flaw)[] = []
  let begun = false
  const show = (item: Damage | Flaw): void => (item.kind === 'flaw' ? visitor.flaw?.(item) : visitor.damage?.(item))
  const begin = (): void => {
    begun = true
    builder.layout.format = reader.format
    if (reader.format > NEWEST_FORMAT) throw newerFormat(reader.format)
    visitor.begin?.(builder.layout)
    early.forEach(show)
  }
  for (const item of reader) {
    builder.add(item)
    if (!begun && (item.kind === 'header' || item.kind === 'row')) begin()
    if (item.kind === 'row') visitor.row?.(item)
    else if (item.kind === 'damage' || item.kind === 'flaw') {
      if (begun) show(item)
      else if (early.length < 100) early.push(item)
    }
    if (file.pace.due() && item.kind !== 'header') await file.pace.breathe(item.offset / file.source.size)
  }
  if (!begun) begin()
  return builder.finish(file.source.size)
}

class NewerFormat extends SurgeonError {}

export function newerFormat(format: number): SurgeonError {
  return new NewerFormat('unsupported', {
    en: `The log is in format v${format}, and this release reads up to v${NEWEST_FORMAT}. Upgrade dsh-surgeon.`,
    zh: `日志的格式是 v${format}，而当前版本最高只能读取 v${NEWEST_FORMAT}。请升级 dsh-surgeon。`,
  })
}

export function isNewerFormat(error: unknown): boolean {
  return error instanceof NewerFormat
}

/** Reads again the rows of just those spans that are wanted. */
export async function revisit(
  file: LogFile,
  layout: Layout,
  wanted: (span: Span) => boolean,
  visit: (row: Row) => void,
): Promise<void> {
  for (const span of layout.spans.filter(wanted)) {
    for (const item of new RowReader(file, span, span.end, layout.format)) {
      if (item.kind === 'row') visit(item)
      if (file.pace.due()) await file.pace.breathe(span.offset / file.source.size)
    }
  }
}

/** The seq that the next appended event must have. */
export function nextSeq(layout: Layout): number {
  return layout.runs.at(-1)?.endSeq ?? 0
}
