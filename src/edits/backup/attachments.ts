import fs from 'node:fs'
import path from 'node:path'
import { ifPresent, textOfError } from '../../errors.ts'
import { contentOf } from '../../home/file-state.ts'
import { attachmentFiles, collectDigests, digestOf } from '../../inventory/attached.ts'
import type { Change } from '../../write/commit/commit.ts'
import { stageCopy } from '../../write/stage.ts'
import { changeAt, isReadFailure, type Job, withholds } from './job.ts'
import { stampOf } from './known.ts'

/** Relative to the home. */
export function everyAttachment({ source: { home } }: Job): string[] {
  const { folder } = home.attachments
  const found = ifPresent(() => fs.readdirSync(folder, { recursive: true, withFileTypes: true })) ?? []
  const files = found.filter((file) => file.isFile()).map((file) => path.join(file.parentPath, file.name))
  return files.filter(digestOf).map((file) => path.relative(home.base, file))
}

/** Those that the staged logs name. */
export async function attachmentsOf({ source }: Job, changes: readonly Change[]): Promise<string[]> {
  const digests = new Set<string>()
  for (const { path: file, staged } of changes)
    if (staged && file.includes('.jsonl')) await collectDigests(staged, digests, source.pace)
  return [...digests].flatMap((digest) => attachmentFiles(source.home.base, digest))
}

/** An attachment is stored under the hash of its bytes, so the name tells which side is damaged. */
async function planAttachment(job: Job, name: string): Promise<Change[]> {
  const { source, backup, known, vault } = job
  const [file, target] = [path.join(source.home.base, name), path.join(backup.home.base, name)]
  if (withholds(job, file) || (!job.verify && known.isUnchanged(file, target))) return []
  const [stamp, content] = [stampOf(file), contentOf(file)]
  if (content.sha256 !== digestOf(file)) {
    job.skips.push({ path: file, reason: 'damaged-file', fix: source.command(['repair']) })
    known.doubt(target)
    return []
  }
  const isThere = ifPresent(() => contentOf(target))?.sha256 === content.sha256
  const changes = isThere ? [] : [changeAt(target, (await stageCopy(vault, file)).staged)]
  known.note(target, stamp, content)
  return changes
}

export async function planAttachments(job: Job, names: readonly string[]): Promise<Change[]> {
  const { source } = job
  const changes: Change[] = []
  for (const name of names) {
    if (source.pace.due()) await source.pace.breathe(0)
    try {
      changes.push(...(await planAttachment(job, name)))
    } catch (error) {
      if (!isReadFailure(error, job)) throw error
      const detail = source.say(textOfError(error))
      job.skips.push({ path: path.join(source.home.base, name), reason: 'unreadable', detail })
    }
  }
  return changes
}
