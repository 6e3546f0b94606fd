import type { ImportOptions } from '../../index.ts'
import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const importCommand = command<ImportOptions>({
  usage: 'import <source>',
  summary: { en: 'Bring in sessions from another home or a backup', zh: '从另一个主目录或备份中导入会话' },
  details: {
    en: '<source> is a home, or one session folder. Children, attachments, titles and workspace entries come too. A longer copy extends the session that is here, and a diverged one is kept beside it. The source is never written.',
    zh: '<source> 可以是一个主目录，也可以是单个会话文件夹。子会话、附件、标题和工作区条目会一并导入。更长的副本会接在已有会话之后，出现分歧的副本则保留在它旁边。绝不会写入来源。',
  },
  examples: ['import /mnt/old/.dsh --dry-run', "import ./backup --map 'C:\\work=/home/me/work'"],
  writes: true,
  fails: { en: 'a session, a file or a scheduled task was left out', zh: '有会话、文件或定时任务被跳过' },
  flags: (parsed, say) =>
    parsed
      .option(
        '--map <old-dir=new-dir>',
        say({
          en: 'where a project folder is on this machine; can be repeated',
          zh: '项目文件夹在本机的位置，可多次指定',
        }),
        (text: string, earlier: string[] = []) => [...earlier, text],
      )
      .option('--skip-refused', say({ en: 'leave out sessions that cannot be imported', zh: '跳过无法导入的会话' })),
  async run(call) {
    const operations = await import('../../index.ts')
    const report = await operations.importSessions(call.args[0] as string, call.options)
    return (
      (await showWrite(call, report)) || Number(report.skipped.length > 0 || report.sessions.some(({ error }) => error))
    )
  },
})
