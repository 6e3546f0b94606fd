// v4 logs of any size, made from those that the real host wrote: its rows, in its batches, under new ids and seqs.
import fs from 'node:fs'
import path from 'node:path'
import { hostFrame } from '../conformance/frames.ts'
import { newestLogs } from '../conformance/tools/session-folders.ts'
import { linesOf, logPath } from '../fixtures/builder/files.ts'
import { loadCodecs } from '../src/frames/load.ts'
import { readPieces } from '../src/frames/read.ts'
import { ByteSource } from '../src/frames/source.ts'

const SOURCE = process.env.BENCH_SOURCE as string
const IDS = JSON.parse(fs.readFileSync(path.join(SOURCE, 'ids.json'), 'utf8'))
const OWN_ID = /\b(call_|bash-)?[0-9a-f]{8}(?=(-[0-9a-f]{4}){3}-|[0-9a-f]{8}"|")/g

await loadCodecs()

export interface Source {
  header: any
  batches: any[][]
}

/** A session that the host wrote, by its name in `ids.json`. Its project folder becomes one that exists. */
export function hostWritten(name: string): Source {
  const source = ByteSource.open(newestLogs(path.join(SOURCE, 'sessions')).get(IDS[name]) as string)
  const [first, ...batches] = Array.from(readPieces(source, 'zstd', { start: 0, end: source.size }), (piece: any) =>
    piece.bytes
      .toString()
      .trimEnd()
      .split('\n')
      .map((line: string) => JSON.parse(line)),
  )
  source.close()
  return { header: { ...first[0], cwd: '/tmp' }, batches }
}

/** The batches of the source, and then those after its first turn again and again. */
function* repeated({ header, batches }: Source): Generator<any[]> {
  yield* batches
  const again = batches.slice(batches.findIndex((rows) => rows.some(({ type }) => type === 'turn/end')) + 1)
  const events = again.flat()
  const turns = events.filter(({ type }) => type === 'turn/start').length
  const duration = events.at(-1).time - events[0].time + 1
  const texts = again.map((rows) => JSON.stringify(rows))
  for (let lap = 1; ; lap++) {
    const shift = lap * events.length
    const renamed = (id: string, prefix: string | undefined, uuid: string | undefined): string =>
      (prefix || uuid) && !header.id.includes(id)
        ? `${prefix ?? ''}${((Number.parseInt(id.slice(-8), 16) + lap) >>> 0).toString(16).padStart(8, '0')}`
        : id
    for (const text of texts) {
      const rows = JSON.parse(text.replace(OWN_ID, renamed))
      for (const row of rows) {
        row.seq += shift
        row.time += lap * duration
        if (row.data.turn) row.data.turn += lap * turns
        if (row.data.throughSeq) row.data.throughSeq += shift
        if (row.sourceEventSeqs) row.sourceEventSeqs = row.sourceEventSeqs.map((seq: number) => seq + shift)
      }
      yield rows
    }
  }
}

export interface Growth {
  /** Of JSON, before compression. The log ends with the turn that reaches it. Default: the source as it is. */
  bytes?: number
  /** Changes a row in place, to make a fault or a long line. */
  edit?(row: any): void
  /** As after a migration or a fork. */
  oneFrame?: boolean
}

export function grow(home: string, id: string, source: Source, { bytes, edit, oneFrame }: Growth = {}): string {
  const header = { ...source.header, id }
  const file = logPath(home, header)
  const frames = [hostFrame(linesOf([header]))]
  const held: Buffer[] = []
  let total = 0
  for (const batch of bytes === undefined ? source.batches : repeated(source)) {
    const rows = edit ? structuredClone(batch) : batch
    for (const row of rows) edit?.(row)
    const lines = Buffer.from(linesOf(rows).replaceAll(source.header.id, id))
    if (oneFrame) held.push(lines)
    else frames.push(Buffer.from(hostFrame(lines)))
    total += lines.length
    if (total >= (bytes ?? Number.POSITIVE_INFINITY) && rows.at(-1).type === 'turn/end') break
  }
  if (oneFrame) frames.push(hostFrame(Buffer.concat(held)))
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, Buffer.concat(frames))
  return file
}
