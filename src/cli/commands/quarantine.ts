import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const quarantine = command({
  usage: 'quarantine <session>',
  summary: {
    en: 'Move a session out of the root, so that the others load',
    zh: '把会话移出会话根目录，让其他会话能够加载',
  },
  details: {
    en: 'Its files go to the backups, and undo brings them back.',
    zh: '它的文件会移入备份，可用 undo 找回。',
  },
  examples: ['quarantine 7d1c'],
  writes: true,

  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.quarantine(call.args[0] as string, call.options))
  },
})
