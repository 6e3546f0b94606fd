// Our own records of a backup. No host reads them, so they need no gate.

import fs from 'node:fs'
import path from 'node:path'
import type { Home } from '../home/home.ts'
import {
  BACKUP_LABEL_VERSION,
  type BackupLabel,
  type BackupMemo,
  backupLabelFile,
  REMEMBERED_BACKUP_VERSION,
  rememberedBackupFile,
} from '../home/remembered-backup.ts'
import { makeFolder, writeDurably } from './commit/disk.ts'

function save(file: string, record: object): void {
  makeFolder(path.dirname(file))
  writeDurably(file, `${JSON.stringify(record, undefined, 2)}\n`)
}

export function rememberBackup(home: Pick<Home, 'vault'>, memo: BackupMemo): void {
  save(rememberedBackupFile(home), { version: REMEMBERED_BACKUP_VERSION, ...memo })
}

export function forgetBackup(home: Pick<Home, 'vault'>): void {
  fs.rmSync(rememberedBackupFile(home), { force: true })
}

export function labelBackup(dir: string, label: BackupLabel): void {
  save(backupLabelFile(dir), { version: BACKUP_LABEL_VERSION, ...label })
}
