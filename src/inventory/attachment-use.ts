import path from 'node:path'
import { type Context, unlessLocalFailure } from '../context/context.ts'
import { realPathOf } from '../home/sessions.ts'
import { collectDigests } from './attached.ts'
import { findEveryLog } from './every-log.ts'
import type { Unseen } from './unseen.ts'

export interface AttachmentUse {
  /** For each SHA-256, in hex, the files that name it. Any mention counts, so not every key is an attachment. */
  namedBy: Map<string, string[]>
  /** While this is not empty, an attachment that `namedBy` lacks may still be in use. `unseenPhrase` words each. */
  unseen: Unseen[]
}

export interface AttachmentUseOptions {
  /** Logs to leave out, because an operation removes or replaces them. */
  without?: Iterable<string>
  /** More files to read, such as staged logs. */
  extra?: Iterable<string>
}

/** The same for every path that reaches a file through links to its folders. */
function placeOf(file: string): string {
  return path.join(realPathOf(path.dirname(file)), path.basename(file))
}

/** Which attachments the logs of a home name, and what could not be seen. Each call reads the disk afresh. */
export async function attachmentUse(
  context: Context,
  { without = [], extra = [] }: AttachmentUseOptions = {},
): Promise<AttachmentUse> {
  const { logs, unseen } = await findEveryLog(context)
  const leftOut = new Set(Array.from(without, placeOf))
  const counts = (file: string): boolean => !leftOut.has(placeOf(file))
  const use: AttachmentUse = { namedBy: new Map(), unseen: unseen.filter((place) => counts(place.path)) }
  for (const file of new Set([...logs.filter(counts), ...extra])) {
    const digests = new Set<string>()
    const isWhole = await collectDigests(file, digests, context.pace).catch(unlessLocalFailure)
    if (!isWhole && !unseen.some((known) => known.path === file)) use.unseen.push({ path: file, reason: 'unreadable' })
    for (const digest of digests) {
      const files = use.namedBy.get(digest)
      if (files) files.push(file)
      else use.namedBy.set(digest, [file])
    }
  }
  return use
}
