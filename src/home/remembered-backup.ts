// The two records that tie a home to its backup: one in each. docs/backup.md describes them.

import path from 'node:path'
import { failure, orNothing } from '../errors.ts'
import { dict, name } from '../json.ts'
import type { Home } from './home.ts'
import { readJsonFile } from './side-file.ts'

export const REMEMBERED_BACKUP_VERSION = 1
export const BACKUP_LABEL_VERSION = 1

/** What a home knows of its backup. */
export interface BackupMemo {
  dir: string
  /** The id in the backup's label. */
  id?: string | undefined
  /** When a backup last ran to its end. */
  time?: string | undefined
  /** Files in which `scrub` found a secret and could not mask it, relative to the home. They are not copied. */
  withheld?: string[] | undefined
}

/** What a backup knows of itself. A folder without a label is not a backup. */
export interface BackupLabel {
  id: string
  /** The real path of the home that it is a copy of. */
  home: string
  /** Every `scrub` of that home up to this time has been dealt with. */
  scrubbedUpTo: string
  /** When a `scrub` last went through all of this backup. */
  scrubbedAt?: string | undefined
  /** A `scrub` never read this backup, and there are files here that may still hold its secret. */
  needsScrub?: boolean | undefined
}

/** The file in which `backup` notes where it keeps the second home. */
export function rememberedBackupFile({ vault }: Pick<Home, 'vault'>): string {
  return path.join(vault, 'backup.json')
}

export function backupMemo(home: Pick<Home, 'vault'>): BackupMemo | undefined {
  const stored = dict(orNothing(() => readJsonFile(rememberedBackupFile(home))))
  const dir = stored.version === REMEMBERED_BACKUP_VERSION ? name(stored.dir) : undefined
  const withheld = Array.isArray(stored.withheld) ? stored.withheld.map(String) : undefined
  return dir === undefined ? undefined : { dir, id: name(stored.id), time: name(stored.time), withheld }
}

/** The folder of the second home, if one is remembered. Its disk may not be mounted. */
export function rememberedBackup(home: Pick<Home, 'vault'>): string | undefined {
  return backupMemo(home)?.dir
}

export function backupLabelFile(dir: string): string {
  return path.join(dir, 'surgeon', 'backup-of.json')
}

/** `undefined` if the folder has none, as when its disk is not mounted. */
export function backupLabel(dir: string): BackupLabel | undefined {
  const file = backupLabelFile(dir)
  const stored = readJsonFile(file)
  if (stored === undefined) return undefined
  const { version, needsScrub, scrubbedAt } = dict(stored)
  const [id, home, scrubbedUpTo] = ['id', 'home', 'scrubbedUpTo'].map((key) => name(dict(stored)[key]))
  if (version === BACKUP_LABEL_VERSION && id && home && scrubbedUpTo)
    return { id, home, scrubbedUpTo, scrubbedAt: name(scrubbedAt), needsScrub: needsScrub === true || undefined }
  throw failure('unsupported', {
    en: `${file} is damaged, or was written by a newer dsh-surgeon.`,
    zh: `${file} 已损坏，或由更新版本的 dsh-surgeon 写入。`,
  })
}
