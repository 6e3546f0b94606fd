import type { Text } from '../../text/text.ts'

/** Why a file holds, or may hold, the secret after a scrub. */
export const LEFT_REASONS = {
  'damaged-log': {
    en: 'A damaged part cannot be read, and may hold it. Run `repair`, then `scrub --wipe-unreadable`',
    zh: '其中损坏的部分无法读取，可能含有密钥。请先运行 `repair`，再运行 `scrub --wipe-unreadable`',
  },
  'damaged-copy': {
    en: 'A damaged part of this copy cannot be read, and may hold it. `scrub --wipe-unreadable` zeroes that part',
    zh: '这份副本中损坏的部分无法读取，可能含有密钥。`scrub --wipe-unreadable` 会把这部分清零',
  },
  unreadable: { en: 'It cannot be read', zh: '无法读取' },
  vital: { en: 'It is in a name or a path that the host relies on', zh: '密钥位于宿主依赖的名称或路径中' },
  binary: {
    en: 'It is in a file that is not text. Delete the file if you can spare it',
    zh: '密钥位于非文本文件中。如果不再需要，请删除该文件',
  },
  'attachment-in-use': {
    en: 'It is in an attachment that a session outside this scrub may use, and would lose',
    zh: '密钥位于附件中，而本次清理范围之外的会话可能正在使用该附件，更改后会丢失它',
  },
  'damaged-attachment': {
    en: 'It is in an attachment that no longer matches its hash. Delete the file if you can spare it',
    zh: '密钥位于一个与其哈希值已不相符的附件中。如果不再需要，请删除该文件',
  },
  settings: {
    en: 'It is in a file of your own, such as your settings. Put the new key there',
    zh: '密钥位于你自己的文件（如配置文件）中。请在那里换上新的密钥',
  },
  database: {
    en: "The host's SQLite database may hold it, and is neither read nor changed. A clean log does not clean the session there",
    zh: '宿主的 SQLite 数据库中可能含有密钥，本工具不会读取或更改它。清理了日志，并不等于清理了数据库中的会话',
  },
  backup: {
    en: 'The backup could not be scrubbed. Mount its disk, or stop what uses it, and run `scrub` again',
    zh: '未能清理备份。请挂载它所在的磁盘，或停止正在使用它的程序，然后重新运行 `scrub`',
  },
  refused: { en: 'It cannot be changed', zh: '无法更改' },
} satisfies Record<string, Text>

export interface Left {
  /** Relative to the home. */
  path: string
  reason: keyof typeof LEFT_REASONS
  message: string
}
