// Decides whether a log of the home may take the place of its copy.

import fs from 'node:fs'
import path from 'node:path'
import type { Context } from '../../context/context.ts'
import { type Content, compare, contentOf } from '../../home/file-state.ts'
import type { FileRecord, Operation } from '../../home/journal.ts'
import { parseLogName } from '../../home/names.ts'
import type { Generation, SessionEntry } from '../../home/sessions.ts'
import { isStartOf } from '../../inventory/speech.ts'
import { dict, list } from '../../json.ts'
import { withLog } from '../../log/file.ts'
import { type Copy, readCopy } from '../copies/copy.ts'
import { isReadFailure, type Job } from './job.ts'
import type { Snapshot } from './snapshot.ts'

/** How a log relates to its copy. `lossy` is like `followed`, but the home has lost events to damage since the copy was made. */
export type Standing = 'same' | 'extended' | 'followed' | 'lossy' | 'healed' | 'damaged' | 'differs' | 'scrubbed'

export interface Pair {
  entry: SessionEntry
  snapshot: Snapshot
  /** Where the log belongs in the backup. */
  target: string
  /** The session as the backup has it. */
  kept: SessionEntry
}

/** What our operations did to a session's logs, apart from appends. The newest comes first. */
function rewritesOf(context: Context, id: string): { operation: Operation; file: FileRecord }[] {
  return context
    .backupsOf(id)
    .filter(({ operation, file }) => operation.command !== 'clean' && !file.appendOnly)
    .filter(({ file }) => parseLogName(path.basename(file.path)))
}

/** Whether one of our operations has rewritten the log since it was copied, and the home still has what that left. */
function byOperation(job: Job, { entry, kept }: Pair, copy: Content): Standing | undefined {
  const copied = job.known.of(kept.log.path)?.time ?? fs.statSync(kept.log.path).mtime.toISOString()
  const names = [entry.log.path, kept.log.path].map((file) => path.basename(file))
  const all = rewritesOf(job.source, entry.id).filter(({ file }) => names.includes(path.basename(file.path)))
  const since = all.filter(({ operation }) => operation.time >= copied)
  const last = all.filter(({ operation }) => operation === all[0]?.operation)
  // An operation that was under way while the copy was made has an earlier time.
  if (since.length === 0 && !last.some(({ file }) => file.before?.sha256 === copy.sha256)) return undefined
  const stands = ({ path: stored, after }: FileRecord): boolean => {
    const file = path.resolve(job.source.home.base, stored)
    return after ? !fs.existsSync(file) || compare(file, after) !== 'other' : file !== entry.log.path
  }
  if (!last.every(({ file }) => stands(file))) return undefined
  const hasLost = ({ sessions }: Operation): boolean =>
    list(dict(sessions.find(({ id }) => id === entry.id)).lost).length > 0
  const wasCut = (since.findLast(({ file }) => file.before)?.file.before?.size ?? copy.size) < copy.size
  return wasCut || since.some(({ operation }) => hasLost(operation)) ? 'lossy' : 'followed'
}

/** Whether the copy was masked, and the log in the home was not. */
function isOnlyCopyScrubbed({ source, backup, known }: Job, { entry, kept }: Pair): boolean {
  const copied = known.of(kept.log.path)?.time ?? ''
  const wasScrubbed = (context: Context): boolean =>
    rewritesOf(context, entry.id).some(({ operation }) => operation.command === 'scrub' && operation.time >= copied)
  return wasScrubbed(backup) && !wasScrubbed(source)
}

function holdsAllOf(log: Copy, copy: Copy): boolean {
  const [format, copyFormat] = [log.diagnosis.layout.format, copy.diagnosis.layout.format]
  // A migration changes events, and not what was said.
  if (format > copyFormat && copy.isSound) return isStartOf(copy.speech, log.speech)
  if (copy.isSound) return format === copyFormat && isStartOf(copy.events.slice(0, copy.worked), log.events)
  const said = new Set(log.speech)
  return copy.speech.every((print) => said.has(print))
}

/** `undefined` if the log in the home lacks something that can be read in the copy. */
async function byContent(job: Job, { entry, snapshot, kept }: Pair): Promise<Standing | undefined> {
  const { source } = job
  const read = (log: Generation): Promise<Copy> =>
    withLog(log, source.pace, (file) => readCopy(file, source.around(entry)))
  const copy = await read(kept.log).catch((error) => (isReadFailure(error, job) ? undefined : Promise.reject(error)))
  if (!copy || !holdsAllOf(await read({ ...entry.log, path: snapshot.staged }), copy)) return undefined
  return copy.isSound ? 'followed' : 'healed'
}

export async function standingOf(job: Job, pair: Pair): Promise<Standing> {
  const { snapshot, target, kept } = pair
  const copy = contentOf(kept.log.path)
  const isInPlace = kept.log.path === target
  const relation = isInPlace ? compare(snapshot.staged, copy) : 'other'
  if (relation === 'same') return 'same'
  if (relation === 'grown') return snapshot.isSoundFrom(copy.size) ? 'extended' : 'damaged'
  if (!job.force && isOnlyCopyScrubbed(job, pair)) return 'scrubbed'
  if (!snapshot.isSound) return 'damaged'
  // The home still has the bytes that were copied, and the backup does not.
  const match = isInPlace ? job.known.of(target) : undefined
  if (match && compare(snapshot.staged, match) !== 'other' && compare(target, match) === 'other') return 'healed'
  const deliberate = byOperation(job, pair, copy)
  if (deliberate === 'followed') return deliberate
  return (await byContent(job, pair)) ?? deliberate ?? (job.force ? 'followed' : 'differs')
}
