import fs from 'node:fs'
import path from 'node:path'
import { type Context, commandLine, hostFields } from '../context/context.ts'
import { findInOneHome, openContext } from '../context/targets.ts'
import type { Job, Skip } from '../edits/backup/job.ts'
import { Known } from '../edits/backup/known.ts'
import { missedScrubs, purge } from '../edits/backup/missed-scrubs.ts'
import { choosePlace, type Place } from '../edits/backup/place.ts'
import { type BackupPlan, planBackup, type Scope } from '../edits/backup/plan.ts'
import type { Result } from '../edits/backup/session.ts'
import { notRemembered, SKIP_REASONS } from '../edits/backup/words.ts'
import { asSurgeonError, failure, messageOf, orNothing, SurgeonError } from '../errors.ts'
import { type Operation, readOperations } from '../home/journal.ts'
import { type BackupMemo, backupMemo } from '../home/remembered-backup.ts'
import { allRootsOf } from '../inventory/inventory.ts'
import { VerdictCache } from '../report/verdict-cache.ts'
import { joined } from '../text/text.ts'
import { forgetBackup, labelBackup, rememberBackup } from '../write/backup-records.ts'
import { reportOf, type WriteReport } from '../write/outcome.ts'
import { Vault } from '../write/vault.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface BackupOptions extends WriteOptions {
  /** Only these sessions, with their children and attachments. Default: the whole home. */
  sessions?: readonly string[] | undefined
  /** Read every file on both sides, also those that seem unchanged. */
  verify?: boolean | undefined
  /** Follow a log that is undamaged and lacks events of its copy, although no operation explains that. */
  force?: boolean | undefined
  /** Stop remembering the backup, and leave it as it is. */
  forget?: boolean | undefined
}

/** `operation`, `undo` and `sessions` are about the backup, which is the home that is written. */
export interface BackupReport extends WriteReport {
  /** `null` only where there was none to forget. */
  backup: string | null
  forgotten?: boolean
  copied: { id: string; result: Exclude<Result, 'unchanged' | 'skipped'> }[]
  /** How many sessions were in step already, and how many files of attachments were copied. */
  unchanged: number
  attachments: number
  onlyInBackup: string[]
  skipped: (Omit<Skip, 'detail'> & { message: string })[]
  /** Set if replaced copies were kept: the command that frees the old ones. */
  prune?: string
}

interface Round {
  report: WriteReport
  plan: BackupPlan
  job: Job
}

/** The backup has no settings, so it is judged for the home's host and presets. */
function optionsFor(dir: string, { host, home }: Context, options: BackupOptions): WriteOptions {
  const { program, env, lang, plain, signal, onProgress, dryRun, hostStopped } = options
  const judge = { host: host.release ?? `v${host.format}`, presets: [...home.config.catalog.keys()] }
  return { program, env, lang, plain, signal, onProgress, dryRun, hostStopped, ...judge, home: dir }
}

/** Runs that only added to the backup have nothing to undo, and a run at each turn's end would fill `history` with them. */
async function dropSpentRuns({ backup }: Job, latest: string): Promise<void> {
  const isSpent = ({ id, command, irreversible }: Operation): boolean =>
    id !== latest && command === 'backup' && irreversible === true
  const spent = readOperations(backup.home.vault).filter(isSpent)
  const vault = new Vault(backup.home, false)
  try {
    for (const { id } of spent) await vault.dropOperation(id)
  } finally {
    vault.close()
  }
}

async function copyOnce(dir: string, source: Context, scope: Scope, options: BackupOptions): Promise<Round> {
  let [job, plan, planned] = [] as unknown as [Job, BackupPlan, string[][]]
  const request = { command: 'backup', repeatable: true }
  const report = await write(request, optionsFor(dir, source, options), async ({ context: backup }, vault) => {
    // The backup is locked first, so that no other run changes a copy between its comparison and its replacement.
    await vault.open()
    const { verify = false, force = false } = options
    const unmasked = backupMemo(source.home)?.withheld ?? []
    const withheld = new Set(unmasked.map((file) => path.resolve(source.home.base, file)))
    const known = new Known(backup.home)
    let verdicts: VerdictCache | undefined
    const isKnownHealthy: Job['isKnownHealthy'] = async (entry) => {
      verdicts ??= VerdictCache.open(source)
      return (await verdicts.findClean(entry)) !== undefined
    }
    job = { source, backup, vault, known, isKnownHealthy, verify, force, withheld, skips: [], displacing: new Set() }
    plan = await planBackup(job, scope)
    planned = plan.parts.map(({ changes }) => changes.map((change) => change.path))
    const changes = plan.parts.flatMap((part) => part.changes)
    // The old copy of a log that has only grown is the start of the new one, so keeping it would only fill the disk.
    const irreversible = changes.some(({ expected }) => expected) && !changes.some((one) => job.displacing.has(one))
    return { parts: plan.parts, partial: true, irreversible }
  })
  if (!options.dryRun) {
    const unwritten = new Set(planned.filter((_, index) => plan.parts[index]?.changes.length === 0).flat())
    // These two steps may fail: the backup is complete without them, and the next run does both again.
    orNothing(() => job.known.save(unwritten))
    if (report.operation) await dropSpentRuns(job, report.operation).catch(asSurgeonError)
  }
  return { report, plan, job }
}

/** A log that the gate refuses is set aside in a second round, so that it is not left without a copy. */
async function copy(dir: string, source: Context, scope: Scope, options: BackupOptions): Promise<Round> {
  const first = await copyOnce(dir, source, scope, options)
  const failed = first.report.sessions.filter(({ status }) => status === 'failed')
  if (failed.length === 0) return first
  const refusals = new Map(failed.map(({ id, error }) => [id, error?.message ?? '']))
  const named = scope.roots.flatMap(({ home }) => home.sessions).filter(({ id }) => refusals.has(id))
  const second = await copyOnce(dir, source, { ...scope, named, refusals }, { ...options, verify: false })
  first.job.skips.push(...second.job.skips.filter(({ reason }) => reason === 'refused'))
  first.report.operation ??= second.report.operation
  return first
}

/** Returns whether the backup may still hold the secret of a scrub that it missed. */
async function catchUp(place: Place, scrubs: Operation[], round: Round, options: BackupOptions): Promise<boolean> {
  const { dir, label } = place
  const { job, plan, report } = round
  const last = scrubs.at(-1)
  if (!last || options.dryRun) return label.needsScrub === true
  const request = { command: 'backup', repeatable: true }
  const purged = await write(request, optionsFor(dir, job.source, options), async ({ context }) => ({
    parts: purge(context.home, scrubs),
    partial: true,
    irreversible: true,
  }))
  const isBehind = [report, purged].some((one) => one.notWritten || one.sessions.some(({ error }) => error))
  const hasMore = isBehind || plan.absent.length > 0 || job.skips.length > 0
  const needsScrub = label.needsScrub === true || (hasMore && last.time > (label.scrubbedAt ?? ''))
  labelBackup(dir, { ...label, scrubbedUpTo: last.time, needsScrub })
  return needsScrub
}

function reportOn({ report, plan, job }: Round, dir: string): BackupReport {
  const { source } = job
  const { undo: _undo, ...common } = report
  const inBackup = (words: string[]): string => commandLine(words, { program: source.options.program, home: dir })
  const isUndoable = report.operation !== null && !report.irreversible
  const keepsCopies = plan.parts.some(({ changes }) => changes.some((change) => job.displacing.has(change)))
  return {
    ...common,
    ...hostFields(source.host),
    ...(isUndoable && { undo: inBackup(['undo', report.operation as string]) }),
    ...(keepsCopies && { prune: inBackup(['history', '--prune', '30d']) }),
    backup: dir,
    copied: plan.copied.flatMap(({ entry: { id }, result, part }) =>
      result === 'unchanged' || result === 'skipped' || part.changes.length === 0 ? [] : { id, result },
    ),
    unchanged: plan.copied.filter(({ result }) => result === 'unchanged').length,
    attachments: plan.attachments,
    onlyInBackup: plan.absent,
    skipped: job.skips.map(({ detail, ...skip }) => ({
      ...skip,
      message: source.say(SKIP_REASONS[skip.reason]) + (detail ? ` ${detail}` : ''),
    })),
  }
}

function forget(source: Context, dir: string | undefined, { dryRun }: BackupOptions): BackupReport {
  if (dir !== undefined)
    throw failure('usage', { en: 'Give a folder or --forget, not both.', zh: '不能同时指定文件夹和 --forget。' })
  const backup = backupMemo(source.home)?.dir ?? null
  if (!dryRun) forgetBackup(source.home)
  const planned = { host: hostFields(source.host), sessions: [], notes: [], findings: [], refusals: [] }
  const nothing = { copied: [], unchanged: 0, attachments: 0, onlyInBackup: [], skipped: [] }
  return { ...reportOf(source, planned, null, dryRun), ...nothing, backup, forgotten: backup !== null }
}

/** A home on a disk that is full or read-only needs its backup most, so this failure is only a note. */
function remember(source: Context, memo: BackupMemo): string[] {
  try {
    rememberBackup(source.home, { withheld: backupMemo(source.home)?.withheld, ...memo })
    return []
  } catch (error) {
    return [source.tell(notRemembered({ cause: messageOf(error) }))]
  }
}

async function bringUpToDate(
  source: Context,
  roots: Context[],
  place: Place,
  options: BackupOptions,
): Promise<BackupReport> {
  const { dir, label } = place
  const { sessions = [], dryRun } = options
  const scrubs = missedScrubs(source.home, label)
  const { entries } = sessions.length > 0 ? await findInOneHome(sessions, options, source) : { entries: undefined }
  // All that a missed scrub has masked must be copied before the replaced copies go.
  const scope = { roots, named: scrubs.length > 0 ? undefined : entries, refusals: new Map() }
  const memo = { dir, id: label.id }
  if (!dryRun && place.isUnlabelled) labelBackup(dir, label)
  if (!dryRun && place.isUnlabelled) remember(source, memo)
  // A dry run for a folder that is not there yet plans for an empty one.
  const scratch = new Vault(source.home, true)
  try {
    const round = await copy(fs.existsSync(dir) ? dir : await scratch.open(), source, scope, options)
    if (await catchUp(place, scrubs, round, options))
      round.job.skips.push({ path: dir, reason: 'unscrubbed', fix: source.command(['scrub']) })
    if (!dryRun) round.report.notes.push(...remember(source, { ...memo, time: new Date().toISOString() }))
    return reportOn(round, dir)
  } finally {
    scratch.close()
  }
}

/** Brings a second home up to date with this one, and remembers where it is. It takes no lock in this home. */
export async function backup(dir?: string, options: BackupOptions = {}): Promise<BackupReport> {
  const source = await openContext(options)
  if (source.home.dir === undefined)
    throw failure('usage', { en: '--home must be a home.', zh: '--home 必须是一个主目录。' })
  if (options.forget) return forget(source, dir, options)
  const roots = await allRootsOf(source)
  const folders = roots.map(({ home }) => home.root)
  const place = choosePlace(source, folders, dir)
  return bringUpToDate(source, roots, place, options).catch((cause): never => {
    const error = cause instanceof SurgeonError ? cause : asSurgeonError(cause)
    if (!/ENOSPC|EDQUOT/.test(error.message)) throw error
    const prune = commandLine(['history', '--prune', '30d'], { program: options.program, home: place.dir })
    const advice = {
      en: `The disk is full. This frees the old copies that the backup keeps: ${prune}`,
      zh: `磁盘已满。以下命令可释放备份中保留的旧副本：${prune}`,
    }
    throw failure(error.code, joined([error.text, advice]))
  })
}
