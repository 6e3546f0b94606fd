// Decides whether a folder may hold a home's backup.

import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import type { Context, Options } from '../../context/context.ts'
import { failure, ifPresent, orNothing } from '../../errors.ts'
import type { Home } from '../../home/home.ts'
import { type BackupLabel, backupLabel, backupLabelFile, backupMemo } from '../../home/remembered-backup.ts'
import { isSameFolder } from '../../home/sessions.ts'
import { unlessBad } from '../../home/side-file.ts'
import type { Phrase } from '../../text/phrase.ts'

/** What a system puts on an empty disk. */
const OF_THE_SYSTEM =
  /^(lost\+found|\.DS_Store|\.Trash.*|\.fseventsd|\.Spotlight-V100|System Volume Information|\$RECYCLE\.BIN|desktop\.ini)$/

export interface Place {
  dir: string
  label: BackupLabel
  /** The label is not on the disk in this form yet. */
  isUnlabelled: boolean
}

function realPath(place: string): string {
  const parent = path.dirname(place)
  const real = ifPresent(() => fs.realpathSync.native(place))
  return real ?? (parent === place ? place : path.join(realPath(parent), path.basename(place)))
}

function isWithin(inner: string, outer: string): boolean {
  return path.join(realPath(inner), path.sep).startsWith(path.join(realPath(outer), path.sep))
}

/** A home that was moved takes its backup along. A copy of a home does not, while the first still uses it. */
function isOwn(home: Home, { id, home: owner }: BackupLabel): boolean {
  if (isSameFolder(home.base, owner)) return true
  return backupMemo(home)?.id === id && backupMemo({ vault: path.join(owner, 'surgeon') })?.id !== id
}

/** Whether `dir` can be read, and holds this home's backup. */
export function holdsBackupOf(home: Home, dir: string): boolean {
  const label = orNothing(() => backupLabel(dir))
  return label !== undefined && isOwn(home, label)
}

/** A first run that was killed may have left the start of the label. */
function isEmpty(dir: string): boolean {
  const label = backupLabelFile(dir)
  const isOurs = (name: string): boolean =>
    path.join(dir, name) === path.dirname(label) &&
    fs.readdirSync(path.dirname(label)).every((inner) => inner === `${path.basename(label)}.tmp`)
  return (ifPresent(() => fs.readdirSync(dir)) ?? []).every((name) => OF_THE_SYSTEM.test(name) || isOurs(name))
}

function admitNew(context: Context, dir: string): void {
  const parent = path.dirname(dir)
  if (backupMemo(context.home)?.dir === dir) {
    const forget = context.command(['backup', '--forget'])
    throw failure('not-found', {
      en: `The backup is not at ${dir}. Its disk may not be mounted, so nothing was written. To start a new one there, first run: ${forget}`,
      zh: `${dir} 处没有备份。它所在的磁盘可能没有挂载，因此未写入任何内容。若要在那里重新建立备份，请先运行：${forget}`,
    })
  }
  const isFolder = (place: string): boolean | undefined => ifPresent(() => fs.statSync(place).isDirectory())
  if (!isFolder(parent) || (isFolder(dir) === undefined && ifPresent(() => fs.lstatSync(dir))))
    throw failure('not-found', {
      en: `The folder that would hold ${dir} is not there. Mount its disk, or create it.`,
      zh: `用来存放 ${dir} 的文件夹不存在。请挂载它所在的磁盘，或先创建它。`,
    })
  if (isFolder(dir) === false || !isEmpty(dir))
    throw failure('not-allowed', {
      en: `${dir} holds something that is not a backup. Name a new or an empty folder.`,
      zh: `${dir} 中已有其他内容，并不是备份。请指定一个新的或空的文件夹。`,
    })
}

/** A label that the disk has spoilt is made again from what the home remembers. */
function spoiltLabel(home: Home, dir: string): BackupLabel | undefined {
  const { id, time, dir: remembered } = backupMemo(home) ?? {}
  const faults: Phrase[] = []
  unlessBad(() => backupLabel(dir), faults)
  const isKnown = faults.length > 0 && remembered === dir && id && time
  return isKnown ? { id, home: realPath(home.base), scrubbedUpTo: time } : undefined
}

/** `roots` are all the folders that hold the home's sessions. Nothing is written. */
export function choosePlace(context: Context, roots: readonly string[], given: string | undefined): Place {
  const { home } = context
  const dir = given ? path.resolve(given) : backupMemo(home)?.dir
  if (dir === undefined || given === '')
    throw failure('usage', {
      en: 'Name the folder for the backup, best on another disk. It is remembered for the next time.',
      zh: '请指定存放备份的文件夹，最好位于另一块磁盘上。下次会记住它。',
    })
  const clash = [home.base, ...roots].find((own) => isWithin(dir, own) || isWithin(own, dir))
  if (clash !== undefined)
    throw failure('not-allowed', {
      en: `A backup must lie apart from what it copies, and ${dir} is in or around ${clash}. Name another folder.`,
      zh: `备份必须与被备份的内容分开存放，而 ${dir} 与 ${clash} 互相包含。请指定另一个文件夹。`,
    })
  const remade = spoiltLabel(home, dir)
  if (remade) return { dir, label: remade, isUnlabelled: true }
  const [label, owner] = [backupLabel(dir), realPath(home.base)]
  if (!label) {
    admitNew(context, dir)
    return { dir, label: { id: randomUUID(), home: owner, scrubbedUpTo: new Date().toISOString() }, isUnlabelled: true }
  }
  if (!isOwn(home, label))
    throw failure('not-allowed', {
      en: `${dir} is the backup of another home, ${label.home}. Name another folder. \`import\` brings its sessions here.`,
      zh: `${dir} 是另一个主目录 ${label.home} 的备份。请指定另一个文件夹。可以用 \`import\` 导入其中的会话。`,
    })
  return { dir, label: { ...label, home: owner }, isUnlabelled: label.home !== owner }
}

/** The options with which a command does in the backup at `dir` what it did in the home, for the same host. */
export function optionsInBackup<Given extends Options>({ host }: Context, dir: string, options: Given): Given {
  // A running host and a chosen root belong to the home alone.
  return { ...options, live: undefined, root: undefined, home: dir, host: host.release ?? `v${host.format}` }
}
