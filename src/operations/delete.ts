import type { Context } from '../context/context.ts'
import { contextFor } from '../context/targets.ts'
import { holdsBackupOf, optionsInBackup } from '../edits/backup/place.ts'
import { type Deletion, planDelete } from '../edits/delete/plan.ts'
import { findMember, findNamed, type Named } from '../edits/delete/targets.ts'
import { backupKeeps, backupMissed } from '../edits/delete/words.ts'
import { failure, SurgeonError } from '../errors.ts'
import { rememberedBackup } from '../home/remembered-backup.ts'
import type { SessionEntry } from '../home/sessions.ts'
import type { WriteReport } from '../write/outcome.ts'
import { type WriteOptions, write } from '../write/write.ts'

export interface DeleteOptions extends WriteOptions {
  /** The one session is a lead, and this member of it is deleted. The member's log may be gone already. */
  member?: string | undefined
  /** Also remove our backups, the copy in the remembered backup, and attachments that nothing else names. No undo. */
  forever?: boolean | undefined
}

export interface DeleteReport extends WriteReport, Deletion {
  /** With `forever`: the remembered backup, and the sessions that go from it. */
  backup?: { dir: string; sessions: string[] }
}

/** The same deletion in the remembered backup, added to the report on the home. One that is out of reach is listed as left. */
async function withBackup(context: Context, report: DeleteReport, options: DeleteOptions): Promise<DeleteReport> {
  const dir = rememberedBackup(context.home)
  const ids = report.deleted.filter(({ hasNamesake }) => !hasNamesake).map(({ id }) => id)
  if (dir === undefined || ids.length === 0) return report
  const missed = (): DeleteReport => {
    const roots = report.deleted.filter(({ id, parent }) => ids.includes(id) && !ids.includes(parent ?? ''))
    const command = context.command(['delete', '--forever', '--', ...roots.map(({ id }) => id)])
    return { ...report, left: [...report.left, { path: dir, message: context.tell(backupMissed({ command })) }] }
  }
  if (!holdsBackupOf(context.home, dir)) return missed()
  const inBackup = optionsInBackup(context, dir, options)
  try {
    const done = await write<Deletion>({ command: 'delete', repeatable: true }, inBackup, (backup, vault) => {
      const entries = backup.entries.filter(({ id }) => ids.includes(id))
      const absent = ids.filter((id) => !backup.context.session(id)).map((id) => ({ id }))
      return planDelete(backup.context, vault, { entries, absent }, { forever: true, isBackup: true })
    })
    const sum = (kind: 'copies' | 'attachments'): number => (report.purged?.[kind] ?? 0) + (done.purged?.[kind] ?? 0)
    return {
      ...report,
      operation: report.operation ?? done.operation,
      backup: { dir, sessions: done.deleted.filter(({ turns }) => turns !== undefined).map(({ id }) => id) },
      purged: { copies: sum('copies'), attachments: sum('attachments') },
      left: [...report.left, ...done.left],
    }
  } catch (error) {
    if (!(error instanceof SurgeonError) || ['interrupted', 'confirmation-required'].includes(error.code)) throw error
    return missed()
  }
}

async function findDeleted(context: Context, sessions: readonly string[], options: DeleteOptions): Promise<Named> {
  const { member, forever = false } = options
  if (sessions.length === 0 || (member !== undefined && sessions.length > 1))
    throw failure('usage', {
      en: 'Name the sessions to delete, or one lead with --member.',
      zh: '请指定要删除的会话，或指定一个负责人并加上 --member。',
    })
  const named = await findNamed(context, sessions, forever && member === undefined)
  return member === undefined ? named : findMember(context, named.entries[0] as SessionEntry, member)
}

/** Removes sessions with their children and every entry for them. Forks stay. `undo` brings them back, unless `forever` is set. */
export async function deleteSessions(sessions: readonly string[], options: DeleteOptions = {}): Promise<DeleteReport> {
  const { forever = false, confirm } = options
  const inHome = (manner: DeleteOptions): Promise<DeleteReport> =>
    write<Deletion>({ command: 'delete', sessions, findsSessions: true }, manner, async ({ context }, vault) => {
      const proposal = await planDelete(context, vault, await findDeleted(context, sessions, options), { forever })
      const dir = forever || options.live ? undefined : rememberedBackup(context.home)
      if (dir !== undefined) proposal.parts.push({ changes: [], storeEdits: [], notes: [backupKeeps({ dir })] })
      return proposal
    })
  if (!forever) return inHome(options)
  // One question covers both homes, so its plan says what goes from the backup too.
  const context = await contextFor(sessions, options)
  let isAgreed = false
  const askOnce = async (plan: WriteReport): Promise<boolean> => {
    const whole = await withBackup(context, plan as DeleteReport, { ...options, dryRun: true })
    isAgreed = (await confirm?.(whole)) ?? true
    return isAgreed
  }
  const report = await inHome({ ...options, confirm: confirm && askOnce })
  const mustAsk = confirm && !isAgreed
  return withBackup(context, report, {
    ...options,
    confirm: mustAsk ? () => askOnce({ ...report, dryRun: true }) : undefined,
  })
}
