import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const dismiss = command({
  usage: 'dismiss [session...]',
  summary: { en: 'End the warning about sessions that have vanished', zh: '关闭“会话已消失”的警告' },
  details: {
    en: 'For sessions that you deleted yourself. With no argument it takes all that have vanished. It deletes nothing, and undo brings the warning back.',
    zh: '用于你自己删除的会话。不带参数时处理所有已消失的会话。它不会删除任何内容，可用 undo 恢复警告。',
  },
  examples: ['dismiss --dry-run', 'dismiss 7d1c'],
  writes: true,

  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.dismiss(call.args, call.options))
  },
})
