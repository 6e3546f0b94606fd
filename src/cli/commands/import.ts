import type { ImportOptions } from '../../index.ts'
import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const importCommand = command<ImportOptions>({
  usage: 'import <copy> [session...]',
  summary: { en: 'Bring in sessions from another home or a backup', zh: '从另一个主目录或备份中导入会话' },
  details: {
    en: '<copy> is a home, any folder that holds sessions, a log, a zip or tar of these, or the ZIP that the host exports. With [session...], only those are taken. Children, attachments, titles and workspace entries come too. A longer copy extends the session that is here, and a diverged one is kept beside it. The source is never written.',
    zh: '<copy> 可以是主目录、任何存有会话的文件夹、单个日志、它们的 zip 或 tar 压缩包，或宿主导出的 ZIP。指定 [session...] 时只导入这些会话。子会话、附件、标题和工作区条目会一并导入。更长的副本会接在已有会话之后，出现分歧的副本则保留在它旁边。绝不会写入来源。',
  },
  examples: [
    'import /mnt/old/.dsh --dry-run',
    'import old-home.zip 7d1c',
    "import ./backup --map 'C:\\work=/home/me/work'",
  ],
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
      .option(
        '--bring-back',
        say({
          en: 'also bring what you quarantined, rewound, trimmed or scrubbed here',
          zh: '同时导入你在这里隔离、回退或用 trim、scrub 去掉的内容',
        }),
      )
      .option('--skip-refused', say({ en: 'leave out sessions that cannot be imported', zh: '跳过无法导入的会话' })),
  async run(call) {
    const operations = await import('../../index.ts')
    const [copy, ...sessions] = call.args
    const report = await operations.importSessions(copy as string, {
      ...call.options,
      ...(sessions.length > 0 && { sessions }),
    })
    return (
      (await showWrite(call, report)) || Number(report.skipped.length > 0 || report.sessions.some(({ error }) => error))
    )
  },
})
