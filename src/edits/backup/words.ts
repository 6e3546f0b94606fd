import { phrase } from '../../text/phrase.ts'
import type { Text } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'

/** Why the backup does not have something as the home has it. */
export const SKIP_REASONS = {
  damaged: {
    en: 'Its log in the home is damaged, so the backup keeps what it had.',
    zh: '它在主目录中的日志已损坏，因此备份保持原样。',
  },
  differs: {
    en: "The backup has events that its log in the home lacks, and no operation in `history` took them out. The backup keeps them. If the home's log is the right one, add --force.",
    zh: '备份中有一些事件是主目录中的日志所没有的，而 `history` 中没有移除它们的操作。备份会保留这些事件。如果主目录中的日志才是对的，请加上 --force。',
  },
  refused: {
    en: 'The host would not accept its log, so the backup keeps what it had.',
    zh: '宿主无法接受它的日志，因此备份保持原样。',
  },
  misfit: {
    en: 'It cannot lie among the other sessions: its id is taken, its encoding differs, or it has no folder.',
    zh: '它无法与其他会话放在一起：ID 重复、编码不同，或没有自己的文件夹。',
  },
  scrubbed: {
    en: 'In the home it still holds a secret that was to be scrubbed, so it was not copied.',
    zh: '它在主目录中仍含有本应清除的密钥，因此没有复制。',
  },
  unscrubbed: {
    en: 'A `scrub` could not reach the backup, and what only the backup has may still hold the secret.',
    zh: '有一次 `scrub` 未能处理备份，只存在于备份中的内容可能仍含有密钥。',
  },
  'damaged-file': {
    en: 'It is damaged in the home, so it was not copied.',
    zh: '它在主目录中已损坏，因此没有复制。',
  },
  unreadable: { en: 'It could not be read.', zh: '无法读取。' },
  database: {
    en: "The host's SQLite database has taken it over. dsh-surgeon does not read that, so the turns in it are not backed up.",
    zh: '它已由宿主的 SQLite 数据库接管。dsh-surgeon 不会读取该数据库，因此其中的轮次没有备份。',
  },
} satisfies Record<string, Text>

export type SkipReason = keyof typeof SKIP_REASONS

export const copiedDamaged = phrase<{ fix: string }>('backup/copied-damaged', ({ fix }) => ({
  en: `Its log is damaged, and the backup had no better copy, so it was copied as it is. To mend it: ${fix}`,
  zh: `它的日志已损坏，而备份中没有更好的副本，因此按原样复制。修复命令：${fix}`,
}))

export const replacedHasMore = phrase<{ fix: string }>('backup/replaced-has-more', ({ fix }) => ({
  en: `The copy that this replaces may have turns that the home lost. It is kept in the backup's \`history\` until you prune that. To get them back: ${fix} <that copy>`,
  zh: `被替换的副本中可能有主目录已丢失的轮次。它会保留在备份的 \`history\` 中，直到被清理。找回命令：${fix} <该副本>`,
}))

export const staysInBackup = phrase<{ count: number }>('backup/stays', ({ count }) => ({
  en: `The backup keeps ${plural(count, 'session')} that the home does not have.`,
  zh: `备份中保留着 ${grouped(count)} 个主目录中没有的会话。`,
}))

export const notRemembered = phrase<{ cause: string }>('backup/not-remembered', ({ cause }) => ({
  en: `The home could not be written to (${cause}), so it does not remember this backup.`,
  zh: `无法写入主目录（${cause}），因此它没有记住这次备份。`,
}))
