import { type Part, restoreRange } from '../frames/restore.ts'
import { ByteSource } from '../frames/source.ts'
import type { Dict } from '../json.ts'
import { extendRanges, firstIndex, type SeqRange } from '../log/events.ts'
import type { Layout, PlacedDamage } from '../log/layout.ts'
import { rescueHeader, rescueLines } from '../log/rescue.ts'
import { RowReader } from '../log/rows.ts'
import type { Edit, Recovered } from '../plan/edits.ts'
import type { Phrase } from '../text/phrase.ts'
import type { StagedLog } from '../write/staged-log.ts'
import type { Workbench } from '../write/workbench.ts'
import { type Donor, diverge, findDonors, MappedLog, offerOf, remainsOf } from './donors.ts'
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
    const gap = gaps.get(row) ?? {
      row,
      first,
      after: row === rows ? undefined : run?.row === row ? run.seq : first,
      damage: [],
    }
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
  lostFrom: number | undefined
  header: Salvaged['header']

  constructor(
    private readonly own: MappedLog,
    private readonly donors: readonly Donor[],
    private readonly options: SalvageOptions,
  ) {
    const stored = donors.find(({ layout }) => layout.header)?.layout.header?.stored
    this.header = stored && { stored, verified: true }
  }

  async mend(gap: Gap): Promise<void> {
    const parts: Part[] = []
    for (const damage of gap.damage) {
      if (damage.fault === 'line') this.notes.push(told.badLine({ byte: damage.start }))
      parts.push(...this.partsOf(damage))
      await this.own.file.pace.breathe(damage.offset / this.own.file.source.size)
    }
    const restored = parts.length > 0 && parts.every((part) => part.restored)
    const donated = restored ? undefined : this.donate(gap)
    let due = donated?.end ?? gap.first
    for (const part of parts) {
      if (donated === undefined || (gap.after === undefined && !part.restored)) due = this.take(part, gap, due)
    }
    const last = parts.at(-1)
    const endsBroken = last ? !last.restored : gap.damage.some((damage) => !this.isChecksumFlag(damage))
    // No donor can show that it reaches as far as the broken end did.
    if (gap.after === undefined && (endsBroken || (donated?.donor.isTwin && endsInDamage(donated.donor.layout))))
      this.lostFrom = due
  }

  private partsOf(damage: PlacedDamage): Part[] {
    const { source, encoding } = this.own.file
    if (encoding === 'plain' || damage.fault === 'line' || this.isChecksumFlag(damage)) return []
    return restoreRange(source, damage)
  }

  /** The flag that announces a checksum flipped, so the frame was read whole and its checksum was left over. */
  private isChecksumFlag({ uncheckedFrom, start, end }: PlacedDamage): boolean {
    if (uncheckedFrom === undefined || end - start !== 4) return false
    return restoreRange(this.own.file.source, { start: uncheckedFrom, end }).every((part) => part.restored)
  }

  /** Returns the donor, and the seq after those that it gave. */
  private donate({ row, first, after, damage }: Gap): { donor: Donor; end: number } | undefined {
    if (after !== undefined && after <= first) return undefined
    const { layout } = this.own
    // A log that simply ends is continued only from a twin: a copy that is longer may be from before a rewind.
    const lacksEvents = after !== undefined || damage.length > 0 || this.options.endIsLost || !layout.header
    const offers = [
      ...(lacksEvents ? this.donors : []).map((donor) => ({ donor, range: offerOf(donor, this.own, first, after) })),
      ...this.donors.filter(({ isTwin }) => isTwin).map((donor) => ({ donor, range: remainsOf(donor, first, after) })),
    ]
    const [best] = offers.sort((a, b) => (b.range?.[1] ?? -1) - (a.range?.[1] ?? -1))
    if (!best?.range) return undefined
    const { donor, range } = best
    this.recover(row, { kind: 'lines', lines: () => donor.lines(range) })
    this.notes.push(told.donated({ range, file: donor.name }))
    return { donor, end: range[1] + 1 }
  }

  private take(part: Part, { row, after = Number.MAX_SAFE_INTEGER }: Gap, from: number): number {
    const { file, layout } = this.own
    let due = from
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
  const work = new Salvage(
    own,
    found.filter((donor) => !diverged.includes(donor)),
    options,
  )
  for (const { name } of diverged) {
    work.notes.push(told.diverged({ file: name }))
  }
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
  return { log: log.recording(work), notes, header }
}
