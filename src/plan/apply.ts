import fs from 'node:fs'
import { type Encoder, loadEncoder } from '../frames/encode.ts'
import type { Encoding } from '../frames/read.ts'
import { FrameSink } from '../frames/sink.ts'
import { ByteSource } from '../frames/source.ts'
import type { Dict } from '../json.ts'
import type { LogFile } from '../log/file.ts'
import type { Layout, Span } from '../log/layout.ts'
import { type Row, RowReader } from '../log/rows.ts'
import type { Edit, Recovered } from './edits.ts'
import { Ledger } from './ledger.ts'
import { RowEditor } from './rewrite-row.ts'
import { Schedule } from './schedule.ts'
import { EventWriter } from './write-events.ts'

export interface Target {
  path: string
  encoding: Encoding
}

export interface Plan {
  edits: readonly Edit[]
  /** Leave every seq as it is, gaps and repeats included. Only `recover`, `header` and `cut` edits apply. */
  keepSeqs?: boolean
}

/** Writes the log that results from a plan. Frames that need no change are copied; rows that need none keep their bytes. */
export async function applyPlan(
  file: LogFile,
  layout: Layout,
  plan: Plan,
  target: Target,
  previous = new Ledger(),
): Promise<Ledger> {
  const encode = target.encoding === 'zstd' ? await loadEncoder() : undefined
  const schedule = new Schedule(plan.edits, layout.rows)
  const sink = new FrameSink(target.path, encode)
  const application = new Application(
    file,
    layout,
    schedule,
    sink,
    previous,
    file.encoding === target.encoding,
    plan.keepSeqs ?? false,
  )
  try {
    await application.run()
  } finally {
    sink.close()
  }
  const header = schedule.header ?? layout.header?.stored
  const seedLength = schedule.header ? undefined : application.movedSeedLength()
  if (seedLength !== undefined) replaceHeader(target.path, application.headerBytes, { ...header, seedLength }, encode)
  return application.ledger
}

/** The header is written first, but where the inherited events end is known only afterwards. */
function replaceHeader(path: string, oldBytes: number, header: Dict, encode: Encoder | undefined): void {
  const source = ByteSource.open(path)
  const sink = new FrameSink(`${path}.headed`, encode)
  try {
    sink.line(JSON.stringify(header))
    sink.keepLines()
    sink.keepBytes(source, oldBytes, source.size)
    sink.finish()
  } finally {
    sink.close()
    source.close()
  }
  // biome-ignore lint/plugin: both are scratch files that this very call has created.
  fs.renameSync(`${path}.headed`, path)
}

class Application {
  headerBytes = 0
  private readonly writer: EventWriter
  private readonly editor: RowEditor
  /** Where the frames being read began, and whether all their rows have come through unchanged. */
  private unitStart = 0
  private unitIntact = true
  private unitHasRows = false

  constructor(
    private readonly file: LogFile,
    private readonly layout: Layout,
    private readonly schedule: Schedule,
    private readonly sink: FrameSink,
    private readonly previous: Ledger,
    private readonly canCopy: boolean,
    private readonly keepSeqs: boolean,
  ) {
    this.writer = new EventWriter(sink, layout.format, previous)
    this.editor = new RowEditor(layout.format, layout.header?.id ?? '', schedule.originals)
  }

  get ledger(): Ledger {
    return this.keepSeqs ? this.previous : this.writer.ledger
  }

  async run(): Promise<void> {
    const { file, layout, schedule } = this
    const end = schedule.cut ?? file.source.size
    this.writeHeader()
    for (const span of layout.spans) {
      if (span.offset >= end) break
      if (span.end === layout.headerEnd) continue
      if (span.end <= end && this.isUntouched(span)) this.copy(span)
      else await this.rewrite(span, Math.min(span.end, end))
      if (file.pace.due()) await file.pace.breathe(span.offset / end)
    }
    this.sink.endFrame()
    this.insertBefore(layout.rows, undefined)
    this.sink.finish()
  }

  movedSeedLength(): number | undefined {
    const cut = this.layout.header?.seedLength
    const { map, nextSeq } = this.writer
    if (!cut || map.isIdentity) return undefined
    const anyLeft = map.ranges(0, cut - 1).length > 0
    const moved = anyLeft ? Math.min(map.nearest(cut - 1, 'before') + 1, nextSeq) : 0
    return moved === cut ? undefined : moved
  }

  private writeHeader(): void {
    const { layout, sink } = this
    const header = this.schedule.header ?? layout.header?.stored
    if (!this.schedule.header && layout.headerEnd !== undefined && this.canCopy) {
      sink.keepBytes(this.file.source, 0, layout.headerEnd)
    } else if (header) {
      sink.line(JSON.stringify(header))
      sink.keepLines()
    }
    this.headerBytes = sink.endFrame()
  }

  private isUntouched(span: Span): boolean {
    if (!this.canCopy || !span.clean || span.offset === 0 || this.schedule.touches(span.row, span.endRow)) return false
    return (
      this.keepSeqs || (this.writer.map.isIdentity && this.writer.nextSeq === span.seq && !this.editor.reachesAhead)
    )
  }

  private copy(span: Span): void {
    this.sink.keepBytes(this.file.source, span.offset, span.end)
    if (!this.keepSeqs) this.writer.pass(span.seq, span.endSeq - span.seq)
    // Appended events get the present time. Events that a mend inserts get the time of the event before them.
    this.writer.time = this.schedule.touches(0, this.layout.rows) ? span.endTime : undefined
  }

  private async rewrite(span: Span, end: number): Promise<void> {
    const { file } = this
    this.unitStart = span.offset
    for (const item of new RowReader(file, span, end, this.layout.format)) {
      if (item.kind === 'row') this.row(item)
      else if (item.kind === 'boundary') this.endUnit(item.offset)
      else this.unitIntact = false
      if (file.pace.due()) await file.pace.breathe(span.offset / file.source.size)
    }
    this.endUnit(end)
  }

  private endUnit(offset: number): void {
    if (this.unitIntact && this.canCopy && offset > this.unitStart)
      this.sink.keepBytes(this.file.source, this.unitStart, offset)
    else this.sink.keepLines()
    this.unitStart = offset
    this.unitIntact = true
    this.unitHasRows = false
  }

  private row(row: Row): void {
    const plan = this.schedule.at(row.row)
    if (plan) this.insertBefore(row.row, row.event.time ?? row.event.time0)
    this.unitHasRows = true
    if (this.keepSeqs) {
      this.sink.line(row.buffer.subarray(row.start, row.end))
      return
    }
    const edited = this.editor.edit(row, plan)
    const why = this.schedule.dropAt(row.row)
    if (why) this.writer.drop(row.seq, row.count, why)
    if (why || !this.writer.row(row, edited, plan)) this.unitIntact = false
  }

  private insertBefore(row: number, nextTime: unknown): void {
    const plan = this.schedule.at(row)
    if (!plan || (plan.recovered.length === 0 && !plan.fill && plan.drafts.length === 0)) return
    for (const recovered of plan.recovered) this.recover(recovered)
    if (plan.fill) this.writer.fill(plan.fill, nextTime)
    for (const draft of plan.drafts) this.writer.draft(draft, nextTime)
    // Events put between two frames cost neither of them its bytes.
    if (this.unitHasRows) this.unitIntact = false
    else this.sink.keepLines()
  }

  private recover(recovered: Recovered): void {
    this.sink.keepLines()
    if (this.unitHasRows) this.unitIntact = false
    if (recovered.kind === 'frame') {
      this.sink.keepBytes(ByteSource.of(recovered.bytes), 0, recovered.bytes.length)
      return
    }
    for (const line of recovered.lines()) {
      this.sink.line(line)
      this.sink.keepLines()
    }
  }
}
