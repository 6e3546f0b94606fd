// The ways to prepare a file's new content. Each makes a new scratch file, which only `write` can put into the home.

import fs from 'node:fs'
import type { Content } from '../home/file-state.ts'
import { copyVerified } from './commit/disk.ts'

/** A vault or a workbench. */
export interface ScratchSpace {
  scratchFile(): Promise<string>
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
