import { phrase } from '../text/phrase.ts'
import type { Text } from '../text/text.ts'

const UNSEEN_REASONS = {
  'absent-root': { en: 'this sessions root is not there', zh: '这个会话根目录不存在' },
  'empty-root': {
    en: 'this sessions root is empty, as it would be if its disk were not mounted',
    zh: '这个会话根目录是空的，可能是它所在的磁盘没有挂载',
  },
  'absent-backup': {
    en: 'the backup is not there, and its disk may not be mounted',
    zh: '备份不在这里，它所在的磁盘可能没有挂载',
  },
  'damaged-journal': {
    en: 'a record of an earlier operation cannot be read, as `history` shows',
    zh: '此前某次操作的记录无法读取，详见 `history`',
  },
  'unknown-root': {
    en: 'its files do not tell where this profile keeps its sessions',
    zh: '无法从配置文件得知这个 profile 把会话保存在哪里',
  },
  'dangling-link': {
    en: 'this link leads nowhere, perhaps to a disk that is not mounted',
    zh: '这个链接的目标不存在，可能位于没有挂载的磁盘上',
  },
  unlistable: { en: 'this folder cannot be listed', zh: '无法列出这个文件夹' },
  unreadable: { en: 'this file cannot be read in full', zh: '无法完整读取这个文件' },
  placeholder: { en: 'this file has not been downloaded from iCloud', zh: '这个文件尚未从 iCloud 下载' },
  archive: { en: 'this archive may hold sessions', zh: '这个压缩包中可能有会话' },
  'damaged-archive': {
    en: 'this archive is cut short or damaged, so some of what it held may be missing',
    zh: '这个压缩包不完整或已损坏，其中的部分内容可能缺失',
  },
  'partly-read': {
    en: 'a part of this file is cut off or damaged in the archive, so only the rest was read',
    zh: '这个文件的一部分在压缩包中缺失或损坏，只读取了其余部分',
  },
  'bad-checksum': {
    en: "the archive's checksum fails, so this file may have been altered",
    zh: '压缩包的校验和不符，这个文件的内容可能已被改变',
  },
  'bad-name': {
    en: 'this path leads out of the archive, or cannot be the name of a file',
    zh: '这个路径指向压缩包之外，或不能用作文件名',
  },
  'not-a-file': { en: 'a link or a device in an archive is not followed', zh: '不会跟随压缩包中的链接或设备' },
  database: {
    en: 'the host keeps sessions in this SQLite database, which dsh-surgeon does not read',
    zh: '宿主把会话保存在这个 SQLite 数据库中，dsh-surgeon 不会读取它',
  },
} satisfies Record<string, Text>

/** A place that may hold sessions, and that could not be read. It must never be taken for empty. */
export interface Unseen {
  path: string
  reason: keyof typeof UNSEEN_REASONS
}

/** Whether sessions were at this place, by all signs, and are out of reach for now. */
export function hidesSessions({ reason }: Unseen): boolean {
  return ['absent-root', 'empty-root', 'dangling-link', 'placeholder'].includes(reason)
}

/** Adds the folders that could not be listed, unless they are there already. */
export function withUnlistable(unseen: readonly Unseen[], folders: readonly { path: string }[]): Unseen[] {
  const others = folders.filter(({ path }) => !unseen.some((known) => known.path === path))
  return [...unseen, ...others.map(({ path }): Unseen => ({ path, reason: 'unlistable' }))]
}

export function reasonFor({ reason }: Unseen): Text {
  const { en, zh } = UNSEEN_REASONS[reason]
  return { en: `${en}.`, zh: `${zh}。` }
}

export const unseenPhrase = phrase<Unseen>('inventory/unseen', ({ path, reason }) => ({
  en: `${path}: ${UNSEEN_REASONS[reason].en}.`,
  zh: `${path}：${UNSEEN_REASONS[reason].zh}。`,
}))
