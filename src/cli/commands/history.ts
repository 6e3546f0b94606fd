import type { HistoryReport } from '../../index.ts'
import { command, show } from '../command.ts'
import { historyLines, operationLines, pruneWarningLines } from '../render/history.ts'

export const history = command<{ prune?: string }>({
  usage: 'history [operation]',
  summary: {
    en: 'List what this tool has done to the home, or all that one operation changed',
    zh: '列出本工具对主目录做过的操作，或某次操作的全部改动',
  },
  examples: ['history', 'history 3fa2', 'history --prune 30d'],
  writes: true,
  asks: true,
  flags: (parsed, say) =>
    parsed
      .option(
        '--prune <age>',
        say({
          en: 'delete operations older than this (30d, 12h, 2w), which can then not be undone; asks first on a terminal',
          zh: '删除早于此时长（30d、12h、2w）的操作，之后无法再撤销它们；在终端中会先询问',
        }),
      )
      .option(
        '--force',
        say({ en: 'with --prune: delete quarantined sessions too', zh: '与 --prune 同用：连同被隔离的会话一起删除' }),
      ),
  async run(call) {
    const {
      args: [operation],
      options,
      terminal,
      flags,
    } = call
    const operations = await import('../../index.ts')
    const ask = async (plan: HistoryReport): Promise<boolean> => {
      // This goes to stderr with the question, so that it is seen even if the output is redirected.
      terminal.warn(pruneWarningLines(plan, terminal).join('\n'))
      return terminal.confirm({ en: 'Delete them for good?', zh: '是否永久删除？' })
    }
    // Unlike the other commands that ask, this one goes ahead where there is no terminal: scripts rely on that.
    const confirm = terminal.isInteractive && !flags.yes ? ask : undefined
    const report = await operations.history({ ...options, operation, confirm })
    const one = operation === undefined ? undefined : report.operations[0]
    await show(call, report, one ? () => operationLines(one, terminal, flags.verbose === true) : historyLines)
    return 0
  },
})
