import fs from 'node:fs'
import path from 'node:path'
import { inflateSync } from 'node:zlib'
import { failure, orNothing } from '../../errors.ts'
import { ByteSource, MAX_SLICE } from '../../frames/source.ts'
import { readJsonFile, unlessBad } from '../../home/side-file.ts'
import { LIMITS } from '../../limits.ts'
import { storedEncoding } from '../../log/file.ts'
import type { Pace } from '../../pace.ts'
import { MASK } from '../../secrets/randomness.ts'
import { stageOverwritten, stageText } from '../../write/stage.ts'
import { isTooDeep, Masker } from './json.ts'
import { findInLines, type Masking, writeMasked } from './lines.ts'
import type { Secret, Span } from './secret.ts'

/** What scrubbing made of one file. */
export interface Scrubbed {
  found: number
  /** The file without the secret. */
  staged?: string | undefined
  /** Its unreadable parts are zeros there. */
  isWiped?: boolean | undefined
  /** Why the secret is, or may be, still in it. */
  obstacle?: 'unreadable' | 'vital' | 'binary' | undefined
}

export interface Job extends Masking {
  /** The secret, for raw bytes. */
  inBytes: Secret
  pace: Pace
  /** Left out where a file is only looked at. */
  scratchFile?: (() => Promise<string>) | undefined
  /** Zero what cannot be read. */
  wipes?: boolean | undefined
  /** Changes a parsed JSON file further, and says whether it did. */
  amend?: ((document: unknown) => boolean) | undefined
}

/** Reads the new file back, since there is no undo. */
async function verify(staged: string, isRight: (copy: ByteSource) => Promise<boolean>): Promise<void> {
  const copy = ByteSource.open(staged)
  try {
    if (await isRight(copy)) return
  } finally {
    copy.close()
  }
  throw failure('verification-failed', {
    en: 'The new file still held the secret, or had lost something else.',
    zh: '新文件中仍然含有密钥，或丢失了其他内容。',
  })
}

async function scrubLines(source: ByteSource, name: string, job: Job): Promise<Scrubbed> {
  const { pace, scratchFile, wipes = false } = job
  const file = { source, encoding: storedEncoding(source, name), pace }
  const findings = await findInLines(file, job)
  const { found, isVital } = findings.masker
  const isUnread = findings.unreadable > 0 || source.unreadable.length > 0
  const obstacle = isVital ? 'vital' : isUnread && !wipes ? 'unreadable' : undefined
  // A copy would turn a bad block into zeros for good, though the disk may yet give it back.
  const isFailing = source.unreadable.length > 0 && !wipes
  if (!scratchFile || isFailing || (findings.lines.size === 0 && !(wipes && isUnread))) return { found, obstacle }
  const staged = await scratchFile()
  await writeMasked(file, job, findings, staged, wipes)
  await verify(staged, async (copy) => {
    const again = await findInLines({ ...file, source: copy }, job)
    return again.lines.size === 0 && again.count === findings.count
  })
  return { found, staged, obstacle, isWiped: wipes && isUnread }
}

async function scrubJson(document: unknown, { secret, moves, scratchFile, amend }: Job): Promise<Scrubbed> {
  const masker = new Masker(secret, moves)
  const isChanged = [masker.mask(document), amend?.(document)].includes(true)
  const staged =
    isChanged && scratchFile
      ? await stageText({ scratchFile }, `${JSON.stringify(document, undefined, 2)}\n`)
      : undefined
  return { found: masker.found, staged, obstacle: masker.isVital ? 'vital' : undefined }
}

async function findInBytes(source: ByteSource, { inBytes, pace }: Job): Promise<Span[]> {
  const spans: Span[] = []
  const margin = inBytes.reach + 8
  for (let start = 0; start < source.size; start += MAX_SLICE / 2) {
    const [from, end] = [Math.max(0, start - margin), start + MAX_SLICE / 2]
    // Each find belongs to the stretch that it starts in, which sees enough of both its neighbours.
    for (const [first, last] of inBytes.spansIn(source.slice(from, end + margin).toString('latin1')))
      if (from + first >= start && from + first < end) spans.push([from + first, from + last])
    if (pace.due()) await pace.breathe(start / source.size)
  }
  return spans
}

async function scrubBytes(source: ByteSource, name: string, job: Job): Promise<Scrubbed> {
  const { scratchFile } = job
  const spans = await findInBytes(source, job)
  const found = spans.length
  if (source.unreadable.length > 0) return { found, obstacle: 'unreadable' }
  if (found > 0 && source.slice(0, 8192).includes(0)) return { found, obstacle: 'binary' }
  if (found === 0 || !scratchFile) return { found }
  const staged = await stageOverwritten({ scratchFile }, name, spans, MASK)
  await verify(staged, async (copy) => copy.size === source.size && (await findInBytes(copy, job)).length === 0)
  return { found, staged }
}

/** Git compresses each object of a snapshot and names it by its hash, so one can be looked at but not changed. */
export function lookInGitObject(file: string, { inBytes }: Job): Scrubbed {
  const content = orNothing(() => inflateSync(fs.readFileSync(file), { maxOutputLength: LIMITS.storeBytes }))
  if (!content) return { found: 0, obstacle: 'unreadable' }
  const found = inBytes.spansIn(content.toString('latin1')).length
  return { found, obstacle: found > 0 ? 'binary' : undefined }
}

/** Reads a file as what it is: JSON lines, one JSON document, or bytes. `asBytes` is for a file that is not the host's own. */
export async function scrubFile(file: string, job: Job, asBytes: boolean): Promise<Scrubbed> {
  const source = ByteSource.open(file)
  try {
    const name = path.basename(file)
    // Our list cache has two lines of JSON.
    if (!asBytes && (/\.jsonl|^(list|index)\.json/.test(name) || storedEncoding(source, name) === 'zstd'))
      return await scrubLines(source, name, job)
    const document =
      !asBytes && name.includes('.json') ? unlessBad(() => readJsonFile(file, LIMITS.storeBytes)) : undefined
    return await (typeof document === 'object' && !isTooDeep(document)
      ? scrubJson(document, job)
      : scrubBytes(source, file, job))
  } finally {
    source.close()
  }
}
