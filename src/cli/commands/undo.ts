import { command } from '../command.ts'
import { showWrite } from '../render/outcomes.ts'

export const undo = command<{ session?: string; force?: boolean }>({
  usage: 'undo [operation]',
  summary: { en: 'Restore the exact bytes from before an operation', zh: '把文件逐字节还原到某次操作之前' },
  details: {
    en: 'The default is the latest that has not been undone. An undo is an operation too, and can be undone by its id.',
    zh: '默认撤销最近一次尚未撤销的操作。撤销本身也是一次操作，可以按其 id 再撤销。',
  },
  examples: ['undo', 'undo 20261225T101500-3fa2 --session 7d1c'],
  writes: true,
  flags: (parsed, say) =>
    parsed
      .option(
        '--session <id>',
        say({ en: 'revert only this session of the operation', zh: '只撤销该操作中的这个会话' }),
      )
      .option(
        '--force',
        say({
          en: 'go ahead although later work is lost; it is backed up first',
          zh: '即使会丢失之后的工作也继续；会先备份这些内容',
        }),
      ),
  async run(call) {
    const operations = await import('../../index.ts')
    return showWrite(call, await operations.undo(call.args[0], call.options))
  },
})
