// No build of a host writes v1 or v2, or v0 as the releases up to 0.1.1 did. These homes are made from the recorded v0 logs.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { constants, zstdCompressSync } from 'node:zlib'
import { encodeV2, type Row, readRows, toV2, withHost } from '../packages.ts'
import { newestLogs } from '../session-folders.ts'

/** `undefined` leaves the session out. */
type Conversion = (rows: Row[]) => Promise<Row[] | undefined>

const ROWS_IN_A_FRAME = 6

function framed([header, ...rows]: Row[]): Buffer {
  const batches = [[header]]
  while (rows.length > 0) batches.push(rows.splice(0, ROWS_IN_A_FRAME))
  const texts = batches.map((batch) => Buffer.from(batch.map((row) => `${JSON.stringify(row)}\n`).join('')))
  return Buffer.concat(texts.map((text) => zstdCompressSync(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } })))
}

async function convert(source: string, target: string, conversion: Conversion): Promise<void> {
  for (const file of newestLogs(path.join(source, 'sessions')).values()) {
    const rows = await conversion(readRows(file))
    if (!rows) continue
    const version = rows[0]?.version
    const folder = path.join(target, path.relative(source, path.dirname(file)))
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(path.join(folder, `session${version ? `.v${version}` : ''}.jsonl.zstd`), framed(rows))
  }
}

function withRangesWrittenOut(row: Row): Row {
  const seqsOf = (cited: number | [number, number]): number[] =>
    Array.isArray(cited) ? Array.from({ length: cited[1] - cited[0] + 1 }, (_, n) => cited[0] + n) : [cited]
  return row.sourceEventSeqs ? { ...row, sourceEventSeqs: row.sourceEventSeqs.flatMap(seqsOf) } : row
}

/** Those releases know neither a cited range nor a switch of the model. Their storage layer has to load every log of this home. */
export async function deriveEarlyV0(source: string, target: string): Promise<void> {
  await convert(source, target, async (rows) =>
    rows.some(({ type }) => type === 'model/selection') ? undefined : rows.map(withRangesWrittenOut),
  )
  // Loading closes an open turn on the disk, so the host gets a copy.
  const copy = path.join(target, 'copy')
  fs.cpSync(path.join(target, 'sessions'), copy, { recursive: true })
  for (const id of newestLogs(copy).keys()) await withHost(copy, (host) => host.load(id))
  fs.rmSync(copy, { recursive: true })
}

/** The step to v1 changes only the header of a log as recent as these. The host's migrations confirm that for each. */
export function deriveV1(source: string, target: string): Promise<void> {
  return convert(source, target, async (rows) => {
    const converted = rows.with(0, { ...rows[0], version: 1 })
    assert.deepEqual(await toV2(converted, 'strict'), await toV2(rows, 'strict'))
    return converted
  })
}

export function deriveV2(source: string, target: string): Promise<void> {
  return convert(source, target, async (rows) => encodeV2(await toV2(rows, 'strict')))
}
