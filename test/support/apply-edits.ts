import fs from 'node:fs'
import path from 'node:path'
import { encode, put, readLog } from '../../fixtures/builder/files.ts'
import { withLog } from '../../src/log/file.ts'
import { scanLog } from '../../src/log/layout.ts'
import { Pace } from '../../src/pace.ts'
import { applyPlan } from '../../src/plan/apply.ts'
import type { Edit } from '../../src/plan/edits.ts'
import type { Ledger } from '../../src/plan/ledger.ts'
import { scratch } from './scratch.ts'

export const headerOf = (version: number, more = {}) => ({ type: 'session', version, id: 's', createdAt: 1, ...more })

/** An event with no meaning, known by the seq that it started with. */
export const note = (seq: number, more = {}) => ({ type: 'note', seq, time: 100 + seq, data: { was: seq }, ...more })
export const notes = (...seqs: number[]) => seqs.map((seq) => note(seq))
export const upTo = (count: number) => Array.from({ length: count }, (_, seq) => note(seq))

/** With a space that `JSON.stringify` would not write, so that a row which was written afresh shows. */
export const spaced = (row: any) => ` ${JSON.stringify(row)}`.replace(' {', '{ ')

/** One frame for each list of rows. A buffer goes in as it is. */
export const frameOf = (rows: any[] | Buffer) =>
  Buffer.isBuffer(rows) ? rows : encode(Buffer.from(rows.map((row) => `${spaced(row)}\n`).join('')))

export interface Setting {
  header?: any
  keepSeqs?: boolean
  encoding?: 'zstd' | 'plain'
  previous?: Ledger
  pace?: Pace
}

/** Applies edits to a file, with no diagnosis before or after. */
export async function applyToBytes(stored: Buffer, edits: Edit[], setting: Setting = {}) {
  const { keepSeqs, encoding = 'zstd', previous, pace = new Pace() } = setting
  const dir = scratch()
  const name = { path: put(path.join(dir, 'old'), stored), encoding, format: undefined }
  const target = { path: path.join(dir, encoding === 'zstd' ? 'new.zstd' : 'new'), encoding }
  const ledger = await withLog(name, new Pace(), async (file) =>
    applyPlan({ ...file, pace }, await scanLog(file), { edits, keepSeqs }, target, previous),
  )
  const log = readLog(target.path)
  const bytes = fs.readFileSync(target.path)
  return {
    ...log,
    ledger,
    bytes,
    /** The seq that each event started with, or its type if it is one of ours. */
    order: log.events.map(({ type, data }) => data.was ?? type),
    seqs: log.events.map(({ seq }) => seq),
    /** Applies a second round of edits to the result. */
    next: (more: Edit[]) => applyToBytes(bytes, more, { encoding, previous: ledger }),
  }
}

export async function applyTo(frames: (any[] | Buffer)[], edits: Edit[], setting: Setting = {}) {
  const stored = [[setting.header ?? headerOf(4)], ...frames].map(frameOf)
  const result = await applyToBytes(Buffer.concat(stored), edits, setting)
  /** Which frames kept their bytes. The header's is 0. */
  const copied = stored.flatMap((frame, index) => (result.bytes.includes(frame) ? index : []))
  return { ...result, stored, copied }
}
