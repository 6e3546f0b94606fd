import path from 'node:path'
import { orNothing } from '../errors.ts'
import { dict, name } from '../json.ts'
import type { Home } from './home.ts'
import { readJsonFile } from './side-file.ts'

export const REMEMBERED_BACKUP_VERSION = 1

/** The file in which `backup` notes where it keeps the second home. */
export function rememberedBackupFile({ vault }: Pick<Home, 'vault'>): string {
  return path.join(vault, 'backup.json')
}

/** The folder of the second home, if one is remembered. Its disk may not be mounted. */
export function rememberedBackup(home: Pick<Home, 'vault'>): string | undefined {
  const { version, dir } = dict(orNothing(() => readJsonFile(rememberedBackupFile(home))))
  return version === REMEMBERED_BACKUP_VERSION ? name(dir) : undefined
}
