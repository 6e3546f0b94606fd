// The ways to prepare a file's new content. Each makes a new scratch file, which only `write` can put into the home.

import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { SurgeonError } from '../errors.ts'
import type { ByteSource } from '../frames/source.ts'
import { type Content, contentOf } from '../home/file-state.ts'
import { copyVerified, discard, readsBackWrong } from './commit/disk.ts'

/** A vault or a workbench. */
export interface ScratchSpace {
  scratchFile(): Promise<string>
  /** Has every report and error say `name` where it would name this scratch folder. */
  showAs?(folder: string, name: string): void
}

export async function stageText(space: ScratchSpace, text: string | Uint8Array): Promise<string> {
  const staged = await space.scratchFile()
  fs.writeFileSync(staged, text, { mode: 0o600 })
  return staged
}

/** Copies the first `limit` bytes of a file, and reads the copy back. */
export async function stageCopy(
  space: ScratchSpace,
  from: string,
  limit?: number,
): Promise<Content & { staged: string }> {
  const staged = await space.scratchFile()
  return { ...copyVerified(from, staged, limit), staged }
}

/** Copies a file, with every byte in `spans` set to the character `filler`. A span does not include its end. */
export async function stageOverwritten(
  space: ScratchSpace,
  from: string,
  spans: readonly (readonly [start: number, end: number])[],
  filler: string,
): Promise<string> {
  const { staged } = await stageCopy(space, from)
  const fd = fs.openSync(staged, 'r+')
  try {
    for (const [start, end] of spans) fs.writeSync(fd, filler.repeat(end - start), start)
  } finally {
    fs.closeSync(fd)
  }
  return staged
}

/** An attachment, and its place relative to a home. */
export interface Placement {
  from: string
  to: string
  digest: string
}

/** Makes a folder that has, at each place, the first file for it that is what its digest says. */
export async function stageAttachments(space: ScratchSpace, placements: readonly Placement[]): Promise<string> {
  const folder = await space.scratchFile()
  for (const { from, to, digest } of placements) {
    const staged = path.join(folder, to)
    if (fs.existsSync(staged)) continue
    fs.mkdirSync(path.dirname(staged), { recursive: true, mode: 0o700 })
    try {
      if (copyVerified(from, staged).sha256 !== digest) discard(staged)
    } catch (error) {
      // One that cannot be read counts as missing, and only if a session needs it.
      if (!(error instanceof SurgeonError)) throw error
      discard(staged)
    }
  }
  return folder
}

/** Copies the start of a file that is open, whatever has happened to its name. A bad block comes out as zeroes. */
export async function stageOpened(
  space: ScratchSpace,
  source: ByteSource,
  end: number,
): Promise<Content & { staged: string }> {
  const staged = await space.scratchFile()
  const hash = createHash('sha256')
  const fd = fs.openSync(staged, 'wx', 0o600)
  try {
    for (const chunk of source.chunks(0, end)) {
      hash.update(chunk)
      fs.writeFileSync(fd, chunk)
    }
  } finally {
    fs.closeSync(fd)
  }
  const copy = contentOf(staged)
  if (copy.sha256 === hash.digest('hex')) return { ...copy, staged }
  throw readsBackWrong(staged)
}
