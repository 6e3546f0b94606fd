import { SurgeonError } from '../../errors.ts'
import { loadEncoder } from '../../frames/encode.ts'
import { readPieces } from '../../frames/read.ts'
import { FrameSink } from '../../frames/sink.ts'
import type { ByteRange } from '../../frames/source.ts'
import { ByteSource } from '../../frames/source.ts'
import { dict, parseJson } from '../../json.ts'
import type { LogFile } from '../../log/file.ts'
import { LineSplitter, parseLine } from '../../log/lines.ts'
import { deltaTypeOf } from '../../log/packed.ts'
import type { Moves } from './attachments.ts'
import type { Delta } from './json.ts'
import { deltasIn, isTooDeep, Masker, textAt } from './json.ts'
import { dropReplayState, signedPartOf } from './replay-state.ts'
import type { Secret } from './secret.ts'

// Scrubs a file of JSON lines, whole or damaged. Only the frames that hold the secret are written anew.

/** `line` has no line break, and `ended` says whether one followed. */
type Step =
  | { kind: 'line'; bytes: Buffer; ended: boolean }
  | { kind: 'boundary'; offset: number }
  | { kind: 'bad'; start: number; end: number }

type Lines = Pick<LogFile, 'source' | 'encoding' | 'pace'>

function* stepsOf({ source, encoding }: Lines): Generator<Step> {
  const splitter = new LineSplitter()
  function* rest(offset: number): Generator<Step> {
    if (splitter.unfinishedBytes > 0) yield { kind: 'line', bytes: splitter.takeUnfinished(), ended: false }
    yield { kind: 'boundary', offset }
  }
  for (const piece of readPieces(source, encoding, { start: 0, end: source.size }, true)) {
    if (piece.kind === 'bad') {
      yield* rest(piece.start)
      yield piece
      continue
    }
    for (const bytes of splitter.linesIn(piece.bytes)) yield { kind: 'line', bytes, ended: true }
    const offset = encoding === 'plain' ? piece.offset + piece.bytes.length : piece.frameEnd
    if (offset !== undefined && splitter.unfinishedBytes === 0) yield { kind: 'boundary', offset }
  }
  yield* rest(source.size)
}

/** `undefined` for a line that has to be masked as plain text: it is no JSON, or too large or deep to walk. */
function parseIfJson(text: string): object | undefined {
  const line = text.replace(/^\ufeff/, '')
  try {
    const event = parseLine(line)
    if (event || !/^[[{]/.test(line)) return event
  } catch (error) {
    if (error instanceof SurgeonError && error.code === 'limit') return undefined
    throw error
  }
  const value = parseJson(line) as object | undefined
  return isTooDeep(value) ? undefined : value
}

/** In v0 and v1 the pieces of a stream are rows of their own. */
export function rowDeltas(value: object): Delta[] {
  const { type, data } = dict(value)
  return type === 'assistant/chunk' || deltaTypeOf(type) ? deltasIn(dict(data)) : []
}

const isFinishRow = (value: object): boolean => dict(dict(dict(value).data).chunk).type === 'finish'

export function endsStream(value: object): boolean {
  return /^(assistant\/message|step\/|llm\/retry)/.test(String(dict(value).type)) || isFinishRow(value)
}

/** A line that is no JSON may still hold the pieces of a stream. */
function maskedJunk(text: string, masker: Masker): string {
  const holder = masker.masked(text, false).split('","')
  masker.maskStream(holder.map((_, key) => ({ block: 0, holder, key })))
  return holder.join('","')
}

export interface LineFindings {
  masker: Masker
  /** The numbers of the lines to change, each with the new pieces of a stream that it holds, by their position. */
  lines: Map<number, Map<number, string>>
  /** The lines among them that lose their replay state. */
  unsigned: Set<number>
  count: number
  /** Bytes that cannot be read. */
  unreadable: number
}

/** What to take out of a file, and what to point elsewhere. */
export interface Masking {
  secret: Secret
  moves: Moves
}

export async function findInLines(file: Lines, { secret, moves }: Masking): Promise<LineFindings> {
  const masker = new Masker(secret, moves)
  const found: LineFindings = { masker, lines: new Map(), unsigned: new Set(), count: 0, unreadable: 0 }
  const { lines } = found
  /** In v0 and v1, the row that ends the stream of the next reply. */
  let finishRow: number | undefined
  let stream: (Delta & { line: number; position: number })[] = []
  function endStream(): void {
    for (const piece of masker.maskStream(stream))
      lines.set(piece.line, (lines.get(piece.line) ?? new Map()).set(piece.position, textAt(piece)))
    stream = []
  }
  for (const step of stepsOf(file)) {
    if (step.kind === 'boundary' && file.pace.due()) await file.pace.breathe(step.offset / file.source.size)
    // Bytes that were wiped hold nothing.
    if (step.kind === 'bad' && !isBlank(file.source, step)) found.unreadable += step.end - step.start
    if (step.kind !== 'line') continue
    const line = found.count++
    const text = step.bytes.toString()
    const value = parseIfJson(text)
    const deltas = value ? rowDeltas(value) : []
    for (const [position, delta] of deltas.entries()) stream.push({ ...delta, line, position })
    const signed = value ? signedPartOf(value) : ''
    const isChanged = value ? masker.mask(value, deltas) : maskedJunk(text, masker) !== text
    if (isChanged) lines.set(line, new Map())
    if (value && isChanged && signedPartOf(value) !== signed) {
      for (const holder of finishRow === undefined ? [line] : [finishRow, line]) {
        found.unsigned.add(holder)
        lines.set(holder, lines.get(holder) ?? new Map())
      }
    }
    if (value && endsStream(value)) finishRow = isFinishRow(value) ? line : undefined
    if (value && stream.length > 0 && endsStream(value)) endStream()
  }
  endStream()
  return found
}

function isBlank(source: ByteSource, { start, end }: ByteRange): boolean {
  for (const chunk of source.chunks(start, end)) if (chunk.some(Boolean)) return false
  return true
}

function maskedLine(text: string, pieces: ReadonlyMap<number, string>, isUnsigned: boolean, masker: Masker): string {
  const value = parseIfJson(text)
  if (!value) return maskedJunk(text, masker)
  const deltas = rowDeltas(value)
  masker.mask(value, deltas)
  for (const [position, { holder, key }] of deltas.entries())
    if (pieces.has(position)) Reflect.set(holder, key, pieces.get(position))
  if (isUnsigned) dropReplayState(value)
  return JSON.stringify(value)
}

/** Bytes that cannot be read are copied as they are, or with `wipes` as zeros. */
export async function writeMasked(
  file: Lines,
  { secret, moves }: Masking,
  { lines, unsigned }: LineFindings,
  to: string,
  wipes: boolean,
): Promise<void> {
  const sink = new FrameSink(to, file.encoding === 'zstd' ? await loadEncoder() : undefined)
  const masker = new Masker(secret, moves)
  let [line, start, isIntact] = [0, 0, true]
  try {
    for (const step of stepsOf(file)) {
      if (step.kind === 'line') {
        const pieces = lines.get(line)
        sink.line(
          pieces ? maskedLine(step.bytes.toString(), pieces, unsigned.has(line), masker) : step.bytes,
          step.ended,
        )
        line++
        isIntact &&= !pieces
        continue
      }
      const end = step.kind === 'bad' ? step.end : step.offset
      if (step.kind === 'bad' && wipes) sink.keepBytes(ByteSource.of(Buffer.alloc(end - start)), 0, end - start)
      else if (isIntact) sink.keepBytes(file.source, start, end)
      else sink.keepLines()
      // The header has to stay alone in its frame.
      if (!isIntact) sink.endFrame()
      start = end
      isIntact = true
      if (file.pace.due()) await file.pace.breathe(end / file.source.size)
    }
    sink.finish()
  } finally {
    sink.close()
  }
}
