import { type FrameSpan, restoreRange } from '../frames/restore.ts'
import { ByteSource } from '../frames/source.ts'
import type { Dict } from '../json.ts'
import { extendRanges, firstIndex, type SeqRange } from '../log/events.ts'
import type { Layout, PlacedDamage } from '../log/layout.ts'
import { unpack } from '../log/packed.ts'
import { rescueHeader, rescueLines } from '../log/rescue.ts'
import { RowReader } from '../log/rows.ts'
import type { Edit, Recovered } from '../plan/edits.ts'
import type { Donation } from '../plan/ledger.ts'
import type { Phrase } from '../text/phrase.ts'
import type { StagedLog } from '../write/staged-log.ts'
import type { Workbench } from '../write/workbench.ts'
import { type Donor, diverge, findDonors, MappedLog, remainsOf } from './donors.ts'
import { type Past, pastOf } from './past.ts'
import { type Piece, patchwork } from './patchwork.ts'
import * as told from './salvage-notes.ts'
import { endsInDamage } from './truncate.ts'

const MAX_NOTES = 30

/** A place between two readable rows where events may be missing. */
interface Gap {
  row: number
  /** The seq that was due, and the one that comes next; none at the tail. */
  first: number
  after: number | undefined
  damage: PlacedDamage[]
}

export interface SalvageOptions {
  /** Keep lines that no checksum vouches for. */
  rescues: boolean
  /** The log is known to have been longer, though its end looks whole. */
  endIsLost: boolean
}

export interface Salvaged {
  log: StagedLog
  notes: Phrase[]
  /** The header as a donor has it, or as it decodes with no checksum. */
  header: { stored: Readonly<Dict>; verified: boolean } | undefined
}

function gapsIn({ runs, damage, rows }: Layout): Gap[] {
  const gaps = new Map<number, Gap>()
  const gapAt = (row: number, first: number): Gap => {
    const run = runs[firstIndex(runs, (other) => other.row >= row)]
    const nextSeq = run?.row === row ? run.seq : first
    const gap = gaps.get(row) ?? { row, first, after: row === rows ? undefined : nextSeq, damage: [] }
    gaps.set(row, gap)
    return gap
  }
  for (const bad of damage) gapAt(bad.row, bad.seq).damage.push(bad)
  for (const [index, run] of runs.entries()) {
    const due = runs[index - 1]?.endSeq ?? 0
    if (run.seq > due) gapAt(run.row, due)
  }
  gapAt(rows, runs.at(-1)?.endSeq ?? 0)
  return [...gaps.values()].sort((a, b) => a.row - b.row)
}

/** Gets back what can be had for each gap: exactly if possible, else whatever decodes. No seq changes. */
class Salvage {
  readonly edits: Edit[] = []
  readonly notes: Phrase[] = []
  readonly unverified: SeqRange[] = []
  readonly donated: Donation[] = []
  lostFrom: number | undefined
  header: Salvaged['header']

  constructor(
    private readonly own: MappedLog,
    private readonly donors: readonly Donor[],
    private readonly options: SalvageOptions,
    private readonly past: Past,
  ) {
    const stored = donors.find(({ layout, kinship }) => layout.header && !kinship)?.layout.header?.stored
    this.header = stored && { stored, verified: true }
  }

  async mend(gap: Gap): Promise<void> {
    const parts: FrameSpan[] = []
    for (const damage of gap.damage) {
      if (damage.fault === 'line') this.notes.push(told.badLine({ byte: damage.start }))
      parts.push(...this.partsOf(damage))
      await this.own.file.pace.breathe(damage.offset / this.own.file.source.size)
    }
    const restored = parts.length > 0 && parts.every((part) => part.restored)
    const pieces = restored ? [] : this.piecesFor(gap)
    let due = gap.first
    for (const { donor, range } of pieces) {
      if (range[0] > due) for (const part of parts) due = this.take(part, { ...gap, after: range[0] }, due, true)
      this.recover(gap.row, { kind: 'lines', lines: () => donor.lines(range) })
      if (donor.isCopy) this.donated.push({ copy: donor.name, range })
      else this.notes.push(told.donated({ range, file: donor.name }))
      due = range[1] + 1
    }
    for (const part of pieces.length > 0 && due === gap.after ? [] : parts)
      due = this.take(part, gap, due, pieces.length > 0)
    const donor = pieces.at(-1)?.donor
    const last = parts.at(-1)
    const endsBroken = last ? !last.restored : gap.damage.some((damage) => !this.isChecksumFlag(damage))
    // Even if a donor gave events, nothing shows that the broken end held no more, so the end counts as lost.
    if (gap.after === undefined && (endsBroken || (donor?.isTwin && endsInDamage(donor.layout)))) this.lostFrom = due
  }

  private partsOf(damage: PlacedDamage): FrameSpan[] {
    const { source, encoding } = this.own.file
    if (encoding === 'plain' || damage.fault === 'line' || this.isChecksumFlag(damage)) return []
    return restoreRange(source, damage)
  }

  /** The flag that announces a checksum flipped, so the frame was read whole and its checksum was left over. */
  private isChecksumFlag({ uncheckedFrom, start, end }: PlacedDamage): boolean {
    if (uncheckedFrom === undefined || end - start !== 4) return false
    return restoreRange(this.own.file.source, { start: uncheckedFrom, end }).every((part) => part.restored)
  }

  private piecesFor(gap: Gap): Piece[] {
    const { first, after, damage } = gap
    if (after !== undefined && after <= first) return []
    // A log that simply ends is continued here only from a twin: a copy that is longer may be from before a rewind.
    const lacksEvents = after !== undefined || damage.length > 0 || this.options.endIsLost || !this.own.layout.header
    const pieces = lacksEvents ? patchwork(this.own, this.donors, gap, this.past) : []
    const remains = this.donors.flatMap((donor) => {
      const range = donor.isTwin && remainsOf(donor, first, after)
      return range ? { donor, range } : []
    })
    const [best] = remains.sort((a, b) => b.range[1] - a.range[1])
    return best && best.range[1] > (pieces.at(-1)?.range[1] ?? -1) ? [best] : pieces
  }

  /** `isShared` says that donors give some of the gap, so that only the seqs from `from` up to `after` are wanted. */
  private take(
    part: FrameSpan,
    { row, after = Number.MAX_SAFE_INTEGER }: Gap,
    from: number,
    isShared: boolean,
  ): number {
    const { file, layout } = this.own
    let due = from
    if (part.restored && isShared) {
      const frame = new RowReader({ ...file, source: ByteSource.of(part.restored) })
      const lines: string[] = []
      for (const item of frame) {
        if (item.kind !== 'row') continue
        for (const event of unpack(item.event, layout.format)) {
          if (Number(event.seq) < due || Number(event.seq) >= after) continue
          lines.push(JSON.stringify(event))
          due = Number(event.seq) + 1
        }
      }
      this.recover(row, { kind: 'lines', lines: () => lines })
      return due
    }
    if (part.restored) {
      const frame = { ...file, source: ByteSource.of(part.restored) }
      for (const item of new RowReader(frame)) if (item.kind === 'row') due = item.seq + item.count
      this.recover(row, { kind: 'frame', bytes: part.restored })
      this.notes.push(told.unflipped({ byte: part.start }))
      return due
    }
    const stored = part.start === 0 && !this.header ? rescueHeader(file.source, part) : undefined
    if (stored) this.header = { stored, verified: false }
    if (!this.options.rescues) return due
    const lines = (): ReturnType<typeof rescueLines> => rescueLines(file.source, part, layout.format, from, after)
    let count = 0
    for (const { first, last } of lines()) {
      extendRanges(this.unverified, first, last)
      count += last - first + 1
      due = last + 1
    }
    if (count === 0) return due
    this.recover(row, {
      kind: 'lines',
      *lines() {
        for (const { text } of lines()) yield text
      },
    })
    this.notes.push(told.rescued({ events: count, byte: part.start }))
    return due
  }

  private recover(row: number, recovered: Recovered): void {
    this.edits.push({ kind: 'recover', row, recovered })
  }
}

/** Puts back into the log all that its broken frames, its twin and its backups can give, and leaves out the junk. */
export async function salvage(bench: Workbench, layout: Layout, options: SalvageOptions): Promise<Salvaged> {
  const { original } = bench
  const own = new MappedLog(original.file, layout)
  const gaps = gapsIn(layout)
  const isWhole = layout.header !== undefined && gaps.length === 1 && layout.damage.length === 0 && !options.endIsLost
  const found = await findDonors(bench, layout, isWhole)
  const diverged = found.filter((donor) => donor.isTwin && diverge(own, donor))
  const past = pastOf(bench)
  if (found.length > 0) await past.load()
  const usable = found.filter((donor) => !diverged.includes(donor))
  const work = new Salvage(own, usable, options, past)
  for (const { name } of diverged) work.notes.push(told.diverged({ file: name }))
  for (const gap of gaps) await work.mend(gap)
  const { edits, header } = work
  const notes =
    work.notes.length > MAX_NOTES
      ? [...work.notes.slice(0, MAX_NOTES), told.more({ count: work.notes.length - MAX_NOTES })]
      : work.notes
  if (edits.length === 0 && layout.damage.length === 0) return { log: original, notes, header }
  const log = await original.apply(
    layout,
    { edits: [...edits, { kind: 'rewrite' }], keepSeqs: true },
    original.file.encoding,
  )
  return { log: log.withLedgerEntries(work), notes, header }
}
