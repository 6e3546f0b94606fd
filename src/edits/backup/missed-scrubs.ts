// A scrub that missed the backup, or a file of the home. Its secret is not stored, but the files that held it are known.

import fs from 'node:fs'
import path from 'node:path'
import type { Home } from '../../home/home.ts'
import { backupOf, type Operation, readOperations } from '../../home/journal.ts'
import { type BackupLabel, backupLabel, backupMemo } from '../../home/remembered-backup.ts'
import { digestOf } from '../../inventory/attached.ts'
import { labelBackup, rememberBackup } from '../../write/backup-records.ts'
import type { Part } from '../../write/write.ts'
import type { Left } from '../scrub/left.ts'
import { changeAt } from './job.ts'

export function missedScrubs(home: Home, { scrubbedUpTo }: BackupLabel): Operation[] {
  return readOperations(home.vault).filter(({ command, time }) => command === 'scrub' && time > scrubbedUpTo)
}

/** Notes that a scrub has reached the backup. An earlier one that did not may have had another secret, and stays missed. */
export function markScrubbed(home: Home, dir: string, operation: string | null, isWhole: boolean): void {
  const label = backupLabel(dir) as BackupLabel
  const now = new Date().toISOString()
  const isOnlyOne = missedScrubs(home, label).every(({ id }) => id === operation)
  labelBackup(dir, {
    ...label,
    ...(isOnlyOne && { scrubbedUpTo: now }),
    ...(isWhole && { scrubbedAt: now, needsScrub: undefined }),
  })
}

/** Keeps the files in which a scrub had to leave the secret out of later backups, until a scrub gets through. */
export function withhold(home: Home, report: { cleaned: { path: string }[]; left: Left[] }, isWhole: boolean): void {
  const memo = backupMemo(home)
  const cleaned = new Set(report.cleaned.map((file) => file.path))
  const earlier = isWhole ? [] : (memo?.withheld ?? []).filter((file) => !cleaned.has(file))
  const left = report.left.filter(({ reason }) => reason === 'refused' || reason === 'attachment-in-use')
  const withheld = [...new Set([...earlier, ...left.map((file) => file.path)])]
  if (memo && (memo.withheld || withheld.length > 0)) rememberBackup(home, { ...memo, withheld })
}

/** Removes the replaced copies of all that those scrubs changed, and the attachments that they retired. */
export function purge(backup: Home, scrubs: readonly Operation[]): Part[] {
  const masked = scrubs.flatMap(({ files }) => files)
  const owners = new Set(masked.map(({ session, path: name }) => session ?? name))
  const replaced = readOperations(backup.vault).flatMap((operation) =>
    operation.files
      .filter((file) => file.before && owners.has(file.session ?? file.path))
      .map((file) => backupOf(backup.vault, operation, file)),
  )
  const retired = masked.filter(({ path: name, after }) => !after && name.startsWith('attachments/') && digestOf(name))
  return [...replaced, ...retired.map(({ path: name }) => path.join(backup.base, name))]
    .filter((file) => fs.existsSync(file))
    .map((file) => ({ changes: [changeAt(file, undefined)], storeEdits: [] }))
}
