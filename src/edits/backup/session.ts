// The changes that bring one session of the backup up to date.

import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { ifPresent, textOfError } from '../../errors.ts'
import { ByteSource } from '../../frames/source.ts'
import { takeoverOfLog } from '../../home/database.ts'
import { compare, contentOf } from '../../home/file-state.ts'
import { statOf } from '../../home/host-traces.ts'
import { encodeId } from '../../home/names.ts'
import type { Generation, SessionEntry } from '../../home/sessions.ts'
import type { Change } from '../../write/commit/commit.ts'
import { outcomeFor } from '../../write/outcome.ts'
import { stageOpened } from '../../write/stage.ts'
import type { Part } from '../../write/write.ts'
import { changeAt, displacing, isReadFailure, type Job, type Skip } from './job.ts'
import { stampOf } from './known.ts'
import { type Snapshot, takeSnapshot } from './snapshot.ts'
import { standingOf } from './standing.ts'
import { copiedDamaged, replacedHasMore, type SkipReason } from './words.ts'

export type Result = 'added' | 'extended' | 'followed' | 'healed' | 'unchanged' | 'skipped'

export interface Copied {
  entry: SessionEntry
  result: Result
  part: Part
}

/** Why a session is kept out of the backup's root, where that is known before its log is read. */
export type Bar = Pick<Skip, 'reason' | 'detail'>

/** Every root of the home goes into the one root of the backup, where a host looks without being told. */
function targetOf({ backup }: Job, file: string): string {
  return [backup.home.root, ...file.split(path.sep).slice(-3)].join(path.sep)
}

function generationsOf({ log, others }: SessionEntry): Generation[] {
  return [...others.filter(({ encoding }) => encoding === log.encoding), log]
}

export function isUnchanged(job: Job, entry: SessionEntry): boolean {
  // The backup may have a newer generation, which the home has lost.
  if (job.verify || job.backup.session(entry.id)?.log.path !== targetOf(job, entry.log.path)) return false
  return generationsOf(entry).every((log) => job.known.isUnchanged(log.path, targetOf(job, log.path)))
}

function asideFolder({ backup }: Job, { id, dir }: SessionEntry, isMisfit: boolean): string {
  const suffix = isMisfit ? `-${createHash('sha256').update(dir).digest('hex').slice(0, 8)}` : ''
  return path.join(backup.home.vault, 'aside', encodeId(id) + suffix)
}

async function copyAsItIs({ vault }: Job, file: string): ReturnType<typeof stageOpened> {
  const source = ByteSource.open(file)
  try {
    return await stageOpened(vault, source, source.size)
  } finally {
    source.close()
  }
}

/** Keeps the home's log where no host reads it, so that the turns behind its damage have a copy too. */
async function setAside(job: Job, entry: SessionEntry, skip: Skip, snapshot?: Snapshot): Promise<Change[]> {
  const target = path.join(asideFolder(job, entry, skip.reason === 'misfit'), path.basename(entry.log.path))
  const stamp = stampOf(entry.log.path)
  if (job.verify || !job.known.isUnchanged(entry.log.path, target)) {
    const copy = snapshot?.size ? snapshot : await copyAsItIs(job, entry.log.path)
    if (copy.size === 0 || compare(targetOf(job, entry.log.path), copy) !== 'other') return []
    const earlier = ifPresent(() => contentOf(target))
    const relation = compare(copy.staged, earlier)
    job.known.note(target, stamp, copy)
    skip.aside = target
    const change = changeAt(target, copy.staged, entry.id)
    return relation === 'same' ? [] : [relation === 'grown' ? change : displacing(job, change)]
  }
  skip.aside = target
  return []
}

function fixFor({ source, backup }: Job, entry: SessionEntry, reason: SkipReason): string | undefined {
  const repair = ['repair', source.nameOf(entry)]
  if (reason === 'scrubbed') return source.command(['scrub'])
  if (reason === 'differs') return source.command([...repair, '--from', backup.home.base])
  return reason === 'damaged' || reason === 'refused' ? source.command(repair) : undefined
}

async function holdBack(job: Job, entry: SessionEntry, bar: Bar, snapshot?: Snapshot): Promise<Copied> {
  const skip: Skip = { path: entry.log.path, session: entry.id, ...bar, fix: fixFor(job, entry, bar.reason) }
  job.skips.push(skip)
  if (bar.reason !== 'misfit') job.known.doubt(targetOf(job, entry.log.path))
  const changes =
    bar.reason === 'scrubbed'
      ? []
      : await setAside(job, entry, skip, snapshot).catch((error) =>
          isReadFailure(error, job) ? [] : Promise.reject(error),
        )
  return { entry, result: 'skipped', part: { changes, storeEdits: [] } }
}

/** Copies the older generations. The host no longer changes them, so a copy is replaced only by a file that we wrote or copied before. */
async function olderGenerations(job: Job, entry: SessionEntry): Promise<Change[]> {
  const changes: Change[] = []
  for (const { path: file } of generationsOf(entry).slice(0, -1)) {
    const [target, stamp] = [targetOf(job, file), stampOf(file)]
    if (!job.verify && job.known.isUnchanged(file, target)) continue
    const copy = await copyAsItIs(job, file)
    const earlier = ifPresent(() => contentOf(target))
    const relation = compare(copy.staged, earlier)
    const vouched = [job.known.of(target), ...job.source.backupsOf(entry.id).map((record) => record.file.after)]
    if (earlier && relation === 'other' && !job.force && !vouched.some((one) => one?.sha256 === copy.sha256)) {
      job.skips.push({ path: file, reason: 'damaged-file' })
      job.known.doubt(target)
      continue
    }
    job.known.note(target, stamp, copy)
    const change = changeAt(target, copy.staged, entry.id)
    if (relation !== 'same') changes.push(relation === 'grown' ? change : displacing(job, change))
  }
  return changes
}

/** What the backup has of the session and the home has not: its old place, another generation, a log that was set aside. */
function outdated(job: Job, entry: SessionEntry, kept: SessionEntry | undefined): string[] {
  const targets = generationsOf(entry).map((log) => targetOf(job, log.path))
  const aside = asideFolder(job, entry, false)
  return [
    ...(kept ? [...kept.others, kept.log] : []).map((log) => log.path).filter((file) => !targets.includes(file)),
    ...(ifPresent(() => fs.readdirSync(aside)) ?? []).map((name) => path.join(aside, name)),
  ]
}

/**
 * Whether a healthy log has the same bytes as its copy, so that there is nothing to write and no need to decode it.
 * That is the usual case with `--verify`, and after a file's times have changed.
 */
async function confirmCopy(job: Job, entry: SessionEntry): Promise<boolean> {
  const { log, others, id } = entry
  const [target, stamp, kept] = [targetOf(job, log.path), stampOf(log.path), job.backup.session(id)]
  if (kept?.log.path !== target || others.length > 0 || outdated(job, entry, kept).length > 0) return false
  if (statOf(target)?.size !== statOf(log.path)?.size || !(await job.isKnownHealthy(entry))) return false
  const content = contentOf(log.path)
  if (content.sha256 === null || compare(target, content) !== 'same') return false
  job.known.note(target, stamp, content)
  return true
}

async function bringUpToDate(job: Job, entry: SessionEntry): Promise<Copied> {
  const { source, backup, known } = job
  const { id, log } = entry
  const [target, stamp, kept] = [targetOf(job, log.path), stampOf(log.path), backup.session(id)]
  const snapshot = await takeSnapshot(job, log)
  const first = snapshot.size > 0 ? 'added' : 'damaged'
  const standing = kept ? await standingOf(job, { entry, snapshot, target, kept }) : first
  if (standing === 'damaged' || standing === 'differs' || standing === 'scrubbed')
    return holdBack(job, entry, { reason: standing }, snapshot)

  // Removals come first, since a session in two folders would fail the host's whole list.
  const changes = outdated(job, entry, kept).map((file) => displacing(job, changeAt(file, undefined, id)))
  const own = { ...changeAt(target, snapshot.staged, id), copyOf: { ...log, path: snapshot.staged } }
  if (standing !== 'same') changes.push(standing === 'extended' ? own : displacing(job, own))
  changes.push(...(await olderGenerations(job, entry)))
  for (const change of changes) if (change.path.startsWith(backup.home.root)) change.lock = path.dirname(change.path)
  known.note(target, stamp, snapshot)

  const repair = ['repair', source.nameOf(entry)]
  const notes = [
    ...(snapshot.isSound ? [] : [copiedDamaged({ fix: source.command(repair) })]),
    ...(standing === 'lossy' ? [replacedHasMore({ fix: `${source.command(repair)} --from` })] : []),
  ]
  const outcome = outcomeFor(id, { status: 'changed', applied: ['backup'], notes })
  const result = standing === 'same' ? 'unchanged' : standing === 'lossy' ? 'followed' : standing
  return { entry, result, part: { changes, storeEdits: [], ...(changes.length > 0 && { outcome }) } }
}

export async function planSession(job: Job, entry: SessionEntry, bar: Bar | undefined): Promise<Copied> {
  const { source } = job
  // Its log is stale, but it is still the only copy of the earlier turns that we can make.
  if (takeoverOfLog(entry)) job.skips.push({ path: entry.log.path, session: entry.id, reason: 'database' })
  if (bar) return holdBack(job, entry, bar)
  const unchanged: Copied = { entry, result: 'unchanged', part: { changes: [], storeEdits: [] } }
  if (isUnchanged(job, entry)) return unchanged
  source.pace.label = source.say({ en: `Copying ${entry.id}`, zh: `正在复制 ${entry.id}` })
  try {
    return (await confirmCopy(job, entry)) ? unchanged : await bringUpToDate(job, entry)
  } catch (error) {
    if (!isReadFailure(error, job)) throw error
    return holdBack(job, entry, { reason: 'unreadable', detail: source.say(textOfError(error)) })
  }
}
