import type { Text } from '../../text/text.ts'
import { grouped, plural } from '../../text/words.ts'
import { problem } from '../problem.ts'
import { plainly, rule, WARNING } from '../rule.ts'

interface Counts {
  count: number
  /** The first few, each as its id and title. */
  names: string[]
  inBackup: number
  inJournal: number
}

function waysBack({ count, inBackup, inJournal }: Counts): Text[] {
  const some = (part: number): Text =>
    part < count
      ? { en: `${grouped(part)} of them`, zh: `其中 ${grouped(part)} 个` }
      : { en: count === 1 ? 'it' : 'them', zh: count === 1 ? '它' : '它们' }
  const lost = count - inBackup - inJournal
  const [backup, journal, none] = [some(inBackup), some(inJournal), some(lost)]
  return [
    inBackup > 0 && { en: `The backup has ${backup.en}`, zh: `备份中有${backup.zh}` },
    inJournal > 0 && {
      en: `\`undo\` restores ${journal.en} to the state before an operation of ours, without later turns`,
      zh: `\`undo\` 可把${journal.zh}恢复到本工具某次操作之前的状态，但不含此后的轮次`,
    },
    lost > 0 && {
      en: `No copy is known for ${none.en}, and \`import <copy>\` would restore from one`,
      zh: `${none.zh}没有已知的副本，如能找到副本，可用 \`import <copy>\` 恢复`,
    },
  ].filter((way) => way !== false)
}

export const noLog = rule<Counts>({
  id: 'vanished-session/no-log',
  effect: WARNING,
  message(counts) {
    const { count, names } = counts
    const shown = count > names.length ? [...names, '…'] : names
    const ways = waysBack(counts)
    return plainly({
      en: `${plural(count, 'session has', 'sessions have')} vanished: ${shown.join(', ')}. ${ways.map(({ en }) => en).join('. ')}. If that was meant, \`dismiss\` ends this warning`,
      zh: `有 ${grouped(count)} 个会话消失了：${shown.join('、')}。${ways.map(({ zh }) => zh).join('。')}。如果是有意删除的，可用 \`dismiss\` 关闭此警告`,
    })
  },
})

export const vanishedSession = problem({
  code: 'vanished-session',
  title: { en: 'A session has vanished', zh: '有会话消失了' },
  cause: {
    en: "The backup, `workspace.json` or the host's cache knows of a session that has no log in this home. A cleaner, a sync tool or a plugin may have deleted its folder. Sessions that this tool removed do not count, nor do blank ones that only the host lists, nor those in another root or in SQLite. While a folder of sessions cannot be read, none is reported.",
    zh: '备份、`workspace.json` 或宿主的缓存中记有某个会话，但主目录中没有它的日志。它的文件夹可能被清理工具、同步工具或插件删除了。由本工具移除的会话、只有宿主列出的空白会话，以及位于其他会话根目录或 SQLite 中的会话都不算在内。只要还有会话文件夹无法读取，就不会报告此问题。',
  },
  cost: { en: 'The host no longer shows it, and says nothing.', zh: '宿主不再显示它，也不会给出任何提示。' },
  remedy: {
    en: '`import <copy> <session>` restores it from the backup or any other copy. If an operation of this tool kept its log, `undo --force` restores that. `doctor` gives the command. `dismiss` ends the warning, and `dismiss --dry-run` lists all such sessions.',
    zh: '`import <copy> <session>` 可从备份或其他副本中恢复它。如果本工具的某次操作保留了它的日志，可用 `undo --force` 恢复。`doctor` 会给出具体命令。`dismiss` 可关闭此警告，`dismiss --dry-run` 会列出所有这类会话。',
  },
  hostErrors: [],
  passes: true,
})
